// Keeping a view up to date, through outages and restarts of the service.

import { setOutage } from "./connection.js";
import { button } from "./dom.js";
import { errorText } from "./errors.js";
import { showNotice } from "./notices.js";

const RETRY_SECONDS = 2;
/** A connection that has silently died would otherwise stop the updates for many minutes. */
const TIMEOUT_SECONDS = 20;

function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}

function nextEvent(target, type) {
  return new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
}

/**
 * Calls `update(requestOptions)` until `signal` aborts. It resolves to the seconds until the next
 * call, or to null for none. `onTrouble` is called when what the view shows may be out of date.
 */
export async function poll(signal, update, onTrouble) {
  let notice;
  signal.addEventListener("abort", () => {
    notice?.remove();
    setOutage(signal, false);
  });
  while (!signal.aborted) {
    try {
      const seconds = await update({ signal, timeoutSeconds: TIMEOUT_SECONDS });
      setOutage(signal, false);
      if (seconds == null) return;
      await pause(seconds);
    } catch (error) {
      if (signal.aborted) return;
      onTrouble();
      const isRejection = error.status < 500;
      setOutage(signal, !isRejection);
      if (isRejection) {
        // A refusal would only be repeated, and a declined key asked for again and again.
        const retry = button("Try again");
        notice = showNotice(errorText(error.message), retry);
        await nextEvent(retry, "click");
        notice.remove();
      } else {
        await pause(RETRY_SECONDS);
      }
    }
    if (document.hidden) await nextEvent(document, "visibilitychange");
  }
}
