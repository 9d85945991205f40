import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { KeepsakeClient } from "keepsake";
import type { Sandbox } from "../../scripts/sandbox.js";
import type { AgentReport, Assignment } from "./agent.js";
import { type ModelSettings, noUsage, type Usage } from "./model.js";

const AGENT = fileURLToPath(new URL("agent.js", import.meta.url));
const GOAL = "Write the ferry service's probe line: its port, its probe path and the change ticket";

/** Two agents finish one task. Its facts are random, and each can reach the second agent only through Keepsake. */
export async function handOff(sandbox: Sandbox, model: ModelSettings, cap: number) {
  const [owner, successor] = [await sandbox.credentials("first"), await sandbox.credentials("second")];
  const url = await sandbox.serve();
  const [client, space] = [new KeepsakeClient(url, owner.token), owner.spaceId];
  const digits = () => String(randomInt(10_000, 60_000));
  const [port, ticket, oldPath, newPath] = [digits(), `CHG-${digits()}`, `/alive-${digits()}`, `/ready-${digits()}`];
  const savePath = (path: string) =>
    client.remember(space, { key: "probe", content: `The ferry service's probe path is ${path}` });

  await client.capture(space, `The ferry service listens on port ${port}.`);
  await savePath(oldPath);
  const work = client.workflows(space);
  const { task_id: task, journal_space_id: journal } = await work.start(GOAL);
  await client.grant(space, successor.principalId, "reader");
  await client.grant(journal, successor.principalId, "writer");

  const agents: AgentReport[] = [];
  const assign = async (via: Assignment["via"], token: string, instruction: string) => {
    const left = cap - total(agents).cost_usd;
    agents.push(await runAgent({ via, url, token, space, journal, task, instruction, model, cap: left }));
    return work.resume(task);
  };

  const leave = `The change ticket is ${ticket}. Gather evidence, then finish as interrupted, and pass the ticket on.`;
  const handedOver = (await assign("http", owner.token, leave)).status === "interrupted";
  await savePath(newPath);
  const between = await work.resume(task);
  const complete = "Take over the task. Finish it as completed, with the line that its goal asks for as next_action.";
  const { status, episode } = handedOver ? await assign("mcp", successor.token, complete) : between;

  const answer = episode.next_action;
  const checks = {
    handed_over: handedOver,
    change_was_flagged: between.premises.some(({ state }) => state === "changed"),
    completed_by_successor: status === "completed" && episode.executed_by === successor.principalId,
    has_port: answer.includes(port),
    has_ticket: answer.includes(ticket),
    has_current_path: answer.includes(newPath),
    within_cap: total(agents).cost_usd <= cap,
  };
  const failed = Object.entries(checks).flatMap(([name, holds]) => (holds ? [] : [name]));
  await work.feedback({
    task_id: task,
    rubric: "A fresh agent gave the port, the current path and the ticket, within the cap",
    result: failed.length === 0 ? "pass" : "fail",
    explanation: `Failed checks: ${failed.join(", ") || "none"}`,
    metrics: total(agents),
  });
  return { passed: failed.length === 0, failed, answer, model: model.name, cap_usd: cap, usage: total(agents), agents };
}

async function runAgent(assignment: Assignment): Promise<AgentReport> {
  const agent = spawn(process.execPath, [AGENT], { stdio: ["pipe", "pipe", "inherit"] });
  // Arguments would show the token to other users of the machine.
  agent.stdin.end(JSON.stringify(assignment));
  try {
    return (await json(agent.stdout)) as AgentReport;
  } catch {
    // Nobody knows what it spent, so it is charged all that it could have.
    return { pid: agent.pid ?? 0, usage: { ...noUsage(), cost_usd: assignment.cap }, error: "the agent crashed" };
  }
}

function total(agents: AgentReport[]): Usage {
  const sum = noUsage();
  for (const field of Object.keys(sum) as (keyof Usage)[]) {
    for (const { usage } of agents) sum[field] += usage[field];
  }
  return sum;
}
