// JSON schemas, as types in a line and as tables of fields.

import { html, prose, table } from "../dom.js";

function joined(parts, separator) {
  return parts.flatMap((part, at) => (at ? [separator, part] : [part]));
}

function referredName(schema) {
  return schema.$ref.split("/").at(-1);
}

function range({ minimum, maximum }) {
  if (maximum != null) return `, ${minimum ?? 0} to ${maximum}`;
  return minimum ? `, ${minimum} or more` : "";
}

export function typeOf(schema = {}) {
  if (schema.$ref) return html("a", { href: `#${referredName(schema)}` }, referredName(schema));
  if (schema.enum)
    return joined(
      schema.enum.map((value) => html("code", {}, value)),
      " ",
    );
  if (schema.oneOf) return joined(schema.oneOf.map(typeOf), " or ");
  const one = (type) => (type === "array" ? ["list of ", typeOf(schema.items)] : type);
  return [joined([schema.type ?? "object"].flat().map(one), " or "), range(schema)];
}

/** The rows for a schema's fields, with those of unnamed objects within it. */
function fieldRows(schema, all, prefix = "") {
  if (schema.allOf) {
    return schema.allOf.flatMap((part) =>
      fieldRows(part.$ref ? all[referredName(part)] : part, all, prefix),
    );
  }
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => [
    [html("code", {}, prefix + name), typeOf(field), prose(field.description)],
    ...fieldRows(field.items ?? field, all, `${prefix}${name}${field.items ? "[]" : ""}.`),
  ]);
}

export function schemaCard(name, all) {
  const rows = fieldRows(all[name], all);
  return html(
    "article",
    { class: "card", id: name },
    html("h3", {}, name),
    all[name].description && html("p", {}, prose(all[name].description)),
    rows.length > 0 ? table(["Field", "Type", "Meaning"], rows) : html("p", {}, typeOf(all[name])),
  );
}
