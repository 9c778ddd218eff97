// Lines to copy.

import { button, html } from "./dom.js";

export function codeBlock(language, text) {
  const code = html("code", { "data-language": language }, text);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code);
    // A page served over plain HTTP has no clipboard, so the selection is all that it can offer.
    await navigator.clipboard?.writeText(text);
    target.textContent = navigator.clipboard ? "Copied" : "Selected";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  };
  const caption = html("figcaption", {}, language, button("Copy", copy, { class: "small" }));
  return html("figure", { class: "code" }, caption, html("pre", { tabindex: 0 }, code));
}

/** How curl and Python's requests send the key, which a snippet never holds. */
export function keyInSnippets(needed) {
  return {
    curl: needed ? ' -H "Authorization: Bearer $VISWORD_API_KEY"' : "",
    python: [
      needed ? "import os, requests" : "import requests",
      "",
      "http = requests.Session()",
      ...(needed
        ? [`http.headers["Authorization"] = "Bearer " + os.environ["VISWORD_API_KEY"]`]
        : []),
    ].join("\n"),
  };
}
