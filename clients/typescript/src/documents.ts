import { MemoryPage } from "./page.js";
import { type RequestOptions, send, type Transport } from "./transport.js";
import type {
  Input,
  MemoryDocCreateRequest,
  MemoryDocDeletedDTO,
  MemoryDocDTO,
  MemoryDocMovedDTO,
  MemoryDocMoveRequest,
  MemoryDocRefDTO,
  MemoryDocSummaryDTO,
  MemoryDocUpdateRequest,
  MemoryHistoryDTO,
  MemoryHistoryQuery,
  MemoryScope,
  MemorySearchHitDTO,
  MemorySearchRequest,
  Result,
} from "./types.js";

/** Memory documents. Each call names its own target; with none, it reaches the user's and the builtin ones. */
export class Documents {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Lists the winning document of each name, in order of name. */
  async list(query?: Input<"docs_list">, options?: RequestOptions): Promise<MemoryPage<MemoryDocSummaryDTO>> {
    const asked = { ...query };
    const reply = await this.#send<Result<"docs_list">>("list", asked, options);
    return new MemoryPage(reply, (last) => this.list({ ...asked, after: last.name }, options));
  }

  /** Ranks documents by the words of the query, or with `grep` matches their lines. */
  async search(params: MemorySearchRequest, options?: RequestOptions): Promise<MemoryPage<MemorySearchHitDTO>> {
    const asked = { ...params };
    const reply = await this.#send<Result<"docs_search">>("search", asked, options);
    return new MemoryPage(reply, (last) => this.search({ ...asked, after: last.cursor ?? last.name }, options));
  }

  /** Reads a document. With `frontmatter`, its body is the whole file. */
  retrieve(name: string, query?: Input<"docs_retrieve">, options?: RequestOptions): Promise<MemoryDocDTO> {
    return this.#send("retrieve", { ...query, name }, options);
  }

  /** Says where the winning document of a name is. */
  resolve(name: string, scope?: MemoryScope, options?: RequestOptions): Promise<MemoryDocRefDTO> {
    return this.#send("resolve", { ...scope, name }, options);
  }

  /** Lists a document's changes, the latest first. One that was deleted keeps them. */
  history(name: string, query?: MemoryHistoryQuery, options?: RequestOptions): Promise<MemoryHistoryDTO> {
    return this.#send("history", { ...query, name }, options);
  }

  /** Creates a document in the tier that `store` names, or else the nearest project's, or else the user's. */
  create(params: MemoryDocCreateRequest, options?: RequestOptions): Promise<MemoryDocDTO> {
    return this.#send("create", params, options);
  }

  /** Changes a document. The last write wins, unless you send `expected_hash` or `expected_revision`. */
  update(name: string, params: MemoryDocUpdateRequest, options?: RequestOptions): Promise<MemoryDocDTO> {
    return this.#send("update", { ...params, name }, options);
  }

  /** Renames a document within its store, and rewrites the links to it. */
  move(name: string, params: MemoryDocMoveRequest, options?: RequestOptions): Promise<MemoryDocMovedDTO> {
    return this.#send("move", { ...params, name }, options);
  }

  /** Deletes a document. Its history stays. */
  delete(name: string, scope?: Input<"docs_delete">, options?: RequestOptions): Promise<MemoryDocDeletedDTO> {
    return this.#send("delete", { ...scope, name }, options);
  }

  /** Checks every file in a target's stores. */
  lint(scope?: MemoryScope, options?: RequestOptions): Promise<Result<"docs_lint">> {
    return this.#send("lint", { ...scope }, options);
  }

  #send<Reply>(verb: string, input: object, options: RequestOptions | undefined): Promise<Reply> {
    return send(this.#transport, { operation: `docs_${verb}`, input }, options);
  }
}
