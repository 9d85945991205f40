import type { Operation } from "./openapi.js";

/** These have methods with signatures of their own, in src. */
const BY_HAND = /^(docs_.*|assist_.*|workflow|grant|capture|create_space|ensure_space|federated_retrieve)$/;

export function routesModule(operations: Operation[]): string {
  const rows = operations.map(({ name, method, path }) => JSON.stringify([name, { method, path }]));
  return `import type { Route } from "../route.js";

    export const routes = new Map<string, Route>([${rows.join(",")}]);`;
}

export function methodsModule(operations: Operation[]): string {
  const methods = operations.filter(({ name }) => !BY_HAND.test(name)).map(method);
  return `import { type KeyOrOptions, send, type Transport } from "../transport.js";
    import type { Input, Result } from "../types.js";

    export class Operations {
      readonly #transport: Transport;

      constructor(transport: Transport) { this.#transport = transport; }

      ${methods.join("\n\n")}
    }`;
}

/** Its arguments are what the path holds, then any other input, then options. */
function method({ name, summary, path, input }: Operation): string {
  const parts: [present: boolean, parameter: string, field: string][] = [
    [path.includes("{space}"), "space: string", "space_id: space"],
    [path.includes("{id}"), "id: string", "id"],
    [
      Object.keys(input.properties ?? {}).length > 0,
      `input${input.required?.length ? "" : "?"}: Input<"${name}">`,
      "input",
    ],
  ];
  const present = parts.filter(([isPresent]) => isPresent);
  const parameters = [...present.map(([, parameter]) => parameter), "options?: KeyOrOptions"];
  const fields = [`operation: "${name}"`, ...present.map(([, , field]) => field)];
  const camelCase = name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return `/** ${summary} */
    ${camelCase}(${parameters.join(", ")}): Promise<Result<"${name}">> {
      return send(this.#transport, { ${fields.join(", ")} }, options);
    }`;
}
