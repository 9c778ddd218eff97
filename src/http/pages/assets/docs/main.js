// The API reference, drawn from the OpenAPI document that the service makes from its routes.

import { admits, fetchJson } from "../api.js";
import { codeBlock } from "../code.js";
import { hint, html, prose, table } from "../dom.js";
import { errorText } from "../errors.js";
import { curlLine, firstCurl, firstPython, formatSetup } from "./examples.js";
import { schemaCard, typeOf } from "./schemas.js";

const METHODS = ["post", "put", "get", "delete"];

function operationsOf(paths) {
  return Object.entries(paths).flatMap(([path, item]) =>
    METHODS.filter((method) => item[method]).map((method) => ({
      ...item[method],
      path,
      method: method.toUpperCase(),
    })),
  );
}

function parameterRow({ name, in: place, required, schema, description }) {
  const remarks = [place !== "query" && place, place !== "path" && required && "required"].filter(
    Boolean,
  );
  return [
    [html("code", {}, name), remarks.length > 0 && ` (${remarks.join(", ")})`],
    typeOf(schema),
    prose(description),
  ];
}

function answerLine([status, { description, content = {} }]) {
  const kinds = Object.entries(content).map(([type, { schema }]) => [
    " ",
    html("code", {}, type),
    schema && [" ", typeOf(schema)],
  ]);
  return html("p", {}, html("strong", {}, status), " ", prose(description), ".", kinds);
}

function operationCard(operation, needsKey) {
  const {
    operationId,
    method,
    path,
    summary,
    description,
    parameters = [],
    requestBody,
    responses,
  } = operation;
  const example = curlLine(operation, needsKey);
  const successes = Object.entries(responses).filter(([status]) => status.startsWith("2"));
  return html(
    "article",
    { class: "card", id: operationId },
    html(
      "h3",
      { class: "route" },
      html("span", { class: `method ${method.toLowerCase()}` }, method),
      " ",
      path,
    ),
    html("p", {}, prose(summary), ". ", prose(description)),
    codeBlock("curl", example),
    /[$@]/.test(example.replace("$VISWORD_API_KEY", "")) &&
      hint("Run the ", html("a", { href: "#setup" }, "setup"), " first."),
    parameters.length > 0 && table(["Parameter", "Type", "Meaning"], parameters.map(parameterRow)),
    requestBody &&
      html(
        "p",
        {},
        html("strong", {}, "Body"),
        " ",
        prose(requestBody.description),
        ", as a descriptor file or a form of several.",
      ),
    successes.map(answerLine),
  );
}

function firstSteps(needsKey) {
  const key = needsKey
    ? "This service needs a key. Run `export VISWORD_API_KEY=…` first: the examples send it as `Authorization: Bearer KEY`."
    : "This service needs no key. One that does takes it as `Authorization: Bearer KEY`.";
  return html(
    "article",
    { class: "card", id: "first-lookup" },
    html("p", {}, "Build a vocabulary from the bundled SIFT rows, and look rows up in it."),
    html("p", {}, prose(key)),
    codeBlock("curl", firstCurl(needsKey)),
    codeBlock("Python", firstPython(needsKey)),
    hint("Every error is a ", typeOf({ $ref: "Problem" }), prose(" with a stable `code`.")),
  );
}

function setupCard(needsKey) {
  return html(
    "article",
    { class: "card", id: "setup" },
    html(
      "p",
      {},
      prose(
        "The examples below use the files and the variables `$job`, `$vocab`, `$dataset` and `$collection` that this sets up.",
      ),
    ),
    codeBlock("curl", formatSetup(needsKey)),
  );
}

/** Each part's id, title, introduction and cards. */
function partsOf({ tags, paths, components: { schemas } }, needsKey) {
  const operations = operationsOf(paths);
  const tagged = ({ name, description }) => {
    const cards = operations
      .filter((operation) => operation.tags.includes(name))
      .map((operation) => operationCard(operation, needsKey));
    return [name, description, cards];
  };
  return [
    ["start", "From nothing to a nearest word", [firstSteps(needsKey), setupCard(needsKey)]],
    ...tags.map(tagged),
    [
      "schemas",
      "The fields of answers",
      Object.keys(schemas).map((name) => schemaCard(name, schemas)),
    ],
  ];
}

function reference(api, needsKey) {
  const parts = partsOf(api, needsKey);
  const links = parts.map(([name]) => html("a", { href: `#${name}` }, name));
  const section = ([name, introduction, cards]) =>
    html(
      "section",
      { class: "stack", id: name },
      html("header", {}, html("h2", {}, name), hint(introduction)),
      cards,
    );
  const sources = ["openapi.yaml", "openapi.json"].map((href) =>
    html("a", { href, class: "source" }, href),
  );
  return [
    html("h1", {}, `API ${api.info.version}`),
    html("p", { class: "lead" }, prose(api.info.description)),
    html(
      "div",
      { class: "reference" },
      html("nav", { "aria-label": "Contents" }, links, sources),
      html("div", {}, parts.map(section)),
    ),
  ];
}

const content = await Promise.all([fetchJson("GET", "openapi.json"), admits(null)]).then(
  ([api, isOpen]) => reference(api, !isOpen),
  (error) => [errorText(error.message)],
);
document.querySelector("main").replaceChildren(...content);
document.getElementById(location.hash.slice(1))?.scrollIntoView();
