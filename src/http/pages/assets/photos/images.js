// The grid of a collection's images.

import { fetchBlob } from "../api.js";
import { ask, button, card, hint, html, reconcileChildren } from "../dom.js";
import { errorLine } from "../errors.js";
import { fetchFirstItems } from "../views/lists.js";
import { addingTo } from "./adding.js";
import { photoPicker } from "./picker.js";
import { loadPicture, renderPicture } from "./thumbnails.js";

const IMAGES_PER_PAGE = 36;

/** Returns the card's `element`, and `refresh(requestOptions)`, which reloads what it shows. */
export function imagesCard({ id, signal }, { onSearch, onRemove }) {
  const [errors, guard] = errorLine();
  const grid = html("ul", { class: "tiles" });
  const tilesByElement = new WeakMap();
  let tilesByName = new Map();
  let requestedCount = IMAGES_PER_PAGE;
  let latestRequestNumber = 0;

  // A thumbnail that may be stale is reloaded only when it is in the viewport.
  const staleObserver = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      staleObserver.unobserve(target);
      tilesByElement.get(target).loadThumbnail();
    }
  });
  signal.addEventListener("abort", () => staleObserver.disconnect());

  const createTile = (image) => {
    const { name } = image;
    const removeImage = async () => {
      if (!(await ask("Remove this image?", "Remove", hint(name)))) return;
      await fetchBlob("DELETE", `collections/${id}/image`, { query: { name } });
      (element.nextElementSibling ?? element.previousElementSibling)?.firstChild.focus();
      element.remove();
      onRemove(name);
    };
    const frame = html("span", { class: "frame" });
    const content = [frame, html("span", { class: "name" }, name)];
    const element = html(
      "li",
      {},
      button(content, () => onSearch(name), { class: "tile", "aria-label": `Search for ${name}` }),
      button("×", guard(removeImage), { class: "remove", "aria-label": `Remove ${name}` }),
    );
    let controller;
    const loadThumbnail = async () => {
      controller?.abort();
      controller = new AbortController();
      const loadSignal = AbortSignal.any([signal, controller.signal]);
      const picture = await loadPicture(id, name, loadSignal, tile.image);
      if (!loadSignal.aborted) frame.replaceChildren(renderPicture(picture));
    };
    const tile = { image, element, loadThumbnail };
    tilesByElement.set(element, tile);
    loadThumbnail();
    return tile;
  };
  const loadTiles = async (request) => {
    latestRequestNumber += 1;
    const requestNumber = latestRequestNumber;
    const { items, hasMore } = await fetchFirstItems(
      requestedCount,
      `collections/${id}/images`,
      {},
      request,
    );
    if (requestNumber !== latestRequestNumber) return;
    const tiles = items.map((image) =>
      Object.assign(tilesByName.get(image.name) ?? createTile(image), { image }),
    );
    tilesByName = new Map(tiles.map((tile) => [tile.image.name, tile]));
    reconcileChildren(
      grid,
      tiles.map((tile) => tile.element),
    );
    moreButton.hidden = !hasMore;
  };
  const refresh = async (request) => {
    const previousTiles = [...tilesByName.values()];
    await loadTiles(request);
    staleObserver.disconnect();
    for (const { element } of previousTiles) staleObserver.observe(element);
  };
  const showMore = async () => {
    const previousCount = grid.children.length;
    requestedCount = previousCount + IMAGES_PER_PAGE;
    await loadTiles({ signal });
    grid.children[previousCount]?.firstChild.focus();
  };
  const moreButton = button("Show more", guard(showMore), { hidden: true });
  const picker = photoPicker(guard, (selection) => addingTo(id).add(selection));
  return { element: card("Images", grid, moreButton, picker, errors), refresh };
}
