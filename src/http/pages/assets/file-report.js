// Sending one file of many, and reporting the files that were rejected, skipped or have a warning.

import { fetchJson } from "./api.js";
import { html } from "./dom.js";
import { counted } from "./format.js";
import { isReadable } from "./selection.js";

/** Statuses that concern one file. Any other would be the same for all the remaining files. */
const FILE_REJECTION_STATUSES = [413, 415, 422];
const UNREADABLE_FILE_MESSAGE = "it has changed or moved since it was chosen";
const NO_FEATURES_MESSAGE = "it has no features, so it matches nothing";

/** The problems of one batch of files. Entries are `{name, message}`, and are only appended. */
export class FileReport {
  rejections = [];
  warnings = [];
  skippedFiles = [];

  get isEmpty() {
    return this.rejections.length + this.warnings.length + this.skippedFiles.length === 0;
  }

  addSkipped(names) {
    for (const name of names) this.skippedFiles.push({ name });
  }

  /** Records the warnings of `response`, which describes a stored image or dataset part. */
  addWarnings(name, { rows, notes }) {
    for (const message of rows === 0 ? [NO_FEATURES_MESSAGE] : notes)
      this.warnings.push({ name, message });
  }

  /** Records `error` against the file `name` if it concerns only that file, and otherwise throws it. */
  addRejection(name, error) {
    if (!error.isFileError && !FILE_REJECTION_STATUSES.includes(error.status)) throw error;
    this.rejections.push({ name, message: error.message.replace(`${name}: `, "") });
  }
}

/** PUTs `file` to `path`. An error has `isFileError` if the browser can no longer read the file. */
export async function putFile(path, query, file, signal) {
  try {
    return await fetchJson("PUT", path, { query, body: file, signal });
  } catch (error) {
    if (error.status || signal.aborted || (await isReadable(file))) throw error;
    throw Object.assign(new Error(UNREADABLE_FILE_MESSAGE), { isFileError: true });
  }
}

function createSection(entries, label, describe, attributes) {
  const summary = html("summary");
  const list = html("ul", { class: "file-list", "aria-label": label, tabindex: 0 });
  const element = html("details", attributes, summary, list);
  const update = () => {
    element.hidden = entries.length === 0;
    summary.textContent = describe(entries.length);
    for (const { name, message } of entries.slice(list.children.length))
      list.append(html("li", {}, html("strong", {}, name), message && `: ${message}`));
  };
  return { element, update };
}

/** Returns the `element` that shows `report`, and `update`, which appends the report's new entries. */
export function createReportView({ rejections, warnings, skippedFiles }) {
  const describeRejections = (count) => `${counted(count, "file")} rejected`;
  const describeWarnings = (count) => counted(count, "warning");
  const describeSkipped = (count) => `${counted(count, "other file")} skipped`;
  const sections = [
    createSection(rejections, "Rejected files", describeRejections, {
      class: "rejections",
      open: true,
    }),
    createSection(warnings, "Warnings", describeWarnings, { class: "warnings", open: true }),
    createSection(skippedFiles, "Skipped files", describeSkipped, {}),
  ];
  const update = () => sections.forEach((section) => section.update());
  update();
  return {
    element: html(
      "div",
      { class: "file-report" },
      sections.map(({ element }) => element),
    ),
    update,
  };
}
