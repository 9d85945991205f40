import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { fileURLToPath } from "node:url";
import type { Message } from "../examples/handoff/model.js";
import { type Handler, reply, startMock } from "./mock.js";

const CHECK = fileURLToPath(new URL("../examples/handoff/check.js", import.meta.url));

/** A model that knows only what each request tells it. `edit` spoils the note that it leaves. */
function model(edit = (note: string) => note, reportsUsage = true): Handler {
  return (response, request) => {
    const messages: Message[] = JSON.parse(request.body).messages;
    const results = messages.filter(({ role }) => role === "tool").map(({ content }) => JSON.parse(content ?? ""));
    const { version, evidence } = results.at(-1) ?? {};
    const status = messages[1]?.content?.includes("interrupted") ? "interrupted" : "completed";
    const next_action = edit(`${request.body.match(/CHG-\d+/)} ${evidence}`);
    const name = ["resume", "run", "finish"][results.length];
    const call = { id: "call", function: { name, arguments: JSON.stringify({ version, status, next_action }) } };
    const choices = [{ message: { role: "assistant", content: null, tool_calls: [call] } }];
    const usage = reportsUsage ? { prompt_tokens: 1000, completion_tokens: 500 } : undefined;
    reply(200, { choices, usage })(response, request);
  };
}

/** At these prices, a call that reports its usage costs $0.002. */
async function check(t: TestContext, cap: string, handler: Handler, prepare?: (folder: string) => void) {
  const { url, seen } = await startMock(t, handler);
  const folder = mkdtempSync(join(tmpdir(), "handoff-"));
  t.after(() => rmSync(folder, { recursive: true }));
  prepare?.(folder);
  const words = [CHECK, folder, cap, "--url", `${url}/v1`, "--model", "mock", "--input-price=1", "--output-price=2"];
  const env = { ...process.env, OPENAI_API_KEY: "model-key" };
  const status = await new Promise((end) =>
    execFile(process.execPath, words, { env }, (error) => end(error?.code ?? 0)),
  );
  const file = join(folder, "report.json");
  return { status, seen, report: existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined };
}

test("two fresh processes finish the task, and the second is told what changed", async (t) => {
  const { status, seen, report } = await check(t, "0.5", model());
  assert.deepEqual([status, report.failed, report.usage.model_calls], [0, [], 6]);
  assert.equal(report.usage.cost_usd.toFixed(6), "0.012000");
  assert.notEqual(report.agents[0].pid, report.agents[1].pid);
  assert.deepEqual([seen[0]?.path, seen[0]?.headers.authorization], ["/v1/chat/completions", "Bearer model-key"]);
  assert.doesNotMatch(seen[3]?.body ?? "", /CHG-/);
  assert.match(seen[4]?.body ?? "", /CHG-.*"changed/);
});

test("the check fails if the first agent does not pass on what only it knew", async (t) => {
  const forgetful = model((note) => note.replace(/CHG-\d+/, ""));
  const { status, report } = await check(t, "0.5", forgetful);
  assert.deepEqual([status, report.failed], [1, ["has_ticket"]]);
});

test("the agents share one cap, and stop before a call that could pass it", async (t) => {
  const { status, seen, report } = await check(t, "0.011", model());
  assert.deepEqual([status, seen.length, report.usage.cost_usd <= 0.011], [1, 4, true]);
  assert.match(report.agents[1].error, /could pass the cap/);
});

test("a call that fails or reports no usage is charged in full", async (t) => {
  for (const handler of [reply(500, ""), model(undefined, false)]) {
    const { status, seen, report } = await check(t, "0.006", handler);
    assert.deepEqual([status, seen.length, report.usage.output_tokens], [1, 1, 1024]);
  }
});

test("a cap that is no number, or a folder in a repository, is refused before any call", async (t) => {
  const inRepository = await check(t, "0.5", model(), (folder) => mkdirSync(join(folder, ".git")));
  for (const refused of [inRepository, await check(t, "plenty", model())]) {
    assert.deepEqual(refused, { status: 2, seen: [], report: undefined });
  }
});
