import type { Evidence, KeepsakeWorkflows, WorkflowInput } from "keepsake";

interface Arguments {
  version: number;
  status: WorkflowInput<"finish">["status"];
  next_action: string;
}

const tool = (name: string, description: string, properties: object) => ({
  type: "function",
  function: { name, description, parameters: { type: "object", properties, required: Object.keys(properties) } },
});
const version = { type: "integer", description: "The task's latest version." };

export const TOOLS = [
  tool("resume", "Reads the task: its goal, version, saved next step, and which evidence has changed.", {}),
  tool("run", "Retrieves current evidence for the goal, and records it on the task.", { version }),
  tool("finish", "Ends your work on the task. Only next_action reaches whoever comes after you.", {
    version,
    status: { type: "string", enum: ["completed", "interrupted", "failed"] },
    next_action: { type: "string" },
  }),
];

const textOf = (item: Evidence) => (item.kind === "record" ? item.content : item.text);

/** Gives the model only what it needs, since every byte is paid for on each later call. */
export async function callTool(work: KeepsakeWorkflows, task: string, name: string, given: Arguments) {
  switch (name) {
    case "resume": {
      const { goal, version, episode, premises } = await work.resume(task);
      return { goal, version, next_action: episode.next_action, premises: premises.map(({ state }) => state) };
    }
    case "run": {
      const { version, retrieval } = await work.run(task, given.version, { selection: "balanced" });
      return { version, evidence: retrieval.evidence.map(textOf) };
    }
    case "finish":
      return { status: (await work.finish(task, given.version, given.status, given.next_action)).status };
    default:
      throw new Error(`there is no tool ${name}`);
  }
}
