// The progress and the outcome of adding images, and the questions that it raises.

import { createPoster, fetchBlob, fetchJson } from "../api.js";
import { askChoice, button, hint, html } from "../dom.js";
import { errorLine, errorText } from "../errors.js";
import { createReportView } from "../file-report.js";
import { counted, whole } from "../format.js";
import { askForMetric } from "../metric.js";
import { addingTo } from "./adding.js";

function describeProgress({ files, finishedCount, currentName }) {
  return `Adding ${whole(Math.min(finishedCount + 1, files.length))} of ${whole(files.length)}: ${currentName}`;
}

function describeOutcome({ counts: { added, replaced, skipped }, cancelledCount }) {
  const outcome = `Added ${counted(added, "image")}, replaced ${whole(replaced)} and skipped ${whole(skipped)}.`;
  return cancelledCount > 0
    ? `${outcome} Stopped with ${counted(cancelledCount, "file")} left.`
    : outcome;
}

function describeCollisions({ length }) {
  return length === 1 ? "1 name holds another image" : `${whole(length)} names hold other images`;
}

/** Returns why the batch is unfinished and the label of the button that continues it, or null. */
function describeBlocker({ isRunning, failure, needsMetric, queue, collisions }) {
  if (isRunning) return null;
  const remainder = `${counted(queue.length, "file")} left to add.`;
  if (needsMetric)
    return { message: `The rows look like packed bits. ${remainder}`, label: "Choose a metric" };
  if (failure) return { message: `${remainder} ${failure.message}`, label: "Try again" };
  if (collisions.length > 0)
    return { message: `${describeCollisions(collisions)}.`, label: "Choose what to do" };
  return null;
}

async function askAboutCollisions(adding) {
  const names = adding.collisions.map(({ name }) => name).sort();
  const items = names.map((name) => html("li", {}, name));
  const choice = await askChoice(
    describeCollisions(names),
    { rename: "Keep both", replace: "Replace", skip: "Skip" },
    html("ul", { class: "file-list", "aria-label": "Names", tabindex: 0 }, items),
    hint(
      "Keeping both adds a number to each new name. Replacing removes the stored images for good.",
    ),
  );
  if (choice) adding.resolveCollisions(choice, names.length);
}

/** A collection's metric is fixed at its creation, so the batch moves to a new collection. */
async function restartWithMetric(adding, post, signal) {
  const metric = await askForMetric(
    !adding.ownsCollection &&
      hint("The files go into a new collection with that metric. This one stays."),
  );
  if (!metric) return;
  const path = `collections/${adding.id}`;
  const { name, images: imageCount } = await fetchJson("GET", path);
  const { id } = await post("collections", { query: { metric, ...(name != null && { name }) } });
  const skippedNames = adding.report.skippedFiles.map((file) => file.name);
  addingTo(id).add({ files: adding.files, skippedNames }, { ownsCollection: true });
  adding.stop();
  if (!signal.aborted) location.replace(`#/collections/${id}`);
  if (adding.ownsCollection && imageCount === adding.counts.added) await fetchBlob("DELETE", path);
}

export function addingStatus(adding, signal) {
  const [errors, guard] = errorLine();
  const post = createPoster();
  const continueBatch = guard(() => {
    adding.hasNewQuestion = false;
    if (adding.needsMetric) return restartWithMetric(adding, post, signal);
    return adding.failure ? adding.run() : askAboutCollisions(adding);
  });
  const status = html("p", { role: "status" });
  const bar = html("progress", { "aria-label": "Photos added" });
  const stopButton = button("Stop", () => adding.stop());
  const blockerText = errorText();
  const continueButton = button("", continueBatch, { class: "primary" });
  const blockerRow = html("div", { class: "actions" }, blockerText, continueButton);
  const reportSlot = html("div");
  const progressRow = html("div", { class: "actions" }, status, bar, stopButton);
  const element = html("div", { class: "adding" }, progressRow, blockerRow, errors, reportSlot);
  let shownReport;
  let reportView;

  const render = () => {
    element.hidden = adding.files.length === 0;
    status.textContent = adding.isRunning ? describeProgress(adding) : describeOutcome(adding);
    bar.value = adding.finishedCount / Math.max(adding.files.length, 1);
    bar.hidden = !adding.isRunning;
    stopButton.hidden = !adding.isRunning && !adding.failure;
    const blocker = describeBlocker(adding);
    blockerRow.hidden = !blocker;
    blockerText.textContent = blocker?.message ?? "";
    continueButton.textContent = blocker?.label ?? "";
    if (shownReport !== adding.report) {
      shownReport = adding.report;
      reportView = createReportView(shownReport);
      reportSlot.replaceChildren(reportView.element);
    }
    reportView.update();
  };
  const showNewQuestion = () => {
    if (adding.failure) element.scrollIntoView({ block: "nearest" });
    // The timeout lets a `continueBatch` that has just finished the batch return first.
    setTimeout(
      () => adding.hasNewQuestion && !adding.isRunning && !signal.aborted && continueBatch(),
    );
  };
  adding.addEventListener("progress", render, { signal });
  adding.addEventListener("done", showNewQuestion, { signal });
  render();
  showNewQuestion();
  return element;
}
