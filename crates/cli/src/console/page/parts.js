// The pieces that several views share.

import { Failure } from "./api.js";
import { fill, h } from "./dom.js";
import { href } from "./route.js";
import { ago, date, nameOf, sentence } from "./words.js";

/** @type {[Tone, string[]][]} */
const TONES = [
  ["good", ["current", "completed"]],
  ["warn", ["stale", "changed", "expired", "out_of_time", "interrupted"]],
  ["bad", ["retracted", "missing", "unavailable", "failed", "quarantined", "contradicted"]],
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
  return files.filter(({ state }) => state !== "current").map(({ path, state }) => badge(`${path} ${state}`, "warn"));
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
    parts.map((fact) => h("span", "", fact)),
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

/** @param {unknown} error */
export function problem(error) {
  const message = sentence(error instanceof Error ? error.message : String(error));
  const next = error instanceof Failure ? error.next.split("`") : [];
  const advice = next.map((part, at) => (at % 2 ? h("code", "", part) : part));
  return h("div", { class: "notice bad", role: "alert" }, message, " ", advice);
}

/** @param {Note | Source} item */
export function addressOf(item) {
  return href(item.kind === "source" ? "source" : "note", { id: item.id });
}

/** @param {Note | Source} item */
export function linkTo(item) {
  return h("a", { href: addressOf(item) }, nameOf(item));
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

/** @param {Entry} entry */
export function entryRow(entry) {
  const isNote = entry.kind === "record";
  return row(
    href(isNote ? "note" : "source", { id: entry.id }),
    line(entry.title || entry.preview, entry.state !== "current" && badge(entry.state)),
    entry.title && h("p", "preview", entry.preview),
    meta(isNote ? entry.type : "source", entry.ref && h("code", "", entry.ref), entry.author, when(entry.time)),
  );
}

/** Shows the rest of a view without waiting for this part. @param {Promise<Child>} content */
export function later(content) {
  const place = h("div", { "aria-busy": "true" });
  content.catch(problem).then((child) => fill(place, child).removeAttribute("aria-busy"));
  return place;
}

/**
 * A list that grows a page at a time.
 * @template T
 * @param {Page<T>} first
 * @param {(row: T) => HTMLElement} draw
 * @param {Child} whenEmpty
 * @param {string} look The list's class.
 */
export function paged(first, draw, whenEmpty, look = "rows") {
  if (!first.rows.length && !first.next) return whenEmpty;
  const list = h("div", look, first.rows.map(draw));
  const foot = h("div", "more");
  /** @param {Page<T>["next"]} next @param {Child} [failure] */
  const offer = (next, failure) => {
    const onclick = async () => {
      button.disabled = true;
      try {
        const page = await next?.();
        const added = page?.rows.map(draw) ?? [];
        list.append(...added);
        offer(page?.next);
        added[0]?.focus({ preventScroll: true });
      } catch (error) {
        offer(next, problem(error));
      }
    };
    const button = h("button", { type: "button", "data-row": true, onclick }, "Show more");
    fill(foot, failure, next && button);
  };
  offer(first.next);
  return [list, foot];
}
