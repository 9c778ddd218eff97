// A collection's page: search it, browse and change it, and see what its words mean.

import { fetchBlob, fetchJson } from "../api.js";
import { ask, button, hint, html } from "../dom.js";
import { errorLine } from "../errors.js";
import { counted, fileSize, nameOf } from "../format.js";
import { poll } from "../poll.js";
import { addingStatus } from "./adding-status.js";
import { addingTo } from "./adding.js";
import { imagesCard } from "./images.js";
import { searchCard } from "./matches.js";
import { firstQueries } from "./start.js";
import { wordCard } from "./word.js";

const POLL_SECONDS = 2;

function deletion(id, signal) {
  const [errors, guard] = errorLine();
  const remove = async () => {
    const loss = hint(
      "Its images and their thumbnails will be gone. Your own files are not touched.",
    );
    if (!(await ask("Delete this collection?", "Delete", loss))) return;
    addingTo(id).stop();
    await fetchBlob("DELETE", `collections/${id}`);
    if (!signal.aborted) location.replace("#/photos");
  };
  return [
    html(
      "div",
      { class: "actions" },
      button("Delete this collection", guard(remove), { class: "danger" }),
    ),
    errors,
  ];
}

export async function collectionView({ id, signal }) {
  const heading = html("h1");
  const summary = html("p", { class: "lead" });
  const view = { id, signal };
  const adding = addingTo(id);
  const search = searchCard(view);
  const words = wordCard(view);
  const onRemove = (name) => {
    search.forget(name);
    restartPolling();
  };
  const images = imagesCard(view, { onSearch: search.forStored, onRemove });
  /** The collection as the cards last showed it, or null if they may be stale. */
  let shownCollection = null;
  let pollController = new AbortController();

  const update = async (request) => {
    const wasAdding = adding.isRunning;
    const collection = await fetchJson("GET", `collections/${id}`, request);
    request.signal.throwIfAborted();
    heading.textContent = nameOf(collection);
    const counts = [counted(collection.images, "image"), counted(collection.rows, "feature")];
    summary.textContent = [...counts, fileSize(collection.stored_bytes)].join(" · ");
    const hasChanged = (field) => collection[field] !== shownCollection?.[field];
    // Reloading thumbnails would compete with the uploads, and "done" reloads them anyway.
    if (wasAdding && shownCollection) return POLL_SECONDS;
    if (["images", "rows", "stored_bytes"].some(hasChanged)) await images.refresh(request);
    if (["images", "rows", "vocab_id"].some(hasChanged)) words.refresh(collection);
    request.signal.throwIfAborted();
    shownCollection = collection;
    if (!wasAdding && !adding.failure && firstQueries.has(id)) {
      search.forFile(firstQueries.get(id));
      firstQueries.delete(id);
    }
    return POLL_SECONDS;
  };
  const markStale = () => {
    shownCollection = null;
    summary.textContent = "The number of images is unknown until the service answers.";
  };
  const restartPolling = () => {
    pollController.abort();
    pollController = new AbortController();
    poll(AbortSignal.any([signal, pollController.signal]), update, markStale);
  };
  const handleDone = () => {
    // A replacement may leave all the collection's totals as they were.
    shownCollection = null;
    search.repeatIfInvalidated();
    restartPolling();
  };
  await update({ signal });
  adding.addEventListener("replace", ({ detail: name }) => search.invalidate(name), { signal });
  adding.addEventListener("done", handleDone, { signal });
  restartPolling();
  const cards = [
    addingStatus(adding, signal),
    search.element,
    images.element,
    words.element,
    deletion(id, signal),
  ];
  return [heading, summary, html("div", { class: "stack" }, cards)];
}
