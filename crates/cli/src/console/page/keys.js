// The keyboard. A link or a button names its own key in `aria-keyshortcuts`.

import { dialog } from "./dialog.js";
import { all, h } from "./dom.js";
import { go, href } from "./route.js";

const KEYS = [
  ["/", "Ask a question"],
  ["1 – 7", "Go to a view"],
  ["j  k", "Next and previous row"],
  ["Enter", "Open the row"],
  ["n", "Write a note"],
  ["e  r  p  x", "Edit, reaffirm, pin, retract"],
  ["a  s", "Approve or select a proposal"],
  ["Esc", "Leave a field, or close a dialog"],
  ["Ctrl Enter", "Confirm a dialog from its text"],
  ["?", "Show these keys"],
];

export function showKeys() {
  const pairs = KEYS.map(([key, effect]) => [h("dt", "", h("kbd", "", key)), h("dd", "", effect)]);
  dialog("Keys", h("dl", "keys", pairs));
}

/** @param {Element} focused @param {number} by */
function step(focused, by) {
  const rows = all("main [data-row]");
  const next = rows[rows.findIndex((row) => row.contains(focused)) + by];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

/** @param {string} key @param {Element} focused @returns {(() => void) | undefined} */
function effectOf(key, focused) {
  const row = focused.closest("[data-row]");
  const question = all("main:not([inert]) [type=search]")[0];
  if (key === "/") return () => (question ? question.focus() : go(href("ask")));
  if (key === "?") return showKeys;
  if (key === "j" || key === "k") return () => step(focused, key === "j" ? 1 : -1);
  if (key === "Enter") return focused.matches("article") ? () => all("a", focused)[0]?.click() : undefined;
  // A row's buttons answer only while it has the focus.
  const control = all("[aria-keyshortcuts]:not([inert] *)").find(
    (one) => one.getAttribute("aria-keyshortcuts") === key && [null, row].includes(one.closest("[data-row]")),
  );
  return control && (() => control.click());
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const focused = event.target;
  if (!(focused instanceof HTMLElement) || event.isComposing) return;
  const hasCommand = event.ctrlKey || event.metaKey;
  if (focused instanceof HTMLTextAreaElement && hasCommand && event.key === "Enter") {
    all("[type=submit]", focused.form ?? focused)[0]?.click();
  }
  if (hasCommand || event.altKey || all("dialog[open]").length) return;
  const leave = event.key === "Escape" ? () => focused.blur() : undefined;
  const effect = focused.matches("input, textarea, select") ? leave : effectOf(event.key, focused);
  if (effect) event.preventDefault();
  effect?.();
}
