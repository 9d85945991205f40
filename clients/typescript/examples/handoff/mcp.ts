import { KeepsakeError, type Transport } from "keepsake";

type Outcome = { ok: true; result: unknown } | { ok: false; error: { status: number; code: string; message: string } };

/** Operations through the `memory_service` tool, as an agent that lives in an MCP host would send them. */
export function mcpTransport(url: string, token: string): Transport {
  return async (request, { signal }) => {
    const params = { name: "memory_service", arguments: request };
    const response = await fetch(`${url}/mcp`, {
      method: "POST",
      headers: {
        Authorization: `Bearer ${token}`,
        Accept: "application/json, text/event-stream",
        "Content-Type": "application/json",
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
      signal,
    });
    const reply = (await response.json()) as { result?: { structuredContent?: Outcome } };
    const outcome = reply.result?.structuredContent;
    if (!outcome) throw new Error(`the tool did not run: ${JSON.stringify(reply)}`);
    if (!outcome.ok) throw new KeepsakeError(outcome.error);
    return outcome.result;
  };
}
