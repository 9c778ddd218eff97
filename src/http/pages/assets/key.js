// The service's key, which is kept until the tab closes.

import { ask, hint, html } from "./dom.js";

const ITEM = "visword-key";
let asking = null;

export function storedKey() {
  return sessionStorage.getItem(ITEM);
}

/** Resolves to what was typed, or to null if the user declined. */
async function prompt(reason) {
  const input = html("input", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "off",
  });
  const given = await ask(
    "Enter the key",
    "Continue",
    hint(reason),
    html("label", {}, "Key", input),
  );
  return given ? input.value.trim() : null;
}

/** A key is stored only once the service admits it, so a typo leaves the earlier key in place. */
async function replaceKey(reason, admits) {
  for (let key = await prompt(reason); key != null; key = await prompt("That key is wrong.")) {
    if (await admits(key)) {
      sessionStorage.setItem(ITEM, key);
      return true;
    }
  }
  return false;
}

/** Resolves to whether a valid key was entered. Requests that fail together share one dialog. */
export function askForKey(reason, admits) {
  asking ??= replaceKey(reason, admits).finally(() => (asking = null));
  return asking;
}
