// All that a space holds, the latest first.

import { entries, ifMissing, read } from "./api.js";
import { h } from "./dom.js";
import { empty, entryRow, heading, later, meta, paged } from "./parts.js";
import { go, href } from "./route.js";
import { count } from "./words.js";

/** @type {[string, string][]} */
const KINDS = [
  ["", "All"],
  ["record", "Notes"],
  ["source", "Sources"],
];

async function totals() {
  const space = await read("space", { counts: true }).catch(ifMissing);
  return meta(count(space?.records ?? 0, "note"), count(space?.sources ?? 0, "source"));
}

/** @type {View} */
export async function browse(params) {
  const [kind, type, author, all] = ["kind", "type", "author", "all"].map((name) => params.get(name) || undefined);
  const first = await entries({ kind, type, author, all: Boolean(all) });
  const typeField = h("input", { value: type, placeholder: "Type", "aria-label": "Type" });
  const authorField = h("input", { value: author, placeholder: "Author", "aria-label": "Author" });
  /** @param {Event} event */
  const filter = (event) => {
    event.preventDefault();
    const chosen = { type: typeField.value.trim(), author: authorField.value.trim() };
    go(href("browse", { kind, ...chosen, all: hidden.checked ? "1" : undefined }));
  };
  const hidden = h("input", { type: "checkbox", checked: Boolean(all), onchange: filter });
  const tabs = KINDS.map(([value, label]) =>
    h(
      "a",
      { href: href("browse", { kind: value, type, author, all }), "aria-current": value === (kind ?? "") && "true" },
      label,
    ),
  );
  const nothing =
    kind || type || author
      ? empty("Nothing passes this filter", "A type or an author must match whole.")
      : empty(
          "Nothing is remembered here yet",
          "Agents save notes as they work. You can too:",
          'keepsake remember "Staging listens on port 8443"',
        );
  return [
    heading("Browse", later(totals())),
    h(
      "form",
      { class: "bar", onsubmit: filter },
      h("div", "tabs", tabs),
      typeField,
      authorField,
      h("button", { type: "submit" }, "Filter"),
      h("label", "check", hidden, "With retracted"),
    ),
    paged(first, entryRow, nothing),
  ];
}
