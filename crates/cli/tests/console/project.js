// A made-up project in a throwaway home, and the real binary's servers over it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

if (!process.env.KEEPSAKE_BIN) throw new Error("Set KEEPSAKE_BIN to the built binary.");
const binary = resolve(process.env.KEEPSAKE_BIN);

export class Project {
  #root;
  #options;
  #servers;

  /** With another's `root`, it is a second project of the same user. */
  constructor(name = "billing", root = mkdtempSync(join(tmpdir(), "keepsake-console-")), servers = []) {
    this.#root = root;
    this.#servers = servers;
    this.folder = join(realpathSync(root), name);
    this.#options = {
      cwd: this.folder,
      env: { PATH: process.env.PATH, HOME: root, KEEPSAKE_HOME: join(root, "home") },
    };
    mkdirSync(this.folder);
    this.git("init", "-q");
  }

  beside(name) {
    return new Project(name, this.#root, this.#servers);
  }

  git(...args) {
    execFileSync("git", ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", ...args], this.#options);
  }

  commit(subject) {
    this.git("add", "-A");
    this.git("commit", "-qm", subject);
  }

  read(path) {
    return readFileSync(join(this.folder, path), "utf8");
  }

  /** Learns a Claude Code transcript. A step is `[role, text]`, or `[tool, input, error]`. */
  learn(sessionId, steps, start = Date.now() - 3_600_000) {
    const records = steps.flatMap(([who, what, error], at) => {
      const timestamp = new Date(start + at * 1000).toISOString();
      const record = (type, content) => {
        const uuid = `${sessionId}-${at}-${type}`;
        return { type, sessionId, cwd: this.folder, uuid, timestamp, message: { role: type, content } };
      };
      if (typeof what === "string") return [record(who, [{ type: "text", text: what }])];
      const id = `${sessionId}-call-${at}`;
      return [
        record("assistant", [{ type: "tool_use", id, name: who, input: what }]),
        record("user", [{ type: "tool_result", tool_use_id: id, content: error ?? "ok", is_error: Boolean(error) }]),
      ];
    });
    const file = join(this.#root, `${sessionId}.jsonl`);
    writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
    this.run("learn", file);
  }

  write(path, text) {
    const file = join(this.#options.cwd, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }

  remove(path) {
    rmSync(join(this.#options.cwd, path), { recursive: true });
  }

  run(...args) {
    return JSON.parse(execFileSync(binary, [...args, "--json"], { ...this.#options, stdio: "pipe" }));
  }

  api(operation, input = {}) {
    const options = {
      ...this.#options,
      input: JSON.stringify({ operation, input }),
      maxBuffer: 1 << 28,
      stdio: "pipe",
    };
    return JSON.parse(execFileSync(binary, ["api", "-", "--json"], options));
  }

  /** What an agent gets from one of the MCP tools. */
  tool(name, input) {
    const client = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
    const messages = [
      { id: 0, method: "initialize", params: client },
      { method: "notifications/initialized" },
      { id: 1, method: "tools/call", params: { name, arguments: input } },
    ];
    const lines = messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");
    const replies = execFileSync(binary, ["mcp"], { ...this.#options, input: lines, encoding: "utf8" });
    return JSON.parse(replies.trim().split("\n").at(-1)).result;
  }

  hook(event) {
    execFileSync(binary, ["hook", "claude-code"], { ...this.#options, input: JSON.stringify(event) });
  }

  /** Issues a token for `serve`. */
  credentials(name, ...args) {
    const file = join(this.#root, `${name}.json`);
    this.run("init", "--credentials", file, ...args);
    return { file, ...JSON.parse(readFileSync(file, "utf8")) };
  }

  /** Starts `ui` or `serve` on a free port, and gives the address that it prints. */
  async start(command, flags = [], program = binary) {
    const args = [command, "--port", "0", "--json", ...flags];
    const server = spawn(program, args, { ...this.#options, stdio: "pipe" });
    let log = "";
    server.stderr.on("data", (text) => {
      log += text;
    });
    this.#servers.push({ server, exited: once(server, "exit") });
    for await (const line of createInterface(server.stdout)) return JSON.parse(line).url;
    throw new Error(`keepsake ${command} printed no address: ${log}`);
  }

  async close() {
    for (const { server } of this.#servers) server.kill();
    await Promise.all(this.#servers.map(({ exited }) => exited));
    rmSync(this.#root, { recursive: true });
  }
}

/** Gives every view something to show. */
export function fill(project) {
  const note = (key, title, content, more) => project.api("remember", { key, title, content, ...more }).id;
  const say = (session_id, author, content) => project.api("capture", { session_id, author, content }).id;

  project.write("src/retry.rs", "pub const MAX_ATTEMPTS: u32 = 5;\n");
  project.write(
    "docs/webhooks.md",
    "# Webhooks\n\nThe payment provider resends a webhook until it gets a 2xx reply.\nEvents may arrive twice.\n",
  );
  project.run("add", "docs");
  const guide = project.api("get", { id: "docs/webhooks.md" }).id;

  const request = "Find out why some invoices were charged twice";
  const reply = "A retried webhook was handled twice, because the handler timed out after the charge.";
  project.api("track_session", { id: "double-charge", host: "claude-code", request });
  project.api("track_session", { id: "double-charge", reply });
  say("double-charge", "user", request);
  const finding = say("double-charge", "assistant", reply);

  const delivery = note("webhooks/delivery", "Webhooks arrive at least once", "The provider may send an event twice.", {
    source_ids: [guide],
  });
  const cause = note("incidents/double-charge", "Cause of the double charges", "A slow handler ran twice.", {
    type: "observation",
    source_ids: [finding],
  });
  const rule = "Store each webhook's event id before charging, and skip an id that is already stored.";
  const title = "Deduplicate webhooks by event id";
  const decision = { type: "decision", author: "claude-code", depends_on: [delivery, cause] };
  note("webhooks/dedupe", title, `${rule}\nKeep ids for 24 hours.`, decision);
  const dedupe = note("webhooks/dedupe", title, `${rule}\nKeep ids for 7 days, since retries last 3 days.`, {
    ...decision,
    reason: "Retries outlast a day",
  });
  note("webhooks/cleanup", "Prune event ids nightly", "A nightly job deletes old event ids.", { depends_on: [dedupe] });
  const rival = note("webhooks/once", "The queue drops duplicates", "Webhook handlers need no check of their own.");
  project.api("graph_contradict", { a: dedupe, b: rival });

  note("retry/attempts", "Charges are tried five times", "A failed charge is retried until its fifth attempt.", {
    files: ["src/retry.rs"],
  });
  project.write("src/retry.rs", "pub const MAX_ATTEMPTS: u32 = 8;\n");

  const port = note("staging/port", "Staging port", "Staging listens on port 8080.");
  note("staging/health", "Health check address", "Probe staging at :8080/health.", { depends_on: [port] });
  project.api("workflow", { action: "start", task_id: "deploy", goal: "Deploy billing to staging" });
  const task = { task_id: "deploy", expected_version: 1 };
  project.api("workflow", { action: "run", ...task });
  const next_action = "Run the migration, then probe the health check";
  project.api("workflow", { action: "finish", ...task, expected_version: 3, status: "interrupted", next_action });
  note("staging/port", "Staging port", "Staging listens on port 8443.");

  for (const days of [60, 90]) {
    const claim = { subject: "refunds", predicate: "window_days", object: { kind: "literal", value: days } };
    note(`refunds/${days}`, `Refund window of ${days} days`, `Refunds are open for ${days} days.`, { claim });
  }

  project.api("learn_transcript", {
    session_id: "tooling",
    records: [
      { role: "user", content: "From now on, always run migrations with --dry-run first." },
      {
        role: "assistant",
        content: "Done.\n\n## Key learnings\n\n- Invoice totals are stored in cents, never as floats.",
      },
    ],
  });

  const body =
    "# Refunds\n\nRefunds go back to the **original** card.\n\n- Check `refunded_at` first\n- See [[keepsake/guide]]";
  project.run("docs", "create", "billing/refunds", body, "--store", "project", "--when", "When handling a refund.");
}
