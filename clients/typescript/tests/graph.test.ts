import assert from "node:assert/strict";
import { test } from "node:test";
import { startService } from "./service.js";

const { client, newSpace } = await startService();

function create(id: string, authority: number, parents: string[] = []) {
  const said = { scope: "studio", kind: "hypothesis", author: "agent", source_kind: "agent_inferred" };
  return { type: "memory.create", item: { ...said, id, content: { text: id }, authority, parents } } as const;
}

test("beliefs are explained, contradicted, settled and copied", async () => {
  const space = await newSpace();
  const commands = [create("cracked", 0.9), create("too-wet", 0.4, ["cracked"]), create("too-fast", 0.7)];
  await client.graphApply(space, { commands });
  assert.equal((await client.graphExplain(space, { id: "too-wet" })).total, 2);
  await client.graphContradict(space, { a: "too-wet", b: "too-fast" });
  assert.equal((await client.graphContradictions(space)).total, 1);

  await client.graphResolve(space, { winner: "too-fast", loser: "too-wet" });
  const { results } = await client.graphRetrieve(space, { filter: { scope: "studio" } });
  assert.equal(results.map(({ item }) => item.id).join(), "cracked,too-fast");

  const copy = await newSpace();
  await client.graphImport(copy, { slice: await client.graphExport(space) });
  assert.deepEqual(await client.graphStats(copy), await client.graphStats(space));
});
