import { KeepsakeAssistance } from "./assistance.js";
import { Documents } from "./documents.js";
import { Operations } from "./generated/operations.js";
import { type ClientOptions, httpTransport } from "./http.js";
import { type KeyOrOptions, type OperationRequest, send, type Transport } from "./transport.js";
import type { Input, Result } from "./types.js";
import { KeepsakeWorkflows } from "./workflows.js";

/** A Keepsake server, as one token sees it. A `space` is an id, or the name of a space that you own. */
export class KeepsakeClient extends Operations {
  readonly memory: Documents;
  readonly assistance: KeepsakeAssistance;
  readonly #transport: Transport;

  constructor(url: string, token: string, options: ClientOptions = {}) {
    const transport = httpTransport(url, token, options);
    super(transport);
    this.#transport = transport;
    this.memory = new Documents(transport);
    this.assistance = new KeepsakeAssistance(transport);
  }

  /** Tasks, recipes and watches. `journal` names a journal that is shared with you, in place of your own. */
  workflows(space: string, journal?: string): KeepsakeWorkflows {
    return new KeepsakeWorkflows(space, this.#transport, journal);
  }

  /** Runs an operation by name, such as one of a reply's `next_calls` with a `space_id` added. */
  request(request: OperationRequest, options?: KeyOrOptions): Promise<unknown> {
    return send(this.#transport, request, options);
  }

  /** Creates an empty space. Names may repeat. */
  createSpace(name: string, options?: KeyOrOptions): Promise<Result<"create_space">> {
    return send(this.#transport, { operation: "create_space", input: { name } }, options);
  }

  /** Gets your space of this name, or creates it. */
  ensureSpace(name: string, options?: KeyOrOptions): Promise<Result<"ensure_space">> {
    return send(this.#transport, { operation: "ensure_space", input: { name } }, options);
  }

  /** Shares your space with another principal. A null role stops sharing it. */
  grant(
    space: string,
    principal: string,
    role: NonNullable<Input<"grant">["role"]> | null,
    options?: KeyOrOptions,
  ): Promise<Result<"grant">> {
    const input = { principal_id: principal, role };
    return send(this.#transport, { operation: "grant", space_id: space, input }, options);
  }

  /** Stores an original exactly as given: text, or any other JSON value. */
  capture(
    space: string,
    content: unknown,
    details?: Omit<Input<"capture">, "content">,
    options?: KeyOrOptions,
  ): Promise<Result<"capture">> {
    return send(this.#transport, { operation: "capture", space_id: space, input: { ...details, content } }, options);
  }

  /** Asks mounted peers in order, under one budget. With `allowPartial`, one that fails is only reported. */
  federatedRetrieve(
    space: string,
    mounts: string[],
    retrieval: Input<"federated_retrieve">["retrieval"],
    allowPartial = false,
    options?: KeyOrOptions,
  ): Promise<Result<"federated_retrieve">> {
    const input = { mounts, retrieval, allow_partial: allowPartial };
    return send(this.#transport, { operation: "federated_retrieve", space_id: space, input }, options);
  }
}
