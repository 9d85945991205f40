// Confirming that a note still holds, after seeing all that has changed under it.

import { find, readNote, write } from "./api.js";
import { action, done } from "./buttons.js";
import { changeSince, sourceChange, successorOf } from "./changes.js";
import { dialog, field } from "./dialog.js";
import { fill, h } from "./dom.js";
import { otherChange, textBox } from "./editing.js";
import { badge, line, linkTo, notice } from "./parts.js";
import { repinning } from "./pins.js";
import { doubts, isUnchecked, reinstatement } from "./standing.js";
import { hasChanged, stateOf } from "./words.js";

/** Those that are still there. @param {Note} note */
export async function premisesOf(note) {
  const found = await Promise.all(note.depends_on.map(find));
  return found.filter((item) => item?.kind !== "source").filter((item) => item !== undefined);
}

/** @param {Note[]} premises */
export function versionsOf(premises) {
  return Object.fromEntries(premises.map(({ id, version }) => [id, version]));
}

/** All that reaffirming vouches for. @param {string} id */
async function basisOf(id) {
  const note = await readNote(id, { code: true });
  const [found, cited] = await Promise.all([premisesOf(note), Promise.all(note.source_ids.map(find))]);
  const old = cited.filter((item) => item?.kind === "source").filter(({ state }) => state === "superseded");
  const replaced = await Promise.all(old.map(async (source) => ({ source, latest: await successorOf(source) })));
  const lost = found.filter((premise) => premise.retracted || premise.superseded_by);
  return { note, premises: found.filter((premise) => !lost.includes(premise)), lost, replaced };
}

/** @typedef {Awaited<ReturnType<typeof basisOf>>} Basis */

/** @param {Basis} basis */
async function describe({ note, premises, lost, replaced }) {
  /** @param {Note} premise */
  const showPremise = async (premise) => {
    const version = note.dependency_versions[premise.id] ?? premise.version;
    const state = version < premise.version && !premise.stale_reason ? "changed" : stateOf(premise);
    return h(
      "div",
      "change",
      line(linkTo(premise), badge(state)),
      await changeSince(premise, version),
      await doubts(premise),
    );
  };
  /** @param {Basis["replaced"][number]} replacement */
  const showSource = async ({ source, latest }) => {
    const fate = latest
      ? "It will cite the file as it was last added."
      : "The file is gone, so it will no longer cite it.";
    return h(
      "div",
      "change",
      line(linkTo(source), badge("changed")),
      await sourceChange(source),
      h("p", "quiet", fate),
    );
  };
  return [
    await Promise.all([...premises.map(showPremise), ...replaced.map(showSource)]),
    lost.map((premise) =>
      notice("warn", "It will no longer rest on ", linkTo(premise), `, which is ${stateOf(premise)}.`),
    ),
    premises.length + lost.length < note.depends_on.length &&
      notice("warn", "It will no longer rest on premises that do not exist."),
    note.retracted && notice("warn", "It has been retracted. Reaffirming restores it."),
    await reinstatement(note, "Reaffirming"),
    isUnchecked(note) &&
      notice("warn", "Its files are not checked from here, so its pins stay as they are, with any flag."),
  ];
}

/** @param {Basis} basis @param {string} content @param {object} pins */
async function save({ note, premises, replaced }, content, pins) {
  const input = { id: note.id, content, dependency_versions: versionsOf(premises) };
  let expected_version = note.version;
  if (note.retracted) await write("restore", { id: note.id });
  // Only a revision can change what it rests on, and only reaffirming pins its code again.
  if (premises.length < note.depends_on.length || replaced.length) {
    const successors = new Map(replaced.map(({ source, latest }) => [source.id, latest ? [latest.id] : []]));
    const source_ids = [...new Set(note.source_ids.flatMap((id) => successors.get(id) ?? [id]))];
    const depends_on = premises.map(({ id }) => id);
    expected_version = (await write("revise", { ...input, expected_version, source_ids, depends_on })).version;
    if (!note.file_pins?.length && !note.superseded_by) return;
  }
  await write("reaffirm", { ...input, expected_version, ...pins });
}

/** Says how the note stands now, and keeps its document in step as the command does. @param {Note} before */
async function report({ id, shared_as: shared }) {
  const isInStep = shared && !shared.is_note_changed && !shared.is_document_changed;
  const updated = isInStep && (await write("share", { ids: [id] }).catch(() => undefined));
  const after = await readNote(id);
  const remarks = [
    isUnchecked(after) && "Its files were not checked from here, so any flag on them stays.",
    after.file_premises?.some(hasChanged) && "Its code has changed again, so it is still flagged.",
    after.stale_reason && "It is still stale.",
    shared && !updated && "Its shared document is as it was.",
  ].filter(Boolean);
  const commit =
    updated && updated.documents[0]?.outcome !== "unchanged" && "Its document is updated, to be committed.";
  done(["Reaffirmed.", ...remarks, commit].filter(Boolean).join(" "), { tone: remarks.length ? "warn" : "good" });
}

/** @param {string} id @param {() => Promise<unknown>} [afterwards] */
export async function reaffirm(id, afterwards) {
  let seen = await basisOf(id);
  if (seen.premises.some((premise) => premise.stale_reason)) {
    return dialog("Reaffirm its stale premises first", await describe(seen));
  }
  let pins = await repinning(seen.note.file_premises);
  const review = h("div", "stack", await describe(seen), pins.cards);
  const content = textBox(seen.note.content, 4);
  /** @param {Basis} basis */
  const digest = ({ note, premises, replaced }) =>
    JSON.stringify([
      note.version,
      stateOf(note),
      note.file_premises,
      versionsOf(premises),
      replaced.map(({ latest }) => latest?.id),
    ]);

  /** @param {HTMLElement} submit */
  const act = async (submit) => {
    const [before, now] = [seen, await basisOf(id)];
    if (digest(now) === digest(before)) {
      await save(now, content.value, pins.input());
      await report(now.note);
      await afterwards?.();
      return null;
    }
    [seen, pins] = [now, await repinning(now.note.file_premises)];
    fill(review, await describe(now), pins.cards);
    if (content.value === before.note.content) content.value = content.defaultValue = now.note.content;
    else if (now.note.content !== before.note.content)
      return otherChange(before.note.content, now.note.content, submit);
    return notice("warn", "It has changed again since this was opened. Look at it once more.");
  };
  dialog("Does this note still hold?", [field("Note", content), review], { label: "Reaffirm", act });
}

/** @param {string} id @param {string} [look] */
export const reaffirmButton = (id, look) => action("Reaffirm", () => reaffirm(id), { key: "r", look });
