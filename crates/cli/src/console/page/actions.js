// Retracting, restoring, pinning and sharing a note.

import { here, readNote, write } from "./api.js";
import { action, done } from "./buttons.js";
import { dialog, field } from "./dialog.js";
import { h } from "./dom.js";
import { later } from "./loading.js";
import { place } from "./route.js";
import { documentStays } from "./standing.js";
import { count, isInForce, stateOf } from "./words.js";

/** @param {string} id */
async function retract(id) {
  const [reason, where] = [h("input"), here()];
  const act = async () => {
    await write("retract", { id, reason: reason.value || undefined });
    done("Retracted.", { undo: () => write("restore", { id }, where) });
    return null;
  };
  const effect = "Agents will no longer find it, and what rests on it goes stale. You can restore it later.";
  dialog("Retract the note?", [h("p", "", effect), later(readNote(id).then(documentStays)), field("Reason", reason)], {
    label: "Retract",
    act,
  });
}

/** @param {string} id */
export const retractButton = (id) => action("Retract", () => retract(id), { key: "x" });

/** @param {string} id */
export const restoreButton = (id) =>
  action("Restore", () => write("restore", { id }).then(() => done("Restored.")), { look: "primary" });

/** @param {Note} note */
export function pinButton(note) {
  const { id, pinned } = note;
  if (!pinned && ["superseded", "expired"].includes(stateOf(note))) return null;
  const outcome = pinned ? "Unpinned." : "Pinned. Every conversation starts with it.";
  const act = () => write("pin", { id, undo: Boolean(pinned) }).then(() => done(outcome));
  return action(pinned ? "Unpin" : "Pin", act, { key: "p" });
}

/** @param {string} id */
async function share(id) {
  const act = async () => {
    /** @type {{path: string, removed: number, is_ignored: boolean}} */
    const { path, removed, is_ignored } = (await write("share", { ids: [id] })).documents[0];
    const next = is_ignored
      ? "Git ignores that path, so it will not reach your team."
      : "Commit it to give it to your team.";
    const left = removed > 0 && ` Secrets and local paths were left out in ${count(removed, "place")}.`;
    done(["Written to ", h("code", "", path), `. ${next}`, left], { tone: is_ignored ? "warn" : "accent" });
    return null;
  };
  const effect =
    "It is written into the repository as a document, without secrets and local paths. " +
    "Agents are then given that document in its place, and so are your teammates' once it is committed.";
  dialog("Share the note with your team?", h("p", "", effect), { label: "Share", act });
}

/** Nothing, for a note that cannot be shared, or whose document is up to date. @param {Note} note */
export function shareButton(note) {
  const { id, scope, shared_as: shared, valid_time } = note;
  const holds = isInForce(stateOf(note)) && !valid_time?.until;
  const isDue = !shared || (shared.is_note_changed && !shared.is_document_changed);
  return place.folder && !scope && holds && isDue && action(shared ? "Share again" : "Share", () => share(id));
}
