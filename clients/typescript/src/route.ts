import { routes } from "./generated/routes.js";
import type { OperationRequest } from "./transport.js";

export interface Route {
  method: string;
  path: string;
}

/** An operation as HTTP carries it. */
export function encode({ operation, space_id, id, input }: OperationRequest): Route & { body: string | null } {
  const route = routes.get(operation);
  if (!route) throw new TypeError(`no route has the operation ${operation}`);
  const fields: Record<string, unknown> = { ...input, ...(id == null ? {} : { id }) };
  const path = route.path.replace(/\{(\w+)\}/g, (_, name: string) => {
    if (name === "space") return segment(name, space_id);
    const value = fields[name];
    delete fields[name];
    return segment(name, value);
  });
  return route.method === "GET" || route.method === "DELETE"
    ? { ...route, path: path + query(fields), body: null }
    : { ...route, path, body: JSON.stringify(fields) };
}

/** A URL drops these segments however they are escaped, and the request would reach another route. */
function segment(name: string, value: unknown): string {
  if (typeof value !== "string" || ["", ".", ".."].includes(value)) {
    throw new TypeError(`${name} cannot be ${JSON.stringify(value)}`);
  }
  return encodeURIComponent(value);
}

function query(fields: Record<string, unknown>): string {
  const pairs = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) {
    if (value != null) pairs.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  return pairs.size > 0 ? `?${pairs}` : "";
}
