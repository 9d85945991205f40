// Choosing which code is pinned, in the dialogs that reaffirm a note or a document.

import { here, read } from "./api.js";
import { action } from "./buttons.js";
import { codeChange } from "./changes.js";
import { extended, isWithin, numbered } from "./code.js";
import { field } from "./dialog.js";
import { all, fill, h } from "./dom.js";
import { badge, line, notice, problem } from "./parts.js";
import { place } from "./route.js";
import { hasChanged, placeOf } from "./words.js";

/** @param {FilePremise} file */
const isLost = ({ state, lines, lines_now }) => state === "missing" || (state === "changed" && lines && !lines_now);

/**
 * A file's lines, of which some can be chosen by their numbers.
 * @param {Where} where
 * @param {(lines: Lines) => void} onChoice
 */
function lineChooser(where, onChoice) {
  const box = h("div", "code");
  const trouble = h("div");
  /** @type {{path?: string, lines?: Lines}} */
  let shown = {};
  const reveal = () => box.scrollTo(0, (all(".chosen", box)[0]?.offsetTop ?? 0) - box.clientHeight / 5);
  // It has no size until its dialog or its fold is open.
  new ResizeObserver(reveal).observe(box);
  /** @param {string} text @param {number} at */
  const draw = (text, at) => {
    const number = at + 1;
    const choose = (/** @type {boolean} */ extend) =>
      onChoice(extend && shown.lines ? extended(shown.lines, number) : { from: number, to: number });
    return numbered(number, text, { choose });
  };
  /** @param {string} path @param {Lines} [lines] */
  const show = async (path, lines) => {
    const isNewFile = path !== shown.path;
    shown = { path, lines };
    if (isNewFile) {
      const found = await read("read_code", { path }, where).catch(problem);
      if (path !== shown.path) return;
      fill(trouble, found instanceof Node && found);
      fill(box, !(found instanceof Node) && found.lines.map(draw));
    }
    for (const [at, row] of [...box.children].entries()) row.classList.toggle("chosen", isWithin(at + 1, shown.lines));
  };
  return { element: [trouble, box], show, reveal, length: () => box.children.length };
}

/** @param {FilePremise} file @param {Where} where */
function pinEditor(file, where) {
  // Code that cannot be found is never pinned on a guess.
  const first = isLost(file) ? undefined : file.lines && (file.lines_now ?? file.lines);
  const path = h("input", { type: "text", value: file.moved_to ?? file.path, required: true });
  const from = h("input", { type: "number", min: 1, value: first?.from });
  const to = h("input", { type: "number", min: 1, value: first?.to });
  const drop = h("input", { type: "checkbox" });
  /** With neither number, the whole file. @returns {Lines | undefined} */
  const chosen = () => {
    const ends = [Number(from.value), Number(to.value)].filter(Boolean);
    return ends.length ? { from: Math.min(...ends), to: Math.max(...ends) } : undefined;
  };
  let isAdjusted = false;
  /** @returns {Promise<void> | undefined} */
  const update = () => {
    const isOpenQuestion = isLost(file) && !isAdjusted && !drop.checked;
    drop.setCustomValidity(isOpenQuestion ? "Choose the code that is meant now, or drop the pin." : "");
    fold.hidden = path.disabled = from.disabled = to.disabled = drop.checked;
    return fold.open ? chooser.show(path.value.trim(), chosen()) : undefined;
  };
  /** @param {Lines} [lines] */
  const adjust = (lines) => {
    if (lines) [from.value, to.value] = [String(lines.from), String(lines.to)];
    isAdjusted = true;
    return update();
  };
  const chooser = lineChooser(where, adjust);
  const oninput = async () => {
    await adjust();
    from.max = to.max = String(chooser.length() || "");
    chooser.reveal();
  };
  const inputs = h(
    "div",
    { class: "range", oninput },
    field("File", path),
    field("From line", from),
    field("To line", to),
  );
  const hint = h(
    "p",
    "meta",
    "Click a line's number, and shift-click another. With no numbers, the whole file is pinned.",
  );
  const summary = h(
    "summary",
    "",
    file.lines || isLost(file) ? "The lines to pin" : "The whole file is pinned. Choose lines",
  );
  const fold = h(
    "details",
    { open: file.state === "changed" && Boolean(file.lines) },
    summary,
    h("div", "stack", inputs, hint, chooser.element),
  );
  fold.ontoggle = drop.onchange = update;

  const [, movedPath, ...ends] = file.same_at?.match(/^(.*):(\d+)(?:-(\d+))?$/) ?? [];
  const follow = async () => {
    [path.value, fold.open] = [movedPath ?? "", true];
    await adjust({ from: Number(ends[0]), to: Number(ends[1] ?? ends[0]) });
    chooser.reveal();
  };
  const element = h(
    "div",
    "change",
    line(h("code", "", placeOf(file.path, file.lines)), badge(file.state === "unchecked" ? "not checked" : file.state)),
    hasChanged(file) && codeChange(file),
    isLost(file) && notice("warn", "Its code cannot be found. Choose the code that is meant now, or drop the pin."),
    movedPath && h("div", "actions", action(`Pin ${file.same_at}`, follow)),
    fold,
    h("label", "check", drop, `Drop the pin to ${placeOf(file.path, file.lines)}`),
  );
  return {
    element,
    ready: update(),
    isTouched: () => isAdjusted || drop.checked,
    places: () => (drop.checked ? [] : [placeOf(path.value.trim(), chosen())]),
  };
}

/**
 * Shows each pin, and what changed under it. `input` gives what was chosen, as `reaffirm` takes it.
 * @param {FilePremise[]} files As `get` gives them with their code.
 */
export async function repinning(files = [], where = here()) {
  const editors = files.map((file) => pinEditor(file, where));
  await Promise.all(editors.map(({ ready }) => ready));
  const input = () => {
    if (!editors.some((editor) => editor.isTouched())) return {};
    // The server would guess which pin a place is meant for, so all are named afresh, and from the root.
    const root = where.folder === here().folder && place.root ? `${place.root}/` : "";
    const places = editors.flatMap((editor) => editor.places());
    return { unpin: [...new Set(files.map(({ path }) => path))], files: places.map((one) => root + one) };
  };
  return { cards: editors.map(({ element }) => element), input };
}
