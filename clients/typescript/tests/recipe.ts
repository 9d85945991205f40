import type { MemoryRecipe } from "keepsake";

export function recipeOf(fields: Partial<MemoryRecipe>): MemoryRecipe {
  return {
    schema: "marina.memory.policy.v1",
    compatibility: "marina.memory.retrieval.v1",
    name: "Trial",
    description: "A recipe under test",
    retrieval: {},
    prerequisites: [],
    exceptions: [],
    evidence: [],
    ...fields,
  };
}
