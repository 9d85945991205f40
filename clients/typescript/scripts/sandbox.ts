import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

export interface Credentials {
  token: string;
  principalId: string;
  spaceId: string;
}

/** The binary that `KEEPSAKE_BIN` names, with a home folder that is thrown away afterwards. */
export class Sandbox {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "keepsake-")));
  #server: ChildProcess | undefined;

  async run(...words: string[]): Promise<string> {
    return (await promisify(execFile)(binary(), words, this.#place())).stdout;
  }

  async credentials(name: string, ...flags: string[]): Promise<Credentials> {
    const file = join(this.home, `${name}.json`);
    await this.run("init", "--name", name, "--credentials", file, ...flags);
    return JSON.parse(readFileSync(file, "utf8"));
  }

  /** Starts a server on a free port of loopback, and gives its URL. */
  async serve(flags: string[] = [], variables: Record<string, string> = {}): Promise<string> {
    const words = ["serve", "--port", "0", "--embeddings", "none", ...flags];
    const server = spawn(binary(), words, { ...this.#place(variables), stdio: ["ignore", "pipe", "inherit"] });
    await once(server, "spawn");
    this.#server = server;
    for await (const line of createInterface(server.stdout)) return line.replace("Listening on ", "");
    throw new Error("the server stopped before it listened");
  }

  async close(): Promise<void> {
    if (this.#server?.kill("SIGKILL")) await once(this.#server, "exit");
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  #place(variables: Record<string, string> = {}) {
    const { PATH, SYSTEMROOT } = process.env;
    const homes = { HOME: this.home, USERPROFILE: this.home, KEEPSAKE_HOME: join(this.home, ".keepsake") };
    return { cwd: this.home, env: { PATH, SYSTEMROOT, KEEPSAKE_LOG: "warn", ...homes, ...variables } };
  }
}

function binary(): string {
  const path = process.env.KEEPSAKE_BIN;
  if (!path) throw new Error("set KEEPSAKE_BIN to the path of the keepsake binary");
  return resolve(path);
}
