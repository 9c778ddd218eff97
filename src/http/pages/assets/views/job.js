// A job's progress, until its vocabulary takes over.

import { fetchBlob, fetchJson } from "../api.js";
import { button, card, hint, html } from "../dom.js";
import { errorLine } from "../errors.js";
import { describeInput, duration, nameOf } from "../format.js";
import { poll } from "../poll.js";

const POLL_SECONDS = 0.5;

export function isUnderWay(job) {
  return job.state === "queued" || job.state === "running";
}

export function notesOf(input) {
  return input.notes.map((note) => html("p", { class: "note" }, note));
}

function outlook({ progress: { fraction, eta_seconds } }) {
  const left = eta_seconds == null ? "" : `, about ${duration(Math.ceil(eta_seconds))} left`;
  return `${Math.floor(fraction * 100)}%${left}`;
}

export async function jobView({ id, signal }) {
  const path = `jobs/${id}`;
  const job = await fetchJson("GET", path, { signal });
  const [errors, guard] = errorLine();
  const phase = html("strong", { class: "phase", role: "status" });
  const detail = hint();
  const bar = html("progress", { "aria-label": "Build" });
  const cancel = button(
    "Cancel",
    guard(() => fetchBlob("POST", `${path}/cancel`)),
  );
  const removal = async () => {
    await fetchBlob("DELETE", path);
    if (!signal.aborted) location.replace("#/");
  };
  const remove = button("Remove this job", guard(removal));
  const show = (job) => {
    const result = job.kind === "build" ? `vocab/${job.vocab_id}` : `collections/${job.collection_id}`;
    if (job.state === "succeeded") location.replace(`#/${result}`);
    const text = job.state === "running" ? job.progress.phase : job.state;
    if (phase.textContent !== text) phase.textContent = text;
    bar.value = job.progress.fraction;
    detail.textContent = job.error?.detail ?? (job.state === "running" ? outlook(job) : "");
    detail.className = job.error ? "error" : "hint";
    bar.hidden = cancel.hidden = !isUnderWay(job);
    remove.hidden = isUnderWay(job);
  };
  const update = async (request) => {
    const job = await fetchJson("GET", path, { ...request, query: { wait: POLL_SECONDS } });
    signal.throwIfAborted();
    show(job);
    // The service has done the waiting.
    return isUnderWay(job) ? 0 : null;
  };
  const markStale = () => {
    phase.textContent = "state unknown";
    detail.textContent = "";
    bar.hidden = true;
  };
  signal.throwIfAborted();
  show(job);
  if (isUnderWay(job)) poll(signal, update, markStale);
  return [
    html("h1", {}, nameOf(job)),
    html("p", { class: "lead" }, describeInput(job.input)),
    ...notesOf(job.input),
    card("Job", phase, bar, detail, html("div", { class: "actions" }, cancel, remove), errors),
  ];
}
