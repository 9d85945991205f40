// One source, with its lines numbered and the cited passage in sight.

import { pages, readSource } from "./api.js";
import { sourceChange } from "./changes.js";
import { numbered } from "./code.js";
import { conversation } from "./conversation.js";
import { h } from "./dom.js";
import { story } from "./file.js";
import { forgetButton } from "./forget.js";
import { history } from "./history.js";
import { later, paged } from "./loading.js";
import { addressOf, badge, fileBadges, heading, meta, notice, section, when } from "./parts.js";
import { href } from "./route.js";
import { count, hasChanged, stateOf } from "./words.js";

/** A source up to this size is read whole, so that all of it is judged against its file. */
const WHOLE_BYTES = 256 << 10;
const LINES_BEFORE = 20;

/**
 * Offsets count UTF-8 bytes.
 * @param {Source} part
 * @param {number | undefined} firstLine
 * @param {number} start
 * @param {number} end
 */
function linesOf(part, firstLine, start, end) {
  const bytes = new TextEncoder().encode(part.text);
  const place = (/** @type {number} */ byte) =>
    new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(0, Math.max(0, byte - part.start))).length;
  const [from, to] = end - start < part.total_bytes ? [place(start), place(end)] : [0, 0];
  let next = 0;
  return part.text
    .replace(/\n$/, "")
    .split("\n")
    .map((text, at) => {
      const [first, last] = [from - next, to - next].map((offset) => Math.max(0, offset));
      next += text.length + 1;
      const cited = text.slice(first, last);
      const words = cited ? [text.slice(0, first), h("mark", "", cited), text.slice(last)] : text;
      return numbered(firstLine && firstLine + at, words, { isTarget: cited !== "" });
    });
}

/** The part of it that shows the passage. @param {string} id @param {number} start */
async function opening(id, start) {
  const part = await readSource(id, { start });
  if (part.total_bytes <= WHOLE_BYTES) return start || part.next_start ? readSource(id, { whole: true }) : part;
  if (!start || !part.lines) return part;
  const wider = await readSource(id, {
    lines: { from: Math.max(1, part.lines.from - LINES_BEFORE), to: part.lines.to },
  });
  return wider.end > (part.start + part.end) / 2 ? wider : part;
}

/** @param {Source} source */
function doubt(source) {
  const file = source.file_premises?.find(hasChanged);
  if (source.state === "superseded") return "Its file has changed or is gone, so agents no longer find this text.";
  if (!file) return null;
  if (source.session_id) return "Code that was written in this exchange has changed since.";
  if (source.id.startsWith("doc:")) return "The code that it describes has changed.";
  return file.state === "missing" ? "Its file is gone." : "Its file has changed since this was added.";
}

/** @type {View} */
export async function source(params) {
  const [start, end] = [Number(params.get("start")), Number(params.get("end"))];
  const head = await opening(params.get("id") ?? "", start);
  const { id, session_id } = head;
  // A citation does not say whether it is of a turn.
  if (session_id && params.has("cited")) return conversation(new URLSearchParams({ turn: id }));
  const isDocument = id.startsWith("doc:");
  let line = head.start === 0 ? 1 : head.lines?.from;
  const parts = pages(async (/** @type {number | undefined} */ from) => {
    const part = from ? await readSource(id, { start: from }) : head;
    const lines = linesOf(part, line, start, end);
    if (line) line += part.text.split("\n").length - 1;
    const warning = from && !doubt(head) && doubt(part);
    return [[[warning && notice("warn", warning), lines]], part.end < part.total_bytes ? part.end : undefined];
  });
  // "Current" is said only of a file that was read, and all of which is still there.
  const isJudged = head.file_premises?.length && head.start === 0 && head.end === head.total_bytes;
  const facts = meta(
    head.state === "superseded" ? badge(head.state) : fileBadges(head.file_premises),
    isJudged && head.file_premises?.every(({ state }) => state === "current") && badge(stateOf(head)),
    count(head.total_bytes, "byte"),
    head.author,
    session_id && h("a", { href: addressOf(head) }, "in its conversation"),
    when(isDocument ? head.time : (head.time ?? head.created_at)),
  );
  const asDocument = h("a", { href: addressOf({ id }) }, "Open the document");
  const path = head.lines && !isDocument ? head.ref : undefined;
  const change = async () => {
    const lines = await sourceChange(head);
    return lines && section("What changed", lines);
  };
  return [
    heading(head.ref || "Source", facts, isDocument ? asDocument : forgetButton(head)),
    doubt(head) && notice("warn", doubt(head)),
    head.start > 0 && h("p", "quiet", h("a", { href: href("source", { id }) }, "Read from the start")),
    h(
      "div",
      { class: path ? "listing framed" : "listing", tabindex: 0 },
      await paged(parts, (lines) => lines, { look: "code" }),
    ),
    path && doubt(head) && later(change()),
    path && later(story(path)),
    head.state === "superseded" && section("History", later(history(head))),
  ];
}
