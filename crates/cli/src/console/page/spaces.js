// Which space the address means, and choosing another.

import { caller, read } from "./api.js";
import { fill, h } from "./dom.js";
import { Failure, hasCode, ifMissing } from "./failure.js";
import { go, href, NOWHERE, place } from "./route.js";
import { count } from "./words.js";

export const GLOBAL = "@global";

/** Journals hold tasks, which are shown with the space that they are about. @param {Space} space */
const isJournal = ({ name }) => name.startsWith("marina.tasks:");

/** @param {{name: string}} space */
export const titleOf = ({ name }) => (name === GLOBAL ? "Global notes" : name);

/** @param {Space} space */
const sizeOf = ({ records = 0, sources = 0 }) => records + sources;

/** Those that hold anything, the fullest first. */
export async function filledSpaces() {
  const { spaces } = await read("spaces", { counts: true }, {});
  return spaces.filter((space) => !isJournal(space) && sizeOf(space) > 0).sort((a, b) => sizeOf(b) - sizeOf(a));
}

/** Points to the notes that agents have in every project, if there are any. */
export async function globalNotes() {
  if (place.name === GLOBAL) return null;
  const counts = await read("space_counts", {}, { space: GLOBAL }).catch(ifMissing);
  if (!counts?.notes) return null;
  const link = h("a", { href: href("overview", { space: GLOBAL }) }, count(counts.notes, "global note"));
  return h(
    "p",
    "quiet",
    "Your agents also have ",
    link,
    counts.pinned > 0 && ` (${counts.pinned} pinned)`,
    ", which are not counted here.",
  );
}

/** A token's own space is usually empty, where a project's is about to be filled. @param {Place} [own] */
async function landing(own) {
  if (own && caller.isLocal) return undefined;
  const filled = await filledSpaces();
  return filled.some(({ id }) => id === own?.id) ? undefined : filled[0]?.id;
}

/** The server knows only the caller's own spaces by name. @param {string} name @param {Space[]} spaces */
function idOf(name, spaces) {
  const named = spaces.filter((space) => space.name.toLowerCase() === name.trim().toLowerCase());
  return (named.length === 1 && !spaces.some(({ id }) => id === name) && named[0]?.id) || name;
}

export const picker = h("select", { "aria-label": "Space" });
picker.onchange = () => go(href("overview", { space: picker.value }));

/** @typedef {{own?: Place, spaces: Space[], found?: Place, failure?: unknown}} Located */

/** @param {string | null} wanted An id or a name. @returns {Promise<Located>} */
export async function locate(wanted) {
  // A folder that holds several projects has no space of its own.
  const [own, { spaces }] = await Promise.all([read("place", {}, {}).catch(() => undefined), read("spaces", {}, {})]);
  const space = wanted ? idOf(wanted, spaces) : await landing(own);
  if (own && (!space || space === own.id)) return { own, spaces, found: own };
  try {
    return { own, spaces, found: await read("place", {}, { space }) };
  } catch (error) {
    const unknown = new Failure(`There is no space “${wanted}” that you may read. Choose another.`);
    return { own, spaces, failure: wanted && hasCode(error, "space_not_found") ? unknown : error };
  }
}

/** @param {Located} located */
export function enter({ own, spaces, found }) {
  Object.assign(place, found ?? NOWHERE);
  const listed = [own, ...spaces.filter((space) => space.id !== own?.id && !isJournal(space))];
  /** @param {{id: string | null, name: string}} space */
  const option = (space) => {
    const hasNamesake = listed.some((other) => other !== space && other?.name === space.name);
    const label = hasNamesake ? `${titleOf(space)} (${space.id ?? "new"})` : titleOf(space);
    return h("option", { value: space.id ?? true, selected: found?.id === space.id }, label);
  };
  const isListed = listed.some((space) => space && space.id === found?.id);
  fill(
    picker,
    !isListed && h("option", { disabled: true, selected: true }, found?.name ?? "Choose a space"),
    listed.map((space) => space && option(space)),
  );
}
