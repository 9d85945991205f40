// Asking a question: the evidence that an agent would get, why it matched, and what it cost.

import { entries, read } from "./api.js";
import { h } from "./dom.js";
import { badge, empty, entryRow, fileBadges, heading, line, meta, notice, row, section, when } from "./parts.js";
import { go, href } from "./route.js";
import { count, sentence } from "./words.js";

/** The most results under each budget, by its bytes. */
const BUDGETS = new Map([
  [2048, 6],
  [8192, 6],
  [32768, 25],
  [65536, 100],
]);

const SIGNALS = new Map([
  ["meaning", "similar meaning"],
  ["exact", "exact name"],
  ["context", "nearby turns"],
  ["author", "its author"],
  ["date", "its date"],
  ["time", "mentions a time"],
]);

/** The server matches by stems and reports whole words, so their starts are compared. @param {string} text @param {string[]} terms */
function highlight(text, terms) {
  const starts = terms.map((term) => term.toLowerCase().slice(0, Math.max(4, term.length - 3)));
  /** @param {string} word */
  const matches = (word) => starts.some((start) => (start.length < 4 ? word === start : word.startsWith(start)));
  return text.split(/([\p{L}\p{N}]+)/u).map((word) => (matches(word.toLowerCase()) ? h("mark", "", word) : word));
}

/** @param {Why} [why] */
function reasons({ terms, signals = [] } = { terms: [] }) {
  const byMeaningAlone = !terms.length && signals.join() === "meaning";
  const named = signals.map((signal) => (byMeaningAlone ? "meaning alone" : (SIGNALS.get(signal) ?? signal)));
  const all = [...terms.map((term) => h("mark", "", term)), ...named.map((name) => badge(name, "accent"))];
  return all.length > 0 && h("div", "why", "Matched by", all);
}

/** @param {Note | Source} item */
function evidenceRow(item) {
  const terms = item.why?.terms ?? [];
  const files = fileBadges(item.file_premises);
  if (item.kind !== "source") {
    return row(
      href("note", { id: item.id }),
      line(highlight(item.title || item.key || "Note", terms), files, item.contradicted_by && badge("contradicted")),
      h("p", "text", highlight(item.content, terms)),
      h(
        "div",
        "line",
        reasons(item.why),
        meta(item.type, `version ${item.version}`, item.author, when(item.created_at)),
      ),
    );
  }
  const { id, start, end, lines } = item;
  return row(
    href("source", { id, start, end }),
    line((item.session_id && item.author ? `Said by ${item.author}` : item.ref) || "Source", files),
    h("p", "text", highlight(item.text.trim(), terms)),
    item.outcome && h("p", "text quiet", `That conversation ended up at: ${item.outcome.text.trim()}`),
    h(
      "div",
      "line",
      reasons(item.why),
      meta(item.document ?? "source", lines && `lines ${lines.from}–${lines.to}`, when(item.time)),
    ),
  );
}

/** @param {string} task @param {number} max_bytes */
async function answer(task, max_bytes) {
  const started = performance.now();
  const found = await read("retrieve", {
    task,
    selection: "relevance",
    max_bytes,
    max_results: BUDGETS.get(max_bytes),
  });
  const { filtered_records, searched } = found.diagnostics;
  const used = `${found.bytes.toLocaleString("en")} of ${count(max_bytes, "byte")}`;
  const took = `${Math.round(performance.now() - started)} ms`;
  const attention = h("a", { href: href("attention") }, "See what needs attention");
  const nothing =
    found.status === "budget_exhausted"
      ? empty("Nothing fits the budget", "Something matched. Choose a larger budget to see it.")
      : empty("Nothing matched", `Searched ${count(searched.units, "text")}. Try other words, or another space.`);
  return [
    h(
      "div",
      "budget",
      meta(count(found.evidence.length, "result"), found.truncated && "more matched", took),
      h("label", "", used, h("progress", { value: found.bytes, max: max_bytes })),
    ),
    found.degraded?.map((note) => notice("warn", h("strong", "", "Search was limited. "), sentence(note))),
    found.known_conflicts.map((on) => notice("bad", `Claims about ${on.subject} ${on.predicate} disagree.`)),
    filtered_records > 0 &&
      notice("warn", `Left out as out of date: ${count(filtered_records, "matching note")}. `, attention),
    found.evidence.length ? h("div", "rows", found.evidence.map(evidenceRow)) : nothing,
  ];
}

async function latest() {
  const { rows } = await entries({ limit: 6 });
  if (rows.length) return section("Remembered lately", h("div", "rows", rows.map(entryRow)));
  return empty(
    "Nothing is remembered here yet",
    "Add some files, or connect an agent with keepsake setup.",
    "keepsake add docs",
  );
}

/** @type {View} */
export async function ask(params) {
  const task = params.get("q") ?? "";
  const bytes = [...BUDGETS.keys()].find((size) => size === Number(params.get("bytes"))) ?? 8192;
  const question = h("input", {
    type: "search",
    value: task,
    "aria-label": "Question",
    placeholder: "Ask a plain question",
    autofocus: !task,
  });
  const sizes = [...BUDGETS.keys()].map((size) =>
    h("option", { value: size, selected: size === bytes }, `${size / 1024} KB`),
  );
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    if (question.value.trim()) go(href("ask", { q: question.value.trim(), bytes: budget.value }));
  };
  const budget = h("select", { "aria-label": "Budget", onchange: submit }, sizes);
  return [
    heading("Ask", h("p", "quiet", "See the evidence that an agent would be given.")),
    h(
      "form",
      { class: "bar large", onsubmit: submit },
      question,
      budget,
      h("button", { type: "submit", class: "primary" }, "Ask"),
    ),
    await (task ? answer(task, bytes) : latest()),
  ];
}
