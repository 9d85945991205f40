// Calls to the server's operations.

import { chosenSpace } from "./route.js";

export const caller = { token: "", isLocal: false, mayWrite: false };

export class Failure extends Error {
  /** @param {{message: string, next?: string, status?: number}} error */
  constructor({ message, next = "", status = 0 }) {
    super(message);
    this.next = next;
    this.status = status;
  }
}

/** @param {string} path @param {string} token @param {object} body */
export async function post(path, token, body = {}) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Failure({ message: "Keepsake does not answer", next: "Check that it is still running." });
  });
  const reply = await response.json().catch(() => undefined);
  if (response.ok && reply) return reply;
  throw new Failure({ message: `the server answered ${response.status}`, ...reply?.error, status: response.status });
}

/** @param {{operation: string, input: object, key?: string}} request @param {string} [space] */
async function call(request, space) {
  return (await post("../v1/memory/call", caller.token, { request, target: space && { existing: space } })).result;
}

/**
 * @template {keyof Replies} Name
 * @param {Name} operation
 * @param {object} input
 * @param {string | null} [space] Null is the caller's own.
 * @returns {Promise<Replies[Name]>}
 */
export function read(operation, input = {}, space = chosenSpace()) {
  return call({ operation, input }, space ?? undefined);
}

/** @param {string} operation @param {object} input @param {string} [space] */
export function write(operation, input, space = chosenSpace()) {
  // `randomUUID` is missing from pages that come over plain HTTP.
  return call({ operation, input, key: crypto.getRandomValues(new Uint32Array(4)).join("-") }, space);
}

/** For `catch`, where something may have been forgotten or never have existed. @param {unknown} error */
export function ifMissing(error) {
  if (error instanceof Failure && error.status === 404) return undefined;
  throw error;
}

/** @param {string} id */
export function find(id) {
  return read("get", { id }).catch(ifMissing);
}

/** @param {string} id */
export async function readNote(id) {
  const item = await read("get", { id });
  if (item.kind === "source") throw new Failure({ message: `${id} is a source, not a note` });
  return item;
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

/** @param {object} filter As for `list`. */
export function entries(filter) {
  return pages(async (cursor) => {
    const { results, next_cursor } = await read("list", { limit: 50, ...filter, cursor });
    return [results, next_cursor];
  });
}
