// One conversation from start to end: what was said, what was done, and what memory gave it.

import { allRows, entries, entriesOf, find, pages, readConversation, readSource } from "./api.js";
import { commitLine, fileLink } from "./changes.js";
import { doings, ending } from "./conversations.js";
import { h } from "./dom.js";
import { ifMissing } from "./failure.js";
import { paged } from "./loading.js";
import { prose } from "./markdown.js";
import { entryRow, heading, line, linkTo, meta, section, snippet } from "./parts.js";
import { href } from "./route.js";
import { drawGroup, grouped } from "./turns.js";
import { clock, count, date, dayOf, wordsOf } from "./words.js";

/** How many turns and actions are read at once, and how many of them come before one that is opened. */
const [STEPS, LEAD] = [100, 10];
const WAYS = { brief: "in its brief", recall: "at a prompt", tool: "when it asked" };

/** @param {string} id @param {number} start @param {number} end */
const readSteps = (id, start, end) => readConversation(id, { start, end, narration: true, max_bytes: 65536 });

/** The steps before `start`, the nearest page first. @param {string} id @param {number} start */
function earlier(id, start) {
  const next = () =>
    pages(async (/** @type {number | undefined} */ end = start) => {
      const first = Math.max(0, end - STEPS);
      const steps = [];
      for (let from = first; from < end; ) {
        const page = await readSteps(id, from, end);
        steps.push(...page.entries);
        from = page.next_start ?? end;
      }
      return [grouped(steps), first];
    });
  return { rows: [], next };
}

/** What was forgotten since is left with only its id. @param {Given[]} log */
async function givenRows(log) {
  const ways = new Map(
    log.toReversed().flatMap(({ by, at, ids }) => ids.map((id) => [id, `given ${WAYS[by]}, ${clock(at)}`])),
  );
  const ids = [...new Set(log.flatMap(({ ids }) => ids))];
  const found = new Map((await entriesOf(ids)).map((entry) => [entry.id, entry]));
  const rows = ids.map(async (id) => {
    const entry = found.get(id);
    if (entry) return entryRow(entry, ways.get(id));
    // Global notes and documents are not the space's own.
    const item = await find(id);
    return h("div", "row", line(item ? linkTo(item) : "Forgotten since"), meta(h("code", "", id), ways.get(id)));
  });
  return Promise.all(rows);
}

/** @param {string} title @param {number} number @param {Child} content */
function fold(title, number, content) {
  const summary = h("summary", "", `${title} (${number.toLocaleString("en")})`);
  return number > 0 && h("section", { class: "fold", "aria-label": title }, h("details", "", summary, content));
}

/** @param {ConversationPage} opening */
async function digest({ conversation, given = [] }) {
  const { id, files, file_count, commits, summary } = conversation;
  const [memories, saved] = await Promise.all([givenRows(given), savedIn(id)]);
  const others = file_count > files.length && h("p", "quiet", `And ${count(file_count - files.length, "other file")}.`);
  return [
    summary && section("Summary", h("div", "card", await prose(summary))),
    fold("Memories that it was given", memories.length, h("div", "rows", memories)),
    fold("Notes that came of it", saved.length, h("div", "rows", saved)),
    fold(
      "Files that it edited",
      file_count,
      h(
        "div",
        "card",
        files.map((path) => fileLink(path)),
        others,
      ),
    ),
    fold("Commits", commits.length, h("div", "card", commits.map(commitLine))),
    !memories.length && meta("There is no record here of memories given to it."),
  ];
}

/** @param {string} session_id */
async function savedIn(session_id) {
  return (await allRows(await entries({ session_id, kind: "record", limit: 1000 }))).map((entry) => entryRow(entry));
}

/** For one of which a hook kept only the last exchange. @param {Conversation} conversation */
async function lastWords({ last_request, last_reply }) {
  /** @param {string} title @param {string} [text] */
  const part = async (title, text) => text && section(title, h("div", "card", await prose(text)));
  const advice = h("p", "quiet", "Its turns are not stored. ", h("code", "", "keepsake learn"), " reads them in.");
  return [await Promise.all([part("Last request", last_request), part("Last reply", last_reply)]), advice];
}

/** @type {View} */
export async function conversation(params) {
  const turn = params.get("turn") ?? undefined;
  const [around, source] = turn
    ? await Promise.all([readConversation(turn, { around: 0, max_bytes: 256 }), readSource(turn)])
    : [];
  const id = around?.conversation.id ?? params.get("id") ?? "";
  let start = around ? Math.max(0, around.start - LEAD) : Number(params.get("from")) || 0;
  let page = await readSteps(id, start, start + STEPS).catch(ifMissing);
  // A note may name a conversation that was never tracked, or that is someone else's.
  if (!page) {
    const saved = await savedIn(id);
    return [heading("Conversation", h("p", "quiet", "Nothing of it is stored here.")), h("div", "rows", saved)];
  }
  // Long turns may fill a page before it reaches the one that is sought.
  if (around && (page.next_start ?? Infinity) <= around.start) {
    start = around.start;
    page = await readSteps(id, start, start + STEPS);
  }

  const { conversation: about, total } = page;
  const first = page;
  const sought = {
    turn,
    terms: wordsOf(params.get("q") ?? ""),
    files: source?.file_premises,
    firstDay: dayOf(about.started_at),
  };
  const onward = pages(async (/** @type {number | undefined} */ from) => {
    const { entries: steps, next_start } = from ? await readSteps(id, from, from + STEPS) : first;
    return [grouped(steps), next_start];
  });
  /** @param {Turn | Step[]} group */
  const draw = (group) => drawGroup(group, sought);
  const [above, before, steps] = await Promise.all([
    (start ? readSteps(id, 0, 1) : Promise.resolve(first)).then(digest),
    start > 0 && paged(earlier(id, start), draw, { name: "earlier", look: "talk", more: "Show earlier", upward: true }),
    total ? paged(onward, draw, { look: "talk", onScroll: true }) : lastWords(about),
  ]);
  const jumps = [
    start > 0 && h("a", { href: href("session", { id }) }, "From the start"),
    first.next_start && h("a", { href: href("session", { id, from: Math.max(0, total - STEPS / 2) }) }, "To the end"),
  ];
  const facts = meta(
    ending(about),
    about.host ?? about.learned_from,
    about.branch,
    date(about.started_at),
    doings(about),
  );
  return [
    heading(snippet(about.title || "Conversation"), facts, jumps),
    above,
    before,
    steps,
    h("p", "quiet", "Id ", h("code", "", id)),
  ];
}
