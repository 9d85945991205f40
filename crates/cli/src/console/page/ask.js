// Asking a question: the evidence that an agent would get, why it matched, and what it cost.

import { entries, read } from "./api.js";
import { h } from "./dom.js";
import { prose } from "./markdown.js";
import {
  addressOf,
  badge,
  empty,
  entryRow,
  fileBadges,
  heading,
  highlight,
  line,
  meta,
  notice,
  problem,
  row,
  searchBar,
  section,
  snippet,
  when,
} from "./parts.js";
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

/** @param {Why} [why] */
function reasons({ terms, signals = [] } = { terms: [] }) {
  const byMeaningAlone = !terms.length && signals.join() === "meaning";
  const named = signals.map((signal) => (byMeaningAlone ? "meaning alone" : (SIGNALS.get(signal) ?? signal)));
  const all = [...terms.map((term) => h("mark", "", term)), ...named.map((name) => badge(name, "accent"))];
  return all.length > 0 && h("div", "why", "Matched by", all);
}

/** Where the words stand in their source. @param {Source} source @param {string} words */
function passageOf(source, words) {
  const before = source.text.slice(0, source.text.indexOf(words));
  const bytes = (/** @type {string} */ text) => new TextEncoder().encode(text).length;
  const breaks = (/** @type {string} */ text) => text.split("\n").length - 1;
  const start = source.start + bytes(before);
  const from = source.lines && source.lines.from + breaks(before);
  return {
    start,
    end: start + bytes(words),
    lines: from && `lines ${from}–${from + breaks(words.replace(/\n$/, ""))}`,
  };
}

/** @param {Hit} hit */
async function evidenceRow({ found, words }) {
  const terms = found.why?.terms ?? [];
  const files = fileBadges(found.file_premises);
  // An excerpt may start inside a block of code, so only a whole note or turn is read as Markdown.
  const isWhole =
    found.kind === "source"
      ? found.session_id && found.end - found.start === found.total_bytes && words === found.text
      : words === found.content;
  const text = isWhole ? await prose(words, { terms, isInLink: true }) : h("p", "text", highlight(words.trim(), terms));
  if (found.kind !== "source") {
    const facts = [found.type, words !== found.content && "excerpt", `version ${found.version}`, found.author];
    return row(
      addressOf(found),
      line(highlight(found.title || found.key || "Note", terms), files, found.contradicted_by && badge("contradicted")),
      text,
      h("div", "line", reasons(found.why), meta(facts, when(found.created_at))),
    );
  }
  const { start, end, lines } = passageOf(found, words);
  const isTurn = Boolean(found.session_id);
  const facts = isTurn ? ["turn", found.author] : [found.document ?? "source", lines];
  return row(
    addressOf(found, isTurn ? { q: terms.join(" ") } : { start, end }),
    line(snippet(isTurn ? found.conversation || "A conversation" : found.title || found.ref || "Source"), files),
    text,
    found.outcome && h("p", "text quiet", `That conversation ended up at: ${found.outcome.text.trim()}`),
    h("div", "line", reasons(found.why), meta(facts, when(found.time))),
  );
}

/** @param {string} task @param {number} max_bytes */
async function answer(task, max_bytes) {
  const started = performance.now();
  const found = await read("ask", { task, max_bytes, max_results: BUDGETS.get(max_bytes) });
  const { filtered_records, searched, nothing_from } = found.diagnostics;
  const used = `${found.bytes.toLocaleString("en")} of ${count(max_bytes, "byte")}`;
  const took = `${Math.round(performance.now() - started)} ms`;
  const attention = h("a", { href: href("attention") }, "See what needs attention");
  const nothing = found.candidates
    ? empty("Nothing fits the budget", "Something matched. Choose a larger budget to see it.")
    : empty("Nothing matched", `Searched ${count(searched.units, "text")}. Try other words, or another space.`);
  return [
    h(
      "div",
      "budget",
      meta(count(found.hits.length, "result"), found.candidates > found.hits.length && "more matched", took),
      h("label", "", used, h("progress", { value: found.bytes, max: max_bytes })),
    ),
    found.degraded.map((note) => notice("warn", h("strong", "", "Search was limited. "), sentence(note))),
    nothing_from && notice("warn", `Found nothing from ${nothing_from}.`),
    found.known_conflicts.map((on) => notice("bad", `Claims about ${on.subject} ${on.predicate} disagree.`)),
    filtered_records > 0 &&
      notice("warn", `Left out as out of date: ${count(filtered_records, "matching note")}. `, attention),
    found.hits.length ? h("div", "rows", await Promise.all(found.hits.map(evidenceRow))) : nothing,
    h("details", "", h("summary", "", "As an agent reads it"), h("pre", "excerpt", found.reply)),
  ];
}

async function latest() {
  const { rows } = await entries({ limit: 6 });
  if (rows.length)
    return section(
      "Remembered lately",
      h(
        "div",
        "rows",
        rows.map((entry) => entryRow(entry)),
      ),
    );
  return empty(
    "Nothing is remembered here yet",
    "Connect your agents, and they save notes as they work:",
    "keepsake setup",
  );
}

/** @param {string} task */
export function questionBox(task, autofocus = false) {
  return h("input", {
    type: "search",
    value: task,
    "aria-label": "Question",
    placeholder: "Ask a plain question",
    autofocus,
  });
}

/** @type {View} */
export async function ask(params) {
  const task = params.get("q") ?? "";
  const bytes = [...BUDGETS.keys()].find((size) => size === Number(params.get("bytes"))) ?? 8192;
  const question = questionBox(task, !task);
  const sizes = [...BUDGETS.keys()].map((size) =>
    h("option", { value: size, selected: size === bytes }, `${size / 1024} KB`),
  );
  const submit = () => {
    if (question.value.trim()) go(href("ask", { q: question.value.trim(), bytes: budget.value }));
  };
  const budget = h("select", { "aria-label": "Budget", onchange: submit }, sizes);
  return [
    heading("Ask", h("p", "quiet", "See the evidence that an agent would be given.")),
    searchBar(question, "Ask", submit, budget),
    await (task ? answer(task, bytes) : latest()).catch(problem),
  ];
}
