// The fields for a build's options. They come from the API's own description.

import { html, prose } from "../dom.js";
import { errorText } from "../errors.js";
import { createNumberInput, readNumber } from "../number.js";

/** Always in sight, in this order. The rest are under "More options". */
const MAIN_OPTIONS = ["name", "words", "threshold", "metric", "normalize"];
const NOT_OPTIONS = ["from", "dataset", "collection", "wait"];

function control(name, schema, attributes) {
  const choices = schema.type === "boolean" ? ["true", "false"] : schema.enum;
  if (choices) {
    const options = choices.map((choice) => html("option", {}, choice));
    return html(
      "select",
      { name, ...attributes },
      html("option", { value: "" }, "default"),
      options,
    );
  }
  if (schema.type === "string") return html("input", { name, ...attributes });
  return createNumberInput(schema, { name, ...attributes });
}

function field({ name, description, schema }) {
  const id = `option-${name}`;
  const input = control(name, schema, { id, "aria-describedby": `${id}-error ${id}-hint` });
  const error = Object.assign(errorText(), { id: `${id}-error` });
  const element = html(
    "div",
    { class: "field" },
    html("label", { for: id }, name),
    input,
    error,
    html("p", { class: "hint", id: `${id}-hint` }, prose(description)),
  );
  const showError = (message) => {
    error.textContent = message;
    input.ariaInvalid = message ? "true" : null;
  };
  input.addEventListener("input", () => showError(""));
  return { name, input, element, showError };
}

function readValue(input) {
  return input.inputMode ? readNumber(input) : input.value;
}

/** What is wrong with a field's value, for a route that takes `parameters`; "" if nothing is. */
function faultOf({ name, input }, parameters) {
  if (input.value === "") return "";
  if (!parameters.some((parameter) => parameter.name === name))
    return "Only a build takes this. Clear it, or press Build.";
  try {
    readValue(input);
    return "";
  } catch (error) {
    return error.message;
  }
}

export function optionFields(parameters) {
  const fields = parameters
    .filter((parameter) => parameter.in === "query" && !NOT_OPTIONS.includes(parameter.name))
    .map(field);
  const main = MAIN_OPTIONS.map((name) => fields.find((field) => field.name === name));
  const more = fields.filter((field) => !main.includes(field));
  const grid = (fields) =>
    html(
      "div",
      { class: "fields" },
      fields.map((field) => field.element),
    );
  const filled = (fields) => fields.filter((field) => field.input.value !== "");

  // Options that are set stay in sight when their fields are folded away.
  const summary = html("span", { class: "hint" });
  const summarise = () =>
    (summary.textContent = filled(more)
      .map(({ name, input }) => ` ${name}=${input.value}`)
      .join(""));
  const details = html(
    "details",
    { oninput: summarise },
    html("summary", {}, "More options", summary),
    grid(more),
  );

  return {
    elements: [grid(main), details],

    /** The options as a query for a route with these parameters. If one is wrong, shows it and gives null. */
    queryFor(parameters) {
      for (const field of fields) field.showError(faultOf(field, parameters));
      const wrong = [...main, ...more].find((field) => field.input.ariaInvalid);
      if (!wrong)
        return Object.fromEntries(
          filled(fields).map(({ name, input }) => [name, readValue(input)]),
        );
      if (more.includes(wrong)) details.open = true;
      wrong.input.focus();
      wrong.element.scrollIntoView({ block: "nearest" });
      return null;
    },

    /** Unfolds the options if a refusal asks for one of them (`dim=32`), or names one that is set. */
    revealNamedIn(message) {
      const isNamed = ({ name, input }) =>
        new RegExp(`\\b${name}${input.value === "" ? "=" : "\\b"}`).test(message);
      if (more.some(isNamed)) details.open = true;
    },
  };
}
