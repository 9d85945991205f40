// Why a note may not be relied on.

import { find } from "./api.js";
import { h } from "./dom.js";
import { addressOf, linkTo, notice, when } from "./parts.js";
import { date } from "./words.js";

/** @param {string} id */
export async function named(id) {
  const item = await find(id);
  return item ? linkTo(item) : id;
}

const FATES = new Map([
  ["premise_retracted", "which was retracted"],
  ["premise_superseded", "which was superseded"],
]);

/** @param {Note} note @returns {Promise<Child>} */
export async function whyStale({ stale_reason: cause }) {
  if (!cause) return null;
  const what = cause.source_id ? "whose file has changed" : (FATES.get(cause.kind) ?? "which has changed");
  return ["It rests on ", await named(cause.record_id ?? cause.source_id ?? ""), `, ${what}.`];
}

/** The reasons for which agents are not given it. @param {Note} note */
export async function doubts(note) {
  const { retracted, superseded_by } = note;
  const until = note.valid_time?.until ?? Infinity;
  return [
    retracted &&
      notice("bad", "Retracted ", when(retracted.at), retracted.reason ? [": ", h("bdi", "", retracted.reason)] : "."),
    note.stale_reason && notice("warn", h("strong", "", "Stale. "), await whyStale(note)),
    superseded_by && notice("warn", "Superseded by ", await named(superseded_by), "."),
    until <= Date.now() && notice("warn", `It held until ${date(until)}.`),
  ];
}

/** Its files were not judged, because they are not on this machine. @param {Note} note */
export function isUnchecked({ file_pins = [], file_premises = [] }) {
  return file_pins.length > 0 && file_premises.length === 0;
}

/** For a dialog that would bring a superseded note back. @param {Note} note @param {string} deed */
export async function reinstatement({ superseded_by }, deed) {
  const effect = `${deed} takes that verdict back, and agents are then given both notes.`;
  return superseded_by && notice("warn", "It is superseded by ", await named(superseded_by), `. ${effect}`);
}

/** For a dialog that takes a note away. @param {Note} note */
export function documentStays({ shared_as: shared }) {
  const link = shared && h("a", { href: addressOf({ id: shared.id }) }, shared.id);
  return (
    link &&
    notice("warn", "It was shared as ", link, ". Agents are still given that document, until it is deleted too.")
  );
}
