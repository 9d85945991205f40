import { KeepsakeError } from "./errors.js";

/** Status 0 is no reply. */
const PASSING = new Set([0, 408, 429, 502, 503, 504]);
/** A longer `Retry-After` is the caller's to wait out. */
const LONGEST_WAIT_MS = 60_000;

interface Policy {
  maxRetries: number;
  signal: AbortSignal | undefined;
}

export async function withRetries<Result>(attempt: () => Promise<Result>, policy: Policy): Promise<Result> {
  for (let retries = 0; ; retries++) {
    policy.signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof KeepsakeError) || retries >= policy.maxRetries) throw error;
      const wait = error.retryAfterMs ?? Math.min(250 * 2 ** retries, 8000);
      if (!PASSING.has(error.status) || wait > LONGEST_WAIT_MS) throw error;
      // Callers that were refused together should not come back together.
      await pause(wait * (1 + Math.random() / 4), policy.signal);
    }
  }
}

/** Ends early if the signal aborts. */
function pause(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", end);
  });
}
