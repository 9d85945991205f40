// Unified diffs, and the history that is made of them.

import { pages, read } from "./api.js";
import { h } from "./dom.js";
import { card, line, meta, paged, when } from "./parts.js";

/** Marks the words between those that two lines start and end with. @param {string} text @param {string} other */
function markChange(text, other) {
  const [own, theirs] = [text.split(/(?<=\s)/), other.split(/(?<=\s)/)];
  const most = Math.min(own.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < most && own[head] === theirs[head]) head++;
  while (head + tail < most && own.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  if (!head && !tail) return text;
  const end = own.length - tail;
  return [own.slice(0, head).join(""), h("mark", "", own.slice(head, end).join("")), own.slice(end).join("")];
}

/** @param {string} unified */
export function diff(unified) {
  const lines = unified.replace(/\n$/, "").split("\n");
  const body = lines.slice(lines.findIndex((text) => text.startsWith("@@")) + 1);
  /** @param {string} text @param {number} at */
  const draw = (text, at) => {
    const [sign, words] = [text[0], text.slice(1)];
    if (sign === "@") return h("div", "gap", "⋯");
    if (sign !== "+" && sign !== "-") return h("div", "", sign === " " ? words : text);
    const other = sign === "+" ? body[at - 1] : body[at + 1];
    const isPair = other?.startsWith(sign === "+" ? "-" : "+");
    return h(sign === "+" ? "ins" : "del", "", other && isPair ? markChange(words, other.slice(1)) : words);
  };
  return h("div", "diff", body.map(draw));
}

/** A version's other fields follow its words, as `[name: value]`. The page shows ids better elsewhere. */
const BOOKKEEPING = /^[-+ ]\[(dependency_versions|depends_on|source_ids|file_pins): .*\]$/;
const FIELD = /^[-+ ]\[[a-z_]+: .*\]$/;

/** @param {Revision} revision @param {boolean} isNote */
function revisionCard({ version, created_at, actor, reason, diff: unified }, isNote) {
  const lines = unified.trimEnd().split("\n");
  const isFolded = (/** @type {string} */ text) =>
    isNote && FIELD.test(text) && (version === 1 || text[0] === " " || BOOKKEEPING.test(text));
  const shown = lines.filter((text) => !isFolded(text));
  const hasChange = shown.some((text) => /^[-+]/.test(text));
  return card(
    line(`Version ${version}`, meta(actor, when(created_at))),
    reason && h("p", "quiet", reason),
    hasChange ? diff(shown.join("\n")) : h("p", "quiet", "The words are the same."),
    shown.length < lines.length && h("details", "", h("summary", "", "All fields"), diff(unified)),
  );
}

/** @param {Note | Source} item */
export async function history(item) {
  const first = await pages(async (before) => {
    const { versions, next_before } = await read("history", { id: item.id, limit: 10, before });
    return [versions, next_before];
  });
  return paged(first, (revision) => revisionCard(revision, item.kind !== "source"), null, "cards");
}

/** What has changed in a note's words since a version of it was read. @param {Note} note @param {number} version */
export async function changeSince(note, version) {
  const old = await read("get", { id: note.id, version });
  if (old.kind === "source" || old.content === note.content) return h("p", "text", note.content);
  const [before, after] = [old.content, note.content];
  return h("div", "diff", h("del", "", markChange(before, after)), h("ins", "", markChange(after, before)));
}
