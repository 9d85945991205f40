import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";

export interface Seen {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  at: number;
}

export type Handler = (response: ServerResponse, request: Seen) => unknown;

/** A server on loopback that gives each request to the next handler, and all further ones to the last. */
export async function startMock(t: TestContext, ...handlers: Handler[]) {
  const seen: Seen[] = [];
  const server = createServer(async (incoming, response) => {
    const { method = "", url: path = "", headers } = incoming;
    const request = { method, path, headers, body: await text(incoming), at: Date.now() };
    const handler = handlers[seen.length] ?? handlers.at(-1);
    seen.push(request);
    handler?.(response, request);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

export function reply(status: number, body: unknown, headers: Record<string, string> = {}): Handler {
  return (response) => response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
}
