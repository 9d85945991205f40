// Where the reader was in each entry of the browser's history, so that Back, a reload and a change keep the place.

import { all } from "./dom.js";

/**
 * @typedef {object} Position
 * @property {string} id
 * @property {Record<string, number>} pages How many more pages each list has been given, by its name.
 * @property {number} [scroll] Absent until the entry has been left or redrawn.
 * @property {number} [row] The one that had the focus.
 * @property {number} [rowTop] Where on the screen that one was, if it was in sight.
 * @property {number[]} [unfolded]
 */

history.scrollRestoration = "manual";

/** That of the view that is being drawn, and that of the one on the screen. @type {Position} */
let current = { id: "", pages: {} };
let shown = current;

export const pagesShown = () => current.pages;

/** Takes up the history's present entry. True if it has been seen before. */
export function arrive() {
  const id = history.state?.id ?? String(Math.random());
  history.replaceState({ id }, "");
  if (id === shown.id) current = shown;
  else current = JSON.parse(sessionStorage.getItem(`position:${id}`) ?? "null") ?? { id, pages: {} };
  return current === shown || current.scroll !== undefined;
}

/** @param {HTMLElement} main */
export function savePosition(main) {
  shown.scroll = scrollY;
  const rows = all("[data-row]", main);
  shown.row = rows.findIndex((row) => row.contains(document.activeElement));
  const box = rows[shown.row]?.getBoundingClientRect();
  shown.rowTop = box && box.bottom > 0 && box.top < innerHeight ? box.top : undefined;
  shown.unfolded = all("details", main).flatMap((fold, at) => (fold.hasAttribute("open") ? [at] : []));
  sessionStorage.setItem(`position:${shown.id}`, JSON.stringify(shown));
}

/** A view that is new opens at the top, or at what it marks with `data-target`. @param {HTMLElement} main */
export function restorePosition(main) {
  shown = current;
  const { scroll, row = -1, rowTop, unfolded } = current;
  if (unfolded) {
    for (const [at, fold] of all("details", main).entries()) fold.toggleAttribute("open", unfolded.includes(at));
  }
  scrollTo(0, 0);
  all("[data-target]", main)[0]?.scrollIntoView({ block: "start" });
  if (scroll !== undefined) scrollTo(0, scroll);
  const first = scroll === undefined ? all("[autofocus]", main)[0] : all("[data-row]", main)[row];
  // What is above it may have grown or shrunk.
  if (first && rowTop !== undefined) scrollBy(0, first.getBoundingClientRect().top - rowTop);
  (first ?? main).focus({ preventScroll: true });
}
