// Elements from data. A string child is always text, never markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

export function card(title, ...content) {
  return html("section", { class: "card", "aria-label": title }, html("h2", {}, title), content);
}

export function hint(...content) {
  return html("p", { class: "hint" }, content);
}

/** Large numbers, each given as its label and its text. */
export function figureList(figures) {
  const figure = ([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value));
  return html("dl", { class: "figures" }, figures.map(figure));
}

export function tableRow(cells, tag = "td") {
  return html(
    "tr",
    {},
    cells.map((cell) => html(tag, {}, cell)),
  );
}

export function table(headings, rows) {
  const head = html("thead", {}, tableRow(headings, "th"));
  return html(
    "table",
    {},
    head,
    html(
      "tbody",
      {},
      rows.map((cells) => tableRow(cells)),
    ),
  );
}

/** Makes `children` the children of `parent`. Those that stay keep the focus and a click in progress. */
export function reconcileChildren(parent, children) {
  const retainedChildren = new Set(children);
  for (const child of [...parent.children]) if (!retainedChildren.has(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
  });
}

/** Text whose `quoted` parts are set as code. */
export function prose(text = "") {
  return text.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));
}

/** Has the browser ask before the page is closed or reloaded, until `work` has settled. */
export function warnOnLeaving(work) {
  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  return work.finally(() => removeEventListener("beforeunload", warn));
}

/**
 * Asks a question in a modal dialog. `choices` maps each value to its button's label, the preferred one
 * first. Resolves to the chosen value, or to null if the user cancels or leaves.
 */
export function askChoice(title, choices, ...content) {
  const dialog = html("dialog", { "aria-label": title });
  const actions = html(
    "div",
    { class: "actions" },
    Object.entries(choices).map(([value, label], index) =>
      html("button", { class: index === 0 && "primary", value }, label),
    ),
    button("Cancel", () => dialog.close(), { autofocus: true }),
  );
  dialog.append(html("form", { method: "dialog" }, html("h2", {}, title), content, actions));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    const open = new AbortController();
    const finish = () => {
      open.abort();
      dialog.remove();
      resolve(dialog.returnValue || null);
    };
    dialog.addEventListener("close", finish);
    for (const leaving of ["hashchange", "pagehide"])
      addEventListener(leaving, finish, { signal: open.signal });
  });
}

/** Asks a yes-or-no question. Resolves to whether the user agreed. */
export async function ask(title, agreement, ...content) {
  return (await askChoice(title, { yes: agreement }, content)) === "yes";
}
