// What surrounds every view: the space, the links and the theme.

import { caller } from "./api.js";
import { concerns, total } from "./concerns.js";
import { fill, h, svg } from "./dom.js";
import { showKeys } from "./keys.js";
import { href, place } from "./route.js";
import { signOut } from "./signin.js";
import { picker } from "./spaces.js";

/** Each view's name, its label and its icon's outline. @type {[string, string, string][]} */
const LINKS = [
  ["overview", "Overview", "M3 13.5v-5M8 13.5v-11M13 13.5v-8"],
  ["ask", "Ask", "M7 12A5 5 0 1 0 7 2a5 5 0 0 0 0 10zM11 11l3 3"],
  ["attention", "Attention", "M3.5 14V2.5h9l-2 3.25 2 3.25h-9"],
  ["browse", "Browse", "M2.5 4h11M2.5 8h11M2.5 12h7"],
  ["tasks", "Tasks", "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12zM5.5 8l2 2 3-4"],
  ["sessions", "Conversations", "M2.5 3h11v8H7l-3 3v-3H2.5z"],
  ["documents", "Documents", "M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4"],
];

const nav = h("nav", { "aria-label": "Views" });
const waiting = h("span", "tally");
const access = h("div", "access");
let tallies = 0;

/** @param {string} current The view whose link is marked. */
export function showLinks(current) {
  const links = LINKS.map(([view, label, d], at) =>
    h(
      "a",
      { href: href(view), "aria-current": view === current && "page", "aria-keyshortcuts": at + 1 },
      svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d })),
      label,
      view === "attention" && waiting,
    ),
  );
  fill(nav, links);
  fill(access, place.name && !place.may_write && "Your access to this space is read-only.");
}

/** A failure leaves it bare. The view reports it. @param {boolean} hasSpace */
export async function showTally(hasSpace) {
  const turn = ++tallies;
  const number = hasSpace ? await concerns().then(total, () => 0) : 0;
  if (turn === tallies) fill(waiting, number > 0 && number.toLocaleString("en"));
}

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
}

/** Choosing the system's own theme goes back to following it. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem("theme") || system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", next === system ? "" : next);
  applyTheme();
}

export function sidebar() {
  /** @param {string} label @param {() => void} onclick */
  const tool = (label, onclick) => h("button", { type: "button", onclick }, label);
  const tools = [tool("Theme", switchTheme), tool("Keys", showKeys), !caller.isLocal && tool("Sign out", signOut)];
  return h("aside", "sidebar", h("div", "brand", "Keepsake"), picker, access, nav, h("div", "tools", tools));
}
