// Finding what needs attention, a page of each kind at a time.

import { caller, entries, pages, read, readNote } from "./api.js";
import { folder } from "./documents.js";

const limit = 10;

export function proposals() {
  return pages(async (cursor) => {
    const { proposals, next_cursor } = await read("learn_proposals", { limit, cursor });
    return [proposals, next_cursor];
  });
}

export function contradictions() {
  return pages(
    async (offset = 0) => {
      const { results, total } = await read("graph_contradictions", { limit, offset });
      const rows = results.map(async ({ a, b, edge }) => ({
        sides: await Promise.all([a.id, b.id].map(readNote)),
        edge,
      }));
      return [await Promise.all(rows), offset + limit < total ? offset + limit : undefined];
    },
    /** @type {number} */ (0),
  );
}

export function competingClaims() {
  // Every side of a contest is listed, each with the others.
  const seen = new Set();
  return pages(async (cursor) => {
    const { items, next_cursor } = await read("review", { kind: "competing", limit: 2 * limit, cursor });
    const contests = [];
    for (const { record, competing_records } of items) {
      const sides = [record, ...competing_records];
      if (!seen.has(record.id)) contests.push(sides);
      for (const { id } of sides) seen.add(id);
    }
    return [contests, next_cursor];
  });
}

export function staleNotes() {
  return pages(async (cursor) => {
    const { items, next_cursor } = await read("review", { kind: "stale", limit, cursor });
    return [items.map(({ record }) => record), next_cursor];
  });
}

/** A page covers so many notes with files, changed or not, so an empty one is no answer. */
export async function changedFiles() {
  const none = { rows: [], next: undefined };
  if (!caller.isLocal) return none;
  let page = await entries({ changed_files: true, limit: 200 }).catch((error) => {
    // `ui --url` asks a server, which cannot see the files either.
    if (error.status === 403) return none;
    throw error;
  });
  while (!page.rows.length && page.next) page = await page.next();
  return page;
}

export async function changedDocuments() {
  if (!caller.isLocal) return { rows: [], next: undefined };
  const cwd = await folder();
  return pages(async (after) => {
    const { data, has_more } = await read("docs_list", { cwd, changed_files: true, limit, after });
    return [data, has_more ? data.at(-1)?.name : undefined];
  });
}

/** @returns {Promise<Page<MissingPath>>} */
export async function missingPaths() {
  const rows = caller.isLocal ? (await read("learn_check_instructions", {})).missing : [];
  return { rows, next: undefined };
}

/** For the badge beside the link: "7", or "20+" if there is more than the first pages. */
export async function tally() {
  const kinds = [proposals, competingClaims, staleNotes, changedFiles, changedDocuments, contradictions, missingPaths];
  const found = await Promise.all(kinds.map((kind) => kind()));
  const total = found.reduce((sum, { rows }) => sum + rows.length, 0);
  return total ? `${total}${found.some(({ next }) => next) ? "+" : ""}` : "";
}
