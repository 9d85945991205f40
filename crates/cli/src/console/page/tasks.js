// Tasks that one agent leaves for another, and whether their premises still hold.

import { find, pages, read, readSource } from "./api.js";
import { changeSince, codeChanges, sourceChange } from "./changes.js";
import { h } from "./dom.js";
import { paged } from "./loading.js";
import { prose } from "./markdown.js";
import {
  addressOf,
  badge,
  card,
  empty,
  fileBadges,
  heading,
  line,
  linkTo,
  meta,
  notice,
  row,
  section,
  toneOf,
  when,
} from "./parts.js";
import { reaffirmButton } from "./reaffirm.js";
import { href } from "./route.js";
import { doubts, isUnchecked } from "./standing.js";
import { count, hasChanged, originOf, shorten } from "./words.js";

/** @param {Task} task */
function taskRow({ task_id, goal, status, next_actions }) {
  return row(
    href("task", { id: task_id }),
    line(goal, badge(status)),
    next_actions[0] && h("p", "preview", `Next: ${next_actions[0]}`),
    meta(h("code", "", task_id)),
  );
}

/** @type {View} */
export async function tasks() {
  const first = pages(async (cursor) => {
    const { tasks, next_cursor } = await read("tasks", { cursor });
    return [tasks, next_cursor];
  });
  const nothing = empty(
    "No tasks yet",
    "A task lets a fresh agent go on where another stopped.",
    'keepsake start "Deploy billing"',
  );
  return [
    heading("Tasks", h("p", "quiet", "Work that a fresh agent can pick up.")),
    await paged(first, taskRow, { empty: nothing }),
  ];
}

/** @param {Premise} premise */
function holds({ state, file_premises = [] }) {
  return state === "current" && !file_premises.some(hasChanged);
}

/** @param {Premise} premise */
async function premiseCard(premise) {
  const { reference, state, file_premises } = premise;
  const { id, version, start = 0, end } = reference;
  const item = await find(id);
  const isOnlyFile = state === "current" && !holds(premise);
  const marks = [fileBadges(file_premises), !isOnlyFile && badge(state.replaceAll("_", " "), toneOf(state))];
  if (!item) return card(line("Forgotten", marks));
  if (item.kind !== "source") {
    const needsVerdict = !item.retracted && (item.stale_reason || file_premises?.some(hasChanged));
    return card(
      line(linkTo(item), marks, isUnchecked(item) && badge("files not checked from here")),
      await changeSince(item, version ?? item.version),
      await doubts(item),
      codeChanges(file_premises),
      needsVerdict && h("div", "actions", reaffirmButton(id)),
    );
  }
  const part = await readSource(id, { start, end });
  const change = !holds(premise) && (await sourceChange(part));
  return card(
    line(h("a", { href: addressOf(item, { start, end }) }, originOf(item)), marks),
    change || h("p", "text", shorten(part.text, 300)),
  );
}

/** @type {View} */
export async function task(params) {
  const { task_id, goal, status, episode, premises } = await read("resume", { task_id: params.get("id") });
  const doubted = premises.filter((premise) => !holds(premise));
  const cards = await Promise.all([...doubted, ...premises.filter(holds)].map(premiseCard));
  return [
    heading(goal, meta(badge(status), h("code", "", task_id), when(episode.updated_at))),
    episode.error && notice("bad", `Its last run failed: ${episode.error.message}`),
    doubted.length > 0 &&
      notice("warn", `Changed since its last run: ${doubted.length} of ${count(premises.length, "premise")}.`),
    section("Next step", h("div", "card statement", await prose(episode.next_action))),
    section(
      "Premises",
      cards.length
        ? h("div", "cards", cards)
        : h("p", "quiet", "It has none. Running a task records its evidence here."),
    ),
  ];
}
