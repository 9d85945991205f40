// Pinned code that has changed, in the dialogs that pin it again.

import { diff } from "./diff.js";
import { h } from "./dom.js";
import { card, fileBadges, line } from "./parts.js";

/** @param {FilePremise} file */
const placeOf = ({ path, lines }) => (lines ? `${path}:${lines.from}-${lines.to}` : path);

/** @param {FilePremise} file */
const isLost = ({ state, lines, lines_now }) => state === "missing" || (state === "changed" && lines && !lines_now);

/**
 * Shows what changed. A pin whose code cannot be found can be dropped, and `unpin` gives those that are ticked.
 * @param {FilePremise[]} files
 */
export function repinning(files = []) {
  const changed = files.filter(({ state }) => state !== "current");
  const boxes = new Map(changed.filter(isLost).map((file) => [file, h("input", { type: "checkbox", required: true })]));
  const cards = changed.map((file) => {
    const box = boxes.get(file);
    return card(
      line(fileBadges([file])),
      file.diff ? diff(file.diff) : file.text && h("pre", "text", file.text),
      box
        ? h("label", "check", box, `Drop the pin to ${placeOf(file)}, whose code cannot be found`)
        : h("p", "quiet", "It will be pinned to this code as it is now."),
    );
  });
  const unpin = () => [...boxes].filter(([, box]) => box.checked).map(([file]) => placeOf(file));
  return { cards, unpin };
}
