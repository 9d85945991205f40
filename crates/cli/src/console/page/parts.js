// The pieces that several views share.

import { h } from "./dom.js";
import { href } from "./route.js";
import { ago, date, nameOf } from "./words.js";

/** @type {[Tone, string[]][]} */
const TONES = [
  ["good", ["current", "completed"]],
  ["warn", ["stale", "changed", "expired", "out_of_time", "interrupted", "superseded"]],
  ["bad", ["retracted", "missing", "unavailable", "failed", "quarantined", "contradicted", "broken"]],
  ["accent", ["open", "running", "ready", "pinned"]],
];

/** @param {string} state @returns {Tone} */
export function toneOf(state) {
  return TONES.find(([, states]) => states.includes(state))?.[0] ?? "plain";
}

/** @param {string} text @param {Tone} tone */
export function badge(text, tone = toneOf(text)) {
  return h("span", `badge ${tone}`, text);
}

/** Only those that are not current. @param {FilePremise[]} files */
export function fileBadges(files = []) {
  const doubted = files.filter(({ state }) => state !== "current");
  const labels = doubted.map(({ path, state }) => `${path} ${state === "unchecked" ? "not checked" : state}`);
  return [...new Set(labels)].map((label) => badge(label, "warn"));
}

/** @param {number | string} [time] */
export function when(time) {
  return time !== undefined && time !== null && h("time", { title: date(time) }, ago(time));
}

/** @param {...Child} facts */
export function meta(...facts) {
  const parts = facts.flat().filter(Boolean);
  return h(
    "div",
    "meta",
    parts.map((fact) => h("span", "", h("bdi", "", fact))),
  );
}

/** @param {Child} title @param {Child} [below] @param {Child} [actions] */
export function heading(title, below, actions) {
  return h("header", "heading", h("div", "", h("h1", "", title), below), h("div", "actions", actions));
}

/** @param {string} title @param {...Child} children */
export function section(title, ...children) {
  return h("section", { "aria-label": title }, h("h2", "", title), children);
}

/** @param {string} title @param {string} advice @param {string} [command] */
export function empty(title, advice, command) {
  return h("div", "empty", h("strong", "", title), h("p", "", advice), command && h("code", "", command));
}

/** @param {Tone} tone @param {...Child} children */
export function notice(tone, ...children) {
  return h("div", `notice ${tone}`, children);
}

/** Sets what stands between backticks as code. @param {string} text @param {(part: string) => Child} draw */
export function withCode(text, draw = (part) => part) {
  const parts = text.split(/`(?!\s)([^`]*[^`\s])`/);
  return parts.map((part, at) => (at % 2 ? h("code", "", draw(part)) : draw(part)));
}

/**
 * A title or a clipped line, which no parser could read: its code is set, and its bold and heading marks go.
 * @param {string} text
 * @param {string[]} terms
 */
export function snippet(text, terms = []) {
  const unmarked = text
    .replace(/(^|[\s…(])\*\*(?=[\p{L}\p{N}`])(.{1,200}?\S)\*\*/gu, "$1$2")
    .replace(/^#+ | #{2,6}(?= )/g, "");
  return withCode(unmarked, (part) => highlight(part, terms));
}

/** @param {unknown} error */
export function problem(error) {
  const message = error instanceof Error ? error.message : String(error);
  return h("div", { class: "notice bad", role: "alert" }, withCode(message));
}

/**
 * A turn opens within its conversation.
 * @param {{kind?: string, id: string, session_id?: string | null}} item
 * @param {Record<string, string | number | undefined>} params
 */
export function addressOf({ kind, id, session_id }, params = {}) {
  if (kind !== "source") return id.startsWith("doc:") ? href("document", { name: id.slice(4) }) : href("note", { id });
  return session_id ? href("session", { turn: id, ...params }) : href("source", { id, ...params });
}

/** @param {Note | Source} item */
export function linkTo(item) {
  return h("a", { href: addressOf(item) }, h("bdi", "", snippet(nameOf(item))));
}

/** A row that the `j` and `k` keys stop at. @param {string} address @param {...Child} children */
export function row(address, ...children) {
  return h("a", { class: "row", href: address, "data-row": true }, children);
}

/** The same, for one that holds links or buttons. @param {...Child} children */
export function card(...children) {
  return h("article", { class: "card", tabindex: -1, "data-row": true }, children);
}

/** @param {Child} title @param {...Child} aside */
export function line(title, ...aside) {
  return h("div", "line", h("strong", "", title), h("span", "aside", aside));
}

/** @param {Entry} entry @param {Child} [remark] */
export function entryRow(entry, remark) {
  const { kind, ref, session_id } = entry;
  const what = kind === "record" ? entry.type : session_id ? "turn" : "source";
  return row(
    addressOf(entry),
    line(
      snippet(entry.title || entry.preview),
      entry.pinned && badge("pinned"),
      entry.state !== "current" && badge(entry.state),
    ),
    entry.title && h("p", "preview", snippet(entry.preview)),
    meta(what, what !== "turn" && ref && h("code", "", ref), entry.author, when(entry.time), remark),
  );
}

/**
 * A form that asks for one thing.
 * @param {HTMLInputElement} input
 * @param {string} label
 * @param {() => void} act
 * @param {Child} [more]
 */
export function searchBar(input, label, act, more) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    act();
  };
  return h(
    "form",
    { class: "bar large", onsubmit },
    input,
    more,
    h("button", { type: "submit", class: "primary" }, label),
  );
}

/**
 * The server matches by stems and reports whole words, so their starts are compared.
 * @param {string} text
 * @param {string[]} terms
 */
export function highlight(text, terms) {
  if (!terms.length) return text;
  const starts = terms.map((term) => term.toLowerCase().slice(0, Math.max(4, term.length - 3)));
  /** @param {string} word */
  const matches = (word) => starts.some((start) => (start.length < 4 ? word === start : word.startsWith(start)));
  return text.split(/([\p{L}\p{M}\p{N}]+)/u).map((word) => (matches(word.toLowerCase()) ? h("mark", "", word) : word));
}
