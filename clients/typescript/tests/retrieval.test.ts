import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startService } from "./service.js";

const peer = await startService();
const studio = await peer.join("studio");
await studio.client.remember(studio.spaceId, { content: "The studio's clay is stoneware" });

const { client, newSpace } = await startService(({ home }) => {
  const mount = { owner_principal_id: "local", url: peer.url, space_id: studio.spaceId };
  const mounts = [
    { ...mount, alias: "studio", token_env: "STUDIO" },
    { ...mount, alias: "locked", token_env: "LOCKED" },
  ];
  writeFileSync(join(home, "mounts.json"), JSON.stringify(mounts));
  return { MARINA_MEMORY_FEDERATION_CONFIG: "mounts.json", STUDIO: studio.token, LOCKED: "refused" };
});

test("a retrieval follows its steps and other wordings, and reports coverage", async () => {
  const space = await newSpace();
  const topic = { subject: "kiln:west", predicate: "fuel" };
  const source = await client.capture(space, "Light the furnace from the back.", { author: "potter" });
  const claim = { ...topic, object: { kind: "literal", value: "propane" } } as const;
  const record = await client.remember(space, { content: "It burns propane", claim });
  const found = await client.retrieve(space, {
    task: "How is the kiln lit?",
    selection: "balanced",
    expansion: { policy: "synonyms", queries: ["furnace"] },
    steps: [
      { operation: "source_search", input: { query: "kiln" } },
      { operation: "query", input: topic },
    ],
    requirements: [{ kind: "claim", ...topic }],
    max_bytes: 4096,
  });
  assert.deepEqual([...found.evidence.map(({ id }) => id), found.coverage[0]?.covered], [record.id, source.id, true]);
});

test("a peer that fails is an error, unless partial results are allowed", async () => {
  const [space, mounts] = [await newSpace(), ["studio", "locked"]];
  const partial = await client.federatedRetrieve(space, mounts, { task: "clay", max_results: 3 }, true);
  assert.equal(partial.peers.map(({ status }) => status).join(), "ok,unavailable");
  assert.equal(partial.evidence[0]?.mount, "studio");
  const strict = client.federatedRetrieve(space, mounts, { task: "clay" }, undefined, { maxRetries: 0 });
  await assert.rejects(strict, { status: 503, code: "peer_unavailable", retryAfterMs: 1000 });
});

test("a peer's result is reused until the peer changes", async () => {
  const [space, retrieval] = [await newSpace(), { task: "clay", valid_at: Date.now() }];
  const request = { retrieval, mounts: ["studio"] };
  const stored = await client.retrieveCached(space, { ...request, cache: "read_write", ttl_ms: 30_000 }, "store");
  const reused = await client.retrieveCached(space, request);
  assert.deepEqual([stored.cache.stored, reused.cache.hit, reused.retrieval], [true, true, stored.retrieval]);
  await studio.client.remember(studio.spaceId, { content: "The new clay is porcelain" });
  assert.equal((await client.retrieveCached(space, request)).cache.reason, "peer_basis_changed");
});

test("names with any characters survive a path, and values of any type a query", async () => {
  const name = "cône 6/100% ?#";
  const { id } = await client.ensureSpace(name);
  assert.equal((await client.space(name, { counts: true })).id, id);
  const source = await client.capture(name, "one\ntwo\nthree\n", { session_id: "7" });
  const part = await client.get(name, source.id, { lines: { from: 2, to: 2 } });
  assert.equal("text" in part && part.text.trim(), "two");
  assert.equal((await client.list(name, { session_id: "7", limit: 5, author: undefined })).results.length, 1);
});
