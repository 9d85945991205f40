export { KeepsakeAssistance } from "./assistance.js";
export { KeepsakeClient } from "./client.js";
export { compareMemoryRecipes } from "./compare.js";
export { KeepsakeError, NotFoundError } from "./errors.js";
export type { ClientOptions } from "./http.js";
export type { MemoryPage } from "./page.js";
export type { OperationRequest, RequestOptions, Transport } from "./transport.js";
export type {
  Evidence,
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
  MemoryRecipe,
  MemoryScope,
  MemorySearchHitDTO,
  MemorySearchRequest,
  Observation,
  Result,
  RetrievalOptions,
  WorkflowInput,
  WorkflowResult,
} from "./types.js";
export { KeepsakeWorkflows } from "./workflows.js";
