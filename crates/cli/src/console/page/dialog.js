// Dialogs that ask before a change, and that keep what was typed in them.

import { isPressOutdated } from "./buttons.js";
import { all, fill, h } from "./dom.js";
import { problem } from "./parts.js";
import { refresh } from "./route.js";

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", "field", h("span", "", label), control);
}

/** @type {Map<HTMLDialogElement, {leave: () => void, typed: () => HTMLElement[]}>} */
const open = new Map();

/** The texts that have been typed, and not saved. */
export function drafts() {
  const controls = [...open.values()].flatMap(({ typed }) => typed());
  return controls.filter((control) => control instanceof HTMLTextAreaElement).map(({ value }) => value);
}

/** False if one stays, because it is at work or holds a draft. */
export function closeDialogs() {
  for (const { leave } of open.values()) leave();
  return open.size === 0;
}

addEventListener("beforeunload", (event) => {
  if ([...open.values()].some(({ typed }) => typed().length)) event.preventDefault();
});

/** The fields that differ from how they were drawn. @param {HTMLElement} form */
function changedFields(form) {
  const controls = /** @type {HTMLInputElement[]} */ (all("input:not([type=checkbox]), textarea", form));
  // A field changes the line ends of what it is given.
  const plain = (/** @type {string} */ text) => text.replace(/\r/g, "");
  return controls.filter(({ value, defaultValue }) => value !== plain(defaultValue));
}

/**
 * If `act` fails, or returns something to look at first, the dialog stays open with that and with what was typed.
 * @param {string} title
 * @param {Child} body
 * @param {{label: string, look?: string, act: (submit: HTMLElement) => Promise<Child>}} [confirm]
 */
export function dialog(title, body, confirm) {
  if (isPressOutdated()) return;
  const box = h("dialog", { "aria-label": title });
  const objection = h("div", "objection");
  const submit = h("button", { type: "submit", class: confirm?.look ?? "primary" }, confirm?.label);
  const cancel = h("button", { type: "button", onclick: () => leave() }, confirm ? "Cancel" : "Close");
  const foot = h("div", "actions", cancel, confirm && submit);

  const close = () => {
    open.delete(box);
    box.close();
    box.remove();
    setTimeout(() => dispatchEvent(new Event("dialogclosed")));
    // What stood in its way may have changed the view behind it.
    if (objection.hasChildNodes()) refresh();
  };
  const keepEditing = () => {
    question.replaceWith(foot);
    typed()[0]?.focus();
  };
  const keep = h("button", { type: "button", class: "primary", onclick: keepEditing }, "Keep editing");
  const discard = h("button", { type: "button", class: "danger", onclick: close }, "Discard");
  const question = h("div", "actions", h("strong", "", "Discard what you have typed?"), discard, keep);
  const leave = () => {
    // What has been sent cannot be called back.
    if (submit.disabled) return;
    if (!typed().length) return close();
    foot.replaceWith(question);
    keep.focus();
  };

  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (!confirm || submit.disabled) return;
    submit.disabled = cancel.hidden = true;
    const obstacle = await confirm.act(submit).catch(problem);
    submit.disabled = cancel.hidden = false;
    if (!obstacle) return close();
    fill(objection, obstacle).scrollIntoView({ block: "nearest" });
  };
  const form = h("form", { onsubmit }, h("h2", "", title), body, objection, foot);
  const typed = () => changedFields(form);

  // A browser lets a page refuse only the first of several presses of Esc, unless it takes the key itself.
  const onEscape = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Escape" || event.isComposing || all("dialog[open]").at(-1) !== box) return;
    event.preventDefault();
    if (question.isConnected) keepEditing();
    else leave();
  };
  addEventListener("keydown", onEscape);
  box.onclose = () => {
    if (!open.has(box)) return removeEventListener("keydown", onEscape);
    // A phone's Back button closes it without a key.
    box.showModal();
    leave();
  };
  open.set(box, { leave, typed });
  document.body.append(fill(box, form));
  box.showModal();
  if (!all("input:not([type]), textarea", box).length) cancel.focus({ preventScroll: true });
  box.scrollTo(0, 0);
}
