// The list of memory documents: Markdown files that say when an agent should read them.

import { allRows, pages, read } from "./api.js";
import { h } from "./dom.js";
import { paged } from "./loading.js";
import { badge, empty, heading, line, meta, problem, row } from "./parts.js";
import { go, href, place } from "./route.js";
import { sentence } from "./words.js";

/**
 * Documents belong to a folder, not to a space: the one that the address names, or else the project's.
 * @param {URLSearchParams} [params]
 */
export function projectDocuments(params) {
  return { cwd: params?.get("folder") ?? place.folder ?? undefined };
}

/** @param {Doc} doc */
export function brokenRow({ name, path, fault = "" }) {
  const advice = "Agents are not given it until its file is corrected.";
  return h(
    "div",
    "row",
    line(name, badge("broken")),
    h("p", "preview", `${sentence(fault)} ${advice}`),
    meta(h("code", "", path)),
  );
}

/** @param {object} filter As for `docs_list`. */
function listed(filter) {
  return pages(async (after) => {
    const { data, has_more } = await read("docs_list", { ...filter, after });
    return [data, has_more ? data.at(-1)?.name : undefined];
  });
}

/** @param {URLSearchParams} params */
async function list(params) {
  const target = projectDocuments(params);
  const [first, broken] = await Promise.all([listed(target), listed({ ...target, broken: true }).then(allRows)]);
  /** @param {Doc} doc */
  const draw = ({ name, scope, kind, when_and_why_to_read }) =>
    row(
      href("document", { name, folder: params.get("folder") ?? undefined }),
      line(name, badge(scope, "plain")),
      h("p", "preview", when_and_why_to_read),
      meta(kind),
    );
  const hasOwn = broken.length > 0 || first.rows.some(({ scope }) => scope !== "builtin");
  const advice = target.cwd
    ? "Write one, and say when an agent should read it."
    : "Give a project's folder above, or write one:";
  const command = 'keepsake docs create refunds "Refunds take 5 days." --when "When handling a refund."';
  return [
    h("div", "rows", broken.map(brokenRow)),
    await paged(first, draw),
    !hasOwn && empty("No documents of your own yet", advice, command),
  ];
}

/** @type {View} */
export async function documents(params) {
  const placeholder = "A project's folder, as an absolute path";
  const path = h("input", { value: projectDocuments(params).cwd, "aria-label": "Project folder", placeholder });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    go(href("documents", { folder: path.value.trim() }));
  };
  return [
    heading("Documents", h("p", "quiet", "Markdown that people edit, and that agents read when it applies.")),
    h("form", { class: "bar", onsubmit }, path, h("button", { type: "submit" }, "Open folder")),
    await list(params).catch(problem),
  ];
}
