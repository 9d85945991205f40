// One request to the server, and noticing when no answer comes.

import { fill, h } from "./dom.js";
import { Failure } from "./failure.js";

const SLOW_MS = 4000;
const PATIENCE_MS = 30_000;
/** How often a request that the server's rate limit turned away is sent again. */
const RETRIES = 10;

export const slowness = h("div", { class: "slowness", role: "status" });
const overdue = new Set();

function showSlowness() {
  fill(slowness, overdue.size > 0 && h("div", "notice warn", "Keepsake has not answered yet. Still waiting…"));
}

/** @param {string} path @param {string} token @param {object} body */
async function exchange(path, token, body) {
  const request = new AbortController();
  const timers = [
    setTimeout(() => overdue.add(request) && showSlowness(), SLOW_MS),
    setTimeout(() => request.abort(), PATIENCE_MS),
  ];
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  try {
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal: request.signal });
    // A proxy's error page is no JSON.
    return {
      status: response.status,
      reply: await (response.ok ? response.json() : response.json().catch(() => ({}))),
    };
  } catch {
    const cause = request.signal.aborted ? `did not answer in ${PATIENCE_MS / 1000} seconds` : "does not answer";
    throw new Failure(`Keepsake ${cause}. Check that it is still running.`, "no_answer");
  } finally {
    timers.forEach(clearTimeout);
    if (overdue.delete(request)) showSlowness();
  }
}

/** @param {string} path @param {string} token @param {object} body */
export async function post(path, token, body = {}) {
  for (let tries = 0; ; tries++) {
    const { status, reply } = await exchange(path, token, body);
    if (status === 200) return reply;
    if (status !== 429 || tries === RETRIES) throw Failure.of(status, reply.error);
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
