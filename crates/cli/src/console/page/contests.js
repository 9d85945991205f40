// Notes that disagree: settling which holds, and taking that back.

import { here, pages, read, readNote, write } from "./api.js";
import { action, done } from "./buttons.js";
import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { Failure } from "./failure.js";
import { paged } from "./loading.js";
import { prose } from "./markdown.js";
import { badge, card, fileBadges, line, linkTo, meta, notice, when } from "./parts.js";
import { premisesOf, reaffirm, versionsOf } from "./reaffirm.js";
import { doubts } from "./standing.js";
import { claimOf, count, isInForce, nameOf, stateOf } from "./words.js";

const limit = 10;

/**
 * Each verdict gives the way to undo it.
 * @typedef {object} Contest
 * @property {string[]} ids
 * @property {(winner: Note, losers: string[]) => Promise<() => Promise<unknown>>} choose
 * @property {() => Promise<() => Promise<unknown>>} keepAll
 * @property {boolean} reaffirmsWinner
 */

/** @param {Note[]} sides */
const digest = (sides) => sides.map((note) => [note.version, stateOf(note)]).join();

/** @param {Contest} contest @param {Child} [news] @returns {Promise<HTMLElement>} */
async function contestCard(contest, news) {
  const readSides = () => Promise.all(contest.ids.map((id) => readNote(id)));
  const sides = await readSides();
  /**
   * A verdict is on the notes as they were shown.
   * @param {() => Promise<() => Promise<unknown>>} give
   * @param {Child} outcome
   */
  const settle = async (give, outcome) => {
    if (digest(await readSides()) === digest(sides)) {
      done(outcome, { undo: await give() });
    } else {
      const changed = notice(
        "warn",
        "One of these changed while you were reading, so nothing was settled. Look again.",
      );
      element.replaceWith(await contestCard(contest, changed));
    }
    return null;
  };
  /** @param {Note} note */
  const side = async (note) => {
    const state = stateOf(note);
    const others = contest.ids.filter((id) => id !== note.id);
    const outcome = ["Settled for “", h("bdi", "", nameOf(note)), "”. Nothing was deleted."];
    const keep = () => settle(() => contest.choose(note, others), outcome);
    const warn = async () => {
      if (state === "stale" && contest.reaffirmsWinner) {
        return reaffirm(note.id, async () =>
          done(outcome, { undo: await contest.choose(await readNote(note.id), others) }),
        );
      }
      const effect =
        state === "stale"
          ? "Until it is reaffirmed, agents are still given the other note, marked as contradicted."
          : "Agents are not given it, and keeping it does not change that.";
      dialog(`Keep the ${state} note?`, [await doubts(note), h("p", "", effect)], { label: "Keep it", act: keep });
    };
    const isSound = isInForce(state) || state === "upcoming";
    const [words, reasons] = await Promise.all([note.content !== nameOf(note) && prose(note.content), doubts(note)]);
    return h(
      "div",
      "side",
      line(linkTo(note), !isInForce(state) && badge(state), fileBadges(note.file_premises)),
      words,
      reasons,
      meta(
        note.claim && h("code", "", claimOf(note)),
        note.source_ids.length > 0 && count(note.source_ids.length, "source"),
        note.author,
        when(note.created_at),
      ),
      h("div", "actions", !note.retracted && action("Keep this one", isSound ? keep : warn)),
    );
  };
  const keepAll = action(sides.length > 2 ? "They all hold" : "Both hold", () => settle(contest.keepAll, "Kept."));
  const element = card(
    news,
    h("div", "sides", await Promise.all(sides.map(side))),
    h("div", "actions", !sides.some(({ retracted }) => retracted) && keepAll),
  );
  return element;
}

/** @param {Contradiction} contradiction */
function contradictionCard({ a, b, edge }) {
  const where = here();
  /** The commands that take back what a change to the graph did. @param {GraphEvent} event @returns {object[]} */
  const reversal = ({ type, edge: changed, item }) => {
    if (type === "edge.created") return [{ type: "edge.retract", edge_id: changed?.edge_id }];
    if (type === "edge.retracted") return [{ type: "edge.create", edge: { ...changed, edge_id: undefined } }];
    const before = [a, b].find(({ id }) => id === item?.id);
    return before ? [{ type: "memory.update", item_id: before.id, partial: { authority: before.authority } }] : [];
  };
  /** @param {string} operation @param {object} input */
  const change = async (operation, input) => {
    /** @type {GraphEvent[]} */
    const events = (await write(operation, input)).events;
    if (!events.length) throw new Failure("Someone has already settled it.", "settled", 409);
    return () => write("graph_apply", { commands: events.toReversed().flatMap(reversal) }, where);
  };
  return contestCard({
    ids: [a.id, b.id],
    choose: ({ id }, [loser]) => change("graph_resolve", { winner: id, loser, reason: "Chosen in the console" }),
    keepAll: () => change("graph_apply", { commands: [{ type: "edge.retract", edge_id: edge.edge_id }] }),
    reaffirmsWinner: false,
  });
}

/** @param {string[]} ids */
function claimsCard(ids) {
  const where = here();
  /** @param {string} policy @param {string} rationale */
  const resolve = (policy, rationale) =>
    write("resolve", { id: ids[0], competing: ids.slice(1), policy, rationale }, where);
  const reopen = () => resolve("await_confirmation", "Reopened in the console");
  /** @type {Contest["choose"]} */
  const choose = async (note, losers) => {
    const { id, version, file_pins } = note;
    const dependency_versions = versionsOf(await premisesOf(note));
    await resolve("await_confirmation", "Chosen in the console");
    // Choosing it is no check of its code, so its pins stay as they are.
    await write("reaffirm", { id, expected_version: version, dependency_versions, file_pins });
    return async () => {
      const { results } = await read("graph_edges", { filter: { from: id, kind: "SUPERSEDES" }, limit: 1000 }, where);
      const wins = results.filter(({ to }) => losers.includes(to));
      await write("graph_apply", { commands: wins.map(({ edge_id }) => ({ type: "edge.retract", edge_id })) }, where);
      await reopen();
    };
  };
  const keepAll = () => resolve("keep_both", "Kept in the console").then(() => reopen);
  return contestCard({
    ids,
    choose,
    keepAll,
    reaffirmsWinner: true,
  });
}

export function contradictions() {
  const first = pages(async (/** @type {number | undefined} */ offset = 0) => {
    const { results, total } = await read("graph_contradictions", { limit, offset });
    return [results, offset + limit < total ? offset + limit : undefined];
  });
  return paged(first, contradictionCard, { name: "contradictions", look: "cards" });
}

export function competingClaims() {
  // Every side of a contest is listed, each with the others.
  const seen = new Set();
  const first = pages(async (cursor) => {
    const { items, next_cursor } = await read("review", { kind: "competing", limit: 2 * limit, cursor });
    const contests = [];
    for (const { record, competing_records } of items) {
      const ids = [record, ...competing_records].map(({ id }) => id);
      if (!seen.has(record.id)) contests.push(ids);
      for (const id of ids) seen.add(id);
    }
    return [contests, next_cursor];
  });
  return paged(first, claimsCard, { name: "claims", look: "cards" });
}
