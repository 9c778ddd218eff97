// A collection's thumbnails. They need the key, so they are fetched and not linked to.
//
// A picture is a `url` with the photo's own `width` and `height`, or the `reason` that there is none.

import { fetchBlob, fetchJson } from "../api.js";
import { html } from "../dom.js";

/** Returns a URL for `blob` that is valid until `signal` aborts. */
export function createObjectUrl(blob, signal) {
  signal.throwIfAborted();
  const url = URL.createObjectURL(blob);
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}

/** Resolves to the picture of the image `name`. Pass its `description`, if known, to save a request. */
export async function loadPicture(collectionId, name, signal, description) {
  const path = `collections/${collectionId}`;
  const request = { query: { name }, signal };
  try {
    const { width, height } = description ?? (await fetchJson("GET", `${path}/image`, request));
    if (!width) return { reason: "it was added as descriptors" };
    const blob = await fetchBlob("GET", `${path}/thumbnail`, request);
    return { url: createObjectUrl(blob, signal), width, height };
  } catch {
    return { reason: "its thumbnail failed to load" };
  }
}

/**
 * Returns a function from an image's name to its picture, which loads each picture once. Use it for
 * one response only: by the next, any client may have replaced the image.
 */
export function createPictureCache(collectionId, signal) {
  const pictures = new Map();
  return (name) => {
    if (!pictures.has(name)) pictures.set(name, loadPicture(collectionId, name, signal));
    return pictures.get(name);
  };
}

export function renderPicture({ url }) {
  return url ? html("img", { src: url, alt: "" }) : "No picture";
}

/** A frame that shows a `picture` once that has resolved. */
export function frame(picture) {
  const element = html("span", { class: "frame" });
  picture.then((loadedPicture) => element.append(renderPicture(loadedPicture)));
  return element;
}
