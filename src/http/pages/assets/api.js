// Calls to the service. Paths are relative, so that a proxy may serve it under a prefix.

import { monitorRequest } from "./connection.js";
import { askForKey, storedKey } from "./key.js";

export const serviceUrl = new URL(".", location.href).href.slice(0, -1);

function formatAuthorization(key) {
  return `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
}

function createConnectionError() {
  return Object.assign(new Error("The connection to the service failed."), { isTransient: true });
}

/** Only XMLHttpRequest reports the progress of an upload. */
function send(
  method,
  url,
  key,
  { body, signal, onUpload, idempotencyKey, timeoutSeconds = 0 } = {},
) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open(method, url);
    request.responseType = "blob";
    request.timeout = timeoutSeconds * 1000;
    // The browser would guess a file's type from its name, or send none. It labels a form itself.
    if (body && !(body instanceof FormData)) {
      const type = body instanceof Blob ? "application/octet-stream" : "application/json";
      request.setRequestHeader("Content-Type", type);
    }
    if (key) request.setRequestHeader("Authorization", formatAuthorization(key));
    if (idempotencyKey) request.setRequestHeader("Idempotency-Key", idempotencyKey);
    if (onUpload) request.upload.onprogress = (event) => onUpload(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onabort = () => reject(signal.reason);
    request.onerror = request.ontimeout = () => reject(createConnectionError());
    request.onloadend = () => signal?.removeEventListener("abort", abort);
    signal?.addEventListener("abort", abort);
    monitorRequest(request);
    request.send(body);
  });
}

async function problemOf(answer) {
  const { status, statusText, response } = answer;
  const isProblem = response.type === "application/problem+json";
  const problem = isProblem ? JSON.parse(await response.text()) : {};
  const detail = problem.detail ?? `The service answered ${status} ${statusText}`;
  const isTransient = status >= 500 || status === 408 || status === 429;
  return Object.assign(new Error(detail), { status, code: problem.code, isTransient });
}

/** Whether the service lets a caller with this key, or with none, read. */
export async function admits(key) {
  return (await send("GET", "vocab?limit=1", key)).status !== 401;
}

function reasonForKey(code, key) {
  if (code === "read_only_key") return "Your key only reads. This needs the API key.";
  if (code !== "unauthorized") return null;
  return key ? "The service no longer accepts your key." : "This service needs a key.";
}

/** Resolves to the answer as a Blob. Asks for the key if the service does. */
export async function fetchBlob(method, path, options = {}) {
  const query = new URLSearchParams(options.query).toString();
  for (;;) {
    const key = storedKey();
    const answer = await send(method, query ? `${path}?${query}` : path, key, options);
    if (answer.status < 400) return answer.response;
    const problem = await problemOf(answer);
    const reason = reasonForKey(problem.code, key);
    if (!reason) throw problem;
    options.signal?.throwIfAborted();
    const hasNewKey = key !== storedKey() || (await askForKey(reason, admits));
    options.signal?.throwIfAborted();
    // The service's own words are about a header, which the user of a page cannot set.
    if (!hasNewKey) throw Object.assign(problem, { message: reason });
  }
}

export async function fetchJson(method, path, options) {
  return JSON.parse(await (await fetchBlob(method, path, options)).text());
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
function generateIdempotencyKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Returns `post(path, options)`, for POSTs that create a resource. Until one succeeds, each repeat of its
 * `path`, `options.query` and `options.bodyId` has the same `Idempotency-Key`, and creates no duplicate.
 */
export function createPoster() {
  const idempotencyKeys = new Map();
  return async (path, { bodyId, ...options }) => {
    const requestId = JSON.stringify([path, Object.entries(options.query).sort(), bodyId]);
    const idempotencyKey = idempotencyKeys.get(requestId) ?? generateIdempotencyKey();
    idempotencyKeys.set(requestId, idempotencyKey);
    try {
      const resource = await fetchJson("POST", path, { ...options, idempotencyKey });
      idempotencyKeys.delete(requestId);
      return resource;
    } catch (error) {
      if (error.code === "idempotency_mismatch") idempotencyKeys.delete(requestId);
      throw error;
    }
  };
}

/** Sends a DELETE that outlives the page. After a failure the resource stays listed, and can be deleted there. */
export function deleteInBackground(path) {
  const key = storedKey();
  const headers = key ? { Authorization: formatAuthorization(key) } : {};
  fetch(path, { method: "DELETE", headers, keepalive: true }).catch(() => {});
}
