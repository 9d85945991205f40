import assert from "node:assert/strict";
import { test } from "node:test";
import { compareMemoryRecipes, KeepsakeWorkflows, NotFoundError, type OperationRequest } from "keepsake";
import { mcpTransport } from "../examples/handoff/mcp.js";
import { recipeOf } from "./recipe.js";
import { startService } from "./service.js";

const { client, url, owner, newSpace, join } = await startService();
const GOAL = "Fire the kiln";

async function kiln() {
  const space = await newSpace();
  await client.capture(space, "Fire the kiln slowly for the first hour.");
  const note = await client.remember(space, { content: "The kiln peaks at 1220 degrees" });
  const work = client.workflows(space);
  const task = await work.start(GOAL, { next_action: "Look up the peak" }, "open");
  const ran = await work.run(task.task_id, task.version, { selection: "balanced", max_results: 4 }, "look");
  return { space, note, work, task, id: task.task_id, ran };
}

test("a task resumes with its next step, and says which premise has changed", async () => {
  const { space, note, work, id, ran } = await kiln();
  assert.deepEqual([ran.version, ...ran.retrieval.evidence.map(({ kind }) => kind)], [3, "record", "source"]);
  await work.finish(id, ran.version, "interrupted", "Load the shelves", "pause");
  await client.revise(space, note.id, { expected_version: 1, content: "The kiln peaks at 1240 degrees" });

  const resumed = await client.workflows(space).resume(id, true);
  assert.equal(resumed.episode.next_action, "Load the shelves");
  assert.equal(resumed.premises.map(({ state }) => state).join(), "changed,current");
  assert.match(JSON.stringify(resumed.retrieval?.evidence), /1240/);
  assert.equal((await work.resume(id)).retrieval, undefined);
  assert.equal((await work.resume(id, "relevance")).retrieval?.selection, "relevance");
  await assert.rejects(work.finish(id, ran.version, "completed", "Unload"), { status: 409, code: "version_conflict" });
});

test("a key makes a call happen once, and next_calls can be sent back", async () => {
  const { space, work, task, id } = await kiln();
  assert.equal((await work.start(GOAL, { next_action: "Look up the peak" }, { key: "open" })).task_id, id);
  await assert.rejects(work.start("Glaze", {}, "open"), { code: "idempotency_conflict", key: "open" });
  assert.equal((await work.tasks()).tasks.length, 1);
  const [resume] = task.next_calls;
  assert(resume);
  assert.deepEqual(await client.request({ ...resume, space_id: space }), await work.resume(id));
  assert.equal((await work.help()).schema, "marina.memory.workflow-guide.v1");
});

test("another principal goes on with a task only while its journal is shared", async () => {
  const { space, task, id } = await kiln();
  const successor = await join("successor");
  const theirs = successor.client.workflows(space, task.journal_space_id);
  await client.grant(space, successor.principalId, "reader");
  await client.grant(task.journal_space_id, successor.principalId, "writer");
  assert.equal((await theirs.resume(id, true)).goal, GOAL);

  const metrics = { model_calls: 3, input_tokens: 900, output_tokens: 60, cost_usd: 0.004 };
  const outcome = { task_id: id, rubric: "Nothing cracked", explanation: "All twelve rang true", metrics };
  const receipt = await theirs.feedback({ ...outcome, result: "pass" }, "verdict");
  const stored = await client.get(task.journal_space_id, receipt.id);
  assert("content" in stored);
  const { evaluator, metrics: reported } = JSON.parse(stored.content);
  assert.deepEqual([evaluator, reported], [successor.principalId, metrics]);

  await client.grant(task.journal_space_id, successor.principalId, null);
  await assert.rejects(theirs.resume(id), NotFoundError);
});

test("an episode moves to another space, and runs there", async () => {
  const { work, id } = await kiln();
  const elsewhere = client.workflows(await newSpace());
  const arrived = await elsewhere.importEpisode(await work.exportEpisode(id), {}, "arrive");
  assert.equal(arrived.status, "interrupted");
  assert.equal((await elsewhere.run(arrived.task_id, arrived.version)).retrieval.evidence.length, 2);
});

test("a recipe is compared, saved, listed and used", async () => {
  const { work, id, ran } = await kiln();
  const recipe = recipeOf({ retrieval: { selection: "records_first", max_results: 1 } });
  const [compared] = compareMemoryRecipes(await work.exportEpisode(id), [recipe]).candidates;
  assert.equal(compared?.status, "observed_only");
  const saved = await work.saveRecipe(recipe, "keep");
  assert.equal((await work.recipes()).results[0]?.id, saved.id);
  assert.deepEqual((await work.useRecipe(saved.id, 1, GOAL)).evidence, compared.evidence);
  assert.equal((await work.runRecipe(id, ran.version, saved.id, 1)).selected_recipe?.id, saved.id);
});

test("a watch repeats its events until they are acknowledged", async () => {
  const { space, note, work } = await kiln();
  await work.watch("peak", [note.id]);
  const waiting = work.poll("peak", { wait_ms: 20_000 });
  await client.revise(space, note.id, { expected_version: 1, content: "The kiln peaks at 1180 degrees" });
  const { changes } = await waiting;
  assert.equal(changes.events.map(({ operation }) => operation).join(), "memory.revised");

  const again = await work.poll("peak", 10);
  assert.deepEqual([again.changes.events, again.temporal_due], [changes.events, false]);
  await work.ack("peak", again.acknowledgement);
  const quiet = await work.poll("peak");
  assert.deepEqual(quiet.changes.events, []);
  await work.unwatch("peak", quiet.version);
  await assert.rejects(work.poll("peak"), { code: "watch_inactive" });
  const feed = await work.changes(0, [note.id], 1);
  assert.deepEqual([feed.events[0]?.operation, feed.has_more], ["memory.created", true]);
});

test("workflows run over the caller's transport, which may choose the space", async () => {
  const [sent, mcp] = [[] as OperationRequest[], mcpTransport(url, owner.token)];
  const work = new KeepsakeWorkflows(undefined, (request, options) => {
    sent.push(request);
    return mcp(request, options);
  });
  const task = await work.start("Mix the glaze", {}, "mix");
  assert.deepEqual(sent, [{ operation: "workflow", input: { action: "start", goal: "Mix the glaze" }, key: "mix" }]);
  assert.equal((await client.workflows(owner.spaceId).resume(task.task_id)).goal, "Mix the glaze");
  await assert.rejects(work.resume("absent"), { code: "task_not_found" });
});
