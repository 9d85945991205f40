// What needs attention, counted. A view and the sidebar both ask, and judging files is slow, so they share the answer.

import { read } from "./api.js";
import { place } from "./route.js";

/** @type {{space: string | null, answer: Promise<Concerns>} | undefined} */
let latest;

addEventListener("refresh", () => {
  latest = undefined;
});

/** Asks again, unless the answer comes with something else. @param {Promise<Concerns>} answer */
export function freshConcerns(answer = read("attention")) {
  latest = { space: place.id, answer };
  return answer;
}

export function concerns() {
  return latest?.space === place.id ? latest.answer : freshConcerns();
}

/** @param {Concerns} found */
export function total(found) {
  const lists = [found.changed_notes, found.changed_documents, found.broken_documents, found.missing_paths];
  return found.proposals + found.contradictions + found.contests + found.stale_notes + lists.flat().length;
}
