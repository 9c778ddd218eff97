// The first page: the form, the jobs that have no vocabulary, the vocabularies and the datasets.

import { fetchJson } from "../api.js";
import { card, html } from "../dom.js";
import { counted, fileSize, moment, nameOf } from "../format.js";
import { poll } from "../poll.js";
import { samplesInvitation } from "../photos/start.js";
import { buildCard } from "./build.js";
import { openJobsCard, secondsUntilRefresh } from "./jobs.js";
import { pagedList } from "./lists.js";

function vocabularyEntry(vocabulary) {
  const { id, words, dim, stored_bytes, created_at } = vocabulary;
  const size = [counted(words, "word"), counted(dim, "column"), fileSize(stored_bytes)];
  return { href: `#/vocab/${id}`, name: nameOf(vocabulary), details: [...size, moment(created_at)] };
}

function datasetEntry(dataset) {
  const details = [fileSize(dataset.stored_bytes), moment(dataset.created_at)];
  return { href: `#/datasets/${dataset.id}`, name: nameOf(dataset), details };
}

/** Datasets are made through the API, so their card shows only once there is one. */
function datasetsCard(signal) {
  const list = pagedList({ path: "datasets", entryOf: datasetEntry, signal });
  const element = Object.assign(card("Datasets", list.elements), { hidden: true });
  const refresh = async (request) => {
    element.hidden = (await list.refresh(request)).length === 0;
  };
  return { element, refresh };
}

export async function homeView({ signal }) {
  const description = await fetchJson("GET", "openapi.json", { signal });
  const jobs = openJobsCard();
  const vocabularies = pagedList({
    path: "vocab",
    entryOf: vocabularyEntry,
    whenEmpty: "None yet. The sample builds in a moment.",
    signal,
  });
  const datasets = datasetsCard(signal);
  await vocabularies.refresh({ signal });
  const update = async (request) => {
    // In this order, a job that has just left one list is already in the other.
    const open = await jobs.refresh(request);
    await vocabularies.refresh(request);
    await datasets.refresh(request);
    return secondsUntilRefresh(open);
  };
  poll(signal, update, jobs.markStale);
  return [
    html("h1", {}, "Visual vocabularies"),
    html(
      "p",
      { class: "lead" },
      "Cluster local descriptors into words, then find any descriptor's nearest words, exactly.",
    ),
    samplesInvitation(),
    html(
      "div",
      { class: "home" },
      buildCard(description),
      html(
        "div",
        { class: "stack" },
        jobs.element,
        card("Vocabularies", vocabularies.elements),
        datasets.element,
      ),
    ),
  ];
}
