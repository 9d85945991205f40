// One note: whether it can be trusted, what it rests on, and how it came to be.

import { pinButton, restoreButton, retractButton, shareButton } from "./actions.js";
import { find, readNote } from "./api.js";
import { codeChanges, fileLink } from "./changes.js";
import { h } from "./dom.js";
import { editButton } from "./editing.js";
import { forgetButton } from "./forget.js";
import { history } from "./history.js";
import { later } from "./loading.js";
import { prose } from "./markdown.js";
import { addressOf, badge, heading, line, meta, notice, row, section, snippet, when } from "./parts.js";
import { claimantIds, provenance } from "./provenance.js";
import { reaffirmButton } from "./reaffirm.js";
import { href } from "./route.js";
import { doubts, isUnchecked, named } from "./standing.js";
import { claimOf, date, hasChanged, originOf, shorten, stateOf } from "./words.js";

/** @param {Note} note */
function sharing({ shared_as: shared }) {
  if (!shared) return null;
  const link = h("a", { href: addressOf({ id: shared.id }) }, shared.id.slice("doc:".length));
  if (shared.is_document_changed) return notice("warn", "Shared as ", link, ", which has been edited since.");
  if (shared.is_note_changed)
    return notice("warn", "Shared as ", link, ", which does not have this note's latest change.");
  return notice("accent", "Shared as ", link, ", which agents are given in its place.");
}

/** @param {Note} note @param {Promise<string[]>} claiming From `claimantIds`. */
async function warnings(note, claiming) {
  /** @param {string[]} ids */
  const listed = async (ids) => (await Promise.all(ids.map(named))).map((link, at) => [at > 0 && ", ", link]);
  const [rivals, claimants] = await Promise.all([listed(note.contradicted_by ?? []), claiming.then(listed)]);
  const settle = () => h("a", { href: href("attention") }, "See what waits to be settled");
  return [
    await doubts(note),
    rivals.length > 0 && notice("bad", "Contradicted by ", rivals, ". ", settle()),
    claimants.length > 0 && notice("warn", "Another value is claimed by ", claimants, ". ", settle()),
    note.file_premises?.some(hasChanged) &&
      notice("warn", "The code that it describes has changed since it was written."),
    isUnchecked(note) && notice("plain", "Its files are not checked from here, so they may have changed."),
    sharing(note),
  ];
}

/** @param {Note} note */
async function sources(note) {
  const found = await Promise.all(note.source_ids.map(find));
  const rows = found.map(
    (source) =>
      source?.kind === "source" &&
      row(
        addressOf(source),
        line(originOf(source), stateOf(source) !== "current" && badge(stateOf(source))),
        h("p", "preview", snippet(shorten(source.text, 300))),
      ),
  );
  const files = (note.file_pins ?? []).map(({ path, lines }) => {
    const isItsPin = (/** @type {FilePremise} */ file) =>
      file.path === path && file.lines?.from === lines?.from && file.lines?.to === lines?.to;
    const file = note.file_premises?.find(isItsPin);
    const state = file && file.state !== "unchecked" ? file.state : "not checked";
    return h("div", "row", line(fileLink(file?.moved_to ?? path, file?.lines_now ?? lines), badge(state)));
  });
  return rows.length + files.length > 0 && section("Sources", h("div", "rows", rows, files));
}

/** @type {View} */
export async function record(params) {
  const note = await readNote(params.get("id") ?? "", { code: true });
  const { id, session_id, valid_time } = note;
  const changes = codeChanges(note.file_premises);
  const look = note.stale_reason || changes.length ? "primary" : undefined;
  const buttons = note.retracted
    ? restoreButton(id)
    : [editButton(note), reaffirmButton(id, look), pinButton(note), shareButton(note), retractButton(id)];
  const state = stateOf(note) === "current" && isUnchecked(note) ? "not checked" : stateOf(note);
  const facts = meta(
    [badge(state), note.pinned && badge("pinned"), note.scope && badge(note.scope)],
    note.type,
    note.key && h("code", "", note.key),
    `version ${note.version}`,
    note.author,
    session_id && h("a", { href: href("session", { id: session_id }) }, "conversation"),
    when(note.created_at),
  );
  const terms = [
    note.claim && h("code", "", claimOf(note)),
    valid_time?.from && `Holds from ${date(valid_time.from)}`,
    valid_time?.until && `Holds until ${date(valid_time.until)}`,
  ];
  const claimants = claimantIds(note);
  const graph = later(provenance(note, claimants));
  const [words, warned, cited, versions] = await Promise.all([
    prose(note.content),
    warnings(note, claimants),
    sources(note),
    history(note),
  ]);
  return [
    heading(snippet(note.title || note.key || "Note"), facts, [buttons, forgetButton(note)]),
    warned,
    h("div", "card statement", words, terms.some(Boolean) && meta(terms)),
    changes.length > 0 && section("What changed", changes),
    section("Premises and contradictions", graph),
    cited,
    section("History", versions),
    h("p", "quiet", "Id ", h("code", "", id)),
  ];
}
