// A vocabulary's page: its figures, the charts to judge it by, and ways to use it.

import { createPoster, fetchBlob, fetchJson } from "../api.js";
import { cutPicker } from "../charts/cuts.js";
import { dendrogram } from "../charts/dendrogram.js";
import { wordMap } from "../charts/map.js";
import { sizeHistogram } from "../charts/sizes.js";
import { ask, button, card, figureList, hint, html } from "../dom.js";
import { errorLine, errorText } from "../errors.js";
import {
  counted,
  describeInput,
  duration,
  fileSize,
  heightUnit,
  moment,
  nameOf,
  real,
  whole,
} from "../format.js";
import { downloadsCard, snippetsCard } from "./downloads.js";
import { notesOf } from "./job.js";
import { lookupCard } from "./lookup.js";

/** What `mean_squared_error` is under each metric. */
const ERROR_LABELS = {
  l2: "Mean squared error",
  cosine: "Mean error (1 − cos)",
  hamming: "Mean bits in error",
};

function figures({ words, dim, options, stats, stored_bytes }) {
  const isBinary = options.metric === "hamming";
  const all = [
    ["Words", whole(words)],
    isBinary ? ["Bits", whole(8 * dim)] : ["Columns", whole(dim)],
  ];
  if (stats) {
    const { min, median, max } = stats.sizes;
    all.push(
      [`Median rows a word (${whole(min)} to ${whole(max)})`, whole(median)],
      [ERROR_LABELS[options.metric], real(stats.mean_squared_error, 5)],
      ["Imbalance (1 is even)", real(stats.imbalance, 3)],
      ["Built in", duration(Object.values(stats.seconds).reduce((sum, part) => sum + part))],
    );
  }
  return figureList([...all, ["Stored", fileSize(stored_bytes)]]);
}

function sizesCard({ options }, { sizes }) {
  const dropped = options.min_size > 1 ? " The rows that min_size dropped are in no word." : "";
  return card(
    "Word sizes",
    hint("Words by the training rows that they hold.", dropped),
    sizeHistogram(sizes),
  );
}

function describeTree({ options }) {
  const rows = options.sample ? ` of a sample of ${counted(options.sample, "row")}` : "";
  return options.exact
    ? `This is the exact tree${rows}.`
    : `This is the partitioned tree${rows}; exact=true builds the exact one.`;
}

function cutsCard(vocabulary, { cuts }, signal) {
  const [errors, guard] = errorLine();
  const [picker, picked] = cutPicker(cuts, vocabulary);
  const post = createPoster();
  const { min_size } = vocabulary.options;
  const cutBy = (option) =>
    guard(async () => {
      const value = picked()[option];
      const origin = nameOf(vocabulary).replace(/ \((words|threshold)=[^)]*\)$/, "");
      const name = `${[...origin].slice(0, 200).join("")} (${option}=${value})`;
      const query = { from: vocabulary.id, [option]: value, name };
      if (option === "threshold" && min_size > 1) query.min_size = min_size;
      const job = await post("jobs", { query });
      if (!signal.aborted) location.hash = `#/jobs/${job.id}`;
    });
  if (!vocabulary.has_rows) {
    const reason = hint("It has dropped its training rows, so its tree cannot be cut again.");
    return card("Words against threshold", reason, picker);
  }
  const actions = html(
    "div",
    { class: "actions" },
    button("Cut at this threshold", cutBy("threshold")),
    button("Cut as many balanced words", cutBy("words")),
  );
  const estimate = vocabulary.options.exact
    ? ""
    : " A cut at a threshold may cluster the rows again, so its number of words can differ from this tree's.";
  const advice = hint("Pick a threshold to cut the tree again, into a new vocabulary.", estimate);
  return card("Words against threshold", advice, picker, actions, errors);
}

function treeCard(vocabulary, { top }) {
  return card(
    "Top of the tree",
    hint("The last merges, and the rows under each branch. ", describeTree(vocabulary)),
    dendrogram(top, heightUnit(vocabulary.options)),
  );
}

function mapCard({ words }, { map }) {
  const which = map.length < words ? `${whole(map.length)} of the ${whole(words)} words` : "Words";
  const area = map[0].rows == null ? "" : " Larger dots hold more rows.";
  return card(
    "Map of the words",
    hint(`${which} on their two principal axes.`, area),
    wordMap(map),
  );
}

function cards(vocabulary, overview, signal) {
  const hasMerges = overview.cuts.length > 1;
  return [
    overview.sizes.length > 0 && sizesCard(vocabulary, overview),
    hasMerges && cutsCard(vocabulary, overview, signal),
    hasMerges && treeCard(vocabulary, overview),
    mapCard(vocabulary, overview),
    lookupCard(vocabulary, overview, signal),
    downloadsCard(vocabulary, overview),
    snippetsCard(vocabulary),
  ].filter(Boolean);
}

function optionsCard(vocabulary, signal, reload) {
  const [errors, guard] = errorLine();
  const removal = async () => {
    const loss = hint(
      `${nameOf(vocabulary)}, with its ${counted(vocabulary.words, "word")}, will be gone for good.`,
    );
    if (!(await ask("Delete this vocabulary?", "Delete", loss))) return;
    await fetchBlob("DELETE", `vocab/${vocabulary.id}`);
    if (!signal.aborted) location.replace("#/");
  };
  const dropping = async () => {
    const loss = hint(
      "Lookups and encodings go on as before. Its tree can no longer be cut again, and labels ",
      "that its build did not store are lost. The space is freed unless a dataset or another ",
      "vocabulary shares the rows.",
    );
    if (!(await ask("Drop the training rows?", "Drop", loss))) return;
    await fetchBlob("DELETE", `vocab/${vocabulary.id}/rows`);
    if (!signal.aborted) reload();
  };
  const options = Object.entries({ id: vocabulary.id, ...vocabulary.options }).filter(
    ([, value]) => value != null,
  );
  return card(
    "Options",
    html(
      "ul",
      { class: "chips" },
      options.map(([name, value]) => html("li", {}, `${name}=${value}`)),
    ),
    html(
      "div",
      { class: "actions" },
      vocabulary.has_rows && button("Drop the training rows", guard(dropping)),
      button("Delete this vocabulary", guard(removal), { class: "danger" }),
    ),
    errors,
  );
}

export async function vocabularyView({ id, signal, reload }) {
  const vocabulary = await fetchJson("GET", `vocab/${id}`, { signal });
  const grid = html("div", { class: "grid" });
  const draw = async () => {
    grid.replaceChildren(hint("Drawing…"));
    try {
      const overview = await fetchJson("GET", `vocab/${vocabulary.id}/overview`, { signal });
      grid.replaceChildren(...cards(vocabulary, overview, signal));
    } catch (error) {
      const retry = button("Try again", draw);
      grid.replaceChildren(html("div", { class: "actions" }, errorText(error.message), retry));
    }
  };
  draw();
  const origin = `${vocabulary.stats ? "Built" : "Imported"} from ${describeInput(vocabulary.input)}`;
  return [
    html("h1", {}, nameOf(vocabulary)),
    html("p", { class: "lead" }, `${origin} on ${moment(vocabulary.created_at)}`),
    ...notesOf(vocabulary.input),
    html(
      "div",
      { class: "stack" },
      figures(vocabulary),
      grid,
      optionsCard(vocabulary, signal, reload),
    ),
  ];
}
