import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { KeepsakeClient } from "keepsake";
import { reply, type Seen, startMock } from "./mock.js";
import { startService } from "./service.js";

const { client, url, owner, newSpace } = await startService();

async function forward({ method, path, headers, body }: Seen) {
  const kept = { Authorization: `${headers.authorization}`, "Idempotency-Key": `${headers["idempotency-key"]}` };
  const response = await fetch(url + path, { method, headers: kept, body });
  return reply(response.status, await response.text());
}

const losingOneReply = (t: TestContext) =>
  startMock(
    t,
    (response, request) => forward(request).then(() => response.destroy()),
    (response, request) => forward(request).then((answer) => answer(response, request)),
  );

test("a write whose reply is lost is made once", async (t) => {
  const proxy = await losingOneReply(t);
  const space = await newSpace();
  const { id } = await new KeepsakeClient(proxy.url, owner.token).capture(space, "Only once");
  assert.equal(proxy.seen.length, 2);
  assert.equal((await client.list(space)).results.map((entry) => entry.id).join(), id);
});

test("so is a write to a document", async (t) => {
  const proxy = await losingOneReply(t);
  const document = { name: "once", kind: "knowledge", when_and_why_to_read: "Always", body: "Text" } as const;
  const created = await new KeepsakeClient(proxy.url, owner.token).memory.create(document);
  assert.deepEqual([created.revision, proxy.seen.length], [1, 2]);
});
