// The notice that the service does not answer, and the detection of a service that has stalled.

import { errorText } from "./errors.js";
import { showNotice } from "./notices.js";

/** Pending requests may go this long without network activity before `healthz` is probed. */
const IDLE_TIMEOUT_MS = 3000;
const PROBE_TIMEOUT_MS = 4000;

const outageSources = new Set();
const pendingRequests = new Set();
let outageNotice = null;
let idleTimer;

/** Records whether `source` observes an outage. One notice is shown while any source does. */
export function setOutage(source, isOutage) {
  if (isOutage) outageSources.add(source);
  else outageSources.delete(source);
  if (outageSources.size > 0) {
    outageNotice ??= showNotice(errorText("The service does not answer. This page keeps trying."));
  } else {
    outageNotice?.remove();
    outageNotice = null;
  }
}

/** Distinguishes a slow request, such as a large export, from a service that answers nothing. */
async function probeService() {
  const expiredTimer = idleTimer;
  const options = { cache: "no-store", signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) };
  const response = await fetch("healthz", options).catch(() => null);
  // Activity during the probe has restarted the timer, and supersedes the probe's result.
  if (idleTimer !== expiredTimer) return;
  setOutage(pendingRequests, !response || response.status >= 500);
  idleTimer = setTimeout(probeService, IDLE_TIMEOUT_MS);
}

function restartIdleTimer() {
  clearTimeout(idleTimer);
  idleTimer = pendingRequests.size > 0 ? setTimeout(probeService, IDLE_TIMEOUT_MS) : undefined;
}

function recordActivity() {
  setOutage(pendingRequests, false);
  restartIdleTimer();
}

/** Monitors an XMLHttpRequest that is about to be sent, without imposing a timeout on it. */
export function monitorRequest(request) {
  pendingRequests.add(request);
  if (pendingRequests.size === 1) restartIdleTimer();
  request.addEventListener("progress", recordActivity);
  request.upload.addEventListener("progress", recordActivity);
  request.addEventListener("loadend", () => {
    pendingRequests.delete(request);
    if (request.status > 0 || pendingRequests.size === 0) recordActivity();
  });
}
