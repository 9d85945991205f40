import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startService } from "./service.js";

/** A model that takes the last word of the first turn for the user's city, and updates the first note that it is shown. */
const MODEL = `
  const prompt = require("node:fs").readFileSync(0, "utf8");
  const { notes, turns } = JSON.parse(prompt.slice(prompt.indexOf('{"notes"')).split("\\n\\n")[0]);
  const { text } = turns[0];
  const change = notes.length ? { operation: "update", target_id: notes[0].id } : {};
  const fact = { kind: "fact", content: "The user lives in " + text.split(" ").pop(), quotes: [text], ...change };
  console.log(JSON.stringify({ suggestions: [fact] }));
`;

const { client, newSpace } = await startService(({ home }) => {
  const command = JSON.stringify([process.execPath, "-e", MODEL]);
  writeFileSync(join(home, ".keepsake", "config.toml"), `[learn.distil]\ncommand = ${command}\n`);
  return {};
});

test("the server's model keeps a fact about the user up to date", async () => {
  const space = await newSpace();
  for (const content of ["I live in Berlin.", "I moved to Lisbon."]) {
    const learned = await client.learnTranscript(space, { records: [{ role: "user", content }], approve: ["fact"] });
    assert.equal(learned.approved.length, 1);
  }
  const evidence = JSON.stringify((await client.retrieve(space, { task: "Where does the user live?" })).evidence);
  assert(evidence.includes("Lisbon") && !evidence.includes("Berlin"), evidence);
});

test("a correction in a transcript becomes a note only once it is approved", async () => {
  const space = await newSpace();
  const records = [
    { role: "assistant", content: "I logged the firing in Fahrenheit." },
    { role: "user", content: "From now on, always log temperatures in Celsius." },
  ];
  await client.learnTranscript(space, { records, distil: false });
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
