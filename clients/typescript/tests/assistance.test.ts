import assert from "node:assert/strict";
import { test } from "node:test";
import { NotFoundError } from "keepsake";
import { startService } from "./service.js";

const { client, newSpace, join } = await startService();
const [helper, second, space] = [await join("helper"), await join("second"), await newSpace()];
const { assistance } = helper.client;
await client.remember(space, { content: "The glaze needs two coats" });
const ask = () => client.assistance.create(space, { worker_id: helper.principalId, role: "librarian", task: "Coats?" });

test("a helper reads under its lease, with no grant, and answers with a citation", async () => {
  const { id } = await ask();
  assert.equal((await assistance.jobs({ open: true })).jobs[0]?.id, id);
  const { lease_token: lease, lease_until } = await assistance.claim(id);
  assert((await assistance.heartbeat(id, lease)).lease_until >= lease_until);
  const found = await assistance.read(id, lease, { operation: "retrieve", input: { task: "glaze" } });
  await assert.rejects(helper.client.retrieve(space, { task: "glaze" }), NotFoundError);

  const [note] = found.evidence;
  assert.equal(note?.kind, "record");
  const citation = { kind: note.kind, space_id: space, id: note.id, version: note.version, quote: "two coats" };
  await assistance.finish(id, lease, { status: "answered", answer: "Two", citations: [citation] });
  assert.equal((await client.assistance.get(id)).state, "answered");
});

test("cancelling a job ends the work that was delegated from it", async () => {
  const { id } = await ask();
  const { lease_token: lease } = await assistance.claim(id);
  const part = await assistance.delegate(id, lease, {
    worker_id: second.principalId,
    role: "evaluator",
    task: "Check",
  });
  const open = async () => (await second.client.assistance.jobs({ open: true })).jobs.map((job) => job.id);
  assert.deepEqual(await open(), [part.id]);
  assert.equal((await client.assistance.cancel(id)).state, "cancelled");
  assert.deepEqual(await open(), []);
});
