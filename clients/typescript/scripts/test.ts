// Node 20 expands no patterns, and neither does the shell of Windows.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";

const files = readdirSync("tests")
  .filter((name) => name.endsWith(".test.ts"))
  .map((name) => `build/tests/${name.replace(/ts$/, "js")}`);
process.exitCode = spawnSync(process.execPath, ["--test", ...files], { stdio: "inherit" }).status ?? 1;
