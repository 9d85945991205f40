import { faultOf, RETRIEVAL_SCHEMA, withDefaults } from "./recipe.js";
import { select } from "./selection.js";
import type { Comparison, MemoryRecipe, Observation, Retrieval, RetrievalOptions } from "./types.js";

const CONTRACTS = ["marina.memory.observation.v1", RETRIEVAL_SCHEMA, "marina-evidence-selection-v1"];

/**
 * Shows what each recipe would have selected from an exported episode's candidates, with no request.
 * A recipe may change the order of selection and shrink the budget. Any other difference is `unsupported`.
 */
export function compareMemoryRecipes(observation: Observation, recipes: readonly MemoryRecipe[]): Comparison {
  const result: Partial<Retrieval> = observation.result;
  const { space_id = "", retrieval_generation = 0, vocabulary_version = 0, valid_at = 0 } = result;
  const discovery_truncated = result.diagnostics?.discovery_truncated === true;
  return {
    schema: "marina.experience.comparison.v1",
    attribution: observation.attribution,
    context: { space_id, retrieval_generation, vocabulary_version, valid_at },
    candidates: recipes.map((recipe) => {
      const outcome = replay(observation, recipe);
      return typeof outcome === "string"
        ? { status: "unsupported", name: recipe.name, reason: `${outcome}; run a live trial with use_recipe` }
        : { status: "observed_only", name: recipe.name, ...outcome, discovery_truncated };
    }),
    answer_quality: "not_assessed",
    limitations: ["Only the observed candidates were replayed. Answers, quality and latency were not."],
  };
}

/** The recipe's selection, or the reason that it has none. */
function replay(observation: Observation, recipe: MemoryRecipe) {
  const input: RetrievalOptions = observation.input;
  const result: Partial<Retrieval> = observation.result;
  const { observed_candidates: candidates, budget, valid_at } = result;
  if (!Array.isArray(candidates) || !budget || valid_at == null) {
    return "the observation is incomplete: it needs observed_candidates, budget and valid_at";
  }
  if (!same([observation.schema, result.schema, result.selection_contract], CONTRACTS)) {
    return "the observation follows another schema or selection contract";
  }
  const fault = faultOf(recipe);
  if (fault) return fault;

  const [wanted, asked] = [withDefaults(recipe.retrieval), withDefaults(input)];
  const sameness = {
    steps: same(wanted.steps, asked.steps),
    expansion: same(wanted.expansion, asked.expansion),
    requirements: same(wanted.requirements, asked.requirements),
    source_bytes: wanted.source_bytes === budget.source_bytes,
    broaden: wanted.broaden === asked.broaden,
    use_model: input.use_model !== true,
    valid_at: (recipe.retrieval.valid_at ?? valid_at) === valid_at,
    "its filters": same(wanted.filters, asked.filters),
    "whether it selects by relevance": (wanted.selection === "relevance") === (asked.selection === "relevance"),
  };
  const difference = Object.entries(sameness).find(([, isSame]) => !isSame);
  if (difference) return `it differs from the observed run in ${difference[0]}`;
  if (wanted.max_results > budget.max_results || wanted.max_bytes > budget.max_bytes) {
    return "its budget is larger than the observed one";
  }
  return select(candidates, wanted.selection, wanted.max_results, wanted.max_bytes);
}

/** Equality as JSON, whatever the order of keys. */
function same(a: unknown, b: unknown): boolean {
  const sorted = (_: string, value: unknown) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([x], [y]) => (x < y ? -1 : 1)))
      : value;
  return JSON.stringify(a, sorted) === JSON.stringify(b, sorted);
}
