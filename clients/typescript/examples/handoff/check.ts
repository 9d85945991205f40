// Checks that a model can hand a task to a fresh agent. It measures this one chain, and not usefulness in general.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../../scripts/sandbox.js";
import { handOff } from "./handoff.js";
import { readSettings, USAGE } from "./settings.js";

function settingsOrExit() {
  try {
    return readSettings();
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

const { folder, cap, model } = settingsOrExit();
const sandbox = new Sandbox();
const report = await handOff(sandbox, model, cap).finally(() => sandbox.close());
const file = join(folder, "report.json");
writeFileSync(file, `${JSON.stringify(report, null, 2)}\n`);

for (const { error } of report.agents) if (error) console.error(error);
const verdict = report.passed ? "Passed" : `Failed (${report.failed.join(", ")})`;
console.log(`${verdict}: ${report.usage.model_calls} calls, $${report.usage.cost_usd.toFixed(4)}. See ${file}`);
process.exitCode = report.passed ? 0 : 1;
