// Lines of text with their numbers.

import { h } from "./dom.js";

/**
 * @param {number | undefined} number
 * @param {Child} text
 * @param {{isChosen?: boolean, isTarget?: boolean, choose?: (extend: boolean) => void}} options
 */
export function numbered(number, text, { isChosen, isTarget, choose } = {}) {
  const onclick = (/** @type {Event} */ event) => choose?.(event instanceof MouseEvent && event.shiftKey);
  const label = choose
    ? h("button", { type: "button", class: "number", tabindex: -1, onclick }, number)
    : h("span", "number", number);
  return h("div", { class: isChosen && "chosen", "data-target": isTarget }, label, h("p", "", text));
}

/** @param {number} number @param {Lines} [lines] */
export const isWithin = (number, lines) => lines !== undefined && lines.from <= number && number <= lines.to;

/** The lines that reach from one end of `lines` to this one. @param {Lines} lines @param {number} number */
export function extended({ from, to }, number) {
  return number < from ? { from: number, to } : { from, to: number };
}
