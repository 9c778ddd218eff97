// The box to try a lookup.

import { fetchBlob, fetchJson } from "../api.js";
import { button, card, html, table } from "../dom.js";
import { errorLine } from "../errors.js";
import { counted, distanceUnit, real } from "../format.js";
import { createNumberInput, readNumber } from "../number.js";
import { parseRow } from "../row.js";

const SIFT_COLUMNS = 128;

async function example({ dim, input, options }, { first_word }) {
  const takesSift = dim === SIFT_COLUMNS && input.bytes && options.metric !== "hamming";
  if (!takesSift) return first_word.join(", ");
  return parseRow(await (await fetchBlob("GET", "samples/query.csv")).text()).join(", ");
}

export function lookupCard(vocabulary, overview, viewSignal) {
  const [errors, guard] = errorLine();
  const isBinary = vocabulary.options.metric === "hamming";
  const row = html("textarea", { rows: 4, spellcheck: "false" });
  const k = createNumberInput(
    { type: "integer", minimum: 1, maximum: 100 },
    { value: 5, required: true },
  );
  const result = html("div", { role: "status" });
  let latest = new AbortController();
  const lookUp = async () => {
    latest.abort();
    latest = new AbortController();
    result.replaceChildren();
    const { words, distances } = await fetchJson("POST", `vocab/${vocabulary.id}/nearest`, {
      query: { k: readNumber(k) },
      body: JSON.stringify([parseRow(row.value)]),
      signal: AbortSignal.any([viewSignal, latest.signal]),
    });
    const matches = words[0].map((word, rank) => [word, real(distances[0][rank], 7)]);
    result.replaceChildren(
      table(["Word", `Distance (${distanceUnit(vocabulary.options)})`], matches),
    );
    result.querySelector("td").scrollIntoView({ block: "nearest" });
  };
  const tryExample = async () => {
    row.value = await example(vocabulary, overview);
    form.requestSubmit();
  };
  // Each lookup has a guard of its own, so that it replaces one under way and is not ignored.
  const submit = (event) => guard(lookUp)(event);
  const form = html(
    "form",
    { onsubmit: submit },
    html(
      "label",
      {},
      `A descriptor of ${counted(vocabulary.dim, isBinary ? "byte" : "number")}`,
      row,
    ),
    html(
      "div",
      { class: "actions" },
      html("button", { class: "primary" }, "Look up"),
      button("Try an example", guard(tryExample)),
      html("label", { class: "inline" }, "k", k),
    ),
  );
  return card("Try a lookup", form, errors, result);
}
