// A dataset's page: its totals, and its parts a page at a time.

import { fetchBlob, fetchJson } from "../api.js";
import { ask, button, card, figureList, hint, html, table, tableRow } from "../dom.js";
import { errorLine } from "../errors.js";
import { fileSize, moment, nameOf, whole } from "../format.js";

const PARTS_PER_PAGE = 50;

async function partsCard({ id }, signal) {
  const [errors, guard] = errorLine();
  const parts = table(["Name", "Rows", "Format"], []);
  let after;
  const extend = async () => {
    const query = { limit: PARTS_PER_PAGE, ...(after && { after }) };
    const page = await fetchJson("GET", `datasets/${id}/parts`, { query, signal });
    const rows = page.items.map(({ name, rows, format }) => tableRow([name, whole(rows), format]));
    parts.tBodies[0].append(...rows);
    after = page.next;
    more.hidden = !after;
  };
  const more = button("Show more", guard(extend));
  await extend();
  return card("Parts", html("div", { class: "parts" }, parts), more, errors);
}

function deletion(dataset, signal) {
  const [errors, guard] = errorLine();
  const remove = async () => {
    const loss = hint("Its parts will be gone. Vocabularies that were built from it keep their rows.");
    if (!(await ask("Delete this dataset?", "Delete", loss))) return;
    await fetchBlob("DELETE", `datasets/${dataset.id}`);
    if (!signal.aborted) location.replace("#/");
  };
  const action = button("Delete this dataset", guard(remove), { class: "danger" });
  return [html("div", { class: "actions" }, action), errors];
}

export async function datasetView({ id, signal }) {
  const dataset = await fetchJson("GET", `datasets/${id}`, { query: { parts: false }, signal });
  const figures = figureList([
    ["Rows", whole(dataset.rows)],
    ["Columns", whole(dataset.dim)],
    ["Images", whole(dataset.images)],
    ["Stored", fileSize(dataset.stored_bytes)],
  ]);
  const parts = await partsCard(dataset, signal);
  return [
    html("h1", {}, nameOf(dataset)),
    html("p", { class: "lead" }, `Dataset ${dataset.id}, begun on ${moment(dataset.created_at)}`),
    html("div", { class: "stack" }, figures, parts, deletion(dataset, signal)),
  ];
}
