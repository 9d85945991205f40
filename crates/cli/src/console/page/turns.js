// A conversation's turns, and the work that was done between them.

import { commitLine, fileLink } from "./changes.js";
import { all, h } from "./dom.js";
import { prose } from "./markdown.js";
import { badge, fileBadges, highlight, meta } from "./parts.js";
import { href } from "./route.js";
import { clock, count, date, dayOf } from "./words.js";

/** In a longer turn, the words that were sought may be out of sight of its start. */
const SCREENFUL = 600;

/**
 * @typedef {object} Sought
 * @property {string} [turn] The one that the conversation is opened at.
 * @property {string[]} terms The words to mark in it.
 * @property {FilePremise[]} [files] How the code that it wrote stands now.
 * @property {string} firstDay A turn of that day shows only its time.
 */

/** Each turn, and each run of the work between two. @param {Step[]} steps */
export function grouped(steps) {
  /** @type {(Turn | Step[])[]} */
  const groups = [];
  for (const step of steps) {
    const last = groups.at(-1);
    if (step.turn) groups.push(step.turn);
    else if (Array.isArray(last)) last.push(step);
    else groups.push([step]);
  }
  return groups;
}

/** @param {Turn} turn */
function rest({ id, text, total_bytes }) {
  const start = new TextEncoder().encode(text).length;
  const link = h(
    "a",
    { href: href("source", { id, start, end: start + 1 }) },
    `Read the other ${count(total_bytes - start, "byte")}`,
  );
  return start < total_bytes && h("p", "quiet", link);
}

/** The first mark of the paragraph that has most of the words. @param {HTMLElement} words */
function bestMark(words) {
  const distinct = (/** @type {HTMLElement} */ mark) =>
    new Set(all("mark", mark.closest("p, li, pre, tr") ?? mark).map(({ textContent }) => textContent.toLowerCase()))
      .size;
  const marks = all("mark", words).slice(0, 500);
  const counts = marks.map(distinct);
  return marks[counts.indexOf(Math.max(...counts))];
}

/** @param {Turn} turn @param {Sought} sought */
async function turnCard(turn, sought) {
  const { id, author = "someone", time } = turn;
  const isSought = id === sought.turn;
  const label = time ? (dayOf(time) === sought.firstDay ? clock(time) : date(time)) : "original";
  const original = h("a", { href: href("source", { id }), title: time && date(time) }, label);
  const look = `turn ${author === "user" ? "asked" : ""} ${isSought ? "sought" : ""}`;
  const words = await prose(turn.text, { terms: isSought ? sought.terms : [] });
  const mark = turn.text.length > SCREENFUL ? bestMark(words) : undefined;
  mark?.toggleAttribute("data-target");
  return h(
    "article",
    { class: look, tabindex: -1, "data-row": true, "data-target": isSought && !mark },
    meta(h("strong", "", author), original, isSought && fileBadges(sought.files)),
    words,
    rest(turn),
  );
}

/** @param {Step} step @param {Sought} sought */
function workLine({ narration, action }, sought) {
  if (narration) {
    const isSought = narration.id === sought.turn;
    const words = highlight(narration.text.trim(), isSought ? sought.terms : []);
    return [
      h("p", { class: `text quiet ${isSought ? "sought" : ""}`, "data-target": isSought }, words),
      rest(narration),
    ];
  }
  if (action?.kind === "edit") return h("div", "", "Edited ", fileLink(action.path));
  if (action?.kind === "commit") return commitLine(action);
  return (
    action &&
    h(
      "div",
      "",
      h("code", "text", `$ ${action.command}`),
      action.ok === false && [" ", badge("failed"), action.error && h("p", "error", action.error)],
    )
  );
}

/** @param {Step[]} steps @param {Sought} sought */
function workFold(steps, sought) {
  const actions = steps.flatMap(({ action }) => action ?? []);
  const lines = steps.map((step) => workLine(step, sought));
  if (!actions.length) return h("div", "work", h("div", "stack", lines));
  const commands = actions.filter((action) => action.kind === "command");
  const edited = [
    ...new Set(actions.flatMap((action) => (action.kind === "edit" ? action.path.split("/").slice(-1) : []))),
  ];
  const failed = commands.filter(({ ok }) => ok === false).length;
  const commits = actions.filter(({ kind }) => kind === "commit").length;
  const summary = [
    edited.length > 0 && `Edited ${edited.length > 3 ? count(edited.length, "file") : edited.join(", ")}`,
    commands.length > 0 && `Ran ${count(commands.length, "command")}${failed ? `, of which ${failed} failed` : ""}`,
    commits > 0 && `Made ${count(commits, "commit")}`,
  ];
  const open = steps.some(({ narration }) => narration && narration.id === sought.turn);
  return h(
    "details",
    { class: "work", open },
    h("summary", "", summary.filter(Boolean).join(" · ")),
    h("div", "stack", lines),
  );
}

/** @param {Turn | Step[]} group @param {Sought} sought */
export function drawGroup(group, sought) {
  return Array.isArray(group) ? workFold(group, sought) : turnCard(group, sought);
}
