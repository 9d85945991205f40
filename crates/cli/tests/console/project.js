// A made-up project in a throwaway home, and the real binary's servers over it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

if (!process.env.KEEPSAKE_BIN) throw new Error("Set KEEPSAKE_BIN to the built binary.");
const binary = resolve(process.env.KEEPSAKE_BIN);

export class Project {
  #root = mkdtempSync(join(tmpdir(), "keepsake-console-"));
  #servers = [];
  #options = {
    cwd: join(this.#root, "billing"),
    env: { PATH: process.env.PATH, HOME: this.#root, KEEPSAKE_HOME: join(this.#root, "home") },
  };

  constructor() {
    mkdirSync(this.#options.cwd);
    execFileSync("git", ["init", "-q"], this.#options);
  }

  write(path, text) {
    const file = join(this.#options.cwd, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }

  remove(path) {
    rmSync(join(this.#options.cwd, path));
  }

  run(...args) {
    return JSON.parse(execFileSync(binary, [...args, "--json"], { ...this.#options, stdio: "pipe" }));
  }

  api(operation, input = {}) {
    return this.run("api", JSON.stringify({ operation, input }));
  }

  hook(event) {
    execFileSync(binary, ["hook", "claude-code"], { ...this.#options, input: JSON.stringify(event) });
  }

  /** Issues a token for `serve`. */
  token(name, ...args) {
    const file = join(this.#root, `${name}.json`);
    this.run("init", "--credentials", file, ...args);
    return JSON.parse(readFileSync(file, "utf8")).token;
  }

  /** Starts `ui` or `serve` on a free port, and gives the address that it prints. */
  async start(command) {
    const args = [command, "--port", "0", "--json"];
    const server = spawn(binary, args, { ...this.#options, stdio: "pipe" });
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
