import type { MemoryRecipe, RetrievalOptions, Selection } from "./types.js";

export const RETRIEVAL_SCHEMA = "marina.memory.retrieval.v1";
const RECIPE_SCHEMA = "marina.memory.policy.v1";

/** Records, so that the compiler notices an option or a selection that the server gains. */
const OPTIONS: Record<keyof MemoryRecipe["retrieval"] | "session", true> = {
  selection: true,
  max_results: true,
  max_bytes: true,
  source_bytes: true,
  valid_at: true,
  broaden: true,
  only_clear: true,
  expansion: true,
  requirements: true,
  steps: true,
  session_id: true,
  session: true,
  file: true,
  author: true,
  type: true,
  since: true,
  until: true,
  time_zone: true,
};
const SELECTIONS: Record<Selection, true> = {
  sources_first: true,
  records_first: true,
  balanced: true,
  relevance: true,
};
const RANGES = [
  ["max_results", 1, 100],
  ["max_bytes", 256, 65_536],
  ["source_bytes", 64, 8192],
] as const;

/** Why the server would refuse a recipe. Any other bad value differs from every run that could be observed. */
export function faultOf({ schema, compatibility, retrieval }: MemoryRecipe): string | undefined {
  const invalid = (cause: string) => `the recipe is not valid: ${cause}`;
  if (schema !== RECIPE_SCHEMA || compatibility !== RETRIEVAL_SCHEMA) {
    return invalid(`its schema must be ${RECIPE_SCHEMA}, and its compatibility ${RETRIEVAL_SCHEMA}`);
  }
  if (typeof retrieval !== "object" || retrieval === null) return invalid("it has no retrieval");
  for (const [field, value] of Object.entries(retrieval)) {
    if (value !== undefined && !Object.hasOwn(OPTIONS, field)) return invalid(`its retrieval cannot set ${field}`);
  }
  if (retrieval.selection != null && !Object.hasOwn(SELECTIONS, retrieval.selection)) {
    return invalid(`there is no selection ${retrieval.selection}`);
  }
  for (const [field, least, most] of RANGES) {
    const value = retrieval[field] ?? least;
    if (!Number.isInteger(value) || value < least || value > most) {
      return `${field} is ${value}; it must be from ${least} to ${most}`;
    }
  }
  return undefined;
}

/** Options as a live retrieval would take them, in a form in which equal ones are equal values. */
export function withDefaults(options: RetrievalOptions & { session?: string }) {
  const { session_id, session, file, author, type, since, until, only_clear } = options;
  return {
    selection: options.selection ?? "sources_first",
    max_results: options.max_results ?? 6,
    max_bytes: options.max_bytes ?? 8192,
    source_bytes: options.source_bytes ?? 2048,
    broaden: options.broaden ?? true,
    steps: options.steps ?? null,
    expansion: options.expansion ?? null,
    requirements: JSON.parse(JSON.stringify(options.requirements ?? [], (_, value) => value ?? undefined)) as unknown,
    filters: [session_id ?? session, file, author, type, since, until, only_clear ?? false].map(
      (value) => value ?? null,
    ),
  };
}
