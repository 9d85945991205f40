// Buttons that change something, and the message that says how it went.

import { all, fill, h } from "./dom.js";
import { isOutOfDate } from "./failure.js";
import { notice, problem } from "./parts.js";
import { place, refresh } from "./route.js";

export const toasts = h("div", { class: "toasts", role: "status" });

/** The latest, and so many before it that offer something. */
const EARLIER_OFFERS = 2;

/**
 * One that offers something, or that is bad news, does not go by itself.
 * @param {HTMLElement} message
 * @param {Child} [offer]
 */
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

/** The reader has gone elsewhere since pressing it. */
export const isPressOutdated = () => pressedAt !== undefined && pressedAt !== location.hash;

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
