// Markdown, which the server parses into a tree. Elements are built from that, so no text is ever taken for HTML.

import { read } from "./api.js";
import { h } from "./dom.js";
import { highlight } from "./parts.js";
import { href } from "./route.js";

/**
 * The texts that one view asks for at once go in one request.
 * @type {{texts: string[], trees: Promise<Marked[][]>} | undefined}
 */
let batch;

/** One line that starts with a letter, and has none of Markdown's marks. */
const PLAIN = /^\p{L}[^\r\n`*_[<&~\\]*$/u;

/** @param {string} text @returns {Promise<Marked[]>} */
async function parse(text) {
  if (PLAIN.test(text)) return [{ tag: "p", children: [text] }];
  if (!batch) {
    /** @type {string[]} */
    const texts = [];
    const trees = Promise.resolve().then(() => {
      batch = undefined;
      return read("markdown", { texts });
    });
    batch = { texts, trees };
  }
  const at = batch.texts.push(text) - 1;
  return (await batch.trees)[at] ?? [];
}

/**
 * @typedef {object} Setting
 * @property {string[]} [terms] Words to mark.
 * @property {boolean} [isWrapped] It is from a file, where the end of a line is no break.
 * @property {boolean} [isInLink] It cannot have links of its own.
 */

/** @param {Marked} node @param {Setting} setting @returns {Child} */
function build(node, setting) {
  if (typeof node === "string") return highlight(node, setting.terms ?? []);
  const { tag, to, start, align } = node;
  const children = node.children.map((child) => build(child, setting));
  if (to !== undefined && setting.isInLink) return children;
  if (tag === "document") return h("a", { href: href("document", { name: to }) }, children);
  if (tag === "a") return h("a", { href: to, title: to, target: "_blank", rel: "noreferrer noopener" }, children);
  if (tag === "thead") return h("thead", "", h("tr", "", children));
  if (tag === "table") return h("div", "scroller", h("table", "", children));
  return h(tag, { start, class: align }, children);
}

/** @param {string} text @param {Setting} setting */
export async function prose(text, setting = {}) {
  const nodes = (await parse(text)).map((node) => build(node, setting));
  return h("div", setting.isWrapped ? "prose" : "prose typed", nodes);
}
