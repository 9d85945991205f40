// All that a space holds, the latest first.

import { entries, read } from "./api.js";
import { h } from "./dom.js";
import { composeButton } from "./editing.js";
import { later, paged } from "./loading.js";
import { empty, entryRow, heading, meta } from "./parts.js";
import { go, href } from "./route.js";
import { globalNotes } from "./spaces.js";
import { count } from "./words.js";

/** @type {[string, string][]} */
const KINDS = [
  ["", "All"],
  ["record", "Notes"],
  ["pinned", "Pinned"],
  ["source", "Sources"],
];

async function totals() {
  const { notes, pinned, sources } = await read("space_counts");
  return meta(count(notes, "note"), pinned > 0 && `${pinned.toLocaleString("en")} pinned`, count(sources, "source"));
}

/** @param {string} [kind] @param {boolean} [isFiltered] */
function nothing(kind, isFiltered) {
  if (isFiltered) return empty("Nothing passes this filter", "A type or an author must match whole.");
  if (kind === "pinned") return empty("Nothing is pinned", "Pin a note, and every conversation starts with it.");
  if (kind === "source") return empty("No sources yet", "Add files, or your agents' history:", "keepsake learn");
  const command = 'keepsake remember "Staging listens on port 8443"';
  return empty(
    kind ? "No notes yet" : "Nothing is remembered here yet",
    "Agents save notes as they work. You can too:",
    command,
  );
}

/** @type {View} */
export async function browse(params) {
  const [kind, type, author, all] = ["kind", "type", "author", "all"].map((name) => params.get(name) || undefined);
  const first = entries({ ...(kind === "pinned" ? { pinned: true } : { kind }), type, author, all: Boolean(all) });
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
  return [
    heading("Browse", later(totals()), composeButton()),
    h(
      "form",
      { class: "bar", onsubmit: filter },
      h("div", "tabs", tabs),
      typeField,
      authorField,
      h("button", { type: "submit" }, "Filter"),
      h("label", "check", hidden, "With retracted"),
    ),
    (kind === "record" || kind === "pinned") && later(globalNotes()),
    await paged(first, (entry) => entryRow(entry), { empty: nothing(kind, Boolean(type || author)) }),
  ];
}
