// Memory documents: Markdown files that say when an agent should read them.

import { caller, pages, read, write } from "./api.js";
import { action, dialog, done, field } from "./dialog.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { markdown } from "./markdown.js";
import { badge, card, empty, heading, line, meta, notice, paged, row, section, when } from "./parts.js";
import { repinning } from "./pins.js";
import { chosenSpace, go, href } from "./route.js";

const folderKey = () => `folder:${chosenSpace() ?? ""}`;

/** Documents belong to a folder, not to a space: the one chosen here, or else that of `ui` or of the last session. */
export async function folder() {
  const chosen = sessionStorage.getItem(folderKey());
  if (chosen || !caller.isLocal) return chosen || undefined;
  const own = !chosenSpace() && localStorage.getItem("directory");
  const recorded = own || (await read("sessions", { limit: 1 })).sessions[0]?.directory;
  // It may have been removed since, or be on another machine.
  return read("docs_list", { cwd: recorded, limit: 1 }).then(
    () => recorded,
    () => undefined,
  );
}

/** @param {Doc} doc */
function docRow({ name, scope, kind, when_and_why_to_read }) {
  return row(
    href("document", { name }),
    line(name, badge(scope, "plain")),
    h("p", "preview", when_and_why_to_read),
    meta(kind),
  );
}

/** @type {View} */
export async function documents() {
  const cwd = await folder();
  const path = h("input", {
    value: cwd,
    "aria-label": "Project folder",
    placeholder: "A project's folder, as an absolute path",
  });
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await read("docs_list", { cwd: path.value || undefined, limit: 1 });
      sessionStorage.setItem(folderKey(), path.value);
      go(href("documents"));
    } catch (error) {
      path.setCustomValidity(error instanceof Error ? error.message : "");
      path.reportValidity();
      path.addEventListener("input", () => path.setCustomValidity(""), { once: true });
    }
  };
  const first = await pages(async (after) => {
    const { data, has_more } = await read("docs_list", { cwd, after });
    return [data, has_more ? data.at(-1)?.name : undefined];
  });
  const hasOwn = first.rows.some(({ scope }) => scope !== "builtin");
  const advice = cwd
    ? "Write one, and say when an agent should read it."
    : "Give a project's folder above, or write one:";
  const command = 'keepsake docs create refunds "Refunds take 5 days." --when "When handling a refund."';
  return [
    heading("Documents", h("p", "quiet", "Markdown that people edit, and that agents read when it applies.")),
    h("form", { class: "bar", onsubmit }, path, h("button", { type: "submit" }, "Open folder")),
    paged(first, docRow, null),
    !hasOwn && empty("No documents of your own yet", advice, command),
  ];
}

/** @param {Replies["docs_retrieve"]} doc @param {object} target */
async function edit(doc, target) {
  const body = h("textarea", { rows: 14, required: true }, doc.body);
  const rationale = h("input", { required: true });
  const act = async () => {
    await write("docs_update", {
      ...target,
      body: body.value,
      rationale: rationale.value,
      expected_hash: doc.content_hash,
    });
    done("Saved to its file.");
  };
  dialog("Edit the document", [field("Markdown", body), field("Reason, for the history", rationale)], {
    label: "Save",
    act,
  });
}

/** @param {string} name */
async function reaffirm(name) {
  const target = { name, cwd: await folder() };
  const found = await read("docs_retrieve", target);
  const pins = repinning(found.file_premises);
  const act = async () => {
    await write("docs_reaffirm", { ...target, unpin: pins.unpin() });
    done("Reaffirmed, in its file.");
  };
  const body = [h("div", "card prose", markdown(found.body)), pins.cards];
  dialog("Does this document still hold?", body, { label: "Reaffirm", act });
}

/** @param {string} name */
export const reaffirmDocumentButton = (name) => action("Reaffirm", () => reaffirm(name), { key: "r", look: "primary" });

/** @type {View} */
export async function doc(params) {
  const target = { name: params.get("name"), cwd: await folder() };
  const found = await read("docs_retrieve", target);
  const isFixed = found.scope === "builtin" || Boolean(found.plugin);
  const revisions = isFixed ? [] : (await read("docs_history", { ...target, diff: true })).revisions;
  const changes = revisions.map((change) =>
    card(
      line(`Revision ${change.revision}`, meta(change.op, when(change.at))),
      change.rationale && h("p", "quiet", change.rationale),
      change.diff && diff(change.diff),
    ),
  );
  return [
    heading(
      found.name,
      meta(badge(found.scope, "plain"), found.kind),
      !isFixed && [
        action("Edit", () => edit(found, target), { key: "e" }),
        found.file_premises?.some(({ state }) => state !== "current") && reaffirmDocumentButton(found.name),
      ],
    ),
    notice("accent", found.when_and_why_to_read),
    found.findings.map(({ error }) => notice("warn", error)),
    h("div", "card prose", markdown(found.body)),
    changes.length > 0 && section("History", h("div", "cards", changes)),
  ];
}
