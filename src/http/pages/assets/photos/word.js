// What a word means: the patches that fall in it, and the words next to it.

import { fetchJson } from "../api.js";
import { button, card, hint, html, svg } from "../dom.js";
import { errorLine } from "../errors.js";
import { counted, real, whole } from "../format.js";
import { createNumberInput, readNumber } from "../number.js";
import { createPictureCache } from "./thumbnails.js";

const PATCHES = 24;
const NEIGHBOUR_PATCHES = 3;
/** SIFT describes a square of this many times its keypoint's scale. */
const PATCH_SIDE = 6;

/** The patch as its descriptor saw it: turned to the keypoint's angle. */
function patch(getPicture, { image, x, y, scale, angle }) {
  const side = PATCH_SIDE * scale;
  const element = svg(
    "svg",
    { class: "patch", viewBox: `${-side / 2} ${-side / 2} ${side} ${side}` },
    svg("title", {}, image),
  );
  getPicture(image).then(({ url: href, width, height }) => {
    if (!href) return;
    const transform = `rotate(${(-angle * 180) / Math.PI}) translate(${-x} ${-y})`;
    element.append(svg("image", { href, width, height, transform, preserveAspectRatio: "none" }));
  });
  return element;
}

export function wordCard({ id, signal }) {
  const [errors, guard] = errorLine();
  const number = createNumberInput({ type: "integer", minimum: 0 }, { value: 0, required: true });
  const status = html("p", { role: "status" });
  const patches = html("div", { class: "patches", role: "img", "aria-label": "Patches" });
  const neighbours = html("ul", { class: "neighbours", "aria-label": "Neighbouring words" });
  let latest = new AbortController();
  let selectedWord = 0;
  let vocabularyId = null;

  const show = async (word) => {
    latest.abort();
    latest = new AbortController();
    const own = AbortSignal.any([signal, latest.signal]);
    const getPicture = createPictureCache(id, own);
    const fetchWord = (word, limit) =>
      fetchJson("GET", `collections/${id}/words/${word}`, { query: { limit }, signal: own });
    const neighbour = async ({ word, distance }) => {
      const found = await fetchWord(word, NEIGHBOUR_PATCHES);
      const samples = html(
        "span",
        { class: "patches", "aria-hidden": "true" },
        found.patches.map((keypoint) => patch(getPicture, keypoint)),
      );
      const follow = () => go(word).then(() => number.focus({ preventScroll: true }));
      return html(
        "li",
        {},
        button([samples, `Word ${word} · ${real(distance, 2)} away`], follow, { class: "tile" }),
      );
    };
    const found = await fetchWord(word, PATCHES);
    const items = await Promise.all(found.neighbours.map(neighbour));
    // A refresh of the same word leaves what the user is typing.
    if (word !== selectedWord) number.value = word;
    number.max = found.words - 1;
    selectedWord = word;
    status.textContent = `Word ${word} of ${whole(found.words)} holds ${counted(found.rows, "feature")}.`;
    patches.replaceChildren(...found.patches.map((keypoint) => patch(getPicture, keypoint)));
    neighbours.replaceChildren(...items);
  };
  // Each call has a guard of its own, so that it replaces one under way and is not ignored.
  const go = (word) => guard(() => show(word))();
  const form = html(
    "form",
    { class: "actions", onsubmit: (event) => guard(() => show(Number(readNumber(number))))(event) },
    button("Another word", () => go(Math.floor(Math.random() * (Number(number.max) + 1)))),
    html("label", { class: "inline" }, "Word", number),
    html("button", {}, "Show"),
  );
  const about = hint(
    "A word stands for patches that look alike. These are its largest, and then the words nearest to it.",
  );
  const element = card("Words", about, form, errors, status, patches, neighbours);
  /** Only photos have patches to show. */
  const refresh = ({ rows, max_features, vocab_id }) => {
    element.hidden = rows === 0 || !max_features;
    // A word's number means nothing in the vocabulary that a retraining has produced.
    const word = vocab_id === vocabularyId ? selectedWord : 0;
    vocabularyId = vocab_id;
    if (!element.hidden) go(word);
  };
  return { element, refresh };
}
