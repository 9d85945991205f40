// Enough Markdown to read a document by. HTML, images and outside links stay as they were written.

import { h } from "./dom.js";
import { href } from "./route.js";

/** @param {string} text @returns {Child} */
function inline(text) {
  return text.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*|\[\[[^[\]\n]+\]\])/).map((part, at) => {
    if (at % 2 === 0) return part;
    if (part.startsWith("`")) return h("code", "", part.slice(1, -1));
    if (part.startsWith("*")) return h("strong", "", inline(part.slice(2, -2)));
    const [target = "", label] = part.slice(2, -2).split("|");
    return h("a", { href: href("document", { name: target.split("#")[0] }) }, label ?? target);
  });
}

/** @param {string} text */
function block(text) {
  const title = /^#{1,6} (.*)$/.exec(text)?.[1];
  if (title) return h("h3", "", inline(title));
  if (/^(\||\d+\. | {4})/.test(text)) return h("pre", "", text);
  if (!/^[-*] /.test(text)) return h("p", "", inline(text));
  const items = text.split(/^[-*] /m).slice(1);
  return h(
    "ul",
    "",
    items.map((item) => h("li", "", inline(item))),
  );
}

/** @param {string} body */
export function markdown(body) {
  const parts = body.replaceAll("\r\n", "\n").split(/^```.*\n([\s\S]*?)^```$/m);
  return parts.map((part, at) => {
    if (at % 2) return h("pre", "", part);
    const blocks = part.replace(/^#{1,6} .*$/gm, "\n$&\n").split(/\n{2,}/);
    return blocks.filter((text) => text.trim()).map((text) => block(text.replace(/^\n/, "")));
  });
}
