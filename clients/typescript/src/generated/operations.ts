// Generated from the server's OpenAPI document by `npm run generate`. Do not edit.

import { type KeyOrOptions, send, type Transport } from "../transport.js";
import type { Input, Result } from "../types.js";

export class Operations {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Lists the operations, or gives one's input schema. */
  capabilities(input?: Input<"capabilities">, options?: KeyOrOptions): Promise<Result<"capabilities">> {
    return send(this.#transport, { operation: "capabilities", input }, options);
  }

  /** Says who you are, and what your token allows. */
  me(options?: KeyOrOptions): Promise<Result<"me">> {
    return send(this.#transport, { operation: "me" }, options);
  }

  /** Says what your spaces hold in all, beside the quotas. */
  usage(options?: KeyOrOptions): Promise<Result<"usage">> {
    return send(this.#transport, { operation: "usage" }, options);
  }

  /** Lists the spaces that you can read, oldest first. */
  spaces(input?: Input<"spaces">, options?: KeyOrOptions): Promise<Result<"spaces">> {
    return send(this.#transport, { operation: "spaces", input }, options);
  }

  /** Describes the space. */
  space(space: string, input?: Input<"space">, options?: KeyOrOptions): Promise<Result<"space">> {
    return send(this.#transport, { operation: "space", space_id: space, input }, options);
  }

  /** Gives your space another name. Its projects still find it. */
  renameSpace(space: string, input: Input<"rename_space">, options?: KeyOrOptions): Promise<Result<"rename_space">> {
    return send(this.#transport, { operation: "rename_space", space_id: space, input }, options);
  }

  /** Lists sources whole, in the order captured. */
  sources(space: string, input?: Input<"sources">, options?: KeyOrOptions): Promise<Result<"sources">> {
    return send(this.#transport, { operation: "sources", space_id: space, input }, options);
  }

  /** Stores several originals, such as a conversation's messages, in order: all of them or none. */
  captureBatch(space: string, input: Input<"capture_batch">, options?: KeyOrOptions): Promise<Result<"capture_batch">> {
    return send(this.#transport, { operation: "capture_batch", space_id: space, input }, options);
  }

  /** Saves a record. One with the same `key` is updated in place, and its earlier versions are kept. */
  remember(space: string, input: Input<"remember">, options?: KeyOrOptions): Promise<Result<"remember">> {
    return send(this.#transport, { operation: "remember", space_id: space, input }, options);
  }

  /** Writes a new version. What you leave out carries over. If it says something else, what rests on the record goes stale. */
  revise(space: string, id: string, input: Input<"revise">, options?: KeyOrOptions): Promise<Result<"revise">> {
    return send(this.#transport, { operation: "revise", space_id: space, id, input }, options);
  }

  /** Reads a record, the first 16 KiB of a source, or a page of a conversation. Stale, retracted and superseded ones too. */
  get(space: string, id: string, input?: Input<"get">, options?: KeyOrOptions): Promise<Result<"get">> {
    return send(this.#transport, { operation: "get", space_id: space, id, input }, options);
  }

  /** Confirms that a record still holds on its premises as they are now, which clears its staleness. Its code is pinned again where it now stands; if that cannot be told, nothing changes. It also wins a resolution that awaits confirmation. */
  reaffirm(space: string, input: Input<"reaffirm">, options?: KeyOrOptions): Promise<Result<"reaffirm">> {
    return send(this.#transport, { operation: "reaffirm", space_id: space, input }, options);
  }

  /** Hides a record and keeps its history. What rests on it goes stale. `restore` undoes this. */
  retract(space: string, id: string, input?: Input<"retract">, options?: KeyOrOptions): Promise<Result<"retract">> {
    return send(this.#transport, { operation: "retract", space_id: space, id, input }, options);
  }

  /** Undoes a retraction. Records that were stale only because of it become current again. */
  restore(space: string, id: string, options?: KeyOrOptions): Promise<Result<"restore">> {
    return send(this.#transport, { operation: "restore", space_id: space, id }, options);
  }

  /** Shows a record at the start of every conversation, or stops doing so. It makes no new version. */
  pin(space: string, id: string, input?: Input<"pin">, options?: KeyOrOptions): Promise<Result<"pin">> {
    return send(this.#transport, { operation: "pin", space_id: space, id, input }, options);
  }

  /** Erases records and sources for good, with their history and every record that ever rested on them. */
  forget(space: string, input?: Input<"forget">, options?: KeyOrOptions): Promise<Result<"forget">> {
    return send(this.#transport, { operation: "forget", space_id: space, input }, options);
  }

  /** Answers a plain question with cited evidence, inside a byte budget. */
  retrieve(space: string, input: Input<"retrieve">, options?: KeyOrOptions): Promise<Result<"retrieve">> {
    return send(this.#transport, { operation: "retrieve", space_id: space, input }, options);
  }

  /** Answers one question from several spaces that you can read. Each is read on its own snapshot. */
  retrieveAcross(input: Input<"retrieve_across">, options?: KeyOrOptions): Promise<Result<"retrieve_across">> {
    return send(this.#transport, { operation: "retrieve_across", input }, options);
  }

  /** Retrieves from this space or from peers, reusing an earlier result if nothing that it rests on has changed. */
  retrieveCached(
    space: string,
    input: Input<"retrieve_cached">,
    options?: KeyOrOptions,
  ): Promise<Result<"retrieve_cached">> {
    return send(this.#transport, { operation: "retrieve_cached", space_id: space, input }, options);
  }

  /** Lists the aliases of the peers that the operator has mounted for you. */
  federationMounts(space: string, options?: KeyOrOptions): Promise<Result<"federation_mounts">> {
    return send(this.#transport, { operation: "federation_mounts", space_id: space }, options);
  }

  /** What a new conversation should know: unfinished tasks, pinned and recent notes, and what has gone stale. */
  brief(space: string, input?: Input<"brief">, options?: KeyOrOptions): Promise<Result<"brief">> {
    return send(this.#transport, { operation: "brief", space_id: space, input }, options);
  }

  /** Lists your conversations in the space, and those that others have learned into it, the last used first. */
  sessions(space: string, input?: Input<"sessions">, options?: KeyOrOptions): Promise<Result<"sessions">> {
    return send(this.#transport, { operation: "sessions", space_id: space, input }, options);
  }

  /** Says why code is as it is: the notes pinned there, and the conversations that wrote it. */
  why(space: string, input: Input<"why">, options?: KeyOrOptions): Promise<Result<"why">> {
    return send(this.#transport, { operation: "why", space_id: space, input }, options);
  }

  /** Lists records and sources, the most recently changed first. */
  list(space: string, input?: Input<"list">, options?: KeyOrOptions): Promise<Result<"list">> {
    return send(this.#transport, { operation: "list", space_id: space, input }, options);
  }

  /** Lists the versions of a record or an added file, newest first, with diffs. */
  history(space: string, id: string, input?: Input<"history">, options?: KeyOrOptions): Promise<Result<"history">> {
    return send(this.#transport, { operation: "history", space_id: space, id, input }, options);
  }

  /** Reads part of a source, by UTF-8 byte offsets. */
  sourceRange(
    space: string,
    id: string,
    input?: Input<"source_range">,
    options?: KeyOrOptions,
  ): Promise<Result<"source_range">> {
    return send(this.#transport, { operation: "source_range", space_id: space, id, input }, options);
  }

  /** Searches sources, and gives one excerpt of each. */
  sourceSearch(space: string, input: Input<"source_search">, options?: KeyOrOptions): Promise<Result<"source_search">> {
    return send(this.#transport, { operation: "source_search", space_id: space, input }, options);
  }

  /** Searches records for any of the query's words, whatever time they hold for. */
  search(space: string, input: Input<"search">, options?: KeyOrOptions): Promise<Result<"search">> {
    return send(this.#transport, { operation: "search", space_id: space, input }, options);
  }

  /** Runs `search`, and gives its records as one quoted text for a prompt, within a budget. */
  context(space: string, input: Input<"context">, options?: KeyOrOptions): Promise<Result<"context">> {
    return send(this.#transport, { operation: "context", space_id: space, input }, options);
  }

  /** Finds records by exact fields, in order of id. All that you give must match. */
  query(space: string, input?: Input<"query">, options?: KeyOrOptions): Promise<Result<"query">> {
    return send(this.#transport, { operation: "query", space_id: space, input }, options);
  }

  /** Walks claims from an entity, breadth first. */
  graph(space: string, input: Input<"graph">, options?: KeyOrOptions): Promise<Result<"graph">> {
    return send(this.#transport, { operation: "graph", space_id: space, input }, options);
  }

  /** Finds the sets of current claims that match several patterns with shared variables. */
  join(space: string, input: Input<"join">, options?: KeyOrOptions): Promise<Result<"join">> {
    return send(this.#transport, { operation: "join", space_id: space, input }, options);
  }

  /** Lists the records that are stale, that compete, or that await confirmation, in order of id. */
  review(space: string, input?: Input<"review">, options?: KeyOrOptions): Promise<Result<"review">> {
    return send(this.#transport, { operation: "review", space_id: space, input }, options);
  }

  /** Settles records whose claims share a subject and a predicate. Nothing is deleted. */
  resolve(space: string, input: Input<"resolve">, options?: KeyOrOptions): Promise<Result<"resolve">> {
    return send(this.#transport, { operation: "resolve", space_id: space, input }, options);
  }

  /** Reads a checkpoint. */
  checkpoint(space: string, id: string, options?: KeyOrOptions): Promise<Result<"checkpoint">> {
    return send(this.#transport, { operation: "checkpoint", space_id: space, id }, options);
  }

  /** Saves a checkpoint, if it is still at the version that you read. */
  saveCheckpoint(
    space: string,
    id: string,
    input: Input<"save_checkpoint">,
    options?: KeyOrOptions,
  ): Promise<Result<"save_checkpoint">> {
    return send(this.#transport, { operation: "save_checkpoint", space_id: space, id, input }, options);
  }

  /** Shows what each recipe would have selected from an exported episode's candidates. It reads no space. */
  compareRecipes(input: Input<"compare_recipes">, options?: KeyOrOptions): Promise<Result<"compare_recipes">> {
    return send(this.#transport, { operation: "compare_recipes", input }, options);
  }

  /** Applies commands about items, edges, intents and tasks: all of them, or if one is bad, none. */
  graphApply(space: string, input: Input<"graph_apply">, options?: KeyOrOptions): Promise<Result<"graph_apply">> {
    return send(this.#transport, { operation: "graph_apply", space_id: space, input }, options);
  }

  /** Applies a log of envelopes or events in order of time, and lists those that it had to skip. */
  graphReplay(space: string, input: Input<"graph_replay">, options?: KeyOrOptions): Promise<Result<"graph_replay">> {
    return send(this.#transport, { operation: "graph_replay", space_id: space, input }, options);
  }

  /** Records that two items contradict each other. */
  graphContradict(
    space: string,
    input: Input<"graph_contradict">,
    options?: KeyOrOptions,
  ): Promise<Result<"graph_contradict">> {
    return send(this.#transport, { operation: "graph_contradict", space_id: space, input }, options);
  }

  /** Records that two items are the same thing. */
  graphAlias(space: string, input: Input<"graph_alias">, options?: KeyOrOptions): Promise<Result<"graph_alias">> {
    return send(this.#transport, { operation: "graph_alias", space_id: space, input }, options);
  }

  /** Settles an open contradiction: the winner supersedes the loser, whose authority falls to a tenth. */
  graphResolve(space: string, input: Input<"graph_resolve">, options?: KeyOrOptions): Promise<Result<"graph_resolve">> {
    return send(this.#transport, { operation: "graph_resolve", space_id: space, input }, options);
  }

  /** Retracts an item and all its descendants, the leaves first. */
  graphCascadeRetract(
    space: string,
    input: Input<"graph_cascade_retract">,
    options?: KeyOrOptions,
  ): Promise<Result<"graph_cascade_retract">> {
    return send(this.#transport, { operation: "graph_cascade_retract", space_id: space, input }, options);
  }

  /** Retracts, updates, or adjusts the scores of every item that a filter selects. */
  graphUpdateMany(
    space: string,
    input: Input<"graph_update_many">,
    options?: KeyOrOptions,
  ): Promise<Result<"graph_update_many">> {
    return send(this.#transport, { operation: "graph_update_many", space_id: space, input }, options);
  }

  /** Merges a slice into the graph, and says what became of each record. */
  graphImport(space: string, input: Input<"graph_import">, options?: KeyOrOptions): Promise<Result<"graph_import">> {
    return send(this.#transport, { operation: "graph_import", space_id: space, input }, options);
  }

  /** Copies part of the graph, or all of it, as a slice. */
  graphExport(space: string, input?: Input<"graph_export">, options?: KeyOrOptions): Promise<Result<"graph_export">> {
    return send(this.#transport, { operation: "graph_export", space_id: space, input }, options);
  }

  /** Lists the items that pass a filter. Every note is an item. */
  graphQuery(space: string, input?: Input<"graph_query">, options?: KeyOrOptions): Promise<Result<"graph_query">> {
    return send(this.#transport, { operation: "graph_query", space_id: space, input }, options);
  }

  /** Ranks items by their weighted and decayed scores. */
  graphScore(space: string, input?: Input<"graph_score">, options?: KeyOrOptions): Promise<Result<"graph_score">> {
    return send(this.#transport, { operation: "graph_score", space_id: space, input }, options);
  }

  /** Packs the best items into a budget, with decay, contradictions and diversity, and a question if there is one. */
  graphRetrieve(
    space: string,
    input?: Input<"graph_retrieve">,
    options?: KeyOrOptions,
  ): Promise<Result<"graph_retrieve">> {
    return send(this.#transport, { operation: "graph_retrieve", space_id: space, input }, options);
  }

  /** Lists the items that most need thought, by importance × (1 − authority). */
  graphQueue(space: string, input?: Input<"graph_queue">, options?: KeyOrOptions): Promise<Result<"graph_queue">> {
    return send(this.#transport, { operation: "graph_queue", space_id: space, input }, options);
  }

  /** Lists edges. */
  graphEdges(space: string, input?: Input<"graph_edges">, options?: KeyOrOptions): Promise<Result<"graph_edges">> {
    return send(this.#transport, { operation: "graph_edges", space_id: space, input }, options);
  }

  /** Lists an item's parents, children, descendants, support, aliases or related items. */
  graphNeighbours(
    space: string,
    input: Input<"graph_neighbours">,
    options?: KeyOrOptions,
  ): Promise<Result<"graph_neighbours">> {
    return send(this.#transport, { operation: "graph_neighbours", space_id: space, input }, options);
  }

  /** Gives a record's support tree, depth first. */
  graphExplain(space: string, input: Input<"graph_explain">, options?: KeyOrOptions): Promise<Result<"graph_explain">> {
    return send(this.#transport, { operation: "graph_explain", space_id: space, input }, options);
  }

  /** Lists the open contradictions. */
  graphContradictions(
    space: string,
    input?: Input<"graph_contradictions">,
    options?: KeyOrOptions,
  ): Promise<Result<"graph_contradictions">> {
    return send(this.#transport, { operation: "graph_contradictions", space_id: space, input }, options);
  }

  /** Lists the items that name a parent which does not exist. */
  graphStale(space: string, input?: Input<"graph_stale">, options?: KeyOrOptions): Promise<Result<"graph_stale">> {
    return send(this.#transport, { operation: "graph_stale", space_id: space, input }, options);
  }

  /** Counts items and edges. */
  graphStats(space: string, options?: KeyOrOptions): Promise<Result<"graph_stats">> {
    return send(this.#transport, { operation: "graph_stats", space_id: space }, options);
  }

  /** Lists intents. */
  graphIntents(
    space: string,
    input?: Input<"graph_intents">,
    options?: KeyOrOptions,
  ): Promise<Result<"graph_intents">> {
    return send(this.#transport, { operation: "graph_intents", space_id: space, input }, options);
  }

  /** Lists the graph's tasks, which are not the workflow's. */
  graphTasks(space: string, input?: Input<"graph_tasks">, options?: KeyOrOptions): Promise<Result<"graph_tasks">> {
    return send(this.#transport, { operation: "graph_tasks", space_id: space, input }, options);
  }

  /** Lists the changes made to an item, an edge, an intent or a task since its creation, the latest first. */
  graphHistory(space: string, input: Input<"graph_history">, options?: KeyOrOptions): Promise<Result<"graph_history">> {
    return send(this.#transport, { operation: "graph_history", space_id: space, input }, options);
  }

  /** Learns from a conversation's messages or tool events, as `learn` does from a file. Sending it again adds nothing. */
  learnTranscript(
    space: string,
    input: Input<"learn_transcript">,
    options?: KeyOrOptions,
  ): Promise<Result<"learn_transcript">> {
    return send(this.#transport, { operation: "learn_transcript", space_id: space, input }, options);
  }

  /** Stores the turns, actions and proposals that a client has read from its own transcript. Nothing is stored twice. */
  learnKeep(space: string, input: Input<"learn_keep">, options?: KeyOrOptions): Promise<Result<"learn_keep">> {
    return send(this.#transport, { operation: "learn_keep", space_id: space, input }, options);
  }

  /** Proposes the fixes that several conversations show and merges of near-duplicate notes, and withdraws the waiting proposals that the rules would not make now. */
  learnTidy(space: string, input?: Input<"learn_tidy">, options?: KeyOrOptions): Promise<Result<"learn_tidy">> {
    return send(this.#transport, { operation: "learn_tidy", space_id: space, input }, options);
  }

  /** Plans changes to this space's records, and stores them for review. Nothing enters memory until `learn_approve`. */
  learnPropose(space: string, input: Input<"learn_propose">, options?: KeyOrOptions): Promise<Result<"learn_propose">> {
    return send(this.#transport, { operation: "learn_propose", space_id: space, input }, options);
  }

  /** Lists proposals, oldest first, each with its diffs and its evidence. */
  learnProposals(
    space: string,
    input?: Input<"learn_proposals">,
    options?: KeyOrOptions,
  ): Promise<Result<"learn_proposals">> {
    return send(this.#transport, { operation: "learn_proposals", space_id: space, input }, options);
  }

  /** Makes a proposal's changes, all or none. It fails if a target has changed since they were planned. */
  learnApprove(
    space: string,
    id: string,
    input?: Input<"learn_approve">,
    options?: KeyOrOptions,
  ): Promise<Result<"learn_approve">> {
    return send(this.#transport, { operation: "learn_approve", space_id: space, id, input }, options);
  }

  /** Turns a proposal down. The same is not proposed again. */
  learnReject(space: string, id: string, options?: KeyOrOptions): Promise<Result<"learn_reject">> {
    return send(this.#transport, { operation: "learn_reject", space_id: space, id }, options);
  }

  /** Checks labels for a run of tool calls against the calls. */
  learnParse(input: Input<"learn_parse">, options?: KeyOrOptions): Promise<Result<"learn_parse">> {
    return send(this.#transport, { operation: "learn_parse", input }, options);
  }

  /** Plans adds, updates, deletes and no-ops against a map of memories. */
  learnPlan(input: Input<"learn_plan">, options?: KeyOrOptions): Promise<Result<"learn_plan">> {
    return send(this.#transport, { operation: "learn_plan", input }, options);
  }

  /** Applies a plan to a map of memories, and returns the changed map. */
  learnApply(input: Input<"learn_apply">, options?: KeyOrOptions): Promise<Result<"learn_apply">> {
    return send(this.#transport, { operation: "learn_apply", input }, options);
  }

  /** Checks quotes and spans against the texts that they cite. */
  learnCheckEvidence(
    input: Input<"learn_check_evidence">,
    options?: KeyOrOptions,
  ): Promise<Result<"learn_check_evidence">> {
    return send(this.#transport, { operation: "learn_check_evidence", input }, options);
  }

  /** Checks edits against the documents that they change, and previews each document. */
  learnCheckChangeset(
    input: Input<"learn_check_changeset">,
    options?: KeyOrOptions,
  ): Promise<Result<"learn_check_changeset">> {
    return send(this.#transport, { operation: "learn_check_changeset", input }, options);
  }

  /** Decides whether to accept, defer, reject or quarantine a candidate. */
  learnAdmit(input: Input<"learn_admit">, options?: KeyOrOptions): Promise<Result<"learn_admit">> {
    return send(this.#transport, { operation: "learn_admit", input }, options);
  }

  /** Decides on a write by its provenance, taints and trust. */
  learnEvaluateWrite(
    input?: Input<"learn_evaluate_write">,
    options?: KeyOrOptions,
  ): Promise<Result<"learn_evaluate_write">> {
    return send(this.#transport, { operation: "learn_evaluate_write", input }, options);
  }

  /** Returns the current version of each record, the sources and the checkpoints, of a space of up to 32 MiB. */
  exportSnapshot(space: string, options?: KeyOrOptions): Promise<Result<"export_snapshot">> {
    return send(this.#transport, { operation: "export_snapshot", space_id: space }, options);
  }

  /** Returns a space of up to 1.5 MiB as one value: its sources, records with their history, edges, verdicts and checkpoints. */
  exportBundle(space: string, options?: KeyOrOptions): Promise<Result<"export_bundle">> {
    return send(this.#transport, { operation: "export_bundle", space_id: space }, options);
  }

  /** Reads a bundle into an empty space that you own, all or nothing. Ids are kept, even on the server that it came from. */
  importBundle(space: string, input: Input<"import_bundle">, options?: KeyOrOptions): Promise<Result<"import_bundle">> {
    return send(this.#transport, { operation: "import_bundle", space_id: space, input }, options);
  }
}
