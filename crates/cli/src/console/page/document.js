// One memory document, to read, edit or reaffirm.

import { here, read, write } from "./api.js";
import { action, done } from "./buttons.js";
import { codeChanges } from "./changes.js";
import { dialog, field } from "./dialog.js";
import { projectDocuments } from "./documents.js";
import { fill, h } from "./dom.js";
import { otherChange, textBox } from "./editing.js";
import { hasCode } from "./failure.js";
import { documentHistory } from "./history.js";
import { later } from "./loading.js";
import { prose } from "./markdown.js";
import { badge, heading, meta, notice, section } from "./parts.js";
import { repinning } from "./pins.js";
import { go, href, place } from "./route.js";
import { sentence } from "./words.js";

/** @typedef {{name: string, cwd?: string}} Target */

/** @param {Target} target @param {Replies["docs_retrieve"]} shown */
async function edit(target, shown) {
  let seen = shown;
  const body = textBox(seen.body, 16);
  const rationale = h("input");
  /** @param {HTMLElement} submit */
  const act = async (submit) => {
    if (body.value.trim() === seen.body.trim()) return null;
    const change = { body: body.value, rationale: rationale.value.trim() || "Edited in the console" };
    try {
      await write("docs_update", { ...target, ...change, expected_hash: seen.content_hash });
    } catch (error) {
      if (!hasCode(error, "version_conflict")) throw error;
      const before = seen;
      seen = await read("docs_retrieve", target);
      return otherChange(before.body, seen.body, submit);
    }
    done("Saved to its file.");
    return null;
  };
  dialog("Edit the document", [field("Markdown", body), field("Reason, for the history", rationale)], {
    label: "Save",
    act,
  });
}

/** @param {Target} target */
async function reaffirm(target) {
  const where = target.cwd === place.folder ? here() : { folder: target.cwd };
  const readDocument = () => read("docs_retrieve", { ...target, code: true });
  let seen = await readDocument();
  let pins = await repinning(seen.file_premises, where);
  const show = async () => [h("div", "card", await prose(seen.body, { isWrapped: true })), pins.cards];
  const review = h("div", "stack", await show());
  /** @param {Replies["docs_retrieve"]} doc */
  const digest = ({ content_hash, file_premises }) => JSON.stringify([content_hash, file_premises]);
  const act = async () => {
    const now = await readDocument();
    if (digest(now) === digest(seen)) {
      await write("docs_reaffirm", { ...target, ...pins.input() });
      done("Reaffirmed, in its file.");
      return null;
    }
    [seen, pins] = [now, await repinning(now.file_premises, where)];
    fill(review, await show());
    return notice("warn", "It has changed again since this was opened. Look at it once more.");
  };
  dialog("Does this document still hold?", review, { label: "Reaffirm", act });
}

/** @param {Target} target */
async function remove(target) {
  const act = async () => {
    await write("docs_delete", target);
    go(href("documents", { folder: target.cwd === place.folder ? undefined : target.cwd }));
    done("Deleted.");
    return null;
  };
  const effect = h(
    "p",
    "",
    "Its file is deleted. Its text stays in its log, in the ",
    h("code", "", ".history"),
    " folder beside it.",
  );
  dialog("Delete the document?", effect, { label: "Delete", look: "primary danger", act });
}

/** @param {Target} target */
export const reaffirmDocumentButton = (target) =>
  action("Reaffirm", () => reaffirm(target), { key: "r", look: "primary" });

/** @type {View} */
export async function doc(params) {
  const target = { name: params.get("name") ?? "", ...projectDocuments(params) };
  const found = await read("docs_retrieve", target);
  const isFixed = found.scope === "builtin" || Boolean(found.plugin);
  const changes = codeChanges(found.file_premises);
  const findings = found.findings.filter(({ rule }) => rule !== "changed-file");
  const isInDoubt = found.file_premises?.some(({ state }) => state !== "current");
  return [
    heading(
      found.name,
      meta(
        badge(found.scope, "plain"),
        changes.length > 0 && badge("changed"),
        found.kind,
        !isFixed && h("code", "", found.path),
      ),
      !isFixed && [
        action("Edit", () => edit(target, found), { key: "e" }),
        isInDoubt && reaffirmDocumentButton(target),
        action("Delete", () => remove(target), { look: "danger" }),
      ],
    ),
    notice("accent", h("p", "", found.when_and_why_to_read)),
    findings.map(({ error }) => notice("warn", sentence(error))),
    h("div", "card statement", await prose(found.body, { isWrapped: true })),
    changes.length > 0 && section("What changed", changes),
    !isFixed && section("History", later(documentHistory(target, Boolean(found.frontmatter.origin?.note)))),
  ];
}
