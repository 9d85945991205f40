// Forgetting, after a dry run has shown all that would go.

import { entriesOf, here, read, write } from "./api.js";
import { action, done } from "./buttons.js";
import { dialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { notice, problem } from "./parts.js";
import { go, href } from "./route.js";
import { documentStays } from "./standing.js";
import { count, shorten } from "./words.js";

/** @param {Forgotten} plan */
const idsOf = (plan) => [...plan.record_ids, ...plan.source_ids];

/** @param {Forgotten} plan */
function amount({ record_ids, source_ids }) {
  const parts = [
    record_ids.length && count(record_ids.length, "note"),
    source_ids.length && count(source_ids.length, "source"),
  ];
  return parts.filter(Boolean).join(" and ");
}

/** What goes because it cites or quotes the rest. @param {Forgotten} plan */
function workingState({ task_ids = [], plan_ids = [], checkpoint_names = [], job_ids = [], session_ids = [] }) {
  return [
    ...[...task_ids, ...plan_ids].map((id) => `The task ${id}`),
    ...checkpoint_names.map((name) => `The checkpoint ${name}`),
    ...job_ids.map((id) => `The helper's job ${id}`),
    ...session_ids.map((id) => `The last words or the summary of the conversation ${id}`),
  ];
}

/** @param {Forgotten} plan @param {Where} where */
async function describe(plan, where) {
  const found = new Map((await entriesOf(idsOf(plan), where)).map((entry) => [entry.id, entry]));
  const names = idsOf(plan).map((id) => {
    const { kind, title, ref, session_id, preview = id } = found.get(id) ?? {};
    return h("li", "", title || (kind === "source" && !session_id && ref) || shorten(preview, 90));
  });
  const state = workingState(plan).map((what) => h("li", "", what));
  return [
    h("p", "", "This erases ", h("strong", "", amount(plan)), ", with every version:"),
    h("ul", { class: "roster", tabindex: 0 }, names),
    state.length > 0 && [h("p", "", "These cite or quote it, and go too:"), h("ul", "", state)],
  ];
}

/** @param {Note | Source} item */
async function forget(item) {
  // A global note is in a space of its own.
  const where = { ...here(), space: item.space_id };
  const withSources = h("input", { type: "checkbox" });
  const input = () => ({ ids: [item.id], with_sources: withSources.checked });
  const list = h("div", "stack");
  let shown = "";
  const preview = async () => {
    const plan = await read("forget", { ...input(), dry_run: true }, where);
    fill(list, await describe(plan, where));
    shown = [...idsOf(plan), ...workingState(plan)].join();
    return plan;
  };
  withSources.onchange = () => preview().catch((error) => fill(list, problem(error)));
  const act = async () => {
    const agreed = shown;
    await preview();
    if (shown !== agreed) return notice("warn", "The list has changed, so nothing was erased. Look at it again.");
    const erased = await write("forget", input(), where);
    go(href("browse"));
    const pending = erased.erasure_pending ? " The bytes go once another process has finished reading." : "";
    done(`Forgot ${amount(erased)}.${pending}`);
    return null;
  };
  const echoes = (await preview()).sources_with_its_words?.length ?? 0;
  const body = [
    list,
    echoes > 0 && h("label", "check", withSources, `Also erase the ${count(echoes, "source")} with the same words`),
    item.kind !== "source" && documentStays(item),
    notice("bad", "It cannot be undone."),
  ];
  dialog("Forget for good?", body, { label: "Forget", look: "primary danger", act });
}

/** @param {Note | Source} item */
export const forgetButton = (item) => action("Forget", () => forget(item), { look: "danger" });
