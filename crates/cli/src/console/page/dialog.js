// Buttons that change something, the dialogs that ask first, and the message that says it is done.

import { all, fill, h } from "./dom.js";
import { isOutOfDate } from "./failure.js";
import { notice, problem } from "./parts.js";
import { place, refresh } from "./route.js";

export const toasts = h("div", { class: "toasts", role: "status" });

/** The latest, and so many before it that offer something. */
const EARLIER_OFFERS = 2;

/** One that offers something, or that is bad news, does not go by itself. @param {HTMLElement} message @param {Child} [offer] */
function toast(message, offer) {
  const dismiss = h("button", { type: "button", onclick: () => message.remove() }, "Dismiss");
  if (offer || !message.classList.contains("good")) message.append(h("div", "actions", offer, dismiss));
  else setTimeout(() => message.remove(), 6000);
  message.classList.toggle("offer", Boolean(offer));
  fill(toasts, all(".offer", toasts).slice(-EARLIER_OFFERS), message);
}

/** @param {Child} message @param {{tone?: Tone, undo?: () => Promise<unknown>}} options */
export function done(message, { tone = "good", undo } = {}) {
  const report = notice(tone, message);
  const takeBack = async () => {
    await undo?.();
    report.remove();
    done("Undone.");
  };
  toast(report, undo && action("Undo", takeBack));
  refresh();
}

/** The address at which a button was pressed that is still at work. @type {string | undefined} */
let pressedAt;

/**
 * Nothing, where access is read-only.
 * @param {string} label
 * @param {() => Promise<unknown>} act
 * @param {{look?: string, key?: string}} options
 */
export function action(label, act, { look, key } = {}) {
  /** @param {Event} event */
  const onclick = async (event) => {
    // The second half of a double click would land on the next row's button.
    if (button.ariaDisabled || (event instanceof MouseEvent && event.detail > 1)) return;
    // Not `disabled`, which would drop the focus that a dialog gives back.
    button.ariaDisabled = "true";
    pressedAt = location.hash;
    await act().catch((error) => {
      toast(problem(error));
      if (isOutOfDate(error)) refresh();
    });
    pressedAt = undefined;
    button.ariaDisabled = null;
  };
  const button = h("button", { type: "button", class: look, "aria-keyshortcuts": key, onclick }, label);
  return place.may_write && button;
}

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
  // The reader has gone elsewhere while it was being prepared.
  if (pressedAt !== undefined && pressedAt !== location.hash) return;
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
  };
  const abandon = () => {
    close();
    // What stood in its way may have changed the view behind it.
    if (objection.hasChildNodes()) refresh();
  };
  const keepEditing = () => {
    question.replaceWith(foot);
    typed()[0]?.focus();
  };
  const keep = h("button", { type: "button", class: "primary", onclick: keepEditing }, "Keep editing");
  const discard = h("button", { type: "button", class: "danger", onclick: abandon }, "Discard");
  const question = h("div", "actions", h("strong", "", "Discard what you have typed?"), discard, keep);
  const leave = () => {
    // What has been sent cannot be called back.
    if (submit.disabled) return;
    if (!typed().length) return abandon();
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
