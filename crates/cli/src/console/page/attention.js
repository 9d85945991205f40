// The one list of what needs a person's decision, each with its action.

import { applyWinner, reaffirmButton, retractButton } from "./actions.js";
import { write } from "./api.js";
import * as concerns from "./concerns.js";
import { action, dialog, done } from "./dialog.js";
import { diff } from "./diff.js";
import { reaffirmDocumentButton } from "./documents.js";
import { h } from "./dom.js";
import {
  badge,
  card,
  empty,
  fileBadges,
  heading,
  later,
  line,
  linkTo,
  meta,
  notice,
  paged,
  problem,
  section,
  when,
} from "./parts.js";
import { whyStale } from "./record.js";
import { href } from "./route.js";
import { claimOf, count, nameOf, shorten } from "./words.js";

const DANGERS = new Map([
  ["contains_secret", "It held a secret, which has been removed."],
  ["external_instruction", "It repeats an instruction from a tool's output."],
]);

/** @param {Proposal} proposal */
function proposalCard(proposal) {
  const { id, changes } = proposal;
  const isQuarantined = proposal.state === "quarantined";
  const dangers = () => proposal.quarantine_reasons.map((reason) => notice("bad", DANGERS.get(reason) ?? reason));
  const approve = () => write("learn_approve", { id, force: isQuarantined }).then(() => done("Approved."));
  const force = async () =>
    dialog("Approve a quarantined proposal?", dangers(), { label: "Approve", look: "primary danger", act: approve });
  const changed = proposal.diffs.map((unified, at) => {
    const { operation = "add", target_id } = changes[at] ?? {};
    const target = h("a", { href: href("note", { id: target_id }) }, "an existing note");
    return [
      operation !== "add" && target_id && h("p", "quiet", operation === "delete" ? "Retracts " : "Changes ", target),
      unified && diff(unified),
    ];
  });
  const quotes = proposal.citations.map(({ source_id, quote, ref }) =>
    h("blockquote", "", h("a", { href: href("source", { id: source_id }) }, shorten(quote, 400) || ref || "Source")),
  );
  return card(
    line(proposal.title, isQuarantined && badge("quarantined"), meta(proposal.kind, when(proposal.created_at))),
    h("p", "quiet", proposal.reason),
    dangers(),
    changed,
    quotes,
    proposal.outdated && notice("warn", "Its note has changed since this was proposed, so it cannot be approved."),
    h(
      "div",
      "actions",
      !proposal.outdated &&
        (isQuarantined ? action("Approve anyway", force) : action("Approve", approve, { look: "primary" })),
      action("Reject", () =>
        write("learn_reject", { id }).then(() => done("Rejected. It will not be proposed again.")),
      ),
    ),
  );
}

/** Nothing, if its name says it all. @param {Note} note */
function wording(note) {
  const text = shorten(note.content, 600);
  return text !== nameOf(note) && h("p", "text", text);
}

/**
 * @param {Note[]} sides
 * @param {(winner: Note, losers: string[]) => Promise<unknown>} choose
 * @param {() => Promise<unknown>} keepAll
 */
function contestCard(sides, choose, keepAll) {
  /** @param {Note} note */
  const side = (note) => {
    const others = sides.filter((other) => other !== note).map(({ id }) => id);
    const keep = () => choose(note, others).then(() => done("Settled. Nothing was deleted."));
    return h(
      "div",
      "side",
      h("strong", "", linkTo(note)),
      wording(note),
      meta(
        note.claim && h("code", "", claimOf(note)),
        note.source_ids.length > 0 && count(note.source_ids.length, "source"),
        note.author,
        when(note.created_at),
      ),
      h("div", "actions", action("Keep this one", keep)),
    );
  };
  const label = sides.length > 2 ? "They all hold" : "Both hold";
  return card(
    h("div", "sides", sides.map(side)),
    h(
      "div",
      "actions",
      action(label, () => keepAll().then(() => done("Kept."))),
    ),
  );
}

/** @param {{sides: Note[], edge: {edge_id: string}}} contradiction */
function contradictionCard({ sides, edge }) {
  return contestCard(
    sides,
    ({ id }, [loser]) => write("graph_resolve", { winner: id, loser, reason: "Chosen in the console" }),
    () => write("graph_apply", { commands: [{ type: "edge.retract", edge_id: edge.edge_id }] }),
  );
}

/** @param {Note[]} sides */
function claimsCard(sides) {
  const [id, ...competing] = sides.map((note) => note.id);
  return contestCard(sides, applyWinner, () =>
    write("resolve", { id, competing, policy: "keep_both", rationale: "Kept in the console" }),
  );
}

/** @param {string} id */
const verdicts = (id) => h("div", "actions", reaffirmButton(id, "primary"), retractButton(id));

/** @param {Note} note */
function staleCard(note) {
  return card(
    line(linkTo(note), badge("stale")),
    wording(note),
    h("div", "quiet", later(whyStale(note))),
    verdicts(note.id),
  );
}

/** @param {Entry} entry */
function changedCard({ id, title, preview, file_premises }) {
  const link = h("a", { href: href("note", { id }) }, title || preview);
  return card(line(link, fileBadges(file_premises)), title && h("p", "text", preview), verdicts(id));
}

/** @param {Doc} doc */
function changedDocumentCard({ name, when_and_why_to_read, file_premises }) {
  return card(
    line(h("a", { href: href("document", { name }) }, name), fileBadges(file_premises)),
    h("p", "text", when_and_why_to_read),
    h("div", "actions", reaffirmDocumentButton(name)),
  );
}

/** @param {MissingPath} missing */
function missingPathCard({ file, line: number, path }) {
  return card(
    line(h("code", "", path), badge("missing")),
    h("p", "quiet", `Line ${number} of ${file} sends agents there. Correct or remove that line.`),
  );
}

/** @template T @param {string} title @param {Promise<Page<T>>} first @param {(row: T) => HTMLElement} draw */
function group(title, first, draw) {
  return first.then(
    (page) => page.rows.length > 0 && section(title, paged(page, draw, null, "cards")),
    (error) => section(title, problem(error)),
  );
}

/** @type {View} */
export async function attention() {
  const groups = [
    group("Proposals", concerns.proposals(), proposalCard),
    group("Contradictions", concerns.contradictions(), contradictionCard),
    group("Competing claims", concerns.competingClaims(), claimsCard),
    group("Stale notes", concerns.staleNotes(), staleCard),
    group("Changed files", concerns.changedFiles(), changedCard),
    group("Documents whose code has changed", concerns.changedDocuments(), changedDocumentCard),
    group("Paths in instructions that do not exist", concerns.missingPaths(), missingPathCard),
  ];
  const clear = empty(
    "Nothing needs your attention",
    "To have notes proposed from what your agents have done:",
    "keepsake learn",
  );
  const verdict = Promise.all(groups).then((shown) => !shown.some(Boolean) && clear);
  const list = [...groups, verdict].map(later);
  // A slow kind does not hold up the others, and quick ones appear together.
  await Promise.race([verdict, new Promise((resolve) => setTimeout(resolve, 300))]);
  return [heading("Attention", h("p", "quiet", "What your agents cannot settle by themselves.")), list];
}
