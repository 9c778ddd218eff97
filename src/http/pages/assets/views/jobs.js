// Lists of jobs: all of them in a view of their own, and the few that the home page shows.

import { fetchJson } from "../api.js";
import { card, html } from "../dom.js";
import { counted, moment, nameOf } from "../format.js";
import { poll } from "../poll.js";
import { isUnderWay } from "./job.js";
import { entryList, pagedList } from "./lists.js";

const STATES = ["running", "queued", "failed", "cancelled", "succeeded"];
const MOST_ON_HOME_PAGE = 6;

function jobEntry(job) {
  const state =
    job.state === "running" ? `running, ${Math.floor(job.progress.fraction * 100)}%` : job.state;
  const details = [state, counted(job.input.rows, "row"), moment(job.created_at)];
  return { href: `#/jobs/${job.id}`, name: nameOf(job), details };
}

/** While the service does not answer, a job that was under way may have ended. */
function staleEntry(job) {
  return jobEntry(isUnderWay(job) ? { ...job, state: "state unknown" } : job);
}

export function secondsUntilRefresh(jobs) {
  return jobs.some(isUnderWay) ? 1 : 5;
}

/** The card of jobs that have no vocabulary. `refresh(requestOptions)` resolves to those shown. */
export function openJobsCard() {
  const [list, show] = entryList();
  const element = card("Jobs", list, html("a", { href: "#/jobs" }, "All jobs"));
  element.hidden = true;
  let jobs = [];
  const refresh = async (request) => {
    const inState = async (state) => {
      const query = { state, limit: MOST_ON_HOME_PAGE };
      return (await fetchJson("GET", "jobs", { ...request, query })).items;
    };
    const [running, queued, ...ended] = await Promise.all(
      STATES.filter((state) => state !== "succeeded").map(inState),
    );
    // Ids begin with the time.
    const newestFirst = ended.flat().sort((a, b) => (a.id < b.id ? 1 : -1));
    jobs = [...running, ...queued, ...newestFirst].slice(0, MOST_ON_HOME_PAGE);
    show(jobs.map(jobEntry));
    element.hidden = jobs.length === 0;
    return jobs;
  };
  return { element, refresh, markStale: () => show(jobs.map(staleEntry)) };
}

function stateLinks(current) {
  const link = (state) => {
    const href = state ? `#/jobs?state=${state}` : "#/jobs";
    return html("a", { href, "aria-current": state === current && "page" }, state ?? "all");
  };
  return html("nav", { class: "tabs", "aria-label": "States" }, [undefined, ...STATES].map(link));
}

export async function jobsView({ state, signal }) {
  const list = pagedList({
    path: "jobs",
    filter: state && { state },
    entryOf: jobEntry,
    whenEmpty: "None.",
    signal,
  });
  await list.refresh({ signal });
  const update = async (request) => secondsUntilRefresh(await list.refresh(request));
  poll(signal, update, () => list.redraw(staleEntry));
  return [html("h1", {}, "Jobs"), stateLinks(state), card("Newest first", list.elements)];
}
