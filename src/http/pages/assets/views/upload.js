// An upload, which shows in a notice and carries on while the user looks at other views.

import { button, html, warnOnLeaving } from "../dom.js";
import { showNotice } from "../notices.js";

/**
 * Sends the `selection` of a file picker by `send(signal, onProgress)`, and resolves to its result.
 * `onProgress` takes the fraction that has been sent.
 */
export async function upload(selection, send) {
  const sending = new AbortController();
  const bar = html("progress", { "aria-label": "Upload" });
  const doing = html("p", { role: "status" });
  const cancel = button("Cancel", () => sending.abort(), { "aria-label": "Cancel the upload" });
  const onUpload = (fraction) => {
    const text = `${fraction < 1 ? "Uploading" : "Checking the rows of"} ${selection.name}`;
    if (doing.textContent !== text) doing.textContent = text;
    bar.value = fraction;
    // Once all is sent, the service carries on whether or not anyone waits.
    cancel.disabled = fraction === 1;
  };

  const notice = showNotice(doing, bar, cancel);
  onUpload(0);
  try {
    return await warnOnLeaving(send(sending.signal, onUpload));
  } catch (error) {
    // A file that has changed since it was chosen fails as a lost connection does.
    if (error.isTransient && !error.status) await selection.check();
    throw error;
  } finally {
    notice.remove();
  }
}
