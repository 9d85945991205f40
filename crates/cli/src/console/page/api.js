// Calls to the server's operations.

import { post } from "./connection.js";
import { Failure, hasCode, ifMissing } from "./failure.js";
import { place } from "./route.js";

export const caller = { token: "", isLocal: false };

/** @returns {Where} */
export function here() {
  return { space: place.id ?? undefined, folder: place.folder ?? undefined };
}

/** @param {{operation: string, input: object, key?: string}} request @param {Where} where */
async function call(request, { space, folder }) {
  try {
    return (await post("call", caller.token, { request: { ...request, space_id: space }, folder })).result;
  } catch (error) {
    if (hasCode(error, "invalid_credential")) dispatchEvent(new Event("signedout"));
    throw error;
  }
}

/**
 * @template {keyof Replies} Name
 * @param {Name} operation
 * @param {object} input
 * @returns {Promise<Replies[Name]>}
 */
export function read(operation, input = {}, where = here()) {
  return call({ operation, input }, where);
}

/** The keys of the writes that got no answer. Sent again with its key, a write is made only once. */
const unanswered = new Map();

/** @param {string} operation @param {object} input */
export async function write(operation, input, where = here()) {
  const request = JSON.stringify([operation, input, where]);
  // `randomUUID` is missing from pages that come over plain HTTP.
  const key = unanswered.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.delete(request);
  try {
    return await call({ operation, input, key }, where);
  } catch (error) {
    if (error instanceof Failure && (error.status === 0 || error.status >= 500)) {
      unanswered.set(request, key);
      error.message += " It may or may not have been done.";
    }
    throw error;
  }
}

/** A note or a source, if it is there. @param {string} id */
export async function find(id) {
  const item = await read("get", { id }).catch(ifMissing);
  return item && !("entries" in item) ? item : undefined;
}

/** @param {string} id @param {object} [options] As for `get`. */
export async function readNote(id, options) {
  const item = await read("get", { id, ...options });
  if ("entries" in item || item.kind === "source") throw new Failure("That is not a note.");
  return item;
}

/** @param {string} id @param {object} [options] As for `get`. */
export async function readSource(id, options) {
  const item = await read("get", { id, ...options });
  if ("entries" in item || item.kind !== "source") throw new Failure("That is not a source.");
  return item;
}

/** @param {string} id @param {object} [options] As for `get`. */
export async function readConversation(id, options) {
  const page = await read("get", { id, ...options });
  if (!("entries" in page)) throw new Failure("That is not a conversation.");
  return page;
}

/**
 * @template Row, Cursor
 * @param {(cursor?: Cursor) => Promise<[Row[], Cursor | undefined]>} load Gives rows, and the cursor after them.
 * @param {Cursor} [cursor]
 * @returns {Promise<Page<Row>>}
 */
export async function pages(load, cursor) {
  const [rows, after] = await load(cursor);
  return { rows, next: after ? () => pages(load, after) : undefined };
}

/** @template T @param {Page<T>} first */
export async function allRows(first) {
  const rows = [...first.rows];
  for (let page = first; page.next; rows.push(...page.rows)) page = await page.next();
  return rows;
}

/** A list that is at hand, in pages. @template T @param {T[]} all @param {number} size */
export function inPages(all, size) {
  return pages(async (/** @type {number | undefined} */ from = 0) => [
    all.slice(from, from + size),
    from + size < all.length ? from + size : undefined,
  ]);
}

/** @param {object} filter As for `list`. */
export function entries(filter) {
  return pages(async (cursor) => {
    const { results, next_cursor } = await read("list", { limit: 50, ...filter, cursor });
    return [results, next_cursor];
  });
}

/** Those of these notes and sources that are in the space. @param {string[]} ids */
export async function entriesOf(ids, where = here()) {
  const found = [];
  for (let from = 0; from < ids.length; from += 1000) {
    found.push(...(await read("list", { ids: ids.slice(from, from + 1000) }, where)).results);
  }
  return found;
}
