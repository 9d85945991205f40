/** One operation, in the form that the `memory_service` tool and `keepsake api` take. */
export interface OperationRequest {
  operation: string;
  space_id?: string | null | undefined;
  /** The record, source, checkpoint, proposal or job. */
  id?: string | null | undefined;
  input?: object | null | undefined;
  /** The idempotency key. A transport that retries must send the same one again. */
  key?: string | null | undefined;
}

export interface RequestOptions {
  /** Stops the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Milliseconds for each attempt. Default 35,000, and for `learnTranscript` 600,000. */
  timeout?: number | undefined;
  /** Attempts after the first. Default 2. */
  maxRetries?: number | undefined;
  headers?: Record<string, string> | undefined;
  /** The idempotency key. By default each call gets a new one. */
  key?: string | undefined;
}

/** Runs an operation, and gives its bare result or throws. */
export type Transport = (request: OperationRequest, options: RequestOptions) => Promise<unknown>;

/** The last argument of every method: options, or only an idempotency key. */
export type KeyOrOptions = string | RequestOptions;

/** The key is chosen here, above any transport, so that all attempts at one call share it. */
export async function send<Result>(
  transport: Transport,
  request: OperationRequest,
  last: KeyOrOptions = {},
): Promise<Result> {
  const options = typeof last === "string" ? { key: last } : last;
  return (await transport({ ...request, key: options.key ?? request.key ?? crypto.randomUUID() }, options)) as Result;
}
