// Messages that stay at the foot of the window, whichever view is shown.

import { button, html } from "./dom.js";

/** Shows a notice, and returns it for the caller to remove. */
export function showNotice(...content) {
  const notice = html("div", { class: "notice actions" }, content);
  document.querySelector(".notices").append(notice);
  return notice;
}

/** Shows a notice until the user dismisses it or follows a link in it. */
export function announce(...content) {
  const dismiss = () => notice.remove();
  const notice = showNotice(content, button("Dismiss", dismiss));
  notice.querySelector("a")?.addEventListener("click", dismiss);
}
