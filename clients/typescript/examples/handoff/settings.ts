import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import type { ModelSettings } from "./model.js";

export const USAGE = "Arguments: FOLDER MAX_USD --url URL --model NAME --input-price USD --output-price USD";

export function readSettings(): { folder: string; cap: number; model: ModelSettings } {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { url: text, model: text, "input-price": text, "output-price": text, "limit-field": text },
  });
  if (!positionals[0] || !values.url || !values.model) throw new Error("FOLDER, --url and --model are required");
  const cap = dollars("MAX_USD", positionals[1]);
  const model = {
    url: values.url,
    name: values.model,
    inputPrice: dollars("--input-price", values["input-price"]),
    outputPrice: dollars("--output-price", values["output-price"]),
    limitField: values["limit-field"] ?? "max_completion_tokens",
  };
  const folder = resolve(positionals[0]);
  if (isInRepository(folder)) throw new Error("FOLDER must be outside any git repository, so no report is committed");
  mkdirSync(folder, { recursive: true });
  return { folder, cap, model };
}

function dollars(name: string, text = ""): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new Error(`${name} must be an amount in dollars, such as 0.5`);
  return Number(text);
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
