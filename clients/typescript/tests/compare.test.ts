import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { compareMemoryRecipes, type MemoryRecipe, type Observation, type Result } from "keepsake";
import { recipeOf } from "./recipe.js";
import { startService } from "./service.js";

interface Cases {
  observation: Observation;
  trials: { recipe: Partial<MemoryRecipe>; expected: { unsupported?: string } }[];
}

const CASES = new URL("../../../cases/", import.meta.url);
const { client, newSpace } = await startService(undefined, ["--rate-limit", "1000"]);

function assertExpected({ candidates }: Result<"compare_recipes">, { trials }: Cases): void {
  assert.equal(candidates.length, trials.length);
  for (const [place, got] of candidates.entries()) {
    const expected = trials[place]?.expected;
    if (got.status === "unsupported") {
      assert(expected?.unsupported && got.reason.includes(expected.unsupported), `${got.name}: ${got.reason}`);
    } else {
      const { name, evidence, bytes, omitted, clipped } = got;
      const chosen = evidence.map((item) =>
        item.kind === "record" ? item.id : `${item.id}:${item.start}-${item.end}`,
      );
      assert.deepEqual({ name, chosen, bytes, omitted, clipped }, { name, ...expected });
    }
  }
}

const withoutReasons = (value: unknown) => JSON.parse(JSON.stringify(value, (k, v) => (k === "reason" ? "" : v)));

for (const file of readdirSync(CASES).filter((name) => name.endsWith(".json"))) {
  test(`the client and the server agree on ${file}`, async () => {
    const cases: Cases = JSON.parse(readFileSync(new URL(file, CASES), "utf8"));
    const recipes = cases.trials.map(({ recipe }) => recipeOf(recipe));
    const offline = compareMemoryRecipes(cases.observation, recipes);
    const served = await client.compareRecipes({ observation: cases.observation, recipes });
    assertExpected(offline, cases);
    assertExpected(served, cases);
    assert.deepEqual(withoutReasons(offline), withoutReasons(served));
  });
}

for (const selection of ["sources_first", "records_first", "balanced", "relevance"] as const) {
  test(`a replay of ${selection} equals a live retrieval, whatever the byte budget`, async () => {
    const [space, task] = [await newSpace(), "glaze"];
    for (const text of ['glaze "quoted"\t\\', "glaze глазурь 釉薬\r\n", "glaze 🏺\u0001\n\n"]) {
      await client.capture(space, text.repeat(25));
      await client.remember(space, { content: text, metadata: { weight: 1e21, share: 0.1 } });
    }
    const work = client.workflows(space);
    const { task_id } = await work.start(task);
    const { retrieval: observed } = await work.run(task_id, 1, { selection });
    const observation = await work.exportEpisode(task_id);
    let cuts = 0;
    for (let max_bytes = 256; max_bytes < 4500; max_bytes += 131) {
      const retrieval = { selection, max_bytes, valid_at: observed.valid_at };
      const [replayed] = compareMemoryRecipes(observation, [recipeOf({ retrieval })]).candidates;
      const live = await client.retrieve(space, { task, ...retrieval });
      assert.equal(replayed?.status, "observed_only");
      assert.deepEqual([max_bytes, replayed.bytes, replayed.evidence], [max_bytes, live.bytes, live.evidence]);
      cuts += replayed.clipped;
    }
    assert(cuts > 0);
  });
}
