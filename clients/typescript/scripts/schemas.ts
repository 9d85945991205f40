import openapiTS, { astToString, type OpenAPI3 } from "openapi-typescript";
import type { Document, Operation, Schema } from "./openapi.js";

/** The document's schemas as types, with tables of the inputs and results of operations and of workflow actions. */
export async function schemasModule(document: Document, operations: Operation[]): Promise<string> {
  const plain = operations.filter(({ name }) => name !== "workflow");
  const workflow = operations.find(({ name }) => name === "workflow");
  const byAction = (schemas: Schema[] = []) =>
    table(schemas.map((schema) => [String(schema.title).replace(/ result$/, ""), schema]));
  const schemas = {
    ...document.components.schemas,
    Inputs: table(plain.map(({ name, input }) => [name, input])),
    Results: table(plain.map(({ name, result }) => [name, result])),
    ActionInputs: byAction(workflow?.input.oneOf),
    ActionResults: byAction(workflow?.result.anyOf),
  };
  const typed: OpenAPI3 = JSON.parse(
    JSON.stringify({ openapi: "3.1.0", info: { title: "Keepsake", version: "1" }, components: { schemas } }),
    simplify,
  );
  return astToString(await openapiTS(typed, { defaultNonNullable: false, emptyObjectsUnknown: true }));
}

function table(rows: [string, Schema][]): Schema {
  return { type: "object", properties: Object.fromEntries(rows), required: rows.map(([name]) => name) };
}

/** Rewrites what openapi-typescript would get wrong, or turn into noise. */
function simplify(key: string, value: unknown): unknown {
  if ((key === "format" || key === "title") && typeof value === "string") return undefined;
  if (typeof value === "object" && value !== null && "$ref" in value && "properties" in value) {
    // It ignores whatever stands beside a reference, which would lose the `kind` of evidence.
    const { $ref, ...rest } = value;
    return { allOf: [{ $ref }, rest] };
  }
  return value;
}
