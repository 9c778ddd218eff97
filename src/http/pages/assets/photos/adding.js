// Adding images one by one. It carries on while the user looks at other views.

import { html, warnOnLeaving } from "../dom.js";
import { FileReport, putFile } from "../file-report.js";
import { isMetricRequired } from "../metric.js";
import { announce } from "../notices.js";
import { drainQueue } from "../queue.js";
import { isPhoto } from "../selection.js";

/** Returns "a (2).jpg" for "a.jpg" and 2. */
function numberName(name, number) {
  return name.replace(/(\.[^./]*)?$/, (extension) => ` (${number})${extension}`);
}

/**
 * The files on their way into one collection. It dispatches "progress" after each, "replace" with the
 * name of an image that may have been replaced, and "done" when it stops for any reason.
 */
class Adding extends EventTarget {
  /** Items of a `file` and its `onCollision`, which is "ask", "replace" or "rename". */
  queue = [];
  /** The files whose names hold other content, until `resolveCollisions` is called. */
  collisions = [];
  /** The error that interrupted the batch. `run` resumes it. */
  failure = null;
  isRunning = false;
  /** Whether the page created the collection for this batch, so that it holds nothing older. */
  ownsCollection = false;
  /** Whether the batch has stopped with a question that has not been shown yet. */
  hasNewQuestion = false;
  #controller = new AbortController();

  constructor(id) {
    super();
    this.id = id;
    this.#resetBatch();
  }

  get needsMetric() {
    return this.failure != null && isMetricRequired(this.failure);
  }

  get finishedCount() {
    const { added, replaced, skipped } = this.counts;
    return added + replaced + skipped + this.report.rejections.length + this.collisions.length;
  }

  /** Adds a result of `selectFiles` to the unfinished batch, or starts a new batch with it. */
  add({ files, skippedNames }, { ownsCollection = false } = {}) {
    if (!this.isRunning && this.queue.length === 0 && this.collisions.length === 0) {
      this.#resetBatch();
      this.ownsCollection = ownsCollection;
    }
    this.report.addSkipped(skippedNames);
    for (const file of files) {
      this.files.push(file);
      this.queue.push({ file, onCollision: "ask" });
    }
    this.run();
  }

  /** Applies `choice`, which is "replace", "rename" or "skip", to the first `count` collisions. */
  resolveCollisions(choice, count) {
    for (const file of this.collisions.splice(0, count)) {
      if (choice === "skip") this.counts.skipped += 1;
      else this.queue.push({ file, onCollision: choice });
    }
    this.run();
  }

  async run() {
    if (this.isRunning) return;
    this.isRunning = true;
    this.failure = null;
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    try {
      await warnOnLeaving(drainQueue(this.queue, (item) => this.#send(item, signal)));
    } catch (error) {
      if (signal.aborted) this.cancelledCount += this.queue.splice(0).length;
      else this.failure = error;
    }
    this.isRunning = false;
    this.hasNewQuestion = this.failure ? this.needsMetric : this.collisions.length > 0;
    for (const type of ["progress", "done"]) this.dispatchEvent(new Event(type));
    this.#announceIfHidden();
  }

  /** Aborts the requests in flight, and drops the files that have not been sent. */
  stop() {
    this.#controller.abort();
    this.cancelledCount += this.queue.splice(0).length;
    this.failure = null;
    this.dispatchEvent(new Event("progress"));
  }

  #resetBatch() {
    this.files = [];
    this.counts = { added: 0, replaced: 0, skipped: 0 };
    this.cancelledCount = 0;
    this.currentName = "";
    this.report = new FileReport();
  }

  #announceIfHidden() {
    const href = `#/collections/${this.id}`;
    if (location.hash === href || !(this.failure || this.hasNewQuestion)) return;
    const link = html("a", { href }, "Open the collection");
    announce(html("p", { role: "status" }, "Some images have not been added. ", link));
  }

  async #send({ file, onCollision }, signal) {
    this.currentName = file.name;
    this.dispatchEvent(new Event("progress"));
    try {
      const image = await this.#put(file, onCollision, signal);
      this.counts[image.outcome] += 1;
      this.report.addWarnings(image.name, image);
      if (image.name !== file.name)
        this.report.warnings.push({ name: file.name, message: `it is stored as ${image.name}` });
    } catch (error) {
      if (isMetricRequired(error)) throw error;
      // The only parameter that can be invalid is the file's name.
      error.isFileError ||= error.code === "invalid_parameter";
      if (error.code === "name_collision") this.collisions.push(file);
      else this.report.addRejection(file.name, error);
    } finally {
      // A request whose response was lost may have replaced the image too.
      if (onCollision === "replace")
        this.dispatchEvent(new CustomEvent("replace", { detail: file.name }));
    }
  }

  /** With "rename", tries numbered names until one is free or already holds this content. */
  async #put(file, onCollision, signal) {
    const options = { replace: onCollision === "replace" };
    // Otherwise a damaged photo could be read as descriptors, and fix the collection's width.
    if (await isPhoto(file)) options.format = "photo";
    const putAs = (name) =>
      putFile(`collections/${this.id}/image`, { name, ...options }, file, signal);
    if (onCollision !== "rename") return putAs(file.name);
    for (let number = 2; ; number += 1) {
      try {
        return await putAs(numberName(file.name, number));
      } catch (error) {
        if (error.code !== "name_collision") throw error;
      }
    }
  }
}

const addings = new Map();

export function addingTo(id) {
  if (!addings.has(id)) addings.set(id, new Adding(id));
  return addings.get(id);
}
