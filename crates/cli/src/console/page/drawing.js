// The graph of a note, in columns: premises on the left, dependents on the right, and rivals beneath it.

import { h, svg } from "./dom.js";
import { addressOf, snippet, toneOf } from "./parts.js";
import { nameOf, stateOf } from "./words.js";

const [WIDTH, HEIGHT, ACROSS, DOWN, INDENT, MARGIN] = [192, 70, 44, 14, 28, 4];

/** @typedef {{item: Note | Source, x: number, y: number, width: number, role: string}} Box */

/** @param {import("./provenance.js").Web} web */
function arrange({ note, layers, rivals, dependents }) {
  const columns = [...layers.toReversed(), [note], dependents].filter((column) => column.length);
  const tallest = Math.max(...columns.map((column) => column.length));
  /** @type {Box[]} */
  const boxes = [];
  for (const [across, column] of columns.entries()) {
    const x = across * (WIDTH + ACROSS);
    for (const [down, item] of column.entries()) {
      const y = (down + (tallest - column.length) / 2) * (HEIGHT + DOWN);
      boxes.push({ item, x, y, width: WIDTH, role: item === note ? "subject" : "" });
      for (const [at, rival] of item === note ? rivals.entries() : []) {
        boxes.push({
          item: rival,
          x: x + INDENT,
          y: y + (at + 1) * (HEIGHT + DOWN) + DOWN,
          width: WIDTH - INDENT,
          role: "rival",
        });
      }
    }
  }
  return boxes;
}

/** @param {Box} box */
function node({ item, x, y, width, role }) {
  const state = stateOf(item);
  const kind = role === "rival" ? "contradicts it" : item.kind === "source" ? "source" : item.type;
  const label = h("small", "", kind, state !== "current" && h("span", toneOf(state), ` · ${state}`));
  const look = `node ${role} ${item.kind === "source" ? "origin" : ""} ${state === "current" ? "" : "doubted"}`;
  const link = h(
    "a",
    { class: look, href: addressOf(item), title: nameOf(item) },
    label,
    h("p", "", snippet(nameOf(item))),
  );
  return svg("foreignObject", { x, y, width, height: HEIGHT }, link);
}

/** @param {Box} from @param {Box} to */
function arrow(from, to) {
  const [x1, y1, y2] = [from.x + from.width, from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  // Within a column, or against the flow, it comes round to the right-hand side.
  const d =
    to.x > x1
      ? `M${x1} ${y1}C${x1 + ACROSS / 2} ${y1} ${to.x - ACROSS / 2 - 8} ${y2} ${to.x - 8} ${y2}h6`
      : `M${x1} ${y1}C${x1 + ACROSS / 2} ${y1} ${to.x + to.width + ACROSS / 2} ${y2} ${to.x + to.width + 2} ${y2}`;
  const [premise, note] = [from.item, to.item];
  const read = note.kind === "source" ? undefined : note.dependency_versions[premise.id];
  const hasChanged = premise.kind !== "source" && premise.version > (read ?? Infinity);
  return svg("path", { d, class: hasChanged ? "link broken" : "link", "marker-end": "url(#arrow)" });
}

/** @param {Box} rival @param {Box} subject */
function clash(rival, subject) {
  const d = `M${subject.x + INDENT / 2} ${subject.y + HEIGHT}V${rival.y + HEIGHT / 2 - 8}q0 8 8 8H${rival.x}`;
  return svg("path", { d, class: "link clash" });
}

/** @param {import("./provenance.js").Web} web */
export function drawing(web) {
  const boxes = arrange(web);
  const byId = new Map(boxes.map((box) => [box.item.id, box]));
  const subject = byId.get(web.note.id);
  const arrows = web.links.map((ends) => {
    const [from, to] = ends.map((id) => byId.get(id));
    return from && to && arrow(from, to);
  });
  const clashes = boxes.map((box) => box.role === "rival" && subject && clash(box, subject));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) + 2 * MARGIN;
  const height = Math.max(...boxes.map((box) => box.y + HEIGHT)) + 2 * MARGIN;
  const head = { id: "arrow", markerWidth: 6, markerHeight: 6, refX: 5, refY: 3, orient: "auto" };
  const picture = svg(
    "svg",
    { width, height, viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}` },
    svg("marker", head, svg("path", { d: "M0 0L5.5 3L0 6z" })),
    arrows,
    clashes,
    boxes.map(node),
  );
  const frame = h("div", "", picture);
  // On a narrow screen, the note itself is what should be in view.
  new ResizeObserver(() => frame.scrollTo((subject?.x ?? 0) + (WIDTH - frame.clientWidth) / 2, 0)).observe(frame);
  return h(
    "figure",
    "drawing",
    frame,
    h("figcaption", "", "An arrow runs from a premise to what rests on it. A dotted one's premise has changed since."),
  );
}
