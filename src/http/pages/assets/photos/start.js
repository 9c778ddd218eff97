// Where photo search begins: photos in, and the list of collections.

import { createPoster, fetchBlob, fetchJson } from "../api.js";
import { button, card, html } from "../dom.js";
import { errorLine } from "../errors.js";
import { counted, fileSize, moment, nameOf } from "../format.js";
import { pagedList } from "../views/lists.js";
import { addingTo } from "./adding.js";
import { photoPicker } from "./picker.js";

/** For each collection, a photo to search for once its view has added its first ones. */
export const firstQueries = new Map();

async function startCollection(post, name, selection, query) {
  const { id } = await post("collections", { query: { name } });
  if (query) firstQueries.set(id, query);
  addingTo(id).add(selection, { ownsCollection: true });
  location.hash = `#/collections/${id}`;
}

async function startWithSamples(post) {
  const fetchFile = async (path) =>
    new File([await fetchBlob("GET", `samples/${path}`)], path.split("/").pop());
  const names = await fetchJson("GET", "samples/photos");
  const files = await Promise.all(names.map((name) => fetchFile(`photos/${name}`)));
  await startCollection(
    post,
    "Sample photos",
    { files, skippedNames: [] },
    await fetchFile("query.jpg"),
  );
}

function samplesButton(guard) {
  const post = createPoster();
  return button(
    "Search the sample photos",
    guard(() => startWithSamples(post)),
    { class: "primary" },
  );
}

/** One click from the first page to a search and its matches. */
export function samplesInvitation() {
  const [errors, guard] = errorLine();
  const own = html("a", { href: "#/photos" }, "or find an image among your own");
  return html(
    "div",
    { class: "invitation" },
    html("div", { class: "actions" }, samplesButton(guard), own),
    errors,
  );
}

function collectionEntry(collection) {
  const { id, images, stored_bytes, created_at } = collection;
  const details = [counted(images, "image"), fileSize(stored_bytes), moment(created_at)];
  return { href: `#/collections/${id}`, name: nameOf(collection), details };
}

export async function photosView({ signal }) {
  const [errors, guard] = errorLine();
  const post = createPoster();
  const start = (selection) => {
    const segments = selection.files[0].name.split("/");
    return startCollection(post, segments.length > 1 ? segments[0] : "Photos", selection);
  };
  const collections = pagedList({
    path: "collections",
    entryOf: collectionEntry,
    whenEmpty: "None yet.",
    signal,
  });
  await collections.refresh({ signal });
  const samples = html("div", { class: "actions" }, samplesButton(guard));
  return [
    html("h1", {}, "Photo search"),
    html(
      "p",
      { class: "lead" },
      "Find the photos that show the same thing or place as another, and see why they match.",
    ),
    html(
      "div",
      { class: "home" },
      card("New collection", photoPicker(guard, start), samples, errors),
      card("Collections", collections.elements),
    ),
  ];
}
