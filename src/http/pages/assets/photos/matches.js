// A query, its ranked matches, and the one that is open.

import { fetchJson } from "../api.js";
import { button, card, hint, html } from "../dom.js";
import { errorLine } from "../errors.js";
import { counted, whole } from "../format.js";
import { dropZone, fileInput } from "../views/files.js";
import { pairFigure } from "./pair.js";
import { loadQueryPicture } from "./query-picture.js";
import { createPictureCache, frame } from "./thumbnails.js";

const MATCHES_PER_PAGE = 12;
/** The values of `k`, which are tried in turn while more verified matches may lie beyond it. */
const CANDIDATE_COUNTS = [50, 200, 800];

function countVerified(matches) {
  return matches.filter((match) => match.verified).length;
}

/** Resolves to a query's result, and whether it `isTruncated` among its verified matches. */
async function fetchMatches(path, { method, query, body }, signal) {
  for (const k of CANDIDATE_COUNTS) {
    const { queries } = await fetchJson(method, path, {
      query: { ...query, k, points: true },
      body,
      signal,
    });
    const { rows, matches } = queries[0];
    const isTruncated = matches.length === k && countVerified(matches) > k / 2;
    if (!isTruncated || k === CANDIDATE_COUNTS.at(-1)) return { rows, matches, isTruncated };
  }
}

function evidence({ inliers, verified }) {
  const points = inliers == null ? "no geometry" : counted(inliers, "inlier");
  return `${verified ? "Verified" : "Not verified"} · ${points}`;
}

function verdict(name, { rows, matches, isTruncated }) {
  const verified = countVerified(matches);
  if (rows === 0) return `Nothing is verified: ${name} has no features, as when a photo is blank.`;
  if (matches.length === 0)
    return `Nothing is verified: no image has anything in common with ${name}.`;
  if (verified === 0)
    return `Nothing is verified: no image shows what ${name} does. These are only the closest guesses.`;
  return `${isTruncated ? "At least " : ""}${whole(verified)} verified ${verified === 1 ? "match" : "matches"} for ${name}.`;
}

export function searchCard({ id, signal }) {
  const [errors, guard] = errorLine();
  const status = html("p", { class: "verdict", role: "status", tabindex: -1 });
  const [opened, list] = [html("div"), html("ol", { class: "tiles", "aria-label": "Matches" })];
  let latest = new AbortController();
  /** The last search: its query's `name`, its `request`, the `file` if any, and `shownCount`. */
  let lastSearch = null;
  let isPending = false;
  let isInvalidated = false;
  /** The stored images whose pictures the result shows. */
  let shownNames = [];

  const show = (result, searchSignal) => {
    const { name, file, shownCount } = lastSearch;
    // All pictures are loaded now, so that each is of the image that this result describes.
    const getPicture = createPictureCache(id, searchSignal);
    const queryPicture = file ? loadQueryPicture(file, searchSignal) : getPicture(name);
    const matches = result.matches.slice(0, shownCount);
    const open = async (match, tile) => {
      for (const other of list.querySelectorAll("button")) other.ariaPressed = other === tile;
      const sides = [
        { name, picture: await queryPicture },
        { name: match.image, picture: await getPicture(match.image) },
      ];
      if (tile.ariaPressed !== "true" || !tile.isConnected) return;
      opened.replaceChildren(
        pairFigure(sides, match, `${name} and ${match.image}. ${evidence(match)}.`),
      );
    };
    const tiles = matches.map((match) => {
      const content = [
        frame(getPicture(match.image)),
        html("span", { class: "name" }, match.image),
        html("span", { class: "evidence" }, evidence(match)),
      ];
      const reveal = () =>
        open(match, tile).then(() => opened.scrollIntoView({ block: "nearest" }));
      const tile = button(content, reveal, {
        class: match.verified ? "tile verified" : "tile",
        "aria-pressed": "false",
      });
      return tile;
    });
    shownNames = matches.map((match) => match.image);
    if (!file) shownNames.push(name);
    status.textContent = verdict(name, result);
    list.replaceChildren(...tiles.map((tile) => html("li", {}, tile)));
    const hiddenCount = countVerified(result.matches.slice(shownCount));
    moreButton.hidden = hiddenCount === 0;
    moreButton.textContent = `Show more matches (${whole(hiddenCount)} verified)`;
    if (matches[0]?.verified) return open(matches[0], tiles[0]);
  };
  const clear = () => {
    latest.abort();
    latest = new AbortController();
    isPending = false;
    isInvalidated = false;
    shownNames = [];
    moreButton.hidden = true;
    for (const part of [status, opened, list]) part.replaceChildren();
  };
  const search = async (parameters) => {
    clear();
    lastSearch = { shownCount: MATCHES_PER_PAGE, ...parameters };
    const searchSignal = AbortSignal.any([signal, latest.signal]);
    status.textContent = `Searching for ${parameters.name}`;
    isPending = true;
    let result;
    try {
      result = await fetchMatches(`collections/${id}/search`, parameters.request, searchSignal);
    } catch (error) {
      if (!searchSignal.aborted) clear();
      throw error;
    }
    searchSignal.throwIfAborted();
    isPending = false;
    await show(result, searchSignal);
  };
  // The search is repeated, because an image that was not shown may have been replaced since.
  const showMore = () => {
    const parameters = { ...lastSearch, shownCount: 4 * lastSearch.shownCount };
    const firstNewIndex = lastSearch.shownCount;
    return guard(async () => {
      await search(parameters);
      list.children[firstNewIndex]?.firstChild.focus();
    })();
  };
  const moreButton = button("", showMore, { hidden: true });
  const searchFile = (file) =>
    search({ name: file.name, file, request: { method: "POST", body: file } });
  const choose = (files) => {
    if (files.length !== 1) throw new Error("Search for one photo at a time.");
    return searchFile(files[0]);
  };
  const forStored = (image) => {
    const searching = guard(() =>
      search({ name: image, request: { method: "GET", query: { image } } }),
    )();
    status.focus({ preventScroll: true });
    element.scrollIntoView();
    return searching;
  };
  /** Withdraws a result that may describe the former content of the image `name`. */
  const invalidate = (name) => {
    if (!isPending && !shownNames.includes(name)) return;
    clear();
    isInvalidated = true;
    status.textContent = `Images are being replaced. The search for ${lastSearch.name} is repeated afterwards.`;
  };
  const repeatIfInvalidated = () => isInvalidated && guard(() => search(lastSearch))();
  const input = fileInput(guard, choose, { name: "query" });
  const zone = dropZone(
    guard,
    choose,
    html(
      "div",
      { class: "actions" },
      button("Choose a query", () => input.click()),
      hint("or drop a photo here, or click one below"),
    ),
    input,
  );
  const element = card("Search", zone, errors, status, opened, list, moreButton);
  element.classList.add("search");
  const forget = (name) => shownNames.includes(name) && clear();
  return {
    element,
    forStored,
    forget,
    invalidate,
    repeatIfInvalidated,
    forFile: (file) => guard(() => searchFile(file))(),
  };
}
