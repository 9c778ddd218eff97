// Choosing the files to add to a collection.

import { button, hint, html } from "../dom.js";
import { PHOTO_FORMATS, selectFiles } from "../selection.js";
import { dropZone, fileInput } from "../views/files.js";

/** An empty descriptor file would become an image that matches nothing. An empty photo is rejected by name. */
function skipEmptyFiles({ files, skippedNames }) {
  const { empty = [], nonEmpty } = Object.groupBy(files, ({ size }) =>
    size === 0 ? "empty" : "nonEmpty",
  );
  if (!nonEmpty) throw new Error("That holds only empty files.");
  return { files: nonEmpty, skippedNames: [...skippedNames, ...empty.map(({ name }) => name)] };
}

/** A drop zone that passes a result of `selectFiles` to `onSelect`. */
export function photoPicker(guard, onSelect) {
  const handleFiles = async (files) => {
    const selection = await selectFiles(files);
    return onSelect(selection.arePhotos ? selection : skipEmptyFiles(selection));
  };
  const photoInput = fileInput(guard, handleFiles, { multiple: true, name: "photos" });
  const directoryInput = fileInput(guard, handleFiles, { webkitdirectory: true, name: "folder" });
  return dropZone(
    guard,
    handleFiles,
    html("p", { class: "chosen" }, "Drop photos or a folder here"),
    html(
      "div",
      { class: "actions" },
      button("Choose photos", () => photoInput.click()),
      button("Choose a folder", () => directoryInput.click()),
    ),
    hint(
      `${PHOTO_FORMATS}. Their features and a thumbnail are kept, and the photos themselves are not.`,
    ),
    photoInput,
    directoryInput,
  );
}
