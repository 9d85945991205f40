// Building elements. A string always becomes a text node, so stored text is never markup.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined || child === "") return [];
  return [child instanceof Node ? child : String(child)];
}

/** @template {Element} E @param {E} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren();
  // One at a time, since a file may have more lines than a call may have arguments.
  for (const node of nodes(children)) element.append(node);
  return element;
}

/** @template {Element} E @param {E} element @param {string | Attributes} attributes */
function dress(element, attributes) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0) element.setAttribute(name, String(value));
  }
  return element;
}

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
/** Those that hold one run of text, which has a direction of its own. */
const RUNS = new Set(
  "p li ul ol blockquote table th td h1 h2 h3 h4 h5 h6 strong bdi ins del input textarea".split(" "),
);

/**
 * By most of its words. A browser goes by the first, which in Arabic about code is often a Latin name.
 * @param {string} text
 */
function directionOf(text) {
  if (!RIGHT_TO_LEFT.test(text)) return "auto";
  const words = text.split(/\s+/).filter((word) => /\p{L}/u.test(word));
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length ? "rtl" : "ltr";
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes A string is the class.
 * @param {...Child} children
 */
export function h(tag, attributes = "", ...children) {
  const element = fill(dress(document.createElement(tag), attributes), children);
  if (RUNS.has(tag)) element.dir = directionOf(element.getAttribute("value") ?? element.textContent);
  return element;
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {...Child} children */
export function svg(tag, attributes, ...children) {
  return fill(dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/** @param {string} selector @param {ParentNode} within */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}
