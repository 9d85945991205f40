// Writes src/generated from the binary's OpenAPI document. With --check, it only fails if that would change anything.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { methodsModule, routesModule } from "./methods.js";
import { type Document, operationsOf } from "./openapi.js";
import { Sandbox } from "./sandbox.js";
import { schemasModule } from "./schemas.js";

const HEADER = "// Generated from the server's OpenAPI document by `npm run generate`. Do not edit.\n\n";
const BIOME = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");

async function fetchDocument(): Promise<Document> {
  const sandbox = new Sandbox();
  try {
    const response = await fetch(`${await sandbox.serve([], { KEEPSAKE_LOG: "error" })}/v1/memory/openapi.json`);
    return (await response.json()) as Document;
  } finally {
    await sandbox.close();
  }
}

const document = await fetchDocument();
const operations = operationsOf(document);
const modules = {
  schemas: await schemasModule(document, operations),
  routes: routesModule(operations),
  operations: methodsModule(operations),
};
for (const [name, source] of Object.entries(modules)) {
  const path = `src/generated/${name}.ts`;
  const format = [BIOME, "format", `--stdin-file-path=${path}`];
  const text = execFileSync(process.execPath, format, { input: HEADER + source, encoding: "utf8" });
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${path} is out of date; run \`npm run generate\` in clients/typescript`);
    process.exitCode = 1;
  }
}
