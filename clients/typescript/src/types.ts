import type { components } from "./generated/schemas.js";

type Schemas = components["schemas"];

/** An operation's input, without what its path holds: `Input<"remember">`. */
export type Input<Operation extends keyof Schemas["Inputs"]> = Schemas["Inputs"][Operation];
/** An operation's result: `Result<"remember">`. */
export type Result<Operation extends keyof Schemas["Results"]> = Schemas["Results"][Operation];

export type Action = keyof Schemas["ActionInputs"];
/** A workflow action's own fields: `WorkflowInput<"feedback">`. */
export type WorkflowInput<Name extends Action> = Omit<Schemas["ActionInputs"][Name], "action" | "journal_space_id">;
/** A workflow action's result: `WorkflowResult<"resume">`. */
export type WorkflowResult<Name extends Action> = Schemas["ActionResults"][Name];

export type Evidence = Schemas["Evidence"];
export type Selection = Schemas["Selection"];
export type Retrieval = Schemas["Retrieval"];
export type RetrievalOptions = Omit<Input<"retrieve">, "task">;
export type Observation = Schemas["Observation"];
export type Comparison = Result<"compare_recipes">;
export type MemoryRecipe = Omit<Schemas["Recipe"], "retrieval"> & {
  retrieval: Omit<RetrievalOptions, "observe" | "use_model">;
};

export type MemoryScope = Pick<Input<"docs_list">, "node" | "cwd" | "profile" | "store">;
export type MemoryDocCreateRequest = Input<"docs_create">;
export type MemoryDocUpdateRequest = Input<"docs_update">;
export type MemoryDocMoveRequest = Input<"docs_move">;
export type MemorySearchRequest = Input<"docs_search">;
export type MemoryHistoryQuery = Input<"docs_history">;
export type MemoryDocDTO = Result<"docs_retrieve">;
export type MemoryDocSummaryDTO = Schemas["DocSummary"];
export type MemoryDocRefDTO = Schemas["DocRef"];
export type MemoryDocDeletedDTO = Result<"docs_delete">;
export type MemoryDocMovedDTO = Result<"docs_move">;
export type MemorySearchHitDTO = Schemas["DocHit"];
export type MemoryHistoryDTO = Result<"docs_history">;
