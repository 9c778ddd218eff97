// Number fields. `type="number"` is not used, because Chromium drops a typed comma: "0,5" becomes 5.

import { html } from "./dom.js";

const GROUPED_DIGITS = /^[1-9]\d{0,2}([, ]\d{3})+$/;
const INTEGER = /^-?\d+$/;
const DECIMAL = /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** Returns `text` in the API's notation. It stays a string, since a seed may exceed 2^53. */
function parseNumber(text, { type, minimum = -Infinity, maximum = Infinity }) {
  const isInteger = type === "integer";
  const ungrouped = text.replace(/[, ]/g, "");
  let value = text;
  if (GROUPED_DIGITS.test(text)) {
    if (!isInteger && /^\d+,\d+$/.test(text))
      throw new Error(`"${text}" is ambiguous. Type ${ungrouped} or ${text.replace(",", ".")}.`);
    value = ungrouped;
  } else if (!isInteger) {
    value = text.replace(",", ".");
  }
  if (!(isInteger ? INTEGER : DECIMAL).test(value))
    throw new Error(`"${text}" is not ${isInteger ? "an integer" : "a number"}.`);
  if (Number(value) < minimum) throw new Error(`The minimum is ${minimum}.`);
  if (Number(value) > maximum) throw new Error(`The maximum is ${maximum}.`);
  return value;
}

/** Returns an input for the JSON schema `schema` of a number. Read it with `readNumber`. */
export function createNumberInput({ type, minimum, maximum }, attributes) {
  const inputmode = type === "integer" ? "numeric" : "decimal";
  return html("input", { inputmode, "data-type": type, min: minimum, max: maximum, ...attributes });
}

/** Returns the value of `input` in the API's notation. Throws if it is invalid or out of range. */
export function readNumber(input) {
  return parseNumber(input.value.trim(), {
    type: input.dataset.type,
    minimum: input.min ? Number(input.min) : undefined,
    maximum: input.max ? Number(input.max) : undefined,
  });
}
