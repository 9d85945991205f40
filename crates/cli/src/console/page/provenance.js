// Gathering what a note rests on, what rests on it, and what contradicts it.

import { find, read } from "./api.js";
import { fill, h } from "./dom.js";
import { drawing } from "./drawing.js";
import { problem } from "./parts.js";
import { claimOf, count } from "./words.js";

const DEPTH = 3;
/** In one column. */
const MOST = 8;

/**
 * @typedef {object} Web
 * @property {Note} note
 * @property {(Note | Source)[][]} layers Its premises, then theirs.
 * @property {[string, string][]} links From a premise to what rests on it.
 * @property {(Note | Source)[]} rivals
 * @property {(Note | Source)[]} dependents
 * @property {number} omitted
 */

/** @param {Note | Source} item */
const premiseIds = (item) => (item.kind === "source" ? [] : [...item.depends_on, ...item.source_ids]);

/** The notes that hold now, and claim something else of the same. @param {Note} note */
export async function claimantIds(note) {
  if (!note.claim || note.retracted || note.superseded_by) return [];
  const { subject, predicate } = note.claim;
  const { results } = await read("query", { subject, predicate, valid_at: Date.now() });
  return results.filter((other) => claimOf(other) !== claimOf(note)).map(({ id }) => id);
}

/** @param {Note} note @param {string[]} rivalIds @param {string[]} derivedFrom @param {string[]} dependentIds @returns {Promise<Web>} */
async function gather(note, rivalIds, derivedFrom, dependentIds) {
  /** @type {Web} */
  const web = { note, layers: [], links: [], rivals: [], dependents: [], omitted: 0 };
  const seen = new Set([note.id]);
  /** @param {string[]} ids @param {number} most */
  const take = async (ids, most = MOST) => {
    const fresh = [...new Set(ids)].filter((id) => !seen.has(id));
    for (const id of fresh) seen.add(id);
    web.omitted += Math.max(0, fresh.length - most);
    return (await Promise.all(fresh.slice(0, most).map(find))).filter((item) => item !== undefined);
  };
  web.rivals = await take(rivalIds);
  /** @type {[string, string][]} */
  let links = [...premiseIds(note), ...derivedFrom].map((id) => [id, note.id]);
  while (links.length) {
    web.links.push(...links);
    const layer = await take(
      links.map(([from]) => from),
      web.layers.length < DEPTH ? MOST : 0,
    );
    if (layer.length) web.layers.push(layer);
    links = layer.flatMap((item) => premiseIds(item).map((id) => /** @type {[string, string]} */ ([id, item.id])));
  }
  web.dependents = await take(dependentIds);
  for (const { id } of web.dependents) web.links.push([note.id, id]);
  return web;
}

/** @param {Web} web */
function show(web) {
  if (!web.layers.length && !web.rivals.length && !web.dependents.length) {
    return h("p", "quiet", "It rests on no other note or source, and nothing contradicts it.");
  }
  const rest = `Linked to these, and not drawn: ${count(web.omitted, "other")}. Open a note to go further.`;
  return [drawing(web), web.omitted > 0 && h("p", "quiet", rest)];
}

/** @param {Note} note @param {Promise<string[]>} claimants From `claimantIds`. */
export async function provenance(note, claimants) {
  const rivalIds = [...(note.contradicted_by ?? []), ...(await claimants)];
  const place = h("div", "", show(await gather(note, rivalIds, [], [])));
  // These two wait for the space's whole graph to load, so the drawing is made without them first.
  const complete = async () => {
    const edges = await read("graph_edges", { filter: { to: note.id, kind: "DERIVED_FROM" }, limit: MOST });
    const children = await read("graph_neighbours", { id: note.id, kinship: "children", limit: MOST });
    const [premises, dependents] = [edges.results.map(({ from }) => from), children.results.map(({ id }) => id)];
    if (!premises.length && !dependents.length) return;
    const web = await gather(note, rivalIds, premises, dependents);
    web.omitted += edges.total - premises.length + children.total - dependents.length;
    fill(place, show(web));
  };
  complete().catch((error) => place.append(problem(error)));
  return place;
}
