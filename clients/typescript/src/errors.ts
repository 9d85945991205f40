interface Details {
  status: number;
  code: string;
  message: string;
  next?: string | undefined;
  retryAfterMs?: number | undefined;
  key?: string | undefined;
  cause?: unknown;
}

/** A call that failed. */
export class KeepsakeError extends Error {
  override name = "KeepsakeError";
  /** The HTTP status, or 0 if no reply came. */
  readonly status: number;
  /** Stable. The client's own are `connection_failed`, `timeout` and `unexpected_response`. */
  readonly code: string;
  /** The step to take. */
  readonly next: string | undefined;
  readonly retryAfterMs: number | undefined;
  /** The idempotency key that was sent. Send it again to learn whether an unanswered write was made. */
  readonly key: string | undefined;

  constructor(details: Details) {
    super(details.message, "cause" in details ? { cause: details.cause } : {});
    this.status = details.status;
    this.code = details.code;
    this.next = details.next;
    this.retryAfterMs = details.retryAfterMs;
    this.key = details.key;
  }
}

/** 404 or 410: it does not exist, is not shared with you, or was forgotten. */
export class NotFoundError extends KeepsakeError {
  override name = "NotFoundError";
}

/** The error for a reply that holds no result. `body` is undefined if it was not JSON. */
export function errorOf(status: number, retryAfter: string | null, body: unknown, key?: string): KeepsakeError {
  const sent = { status, key, retryAfterMs: millisecondsUntil(retryAfter) };
  const { code, message, next } = (body as { error?: Partial<Details> } | undefined)?.error ?? {};
  if (typeof code !== "string" || typeof message !== "string") {
    // Never a NotFoundError: a proxy's 404 says nothing about what is stored.
    return new KeepsakeError({
      ...sent,
      code: "unexpected_response",
      message: `the reply, with status ${status}, is not Keepsake's`,
      next: "Check the URL, and any proxy in front of the server.",
    });
  }
  return new (status === 404 || status === 410 ? NotFoundError : KeepsakeError)({ ...sent, code, message, next });
}

/** `Retry-After` holds seconds or a date. */
function millisecondsUntil(header: string | null): number | undefined {
  if (header === null) return undefined;
  const wait = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
