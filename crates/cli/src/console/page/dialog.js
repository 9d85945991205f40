// Buttons that change something, the dialogs that ask first, and the message that says it is done.

import { caller } from "./api.js";
import { all, fill, h } from "./dom.js";
import { problem } from "./parts.js";
import { refresh } from "./route.js";

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {HTMLElement} message */
function toast(message) {
  fill(toasts, message);
  setTimeout(() => message.remove(), 6000);
}

/** @param {string} message */
export function done(message) {
  toast(h("div", "notice good", message));
  refresh();
}

/**
 * Nothing, for a token that may only read.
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
    await act().catch((error) => toast(problem(error)));
    button.ariaDisabled = null;
  };
  const button = h("button", { type: "button", class: look, "aria-keyshortcuts": key, onclick }, label);
  return caller.mayWrite && button;
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", "field", h("span", "", label), control);
}

/**
 * If `act` fails, the dialog stays open with the reason and with what was typed.
 * @param {string} title
 * @param {Child} body
 * @param {{label: string, look?: string, act: () => Promise<void>}} [confirm]
 */
export function dialog(title, body, confirm) {
  const box = h("dialog", { "aria-label": title });
  const failure = h("div");
  const submit = h("button", { type: "submit", class: confirm?.look ?? "primary" }, confirm?.label);
  const hasFields = () => all("input:not([type=checkbox]), textarea", box).length > 0;
  const close = h("button", { type: "button", onclick: () => box.close() }, confirm ? "Cancel" : "Close");
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      await confirm?.act();
      box.close();
    } catch (error) {
      fill(failure, problem(error));
      submit.disabled = false;
    }
  };
  const foot = h("div", "actions", close, confirm && submit);
  const form = h("form", { onsubmit }, h("h2", "", title), body, failure, foot);

  box.onclose = () => box.remove();
  document.body.append(fill(box, form));
  box.showModal();
  if (!hasFields()) close.focus();
}
