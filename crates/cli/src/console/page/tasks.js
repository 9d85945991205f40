// Tasks that one agent leaves for another, and whether their premises still hold.

import { find, pages, read } from "./api.js";
import { changeSince } from "./diff.js";
import { h } from "./dom.js";
import {
  badge,
  card,
  empty,
  fileBadges,
  heading,
  line,
  linkTo,
  meta,
  notice,
  paged,
  row,
  section,
  toneOf,
  when,
} from "./parts.js";
import { href } from "./route.js";
import { count, shorten } from "./words.js";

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
  const first = await pages(async (cursor) => {
    const { tasks, next_cursor } = await read("tasks", { cursor });
    return [tasks, next_cursor];
  });
  const nothing = empty(
    "No tasks yet",
    "A task lets a fresh agent go on where another stopped.",
    'keepsake start "Deploy billing"',
  );
  return [heading("Tasks", h("p", "quiet", "Work that a fresh agent can pick up.")), paged(first, taskRow, nothing)];
}

/** @param {Premise} premise */
async function premiseCard({ reference: { id, version, start = 0, end }, state, file_premises }) {
  const item = await find(id);
  const marks = [fileBadges(file_premises), badge(state.replaceAll("_", " "), toneOf(state))];
  if (!item) return card(line("Forgotten", marks));
  if (item.kind !== "source") return card(line(linkTo(item), marks), await changeSince(item, version ?? item.version));
  const part = start ? await read("get", { id, start }) : item;
  const link = h("a", { href: href("source", { id, start, end }) }, item.ref || item.author || "Source");
  return card(line(link, marks), part.kind === "source" && h("p", "text", shorten(part.text, 300)));
}

/** @param {Premise} premise */
function holds({ state, file_premises = [] }) {
  return state === "current" && file_premises.every((file) => file.state === "current");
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
    section("Next step", h("div", "card statement", h("p", "text", episode.next_action))),
    section(
      "Premises",
      cards.length
        ? h("div", "cards", cards)
        : h("p", "quiet", "It has none. Running a task records its evidence here."),
    ),
  ];
}
