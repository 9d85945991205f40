// A file of the project, and why it is as it is: the notes pinned there, and the conversations that wrote it.

import { read } from "./api.js";
import { commitLine } from "./changes.js";
import { extended, isWithin, numbered } from "./code.js";
import { h } from "./dom.js";
import { ifMissing } from "./failure.js";
import { later } from "./loading.js";
import {
  addressOf,
  badge,
  card,
  fileBadges,
  heading,
  line,
  meta,
  notice,
  row,
  section,
  snippet,
  when,
} from "./parts.js";
import { go, href, place } from "./route.js";
import { count, isInForce, nameOf, placeOf, shorten, stateOf } from "./words.js";

const MOST_ORIGINS = 100;
const RANGES_NAMED = 8;

/** @param {Note} note */
function noteRow(note) {
  const state = stateOf(note);
  const marks = [fileBadges(note.file_premises), !isInForce(state) && badge(state)];
  const words = shorten(note.content, 400);
  return row(
    addressOf(note),
    line(snippet(nameOf(note)), marks),
    words !== nameOf(note) && h("p", "preview", snippet(words)),
  );
}

/** @param {string} label @param {Turn} [turn] */
function said(label, turn) {
  const link = turn && h("a", { href: href("session", { turn: turn.id }) }, snippet(shorten(turn.text, 400)));
  return link && h("blockquote", "", h("small", "", label), link);
}

/** @param {Origin} origin @param {string} path */
function originCard(origin, path) {
  const { session_id, request, lines } = origin;
  const address = href("session", request ? { turn: request.id } : { id: session_id });
  const range = (/** @type {Lines} */ { from, to }) =>
    h("a", { href: href("file", { path, from, to }) }, from === to ? from : `${from}–${to}`);
  const ranges = lines.slice(0, RANGES_NAMED).map((one, at) => [at > 0 && ", ", range(one)]);
  const more = lines.length > RANGES_NAMED && ` and ${count(lines.length - RANGES_NAMED, "other place")}`;
  const wrote = lines.length
    ? h("span", "", "wrote lines ", ranges, more)
    : place.folder && "none of its lines is left";
  return card(
    line(h("a", { href: address }, snippet(origin.title || session_id))),
    meta(origin.host, origin.branch, when(origin.time), wrote),
    said("Just before", origin.before),
    said("Asked", request),
    said("Answered", origin.conclusion),
    origin.commit && commitLine(origin.commit),
  );
}

/** @param {string} path @param {Lines} [lines] */
export async function story(path, lines) {
  const found = await read("why", { path: placeOf(path, place.folder ? lines : undefined), limit: MOST_ORIGINS }).catch(
    ifMissing,
  );
  const { notes = [], origins = [], more_origins = 0, unknown_lines = 0, unknown_commits = [] } = found ?? {};
  const unknown = `No known conversation wrote ${count(unknown_lines, origins.length ? "other line" : "line")} of this.`;
  return section(
    "Why it is as it is",
    h("div", "rows", notes.map(noteRow)),
    h(
      "div",
      "cards",
      origins.map((origin) => originCard(origin, path)),
    ),
    more_origins > 0 &&
      h(
        "p",
        "quiet",
        h("a", { href: href("sessions", { file: path }) }, `${count(more_origins, "more conversation")} edited it`),
      ),
    unknown_lines > 0 && [h("p", "quiet", unknown), unknown_commits.map(commitLine)],
    !notes.length &&
      !origins.length &&
      !unknown_lines &&
      h("p", "quiet", "No note is pinned here, and no known conversation edited it."),
  );
}

/** @param {string} path @param {Lines} [chosen] */
async function listing(path, chosen) {
  if (!place.folder) return notice("plain", "The project's files cannot be read from here.");
  const { lines } = await read("read_code", { path });
  const drawn = lines.map((text, at) => {
    const number = at + 1;
    const choose = (/** @type {boolean} */ extend) =>
      go(href("file", { path, ...(extend && chosen ? extended(chosen, number) : { from: number, to: number }) }));
    return numbered(number, text, { isChosen: isWithin(number, chosen), isTarget: number === chosen?.from, choose });
  });
  return h("div", { class: "listing framed", tabindex: 0 }, h("div", "code", drawn));
}

/** @type {View} */
export async function file(params) {
  const path = params.get("path") ?? "";
  const from = Number(params.get("from"));
  const lines = from ? { from, to: Number(params.get("to")) || from } : undefined;
  const why = later(story(path, lines));
  const facts = meta(
    lines && h("a", { href: href("file", { path }) }, "The whole file"),
    h("a", { href: href("sessions", { file: path }) }, "Conversations that edited it"),
    place.folder && "Click a line's number to ask about it, and shift-click for several",
  );
  const text = await listing(path, lines).catch((error) => notice("plain", error.message));
  return [heading(placeOf(path, lines), facts), text, why];
}
