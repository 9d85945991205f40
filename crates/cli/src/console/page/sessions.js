// Agents' conversations, and what each left in memory.

import { entries, find, pages, read } from "./api.js";
import { h } from "./dom.js";
import { badge, empty, entryRow, heading, later, line, linkTo, meta, paged, row, section, when } from "./parts.js";
import { href } from "./route.js";
import { shorten } from "./words.js";

/** @param {number} limit */
function sessionPages(limit) {
  return pages(async (offset) => {
    const { sessions, next_offset } = await read("sessions", { limit, offset });
    return [sessions, next_offset];
  });
}

/** @param {Session} session */
function standing({ ended_at, awaits_reply, ending, learned_from }) {
  if (awaits_reply) return badge("unanswered", "warn");
  if (learned_from && ending) return ending === "completed" ? badge(ending) : badge(ending, "warn");
  return badge(ended_at ? "ended" : "open");
}

/** @param {Session} session */
function sessionRow(session) {
  const { id, title, host, branch, seen_at, summary, last_request, last_reply } = session;
  const outcome = summary || last_reply;
  return row(
    href("session", { id }),
    line(shorten(title || last_request || id, 160), standing(session)),
    outcome && h("p", "preview", shorten(outcome, 300)),
    meta(host, branch, h("code", "", id), when(seen_at)),
  );
}

/** @type {View} */
export async function sessions() {
  const nothing = empty(
    "No sessions yet",
    "Read in your agents' history, and their conversations are listed here.",
    "keepsake learn",
  );
  return [
    heading("Sessions", h("p", "quiet", "Where each conversation stopped.")),
    paged(await sessionPages(50), sessionRow, nothing),
  ];
}

const WAYS = { brief: "in its brief", recall: "at a prompt", tool: "when it asked" };
const MOST_GIVEN = 100;

/** What was forgotten since is left with only its id. @param {string} sessionId */
async function given(sessionId) {
  const log = (await find(sessionId))?.given ?? [];
  const ways = new Map(log.flatMap(({ by, ids }) => ids.map((id) => [id, WAYS[by]])));
  const rows = [...ways].slice(0, MOST_GIVEN).map(async ([id, way]) => {
    const item = await find(id);
    return h("div", "card", item ? linkTo(item) : h("code", "", id), meta(way));
  });
  return rows.length > 0 && section("What it was given", h("div", "rows", await Promise.all(rows)));
}

/** @type {View} */
export async function session(params) {
  const id = params.get("id") ?? "";
  // Notes may name a session that was never tracked, or that is someone else's.
  const [known, stored] = await Promise.all([sessionPages(1000), entries({ session_id: id })]);
  const own = known.rows.find((one) => one.id === id);
  /** @param {string} title @param {string} [text] */
  const part = (title, text) => text && section(title, h("div", "card", h("p", "text", text)));
  return [
    heading("Session", meta(own && standing(own), own?.host, h("code", "", id), when(own?.seen_at))),
    part("Title", own?.title),
    part("Summary", own?.summary),
    part("Last request", own?.last_request),
    part("Last reply", own?.last_reply),
    later(given(id)),
    section("What it stored", paged(stored, entryRow, h("p", "quiet", "No note or source names this session."))),
  ];
}
