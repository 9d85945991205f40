// One agent. It starts with only the assignment on its standard input, and prints its report.
import { json } from "node:stream/consumers";
import { KeepsakeClient, KeepsakeWorkflows } from "keepsake";
import { mcpTransport } from "./mcp.js";
import { CappedModel, type Message, type ModelSettings, type Usage } from "./model.js";
import { callTool, TOOLS } from "./tools.js";

export interface Assignment {
  via: "http" | "mcp";
  url: string;
  token: string;
  space: string;
  journal: string;
  task: string;
  instruction: string;
  model: ModelSettings;
  cap: number;
}

export interface AgentReport {
  pid: number;
  usage: Usage;
  error?: string;
}

const MOST_TURNS = 8;
const SYSTEM = "You work on one saved task, through tools. Call resume, then run, and end with finish.";

async function act({ via, url, token, space, journal, task, instruction }: Assignment, model: CappedModel) {
  const work =
    via === "http"
      ? new KeepsakeClient(url, token).workflows(space, journal)
      : new KeepsakeWorkflows(space, mcpTransport(url, token), journal);
  const messages: Message[] = [
    { role: "system", content: SYSTEM },
    { role: "user", content: instruction },
  ];
  for (let turn = 0; turn < MOST_TURNS; turn++) {
    const reply = await model.complete(messages, TOOLS);
    messages.push(reply);
    if (!reply.tool_calls?.length) messages.push({ role: "user", content: "Go on, with a tool." });
    for (const { id, function: call } of reply.tool_calls ?? []) {
      let result: object;
      try {
        result = await callTool(work, task, call.name, JSON.parse(call.arguments || "{}"));
        if (call.name === "finish") return;
      } catch (error) {
        // The model can mend its own mistakes, such as an old version.
        result = { error: String(error) };
      }
      messages.push({ role: "tool", tool_call_id: id, content: JSON.stringify(result) });
    }
  }
  throw new Error(`the agent did not finish in ${MOST_TURNS} turns`);
}

const assignment = (await json(process.stdin)) as Assignment;
const model = new CappedModel(assignment.model, assignment.cap);
const report: AgentReport = { pid: process.pid, usage: model.usage };
await act(assignment, model).catch((error: Error) => {
  report.error = error.message;
});
console.log(JSON.stringify(report));
