// Choosing the rows: dropped files and folders, picked files, or the sample.

import { fetchBlob } from "../api.js";
import { button, hint, html } from "../dom.js";
import { counted, fileSize } from "../format.js";
import { PHOTO_FORMATS, isReadable, selectFiles } from "../selection.js";

function renameFile(file, name) {
  return new File([file], name, { lastModified: file.lastModified });
}

/** The files in a dropped entry, each named by its path. */
async function filesOf(entry) {
  if (entry.isFile) {
    // An entry that cannot be opened, such as a broken link, is reported as an empty file is.
    const file = await new Promise((resolve) => entry.file(resolve, () => resolve(new Blob())));
    return [renameFile(file, entry.fullPath.slice(1))];
  }
  const reader = entry.createReader();
  const children = [];
  for (;;) {
    const batch = await new Promise((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) break;
    children.push(...batch);
  }
  return (await Promise.all(children.map(filesOf))).flat();
}

async function droppedFiles({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry());
  if (!entries.some((entry) => entry?.isDirectory)) return [...files];
  return (await Promise.all(entries.filter(Boolean).map(filesOf))).flat();
}

function asForm(files) {
  const form = new FormData();
  for (const file of files) form.append("file", file);
  return form;
}

async function checkReadable(files) {
  for (const file of files)
    if (!(await isReadable(file)))
      throw new Error(`"${file.name}" has changed or moved since it was chosen. Choose it again.`);
}

/** A hidden input that hands the files that are picked to `choose`, each named by its path. */
export function fileInput(guard, choose, attributes) {
  const onchange = (event) => {
    const files = [...input.files].map((file) =>
      file.webkitRelativePath ? renameFile(file, file.webkitRelativePath) : file,
    );
    // An input that still held a file would report no change when that file is chosen again.
    input.value = "";
    if (files.length > 0) guard(() => choose(files))(event);
  };
  const input = html("input", { type: "file", hidden: true, onchange, ...attributes });
  return input;
}

/** An area that hands the files that are dropped on it to `choose`. */
export function dropZone(guard, choose, ...content) {
  const highlight = (event) => zone.classList.toggle("over", event.type === "dragover");
  const zone = html(
    "div",
    { class: "dropzone", ondragover: highlight, ondragleave: highlight, ondrop: highlight },
    content,
  );
  zone.addEventListener("drop", (event) => {
    // `dataTransfer` is readable only during the event, and a retry comes later.
    const files = droppedFiles(event.dataTransfer);
    guard(async () => choose(await files))(event);
  });
  return zone;
}

/**
 * The drop zone, and `chosen`, which gives the selection: a result of `selectFiles` with its `name`, a
 * `bodyId` for `createPoster`, `load`, which resolves to a request's body, and `check`, which rejects if
 * its files can no longer be read. `onChange` is called when the selection is replaced.
 */
export function filePicker(guard, onChange) {
  let selection = null;
  const status = html(
    "p",
    { class: "chosen", role: "status" },
    "Drop descriptor files, photos or a folder here",
  );
  const select = (
    name,
    detail,
    load,
    { files = [], skippedNames = [], arePhotos = false } = {},
  ) => {
    const bodyId = files.map((file) => [file.name, file.size, file.lastModified]);
    selection = {
      name,
      files,
      skippedNames,
      arePhotos,
      bodyId,
      load,
      check: () => checkReadable(files),
    };
    const skipped =
      skippedNames.length > 0 ? `; ${counted(skippedNames.length, "other file")} skipped` : "";
    status.textContent = `${name}, ${detail}${skipped}`;
    zone.classList.add("filled");
    onChange();
  };
  const choose = async (chosenFiles) => {
    const result = await selectFiles(chosenFiles);
    const { files, arePhotos } = result;
    const size = fileSize(files.reduce((sum, file) => sum + file.size, 0));
    if (files.length === 1) select(files[0].name, size, () => files[0], result);
    else
      select(
        counted(files.length, arePhotos ? "photo" : "file"),
        size,
        () => asForm(files),
        result,
      );
  };
  const input = fileInput(guard, choose, { multiple: true });
  const useSample = () =>
    select("sift.npy", "SIFT rows of public-domain photos", () =>
      fetchBlob("GET", "samples/sift.npy"),
    );
  const zone = dropZone(
    guard,
    choose,
    status,
    html(
      "div",
      { class: "actions" },
      button("Choose files", () => input.click()),
      button("Use the sample", guard(useSample)),
    ),
    hint(
      `NumPy, CSV, JSON, COLMAP, hloc, OpenCV, fvecs and more; ${PHOTO_FORMATS}. Of several files, each is one image.`,
    ),
    input,
  );

  const chosen = () => {
    if (!selection) throw new Error("Choose descriptor files first, or use the sample.");
    return selection;
  };
  return [zone, chosen];
}
