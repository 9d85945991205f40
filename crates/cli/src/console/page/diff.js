// Showing how one text became another.

import { read } from "./api.js";
import { h } from "./dom.js";

/** Marks the words between those that two lines start and end with. @param {string} text @param {string} other */
function markChange(text, other) {
  const [own, theirs] = [text.split(/(?<=\s)/), other.split(/(?<=\s)/)];
  const most = Math.min(own.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < most && own[head] === theirs[head]) head++;
  while (head + tail < most && own.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  if (!head && !tail) return text;
  const end = own.length - tail;
  return [own.slice(0, head).join(""), h("mark", "", own.slice(head, end).join("")), own.slice(end).join("")];
}

/** @param {string} unified */
export function diff(unified) {
  const lines = unified.replace(/\n$/, "").split("\n");
  const body = lines.slice(lines.findIndex((text) => text.startsWith("@@")) + 1);
  /** @param {string} text @param {number} at */
  const draw = (text, at) => {
    const [sign, words] = [text[0], text.slice(1)];
    if (sign === "@") return h("div", "gap", "⋯");
    if (sign !== "+" && sign !== "-") return h("p", "", sign === " " ? words : text);
    const other = sign === "+" ? body[at - 1] : body[at + 1];
    const isPair = other?.startsWith(sign === "+" ? "-" : "+");
    return h(sign === "+" ? "ins" : "del", "", other && isPair ? markChange(words, other.slice(1)) : words);
  };
  return h("div", "diff", body.map(draw));
}

/** Nothing, if they are the same. @param {string} before @param {string} after */
export async function compare(before, after) {
  const unified = before === after ? "" : await read("diff", { before, after });
  return unified && diff(unified);
}
