// Agents' conversations, by day or by what was said in them.

import { pages, read } from "./api.js";
import { h } from "./dom.js";
import { paged } from "./loading.js";
import { badge, empty, heading, line, meta, problem, row, searchBar, snippet, when } from "./parts.js";
import { go, href } from "./route.js";
import { clock, count, dayOf, shorten, wordsOf } from "./words.js";

/** Nothing, for one that ended well. @param {Conversation} conversation */
export function ending({ awaits_reply, ending }) {
  if (awaits_reply) return badge("unanswered", "warn");
  return ending && ending !== "completed" && badge(ending, "warn");
}

/** @param {Conversation} conversation */
export function doings({ turns, file_count, commands, commits }) {
  /** @type {[number, string][]} */
  const counts = [
    [turns, "turn"],
    [file_count, "file"],
    [commands, "command"],
    [commits.length, "commit"],
  ];
  return counts.filter(([number]) => number > 0).map(([number, noun]) => count(number, noun));
}

/** @param {Conversation} conversation @param {string} query */
function conversationRow(conversation, query) {
  const { id, title, host, learned_from, branch, seen_at, summary, last_reply, hit } = conversation;
  const terms = wordsOf(query);
  const words = hit?.text ?? summary ?? last_reply;
  return row(
    href("session", hit ? { turn: hit.id, q: query } : { id }),
    line(snippet(title || id, terms), ending(conversation)),
    words && h("p", "preview", hit?.start ? "…" : "", snippet(shorten(words, 300), terms)),
    meta(query ? when(hit?.time ?? seen_at) : clock(seen_at), host ?? learned_from, branch, doings(conversation)),
  );
}

/** @type {View} */
export async function conversations(params) {
  const [query = "", file] = ["q", "file"].map((name) => params.get(name) || undefined);
  const until = Number(params.get("until")) || undefined;
  const first = pages(async (offset) => {
    const { sessions, next_offset } = await read("sessions", {
      query: query || undefined,
      file,
      until,
      limit: 25,
      offset,
    });
    return [sessions, next_offset];
  });
  let day = "";
  /** @param {Conversation} conversation */
  const draw = (conversation) => {
    const isNewDay = !query && day !== dayOf(conversation.seen_at);
    day = dayOf(conversation.seen_at);
    return [isNewDay && h("h2", "day", day), conversationRow(conversation, query)];
  };

  const words = h("input", {
    type: "search",
    value: query,
    "aria-label": "Search",
    placeholder: "Words that were said",
  });
  // The field holds a local day, and `until` the midnight after it.
  const lastDay =
    until && new Date(until - 1 - new Date(until - 1).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const upTo = h("input", { type: "date", value: lastDay });
  const search = () =>
    go(href("sessions", { q: words.value.trim(), file, until: upTo.value && Date.parse(`${upTo.value}T24:00`) }));
  const nothing =
    query || file || until
      ? empty("No conversation matches", "All the words must be in its title, or in one turn.")
      : empty("No conversations yet", "Read in your agents' history, and it is listed here.", "keepsake learn");
  const scope = file
    ? ["Those that edited ", h("code", "", file), ". ", h("a", { href: href("sessions") }, "Show all")]
    : "What your agents were asked, and what they did.";
  return [
    heading("Conversations", h("p", "quiet", scope)),
    searchBar(words, "Search", search, h("label", "check", "Up to", upTo)),
    await paged(first, draw, { empty: nothing }).catch(problem),
  ];
}
