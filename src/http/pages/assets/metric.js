// Asking for the `metric` of rows that the service rejects because they resemble packed bits.

import { askChoice, hint } from "./dom.js";

/** Whether the service rejected the rows only because the request left `metric` open. */
export function isMetricRequired({ code, message }) {
  return code === "unsuitable_rows" && ["hamming", "l2"].every((name) => message.includes(name));
}

/** Resolves to "hamming" or "l2", or to null if the user cancels. */
export function askForMetric(...remarks) {
  return askChoice(
    "Are these rows bits or numbers?",
    { hamming: "Bits (hamming)", l2: "Numbers (l2)" },
    hint(
      "They look like packed bits. Choose bits for binary descriptors such as ORB, AKAZE or ",
      "BRISK, and numbers if each byte is a quantised value.",
    ),
    remarks,
  );
}
