// Lists of jobs or vocabularies, which can be drawn again without disturbing the reader.

import { fetchJson } from "../api.js";
import { button, hint, html, reconcileChildren } from "../dom.js";
import { errorLine } from "../errors.js";

const PAGE = 12;
const MAX_API_PAGE = 1000;

/** A list, and `show`, which makes it hold these entries of `href`, `name` and `details`. */
export function entryList() {
  const list = html("ul", { class: "entries" });
  let items = new Map();
  const itemFor = ({ href, name, details }) => {
    const item =
      items.get(href) ?? html("li", {}, html("a", { href }, html("strong", {}, name), hint()));
    const [line, text] = [item.querySelector(".hint"), details.join(" · ")];
    if (line.textContent !== text) line.textContent = text;
    return [href, item];
  };
  const show = (entries) => {
    items = new Map(entries.map(itemFor));
    reconcileChildren(list, [...items.values()]);
  };
  return [list, show];
}

/** Resolves to the first `count` `items` of the list at `path`, and whether it `hasMore`. */
export async function fetchFirstItems(count, path, filter, request) {
  const items = [];
  let after;
  do {
    const limit = Math.min(count - items.length, MAX_API_PAGE);
    const query = { ...filter, limit, ...(after && { after }) };
    const page = await fetchJson("GET", path, { ...request, query });
    items.push(...page.items);
    after = page.next;
  } while (after && items.length < count);
  return { items, hasMore: Boolean(after) };
}

/**
 * The API's list at `path`, a page at a time. `refresh(requestOptions)` loads again as many items
 * as were asked for, and resolves to them. `redraw(entryOf)` describes them in another way.
 */
export function pagedList({ path, filter, entryOf, whenEmpty, signal }) {
  const [errors, guard] = errorLine();
  const [list, show] = entryList();
  const none = Object.assign(hint(whenEmpty), { hidden: true });
  let wanted = PAGE;
  let shown = [];
  const refresh = async (request) => {
    const count = wanted;
    const { items, hasMore } = await fetchFirstItems(count, path, filter, request);
    // An answer from before "Show more" was pressed would shorten the list again.
    if (count !== wanted) return items;
    shown = items;
    show(items.map((item) => entryOf(item)));
    none.hidden = items.length > 0;
    more.hidden = !hasMore;
    return items;
  };
  const extend = async () => {
    const before = shown.length;
    wanted = before + PAGE;
    await refresh({ signal });
    list.children[before]?.firstChild.focus();
  };
  const more = button("Show more", guard(extend), { hidden: true });
  const redraw = (entryOf) => show(shown.map(entryOf));
  return { elements: [list, none, more, errors], refresh, redraw };
}
