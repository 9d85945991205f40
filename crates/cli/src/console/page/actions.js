// Editing, reaffirming, retracting and restoring a note.

import { find, readNote, write } from "./api.js";
import { action, dialog, done, field } from "./dialog.js";
import { changeSince } from "./diff.js";
import { h } from "./dom.js";
import { badge, line, linkTo, notice } from "./parts.js";
import { repinning } from "./pins.js";
import { stateOf } from "./words.js";

/** @param {Note} note */
async function edit(note) {
  // A revision carries an absent title over, so one cannot be removed.
  const title = h("input", { value: note.title, required: Boolean(note.title) });
  const content = h("textarea", { rows: 8, required: true, autofocus: true }, note.content);
  const reason = h("input");
  const act = async () => {
    const words = { content: content.value, title: title.value || undefined, reason: reason.value || undefined };
    await write("revise", { id: note.id, expected_version: note.version, ...words });
    done("Saved as a new version.");
  };
  const body = [
    field("Title", title),
    field("Note", content),
    field("Reason, for the history", reason),
    h("p", "quiet", "Notes that rest on this one will go stale."),
  ];
  dialog("Edit the note", body, { label: "Save", act });
}

/** The premises that can still be rested on. @param {Note} note */
async function premisesOf(note) {
  const found = await Promise.all(note.depends_on.map(find));
  return found
    .filter((item) => item?.kind !== "source")
    .filter((item) => item !== undefined)
    .filter((item) => !item.retracted);
}

/** @param {Note[]} premises */
function versionsOf(premises) {
  return Object.fromEntries(premises.map(({ id, version }) => [id, version]));
}

/** Shows each premise as it is now, since reaffirming says that those versions were read. @param {string} id */
async function reaffirm(id) {
  const note = await readNote(id);
  const premises = await premisesOf(note);
  const hasLost = premises.length < note.depends_on.length;
  /** @param {Note} premise */
  const show = async (premise) => {
    const version = note.dependency_versions[premise.id] ?? premise.version;
    const state = version < premise.version && !premise.stale_reason ? "changed" : stateOf(premise);
    return h("div", "card", line(linkTo(premise), badge(state)), await changeSince(premise, version));
  };
  const content = h("textarea", { rows: 4, required: true, autofocus: true }, note.content);
  const pins = repinning(note.file_premises);
  const act = async () => {
    const input = {
      id,
      expected_version: note.version,
      content: content.value,
      dependency_versions: versionsOf(premises),
    };
    if (hasLost) await write("revise", { ...input, depends_on: premises.map((premise) => premise.id) });
    else await write("reaffirm", { ...input, unpin: pins.unpin() });
    done("Reaffirmed.");
  };
  const body = [
    premises.length > 0 && [h("p", "quiet", "It rests on:"), await Promise.all(premises.map(show))],
    premises.some((premise) => premise.stale_reason) && notice("warn", "Reaffirm its stale premises first."),
    hasLost && notice("warn", "It will no longer rest on the premises that are retracted or missing."),
    note.stale_reason?.source_id && notice("warn", "The file of one of its sources has changed."),
    !hasLost && pins.cards,
    field("Note", content),
  ];
  dialog("Does this note still hold?", body, { label: "Reaffirm", act });
}

/** Makes one of several competing claims win. @param {Note} note @param {string[]} competing */
export async function applyWinner(note, competing) {
  const { id, version } = note;
  const dependency_versions = versionsOf(await premisesOf(note));
  await write("resolve", { id, competing, policy: "await_confirmation", rationale: "Chosen in the console" });
  // Choosing it is no check of its code, so its pins stay as they are.
  await write("reaffirm", { id, expected_version: version, dependency_versions, file_pins: note.file_pins });
}

/** @param {string} id */
async function retract(id) {
  const reason = h("input");
  const act = async () => {
    await write("retract", { id, reason: reason.value || undefined });
    done("Retracted.");
  };
  const effect = "Agents will no longer find it, and what rests on it goes stale. You can restore it later.";
  dialog("Retract the note?", [h("p", "", effect), field("Reason", reason)], { label: "Retract", act });
}

/** @param {Note} note */
export const editButton = (note) => action("Edit", () => edit(note), { key: "e" });

/** @param {string} id @param {string} [look] */
export const reaffirmButton = (id, look) => action("Reaffirm", () => reaffirm(id), { key: "r", look });

/** @param {string} id */
export const retractButton = (id) => action("Retract", () => retract(id), { key: "x" });

/** @param {string} id */
export const restoreButton = (id) =>
  action("Restore", () => write("restore", { id }).then(() => done("Restored.")), { look: "primary" });
