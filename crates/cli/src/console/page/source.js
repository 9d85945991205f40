// One source, a page of its text at a time.

import { Failure, pages, read } from "./api.js";
import { history } from "./diff.js";
import { h } from "./dom.js";
import { forgetButton } from "./forget.js";
import { badge, heading, later, meta, notice, paged, section, when } from "./parts.js";
import { href } from "./route.js";
import { count, stateOf } from "./words.js";

/** A passage that starts later would be far down the page, so the text is shown from there. */
const NEAR_TOP = 1500;

/** @param {string} id @param {number} start */
async function readSource(id, start) {
  const item = await read("get", { id, start });
  if (item.kind !== "source") throw new Failure({ message: `${id} is a note, not a source` });
  return item;
}

/** Offsets count UTF-8 bytes. @param {Source} part @param {number} start @param {number} end */
function withPassage(part, start, end) {
  const bytes = new TextEncoder().encode(part.text);
  /** @param {number} from @param {number} to */
  const cut = (from, to) =>
    new TextDecoder().decode(bytes.subarray(Math.max(0, from - part.start), Math.max(0, to - part.start)));
  const passage = end - start < part.total_bytes && cut(start, end);
  return h("span", "", passage ? [cut(0, start), h("mark", "", passage), cut(end, part.end)] : part.text);
}

/** @type {View} */
export async function source(params) {
  const [start, end] = [Number(params.get("start")), Number(params.get("end"))];
  const head = await readSource(params.get("id") ?? "", start > NEAR_TOP ? start : 0);
  const { id, session_id } = head;
  const first = await pages(async (/** @type {number | undefined} */ from) => {
    const part = from ? await readSource(id, from) : head;
    return [[part], part.next_start];
  });
  const facts = meta(
    badge(stateOf(head)),
    count(head.total_bytes, "byte"),
    head.author,
    session_id && h("a", { href: href("session", { id: session_id }) }, "session"),
    when(head.time ?? head.created_at),
  );
  const asDocument = h("a", { href: href("document", { name: id.slice(4) }) }, "Open the document");
  const isOld = head.state === "superseded";
  return [
    heading(head.ref || "Source", facts, id.startsWith("doc:") ? asDocument : forgetButton(head)),
    isOld && notice("warn", "Its file has changed or is gone, so agents no longer find this text."),
    head.start > 0 && h("p", "quiet", h("a", { href: href("source", { id }) }, "Read from the start")),
    paged(first, (part) => withPassage(part, start, end), null, "card text original"),
    isOld && section("History", later(history(head))),
  ];
}
