// One note: whether it can be trusted, what it rests on, and how it came to be.

import { editButton, reaffirmButton, restoreButton, retractButton } from "./actions.js";
import { find, readNote } from "./api.js";
import { history } from "./diff.js";
import { h } from "./dom.js";
import { forgetButton } from "./forget.js";
import { addressOf, badge, heading, later, line, linkTo, meta, notice, row, section, when } from "./parts.js";
import { provenance } from "./provenance.js";
import { href } from "./route.js";
import { claimOf, date, shorten, stateOf } from "./words.js";

/** @param {string} id */
async function named(id) {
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

/** @param {Note} note */
async function warnings(note) {
  const { retracted, superseded_by, contradicted_by = [], file_premises = [] } = note;
  const rivals = await Promise.all(contradicted_by.map(named));
  const settle = h("a", { href: href("attention") }, "Settle it");
  const moved = file_premises.filter(({ state }) => state !== "current");
  return [
    retracted && notice("bad", "Retracted ", when(retracted.at), retracted.reason ? `: ${retracted.reason}` : "."),
    note.stale_reason && notice("warn", h("strong", "", "Stale. "), await whyStale(note)),
    superseded_by && notice("warn", "Superseded by ", await named(superseded_by), "."),
    rivals.length > 0 &&
      notice(
        "bad",
        "Contradicted by ",
        rivals.map((rival, at) => [at > 0 && ", ", rival]),
        ". ",
        settle,
      ),
    moved.map(({ path, state }) =>
      notice(
        "warn",
        h("code", "", path),
        state === "missing" ? " is missing." : " has changed since this was written.",
      ),
    ),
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
        line(source.ref || source.author || "Source", badge(stateOf(source))),
        h("p", "preview", shorten(source.text, 300)),
      ),
  );
  const files = (note.file_pins ?? []).map(({ path, lines }) => {
    const state = note.file_premises?.find((file) => file.path === path)?.state;
    const place = h("code", "", path, lines && `:${lines.from}-${lines.to}`);
    return h("div", "row", line(place, badge(state ?? "not checked")));
  });
  return rows.length + files.length > 0 && section("Sources", h("div", "rows", rows, files));
}

/** @type {View} */
export async function record(params) {
  const note = await readNote(params.get("id") ?? "");
  const { id, session_id, valid_time } = note;
  const isInDoubt = note.stale_reason || note.file_premises?.some(({ state }) => state !== "current");
  const buttons = note.retracted
    ? restoreButton(id)
    : [editButton(note), reaffirmButton(id, isInDoubt ? "primary" : undefined), retractButton(id)];
  const facts = meta(
    [badge(stateOf(note)), note.pinned && badge("pinned"), note.scope && badge(note.scope)],
    note.type,
    note.key && h("code", "", note.key),
    `version ${note.version}`,
    note.author,
    session_id && h("a", { href: href("session", { id: session_id }) }, "session"),
    when(note.created_at),
  );
  const terms = [
    note.claim && h("code", "", claimOf(note)),
    valid_time?.from && `Holds from ${date(valid_time.from)}`,
    valid_time?.until && `Holds until ${date(valid_time.until)}`,
  ];
  const [warned, cited, versions] = await Promise.all([warnings(note), sources(note), history(note)]);
  return [
    heading(note.title || note.key || "Note", facts, [buttons, forgetButton(note)]),
    warned,
    h("div", "card statement", h("p", "text", note.content), terms.some(Boolean) && meta(terms)),
    section("Premises and contradictions", later(provenance(note))),
    cited,
    section("History", versions),
    h("p", "quiet", "Id ", h("code", "", id)),
  ];
}
