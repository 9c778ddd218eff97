// Shows the view that the address names.

import { button, html } from "./dom.js";
import { errorText } from "./errors.js";
import { collectionView } from "./photos/collection.js";
import { photosView } from "./photos/start.js";
import { datasetView } from "./views/dataset.js";
import { homeView } from "./views/home.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { vocabularyView } from "./views/vocabulary.js";

/** Each view's address, whose named groups it is given, and its link in the masthead. */
const ROUTES = [
  { address: /^#\/vocab\/(?<id>[^/?#]+)$/, view: vocabularyView, section: "#/" },
  { address: /^#\/datasets\/(?<id>[^/?#]+)$/, view: datasetView, section: "#/" },
  { address: /^#\/collections\/(?<id>[^/?#]+)$/, view: collectionView, section: "#/photos" },
  { address: /^#\/photos$/, view: photosView, section: "#/photos" },
  { address: /^#\/jobs\/(?<id>[^/?#]+)$/, view: jobView, section: "#/jobs" },
  { address: /^#\/jobs(\?state=(?<state>\w+))?$/, view: jobsView, section: "#/jobs" },
  { address: /^/, view: homeView, section: "#/" },
];

/** Aborted when its view is left, which ends that view's requests. */
let current = new AbortController();

function failureView(error) {
  return [
    html("h1", {}, error.status === 404 ? "Not found" : "This page cannot be shown"),
    errorText(error.message),
    html("div", { class: "actions" }, button("Try again", show)),
  ];
}

/** Moves the focus to the heading if the user has `acted`, as by following a link. */
async function show(acted) {
  current.abort();
  current = new AbortController();
  const { signal } = current;
  const main = document.querySelector("main");
  const { address, view, section } = ROUTES.find((route) => route.address.test(location.hash));
  // The view that was left stays in sight until the next has loaded, but must not be used.
  main.inert = true;
  const given = { ...address.exec(location.hash).groups, signal, reload: () => show(true) };
  const content = await view(given).catch(failureView);
  if (signal.aborted) return;
  main.replaceChildren(...content);
  main.inert = false;
  for (const link of document.querySelectorAll(".masthead nav a"))
    link.ariaCurrent = link.hash === section ? "page" : null;
  const heading = document.querySelector("h1");
  document.title = `${heading.textContent} · visword`;
  if (acted) {
    heading.tabIndex = -1;
    heading.focus();
    scrollTo(0, 0);
  }
}

addEventListener("hashchange", show);
// A file dropped beside the drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
show();
