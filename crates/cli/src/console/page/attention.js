// The one list of what needs a person's decision, each with its action.

import { retractButton } from "./actions.js";
import { inPages, pages, read, readNote } from "./api.js";
import { codeChanges } from "./changes.js";
import { freshConcerns, total } from "./concerns.js";
import { competingClaims, contradictions } from "./contests.js";
import { reaffirmDocumentButton } from "./document.js";
import { brokenRow, projectDocuments } from "./documents.js";
import { h } from "./dom.js";
import { later, paged, settled } from "./loading.js";
import { prose } from "./markdown.js";
import { badge, card, empty, heading, line, linkTo, notice, problem } from "./parts.js";
import { proposals } from "./proposals.js";
import { reaffirmButton } from "./reaffirm.js";
import { href, place } from "./route.js";
import { whyStale } from "./standing.js";
import { count, nameOf } from "./words.js";

const limit = 10;

/** @param {Note} note @param {string} state @param {Child} cause */
async function noteCard(note, state, cause) {
  const words = note.content !== nameOf(note) && (await prose(note.content));
  const verdicts = h("div", "actions", reaffirmButton(note.id, "primary"), retractButton(note.id));
  return card(line(linkTo(note), badge(state)), words, cause, verdicts);
}

function staleNotes() {
  const first = pages(async (cursor) => {
    const { items, next_cursor } = await read("review", { kind: "stale", limit, cursor });
    return [items.map(({ record }) => record), next_cursor];
  });
  /** @param {Note} note */
  const draw = (note) => noteCard(note, "stale", h("div", "quiet", later(whyStale(note))));
  return paged(first, draw, { name: "stale", look: "cards" });
}

/** @param {string[]} ids */
function changedNotes(ids) {
  /** @param {string} id */
  const draw = async (id) => {
    const note = await readNote(id);
    return noteCard(note, "changed", codeChanges(note.file_premises));
  };
  return paged(inPages(ids, limit), draw, { name: "changed", look: "cards" });
}

/** @param {string[]} names */
function changedDocuments(names) {
  /** @param {string} name */
  const draw = async (name) => {
    const target = { name, ...projectDocuments() };
    const { when_and_why_to_read, file_premises } = await read("docs_retrieve", target);
    return card(
      line(h("a", { href: href("document", { name }) }, name), badge("changed")),
      h("p", "text", when_and_why_to_read),
      codeChanges(file_premises),
      h("div", "actions", reaffirmDocumentButton(target)),
    );
  };
  return paged(inPages(names, limit), draw, { name: "documents", look: "cards" });
}

/** @param {MissingPath} missing */
function missingPathCard({ file, line: number, path }) {
  return card(
    line(h("code", "", path), badge("missing")),
    h("p", "quiet", `Line ${number} of ${file} sends agents there. Correct or remove that line.`),
  );
}

/** Nothing, if every pinned file was judged. @param {Concerns} found */
export async function uncheckedFiles({ has_judged_all_files }) {
  if (place.folder && has_judged_all_files) return null;
  const { notes_with_files } = await read("space_counts");
  const how = place.folder
    ? "Only the latest are checked in this list, and any other on its own page."
    : "Those are not checked from here.";
  const advice = !place.folder && [" To check them, run ", h("code", "", "keepsake ui"), " in that project."];
  return notes_with_files > 0 && notice("warn", `Pinned to files: ${count(notes_with_files, "note")}. ${how}`, advice);
}

/** @type {View} */
export async function attention() {
  const found = freshConcerns();
  /** @param {string} title @param {Promise<Child>} list @param {(found: Concerns) => number} number */
  const group = async (title, list, number) => {
    const content = await list.catch(problem);
    const tally = found.then(
      (all) => number(all).toLocaleString("en"),
      () => "",
    );
    return content && h("section", { "aria-label": title }, h("h2", "counted", title, later(tally)), content);
  };
  /**
   * For a kind of which the count has the list.
   * @template T
   * @param {string} title
   * @param {(found: Concerns) => T[]} list
   * @param {(rows: T[]) => Child | Promise<Child>} draw
   */
  const counted = (title, list, draw) => {
    const drawn = found.then(
      (all) => list(all).length > 0 && draw(list(all)),
      () => null,
    );
    return group(title, drawn, (all) => list(all).length);
  };
  const groups = [
    group("Proposals", proposals(), (all) => all.proposals),
    group("Contradictions", contradictions(), (all) => all.contradictions),
    group("Competing claims", competingClaims(), (all) => all.contests),
    group("Stale notes", staleNotes(), (all) => all.stale_notes),
    counted("Changed files", (all) => all.changed_notes, changedNotes),
    counted("Documents whose code has changed", (all) => all.changed_documents, changedDocuments),
    counted(
      "Documents that cannot be read",
      (all) => all.broken_documents,
      (rows) => h("div", "rows", rows.map(brokenRow)),
    ),
    counted(
      "Paths in instructions that do not exist",
      (all) => all.missing_paths,
      (rows) => h("div", "cards", rows.map(missingPathCard)),
    ),
  ];
  const verdict = async () => {
    const unchecked = await uncheckedFiles(await found);
    const title = unchecked ? "Nothing else is waiting" : "Nothing needs your attention";
    const clear = empty(title, "To have notes proposed from what your agents have done:", "keepsake learn");
    return [unchecked, total(await found) === 0 && clear];
  };
  const list = [verdict(), ...groups].map(later);
  // A slow kind does not hold up the others, and quick ones appear together.
  await settled(300);
  return [heading("Attention", h("p", "quiet", "What your agents cannot settle by themselves.")), list];
}
