import assert from "node:assert/strict";
import { test } from "node:test";
import { type MemoryScope, NotFoundError } from "keepsake";
import { startService } from "./service.js";

const { client, sandbox } = await startService();
const { memory } = client;

async function newNode(id: string, ...flags: string[]) {
  await sandbox.run("docs", "nodes", "register", id, "--profile", id, ...flags);
  return { node: id };
}

function create(name: string, body: string, scope: MemoryScope) {
  return memory.create({
    name,
    body,
    kind: "knowledge",
    when_and_why_to_read: "Before mixing, for amounts.",
    ...scope,
  });
}

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

test("a document is created, changed, moved and deleted, and its history stays", async () => {
  const [node, profile] = [await newNode("life"), { profile: "life" }];
  await create("glazes/céladon", "Two parts ash.", { ...profile, store: "profile" });
  await memory.update("glazes/céladon", { rationale: "It ran", body: "Three parts ash.", ...profile });
  assert.equal((await memory.retrieve("glazes/céladon", node)).body.trim(), "Three parts ash.");
  assert.match((await memory.retrieve("glazes/céladon", { ...node, frontmatter: true })).body, /^---\nkind: /);

  await memory.move("glazes/céladon", { to: "glazes/ash", ...node });
  assert.equal((await memory.resolve("glazes/ash", node)).scope, "profile");
  assert.deepEqual((await memory.lint(node)).findings, []);
  assert.equal((await memory.delete("glazes/ash", profile)).deleted, true);

  for (const read of [() => memory.retrieve("glazes/ash", node), () => memory.resolve("glazes/ash", node)]) {
    await assert.rejects(read, NotFoundError);
    await assert.rejects(read, { status: 404, code: "memory_document_not_found" });
  }
  const { revisions } = await memory.history("glazes/ash", { ...node, diff: true });
  assert.equal(revisions.map(({ op }) => op).join(), "delete,move,edit,create");
  assert.match(revisions[2]?.diff ?? "", /\+Three parts/);
});

test("lists, ranked hits and lines all page to their ends", async () => {
  const scope = { ...(await newNode("pages")), store: "node" } as const;
  const names = ["slip/a", "slip/b", "slip/c", "slip/d", "slip/e"];
  for (const name of names) await create(name, "sieve once\nsieve twice", scope);

  const query = { ...scope, kind: "knowledge" as const, limit: 2 };
  const first = await memory.list(query);
  assert.deepEqual(Object.keys(first), ["object", "data", "has_more"]);
  query.limit = 100;
  const second = await first.getNextPage();
  const last = await second.getNextPage();
  assert.deepEqual([second.hasNextPage(), last.hasNextPage(), last.data.length], [true, false, 1]);
  await assert.rejects(last.getNextPage(), RangeError);

  for (const page of [first, await memory.search({ ...scope, query: "slip", limit: 2 })]) {
    assert.equal((await all<{ name: string }>(page)).map(({ name }) => name).join(), names.join());
  }
  const lines = await all(await memory.search({ ...scope, query: "^sieve", grep: true, limit: 3 }));
  assert.equal(lines.map(({ name, line }) => `${name}:${line}`).join(), names.map((n) => `${n}:1,${n}:2`).join());
  assert.deepEqual(await all(await memory.search({ ...scope, query: "absent" })), []);
});

test("request options reach later pages", async () => {
  await create("paged", "A second document, after the builtin one.", {});
  const controller = new AbortController();
  const page = await memory.list({ limit: 1 }, { signal: controller.signal });
  controller.abort();
  await assert.rejects(page.getNextPage(), { name: "AbortError" });
});

test("a node without the scope cannot write", async () => {
  const reader = await newNode("reader", "--scopes", "memory:read");
  await assert.rejects(create("refused", "Text", reader), { name: "KeepsakeError", status: 403, code: "scope_denied" });
});
