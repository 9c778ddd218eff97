// Uploading a build's photos as the parts of a temporary dataset. Unlike one form of all the photos,
// this can skip an unreadable photo and resume after an outage.

import { createPoster, deleteInBackground } from "../api.js";
import { FileReport, putFile } from "../file-report.js";
import { drainQueue } from "../queue.js";

/** The options that apply to reading a part, and that a job with `dataset` does not take. */
const READ_OPTIONS = ["format", "dim", "array", "max_features", "photo_size"];

export class StagedPhotos {
  #post = createPoster();
  #selection;
  #datasetId = null;
  #readOptionsKey;
  #queue = [];
  #discard = () => this.discard();

  constructor(selection) {
    this.#selection = selection;
  }

  /** Uploads the photos that the dataset still lacks, and resolves to the job's query. */
  async upload(query, signal, onProgress) {
    const { read = [], build = [] } = Object.groupBy(Object.entries(query), ([name]) =>
      READ_OPTIONS.includes(name) ? "read" : "build",
    );
    const readOptionsKey = JSON.stringify(read);
    if (readOptionsKey !== this.#readOptionsKey) this.discard();
    this.#readOptionsKey = readOptionsKey;
    if (!this.#datasetId) await this.#createDataset(signal);

    const { files } = this.#selection;
    let finishedCount = files.length - this.#queue.length;
    await drainQueue(this.#queue, async (file) => {
      await this.#putPart(file, Object.fromEntries(read), signal);
      finishedCount += 1;
      onProgress(finishedCount / files.length);
    });
    if (this.report.rejections.length === files.length) {
      const { name, message } = this.report.rejections[0];
      throw new Error(`None of the ${files.length} photos can be read. ${name}: ${message}`);
    }
    return { ...Object.fromEntries(build), dataset: this.#datasetId };
  }

  /** Deletes the dataset. A job that was created from it keeps its rows. */
  discard() {
    if (this.#datasetId) deleteInBackground(`datasets/${this.#datasetId}`);
    this.#datasetId = null;
    removeEventListener("pagehide", this.#discard);
  }

  async #createDataset(signal) {
    const { name, files, skippedNames } = this.#selection;
    const dataset = await this.#post("datasets", { query: { name: `Upload of ${name}` }, signal });
    this.#datasetId = dataset.id;
    this.#queue = [...files];
    this.report = new FileReport();
    this.report.addSkipped(skippedNames);
    addEventListener("pagehide", this.#discard);
  }

  async #putPart(file, readOptions, signal) {
    const { name } = file;
    try {
      const part = await putFile(
        `datasets/${this.#datasetId}/part`,
        { format: "photo", ...readOptions, name },
        file,
        signal,
      );
      this.report.addWarnings(name, part);
    } catch (error) {
      // The dataset has been deleted elsewhere, so the next attempt must create another.
      if (error.code === "dataset_not_found") this.discard();
      this.report.addRejection(name, error);
    }
  }
}
