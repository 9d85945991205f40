// How a note, a file or a document came to be as it is.

import { pages, read } from "./api.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { paged } from "./loading.js";
import { card, line, meta, when } from "./parts.js";
import { date } from "./words.js";

/** A version's other fields follow its words, as `[name: value]`. The page shows ids better elsewhere. */
const BOOKKEEPING = /^[-+ ]\[(dependency_versions|depends_on|source_ids|file_pins): .*\]$/;
const FIELD = /^[-+ ]\[[a-z_]+: .*\]$/;

/**
 * @param {string} title
 * @param {{actor?: string, at?: number | string, reason?: string}} change
 * @param {...Child} children
 */
function changeCard(title, { actor, at, reason }, ...children) {
  return card(line(title, meta(actor, when(at || undefined))), reason && h("p", "quiet", reason), children);
}

/** @param {string} line */
function withDates(line) {
  /** @param {string} _ @param {string} from @param {string} until */
  const span = (_, from, until) =>
    [from !== "null" && `from ${date(Number(from))}`, until !== "null" && `until ${date(Number(until))}`]
      .filter(Boolean)
      .join(" ");
  return line.replace(/(?<=^.\[valid_time: )\{"from":(-?\d+|null),"until":(-?\d+|null)\}/, span);
}

/** @param {Revision} revision @param {boolean} isNote */
function versionCard({ version, created_at, actor, reason, diff: unified }, isNote) {
  const lines = unified.trimEnd().split("\n").map(withDates);
  const isFolded = (/** @type {string} */ text) =>
    isNote && FIELD.test(text) && (version === 1 || text[0] === " " || BOOKKEEPING.test(text));
  const shown = lines.filter((text) => !isFolded(text));
  const hasChange = shown.some((text) => /^[-+]/.test(text));
  return changeCard(
    `Version ${version}`,
    { actor, at: created_at, reason },
    hasChange ? diff(shown.join("\n")) : h("p", "quiet", "The words are the same."),
    shown.length < lines.length && h("details", "", h("summary", "", "All fields"), diff(unified)),
  );
}

/** @param {Note | Source} item */
export function history(item) {
  const isNote = item.kind !== "source";
  const first = pages(async (before) => {
    const {
      versions,
      next_before,
      retracted,
      retractions = [],
    } = await read("history", { id: item.id, limit: 10, before });
    // Only the retraction that is in force has kept its reason.
    const undone = retracted ? retractions.slice(1) : retractions;
    const cards = versions.flatMap((revision) => [
      ...(retracted && isNote && revision.version === item.version ? [changeCard("Retracted", retracted)] : []),
      ...undone
        .filter(({ version }) => version === revision.version)
        .map(({ operation, actor, created_at }) =>
          changeCard(operation === "memory.restored" ? "Restored" : "Retracted", { actor, at: created_at }),
        ),
      versionCard(revision, isNote),
    ]);
    return [cards, next_before];
  });
  return paged(first, (drawn) => drawn, { name: "history", look: "cards" });
}

const DEEDS = new Map([
  ["create", "created"],
  ["edit", "edited"],
  ["move", "moved"],
  ["delete", "deleted"],
]);

/** @param {object} target As for `docs_history`. @param {boolean} isShared It was a note, and sharing keeps no log. */
export async function documentHistory(target, isShared) {
  const { revisions } = await read("docs_history", { ...target, diff: true, by_hand: true });
  const cards = revisions.map(({ revision, op, at, rationale, diff: unified }) => {
    const change = unified && diff(unified);
    if (op !== "by_hand")
      return changeCard(`Revision ${revision}, ${DEEDS.get(op) ?? op}`, { at, reason: rationale }, change);
    const deed = unified?.startsWith("@@ -0,0 ") ? "Written" : "Edited";
    const reason = "It is not in the document's log. If the file is committed, git knows who did it, and when.";
    return changeCard(`${deed} by hand${isShared ? ", or by sharing its note" : ""}`, { reason }, change);
  });
  return h("div", "cards", cards);
}
