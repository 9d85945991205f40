// Starts the page, and draws the view that the address names.

import { ask } from "./ask.js";
import { attention } from "./attention.js";
import { browse } from "./browse.js";
import { toasts } from "./buttons.js";
import { slowness } from "./connection.js";
import { conversation } from "./conversation.js";
import { conversations } from "./conversations.js";
import { closeDialogs } from "./dialog.js";
import { doc } from "./document.js";
import { documents } from "./documents.js";
import { all, fill, h } from "./dom.js";
import { file } from "./file.js";
import { onKey } from "./keys.js";
import { settled } from "./loading.js";
import { overview } from "./overview.js";
import { heading, problem } from "./parts.js";
import { arrive, restorePosition, savePosition } from "./position.js";
import { record } from "./record.js";
import { href, place, refresh, route } from "./route.js";
import { applyTheme, showLinks, showTally, sidebar } from "./shell.js";
import { signIn, signInAgain } from "./signin.js";
import { source } from "./source.js";
import { enter, locate } from "./spaces.js";
import { task, tasks } from "./tasks.js";

/** Each view, with the link that it comes under. @type {Map<string, [View, string]>} */
const VIEWS = new Map([
  ["overview", [overview, "overview"]],
  ["ask", [ask, "ask"]],
  ["attention", [attention, "attention"]],
  ["browse", [browse, "browse"]],
  ["note", [record, "browse"]],
  ["source", [source, "browse"]],
  ["file", [file, "browse"]],
  ["tasks", [tasks, "tasks"]],
  ["task", [task, "tasks"]],
  ["sessions", [conversations, "sessions"]],
  ["session", [conversation, "sessions"]],
  ["documents", [documents, "documents"]],
  ["document", [doc, "documents"]],
]);

/** How long a view that has been seen before waits for its late parts, without which its place cannot be kept. */
const RESTORE_MS = 5000;

const main = h("main", { tabindex: -1 });
let turns = 0;
let shownAddress = "";
/**
 * What the address must say for `place` to be its space. Undefined if that has to be asked.
 * @type {string | null | undefined}
 */
let knownSpace;

/** @param {unknown} error */
function cannotShow(error) {
  const again = h("button", { type: "button", onclick: refresh }, "Try again");
  return [heading("This cannot be shown"), problem(error), h("div", "actions", again)];
}

/** Makes `place` the address's space, and has the address name it. @param {number} turn */
async function findSpace(turn) {
  const { view, params } = route();
  if (params.get("space") === knownSpace) return;
  const located = await locate(params.get("space"));
  if (turn !== turns) return;
  enter(located);
  knownSpace = located.found?.id;
  if (!located.found) throw located.failure;
  params.delete("space");
  history.replaceState(history.state, "", href(view, Object.fromEntries(params)));
}

async function draw() {
  const turn = ++turns;
  const [make, link] = VIEWS.get(route().view) ?? [overview, "overview"];
  const wasSeen = arrive();
  // The view that has been left must not act on a key or a click. That takes its focus away.
  if (location.hash !== shownAddress && !main.inert) {
    savePosition(main);
    main.inert = true;
  }
  main.ariaBusy = "true";
  const content = await findSpace(turn)
    .finally(() => turn === turns && showLinks(link))
    .then(() => make(route().params))
    .catch(cannotShow);
  if (wasSeen) await settled(RESTORE_MS);
  if (turn !== turns) return;

  if (!main.inert) savePosition(main);
  Object.assign(fill(main, content), { ariaBusy: null, inert: false });
  document.title = `${all("h1", main)[0]?.textContent} · Keepsake`;
  restorePosition(main);
  shownAddress = location.hash;
  showTally(knownSpace !== undefined);
}

applyTheme();
// A link from a new `ui` on the same port differs only in its fragment, which loads nothing.
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
document.body.append(slowness);
await signIn();
document.body.append(sidebar(), main, toasts);

// A dialog that holds a draft keeps its view, until the draft is saved or discarded.
addEventListener("hashchange", () => closeDialogs() && draw());
addEventListener("dialogclosed", () => location.hash !== shownAddress && !main.ariaBusy && draw());
addEventListener("refresh", () => {
  // A write may have created the project's space.
  if (!place.id) knownSpace = undefined;
  draw();
});
addEventListener("signedout", () =>
  signInAgain(() => {
    turns++;
    fill(main).ariaBusy = null;
    knownSpace = undefined;
  }),
);
addEventListener("pagehide", () => main.inert || savePosition(main));
addEventListener("keydown", onKey);
draw();
