// Starts the page, and draws the view that the address names.

import { ask } from "./ask.js";
import { attention } from "./attention.js";
import { browse } from "./browse.js";
import { toasts } from "./dialog.js";
import { doc, documents } from "./documents.js";
import { all, fill, h } from "./dom.js";
import { onKey } from "./keys.js";
import { heading, problem } from "./parts.js";
import { record } from "./record.js";
import { chosenSpace, route } from "./route.js";
import { session, sessions } from "./sessions.js";
import { applyTheme, showLinks, showSpace, sidebar } from "./shell.js";
import { signIn } from "./signin.js";
import { source } from "./source.js";
import { task, tasks } from "./tasks.js";

/** Each view, with the link that it comes under. @type {Map<string, [View, string]>} */
const VIEWS = new Map([
  ["ask", [ask, "ask"]],
  ["attention", [attention, "attention"]],
  ["browse", [browse, "browse"]],
  ["note", [record, "browse"]],
  ["source", [source, "browse"]],
  ["tasks", [tasks, "tasks"]],
  ["task", [task, "tasks"]],
  ["sessions", [sessions, "sessions"]],
  ["session", [session, "sessions"]],
  ["documents", [documents, "documents"]],
  ["document", [doc, "documents"]],
]);

const main = h("main", { tabindex: -1 });
let turns = 0;
/** @type {string | undefined | null} */
let shownSpace = null;
let shownAddress = "";

/** @param {boolean} hasChanged Something was written, so the sidebar is out of date too. */
async function draw(hasChanged) {
  const turn = ++turns;
  const { view, params } = route();
  const [make, link] = VIEWS.get(view) ?? [ask, "ask"];
  if (hasChanged) shownSpace = null;
  showLinks(link);
  main.ariaBusy = "true";
  const content = await make(params).catch((error) => [heading("This cannot be shown"), problem(error)]);
  if (turn !== turns) return;

  const place = all("[data-row]", main).findIndex((row) => row.contains(document.activeElement));
  fill(main, content).ariaBusy = null;
  document.title = `${all("h1", main)[0]?.textContent} · Keepsake`;
  if (shownAddress === location.hash) {
    (all("[data-row]", main)[place] ?? main).focus({ preventScroll: true });
  } else {
    scrollTo(0, 0);
    (all("[autofocus]", main)[0] ?? main).focus({ preventScroll: true });
  }
  if (shownSpace !== chosenSpace()) showSpace();
  [shownSpace, shownAddress] = [chosenSpace(), location.hash];
}

applyTheme();
// A link from a new `ui` on the same port differs only in its fragment, which loads nothing.
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
await signIn();
fill(document.body, sidebar(), main, toasts);
addEventListener("hashchange", () => {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  draw(false);
});
addEventListener("refresh", () => draw(true));
addEventListener("keydown", onKey);
draw(false);
