export interface Schema {
  [keyword: string]: unknown;
  title?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  oneOf?: Schema[];
  anyOf?: Schema[];
}

interface Body {
  content: { "application/json": { schema: Schema } };
}

interface Described {
  operationId: string;
  summary: string;
  parameters?: ({ name: string; in: string; required?: boolean; schema?: Schema } & Partial<Body>)[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

export interface Document {
  paths: Record<string, Record<string, Described>>;
  components: { schemas: Record<string, Schema> };
}

export interface Operation {
  name: string;
  summary: string;
  method: string;
  path: string;
  /** The body or the query, without what the path holds. */
  input: Schema;
  result: Schema;
}

const schemaOf = (body: Partial<Body> | undefined) => body?.content?.["application/json"].schema;

/** The operations under `/v1/memory`, which leaves out the probes for load balancers. */
export function operationsOf(document: Document): Operation[] {
  return Object.entries(document.paths)
    .filter(([path]) => path.startsWith("/v1/memory"))
    .flatMap(([path, methods]) => Object.entries(methods).map(([method, about]) => operation(path, method, about)));
}

function operation(path: string, method: string, described: Described): Operation {
  const { operationId: name, summary, parameters = [], requestBody, responses } = described;
  const query = parameters.filter((parameter) => parameter.in === "query");
  const properties = Object.fromEntries(query.map((field) => [field.name, field.schema ?? schemaOf(field) ?? {}]));
  const required = query.filter((field) => field.required).map((field) => field.name);
  return {
    name,
    summary,
    method: method.toUpperCase(),
    path,
    input: schemaOf(requestBody) ?? { type: "object", properties, required },
    result: schemaOf(responses["200"] ?? responses["201"]) ?? {},
  };
}
