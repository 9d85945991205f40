import { type KeyOrOptions, send, type Transport } from "./transport.js";
import type { Input, Result } from "./types.js";

type Read = "retrieve" | "search" | "query" | "graph" | "get" | "source_search" | "source_range" | "review";
type Completion = Input<"assist_finish">["completion"];

/** Jobs in which one principal reads another's space, under a lease and a budget. */
export class KeepsakeAssistance {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Lets another principal read your space for one task. */
  create(space: string, input: Input<"assist_create">, options?: KeyOrOptions): Promise<Result<"assist_create">> {
    return send(this.#transport, { operation: "assist_create", space_id: space, input }, options);
  }

  /** Lists the jobs that you asked for or were asked to do, newest first. */
  jobs(input?: Input<"assist_jobs">, options?: KeyOrOptions): Promise<Result<"assist_jobs">> {
    return send(this.#transport, { operation: "assist_jobs", input }, options);
  }

  /** Reads a job, with its task and its result. */
  get(job: string, options?: KeyOrOptions): Promise<Result<"assist_get">> {
    return this.#send("get", job, {}, options);
  }

  /** Takes a job for two minutes. */
  claim(job: string, options?: KeyOrOptions): Promise<Result<"assist_claim">> {
    return this.#send("claim", job, {}, options);
  }

  /** Extends a lease by two minutes from now, up to the job's deadline. */
  heartbeat(job: string, lease: string, options?: KeyOrOptions): Promise<Result<"assist_heartbeat">> {
    return this.#send("heartbeat", job, { lease_token: lease }, options);
  }

  /** Reads the job's space, at the cost of its budget. */
  read<Operation extends Read | "vocabulary">(
    job: string,
    lease: string,
    request: { operation: Operation; id?: string; input?: Operation extends Read ? Input<Operation> : never },
    options?: KeyOrOptions,
  ): Promise<Operation extends Read ? Result<Operation> : unknown> {
    return this.#send("read", job, { lease_token: lease, request }, options);
  }

  /** Hands part of a job to another worker, within the same deadline and budget. */
  delegate(
    job: string,
    lease: string,
    input: Omit<Input<"assist_delegate">, "lease_token">,
    options?: KeyOrOptions,
  ): Promise<Result<"assist_delegate">> {
    return this.#send("delegate", job, { ...input, lease_token: lease }, options);
  }

  /** Answers a job with citations of what was read, or abstains. */
  finish(job: string, lease: string, completion: Completion, options?: KeyOrOptions): Promise<Result<"assist_finish">> {
    return this.#send("finish", job, { lease_token: lease, completion }, options);
  }

  /** Ends a job that you asked for, and every job under it. */
  cancel(job: string, options?: KeyOrOptions): Promise<Result<"assist_cancel">> {
    return this.#send("cancel", job, {}, options);
  }

  #send<Reply>(verb: string, id: string, input: object, options: KeyOrOptions | undefined): Promise<Reply> {
    return send(this.#transport, { operation: `assist_${verb}`, id, input }, options);
  }
}
