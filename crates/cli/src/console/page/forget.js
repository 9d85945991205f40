// Forgetting, after a dry run has shown all that would go.

import { Failure, find, read, write } from "./api.js";
import { action, dialog, done } from "./dialog.js";
import { fill, h } from "./dom.js";
import { notice, problem } from "./parts.js";
import { go, href } from "./route.js";
import { count, nameOf } from "./words.js";

const NAMED = 12;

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
function workingState({ task_ids = [], checkpoint_names = [], job_ids = [], session_ids = [] }) {
  return [
    ...task_ids.map((id) => `The task ${id}`),
    ...checkpoint_names.map((name) => `The checkpoint ${name}`),
    ...job_ids.map((id) => `The helper's job ${id}`),
    ...session_ids.map((id) => `The last words or the summary of the conversation ${id}`),
  ];
}

/** @param {Forgotten} plan */
async function describe(plan) {
  const ids = idsOf(plan);
  const named = await Promise.all(ids.slice(0, NAMED).map(find));
  const names = named.map((item) => item && h("li", "", nameOf(item)));
  const state = workingState(plan).map((what) => h("li", "", what));
  return [
    h("p", "", "This erases ", h("strong", "", amount(plan)), ", with every version:"),
    h("ul", "", names, ids.length > NAMED && h("li", "quiet", `and ${ids.length - NAMED} more`)),
    state.length > 0 && [h("p", "", "These cite or quote it, and go too:"), h("ul", "", state)],
  ];
}

/** @param {Note | Source} item */
async function forget(item) {
  // A global note is in a space of its own.
  const space = item.space_id;
  const withSources = h("input", { type: "checkbox" });
  const input = () => ({ ids: [item.id], with_sources: withSources.checked });
  const list = h("div");
  let shown = "";
  const preview = async () => {
    const plan = await read("forget", { ...input(), dry_run: true }, space);
    fill(list, await describe(plan));
    shown = [...idsOf(plan), ...workingState(plan)].join();
    return plan;
  };
  withSources.onchange = () => preview().catch((error) => fill(list, problem(error)));
  const act = async () => {
    const agreed = shown;
    await preview();
    if (shown !== agreed) throw new Failure({ message: "the list has changed", next: "Look at it again." });
    const erased = await write("forget", input(), space);
    go(href("browse"));
    const pending = erased.erasure_pending ? " The bytes go once another process has finished reading." : "";
    done(`Forgot ${amount(erased)}.${pending}`);
  };
  const echoes = (await preview()).sources_with_its_words?.length ?? 0;
  const body = [
    list,
    echoes > 0 && h("label", "check", withSources, `Also erase the ${count(echoes, "source")} with the same words`),
    notice("bad", "It cannot be undone."),
  ];
  dialog("Forget for good?", body, { label: "Forget", look: "primary danger", act });
}

/** @param {Note | Source} item */
export const forgetButton = (item) => action("Forget", () => forget(item), { look: "danger" });
