// Writing a note, and editing one that others may be editing too.

import { here, readNote, write } from "./api.js";
import { action, done } from "./buttons.js";
import { dialog, field } from "./dialog.js";
import { compare } from "./diff.js";
import { h } from "./dom.js";
import { hasCode, ifMissing } from "./failure.js";
import { later } from "./loading.js";
import { notice } from "./parts.js";
import { go, href, place } from "./route.js";
import { GLOBAL } from "./spaces.js";
import { reinstatement } from "./standing.js";

const TYPES = ["fact", "decision", "observation", "inference", "skill"];

/** @param {string} text @param {number} rows */
export const textBox = (text, rows) => h("textarea", { rows, required: true, autofocus: true }, text);

/**
 * Shows what someone else saved meanwhile. Confirming again then means that it has been seen.
 * @param {string} before
 * @param {string} after
 * @param {HTMLElement} submit
 */
export async function otherChange(before, after, submit) {
  const change = await compare(before, after);
  if (change) submit.textContent = "Save mine over it";
  const what = change ? "Work their change into your text, or save yours over it." : "Its words are the same.";
  return [
    notice("warn", h("strong", "", "It was changed while you were editing. "), `Your text is kept. ${what}`),
    change,
  ];
}

/** A global note is in a space of its own. @param {object} input @param {boolean} global */
async function create(input, global) {
  const { id } = await write("remember", { ...input, global });
  const where = global ? { space: GLOBAL } : here();
  return { id, where, address: href("note", global ? { id, space: GLOBAL } : { id }) };
}

async function compose() {
  const title = h("input");
  const content = textBox("", 8);
  const type = h(
    "select",
    "",
    TYPES.map((name) => h("option", "", name)),
  );
  const files = h("textarea", { rows: 2, placeholder: "src/auth.rs:40-52" });
  const [pinned, global] = [h("input", { type: "checkbox" }), h("input", { type: "checkbox" })];
  const act = async () => {
    const places = files.value.split("\n").flatMap((text) => text.trim() || []);
    const words = { content: content.value, title: title.value.trim() || undefined, type: type.value };
    const saved = await create({ ...words, files: places.length ? places : undefined }, global.checked);
    const unpinned =
      pinned.checked &&
      (await write("pin", { id: saved.id }, saved.where).then(
        () => "",
        (error) => error.message,
      ));
    go(saved.address);
    done(unpinned ? `Saved, but not pinned. ${unpinned}` : "Saved.", { tone: unpinned ? "warn" : "good" });
    return null;
  };
  const body = [
    field("Title, if it needs one", title),
    field("Note", content),
    field("Type", type),
    place.folder &&
      field("Code that it describes, a file or lines on each line. It is flagged when that changes", files),
    h("label", "check", pinned, "Pin it, so that every conversation starts with it"),
    place.name !== GLOBAL && h("label", "check", global, "For all my projects, and nobody else's"),
  ];
  dialog("Write a note", body, { label: "Save", act });
}

/** @param {Note} note */
const withTitle = ({ title, content }) => (title ? `${title}\n\n${content}` : content);

/** @param {Note} note */
async function edit(note) {
  const { id } = note;
  /** Undefined once it has been forgotten. @type {Note | undefined} */
  let seen = note;
  // A revision carries an absent title over, so one cannot be removed.
  const title = h("input", { value: seen.title, required: Boolean(seen.title) });
  const content = textBox(seen.content, 10);
  const reason = h("input");

  /** @param {Note} before @param {HTMLElement} submit */
  const catchUp = async (before, submit) => {
    seen = await readNote(id).catch(ifMissing);
    if (!seen) {
      submit.textContent = "Save as a new note";
      return notice("warn", "The note was forgotten while you were editing. Your text is kept.");
    }
    if (title.value === (before.title ?? "")) title.value = seen.title ?? "";
    const change = seen.version !== before.version && (await otherChange(withTitle(before), withTitle(seen), submit));
    if (!seen.retracted) return change || notice("warn", "It could not be saved. Try again.");
    submit.textContent = "Restore and save";
    return [change, notice("warn", "The note was retracted while you were editing. Your text is kept.")];
  };
  /** @param {HTMLElement} submit */
  const act = async (submit) => {
    const words = { content: content.value, title: title.value || undefined, reason: reason.value || undefined };
    if (!seen) {
      go((await create({ ...words, type: note.type }, Boolean(note.scope))).address);
      done("Saved.");
      return null;
    }
    if (!seen.retracted && content.value === seen.content && title.value === (seen.title ?? "")) return null;
    try {
      if (seen.retracted) await write("restore", { id });
      await write("revise", { id, expected_version: seen.version, ...words });
    } catch (error) {
      if (hasCode(error, "version_conflict", "memory_retracted", "memory_not_found")) return catchUp(seen, submit);
      throw error;
    }
    done("Saved as a new version.");
    return null;
  };
  const body = [
    note.superseded_by && later(reinstatement(note, "Saving other words")),
    field("Title", title),
    field("Note", content),
    field("Reason, for the history", reason),
    h("p", "quiet", "Notes that rest on this one will go stale."),
  ];
  dialog("Edit the note", body, { label: "Save", act });
}

export const composeButton = () => action("Write a note", compose, { key: "n" });

/** @param {Note} note */
export const editButton = (note) => action("Edit", () => edit(note), { key: "e" });
