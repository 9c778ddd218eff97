// The form that starts a build or an import.

import { createPoster } from "../api.js";
import { button, card, html } from "../dom.js";
import { errorLine } from "../errors.js";
import { createReportView } from "../file-report.js";
import { askForMetric, isMetricRequired } from "../metric.js";
import { announce } from "../notices.js";
import { filePicker } from "./files.js";
import { optionFields } from "./options.js";
import { StagedPhotos } from "./staging.js";
import { upload } from "./upload.js";

/** The form outlives its view until an upload succeeds, so that leaving loses nothing entered. */
let keptCard = null;

/**
 * The service tells a lone `.i8bin` from a `.u8bin`, or an `.ivecs` from an `.fvecs`, by the
 * extension of `name`. When the user types another name, the extension goes along as the format.
 */
function formatFromExtension(name, parameters) {
  const format = name.toLowerCase().match(/\.(\w+bin|\wvecs)(\.gz)?$/)?.[1];
  const known = parameters.find((parameter) => parameter.name === "format").schema.enum;
  return known.includes(format) ? { format } : {};
}

function newCard({ paths }) {
  const [errors, guard] = errorLine();
  const post = createPoster();
  let stagedPhotos = null;
  const discardStagedPhotos = () => {
    stagedPhotos?.discard();
    stagedPhotos = null;
  };
  // An upload in progress still needs its dataset, and `submitTo` discards it afterwards.
  const [zone, chosen] = filePicker(guard, () => actions.disabled || discardStagedPhotos());
  const options = optionFields(paths["/jobs"].post.parameters);

  const showResult = (address, name) => {
    keptCard = null;
    if (form.isConnected) location.hash = address;
    else announce(html("p", { role: "status" }, "Uploaded ", html("a", { href: address }, name)));
  };
  const buildFromPhotos = async (query, selection, signal, onProgress) => {
    stagedPhotos ??= new StagedPhotos(selection);
    const job = await post("jobs", {
      query: await stagedPhotos.upload(query, signal, onProgress),
      signal,
    });
    const { report } = stagedPhotos;
    if (!report.isEmpty) announce(createReportView(report).element);
    return job;
  };
  const send = (path, query, selection) =>
    upload(selection, async (signal, onUpload) => {
      const { arePhotos, files, bodyId } = selection;
      if (path === "jobs" && arePhotos && files.length > 1)
        return buildFromPhotos(query, selection, signal, onUpload);
      return post(path, { query, body: await selection.load(), bodyId, signal, onUpload });
    });
  const sendWithMetric = async (path, query, selection) => {
    try {
      return await send(path, query, selection);
    } catch (error) {
      const metric =
        !query.metric && form.isConnected && isMetricRequired(error) && (await askForMetric());
      if (!metric) throw error;
      form.elements.metric.value = metric;
      return send(path, { ...query, metric }, selection);
    }
  };
  const submitTo = (path) =>
    guard(async () => {
      const selection = chosen();
      const { parameters } = paths[`/${path}`].post;
      const given = options.queryFor(parameters);
      if (!given) return;
      const { name } = selection;
      const query = { name, ...(given.name && formatFromExtension(name, parameters)), ...given };
      const focused = document.activeElement;
      actions.disabled = true;
      try {
        const { id } = await sendWithMetric(path, query, selection);
        discardStagedPhotos();
        showResult(`#/${path}/${id}`, query.name);
      } catch (error) {
        if (error.name === "AbortError" || selection !== chosen()) discardStagedPhotos();
        options.revealNamedIn(error.message);
        if (form.isConnected || error.name === "AbortError") throw error;
        throw new Error(`The upload of ${name} failed: ${error.message}`);
      } finally {
        actions.disabled = false;
        // A button loses the keyboard's focus while it is disabled.
        if (document.activeElement === document.body) focused.focus({ preventScroll: true });
      }
    });
  const actions = html(
    "fieldset",
    { class: "actions" },
    html("button", { class: "primary" }, "Build"),
    button("Import the rows as words", submitTo("vocab")),
  );
  // The browser's own validation gives up in silence on a field that is folded away.
  const form = html(
    "form",
    { novalidate: true, onsubmit: submitTo("jobs") },
    zone,
    options.elements,
    actions,
    errors,
  );
  return card("New vocabulary", form);
}

export function buildCard(description) {
  return (keptCard ??= newCard(description));
}
