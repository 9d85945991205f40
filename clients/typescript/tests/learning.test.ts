import assert from "node:assert/strict";
import { test } from "node:test";
import { startService } from "./service.js";

const { client, newSpace } = await startService();

test("a correction in a transcript becomes a note only once it is approved", async () => {
  const space = await newSpace();
  const records = [
    { role: "assistant", content: "I logged the firing in Fahrenheit." },
    { role: "user", content: "From now on, always log temperatures in Celsius." },
  ];
  await client.learnTranscript(space, { records });
  const notes = async () => (await client.search(space, { query: "Celsius" })).results.length;
  const [proposal] = (await client.learnProposals(space)).proposals;
  assert(proposal?.id);
  assert.equal(await notes(), 0);
  assert.equal((await client.learnApprove(space, proposal.id)).state, "approved");
  assert.equal(await notes(), 1);
});

test("the checks need no space", async () => {
  const verdict = await client.learnAdmit({ signals: { confidence: 1, contains_secret: true } });
  assert.equal(verdict.disposition, "quarantine");
});
