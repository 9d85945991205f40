// Times each view over 100,000 notes. Other binaries that are named are timed beside it, on the same store.

import { resolve } from "node:path";
import { launch } from "./chromium.js";
import { fill, Project } from "./project.js";

const [NOTES, TURNS, ROUNDS] = [100_000, 2000, 15];
const VIEWS = {
  Overview: "overview",
  Ask: "ask?q=how long are webhook event ids kept",
  Browse: "browse",
  "A note": "note?id=webhooks/dedupe",
  Attention: "attention",
  Conversations: "sessions",
  [`${TURNS} turns`]: "session?id=long",
};

function store(project) {
  for (let from = 0; from < NOTES; from += 5000) {
    const commands = Array.from({ length: 5000 }, (_, at) => {
      const text = `Service ${(from + at) % 977} keeps its queue ${from + at} for ${at % 90} days.`;
      const item = { scope: "project", kind: "fact", author: "agent", source_kind: "observed", authority: 0.5 };
      return { type: "memory.create", item: { ...item, content: { text } } };
    });
    project.api("graph_apply", { commands });
  }
  fill(project);
  const steps = Array.from({ length: TURNS / 2 }, (_, at) => [
    ["user", `Find out why the test of queue ${at} fails, and mend it.`],
    ["Bash", { command: `cargo test queue_${at}` }],
    [
      "Write",
      { file_path: `${project.folder}/src/queue_${at % 40}.rs`, content: `pub const QUEUE_LENGTH: u32 = ${at};` },
    ],
    [
      "assistant",
      `Queue ${at} was **too short**.\n\n- \`QUEUE_LENGTH\` is now ${at}\n- Its test passes, as do those of its readers`,
    ],
  ]);
  project.learn("long", steps.flat());
  project.run("retrieve", "builds the index");
}

/** From a change of address until all of its view is there, and has been painted. It runs in the page. */
async function timeView(hash) {
  const started = performance.now();
  await new Promise((changed) => {
    addEventListener("hashchange", changed, { once: true });
    // As in the page's own links.
    location.hash = `${hash}${hash.includes("?") ? "&" : "?"}${location.hash.match(/space=\w+/) ?? ""}`;
  });
  await new Promise((done) => {
    const check = () => !document.querySelector("[aria-busy]") && done();
    new MutationObserver(check).observe(document.body, {
      subtree: true,
      attributeFilter: ["aria-busy"],
      childList: true,
    });
    check();
  });
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - started;
}

async function open(browser, project, program) {
  const page = await (await browser.newContext()).newPage();
  const link = await project.start("ui", [], resolve(program));
  const started = performance.now();
  await page.goto(link);
  await page.locator("main:not([aria-busy]) h1").waitFor();
  const times = { "First view": [performance.now() - started] };
  // A note's dependents wait for the graph, which would load behind the other views.
  await page.evaluate(timeView, VIEWS["A note"]);
  await page.getByText("Prune event ids nightly").waitFor({ timeout: 60_000 });
  return { program, page, times };
}

const median = (times) => Math.round(times.toSorted((a, b) => a - b)[times.length >> 1]);

const project = new Project();
const { browser, close } = await launch();
try {
  store(project);
  const runs = [];
  for (const program of [process.env.KEEPSAKE_BIN, ...process.argv.slice(2)])
    runs.push(await open(browser, project, program));
  // They take turns, so that a busy moment slows them alike.
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, hash] of Object.entries(VIEWS)) {
      for (const { page, times } of runs) {
        await page.evaluate(timeView, "tasks");
        times[name] = [...(times[name] ?? []), await page.evaluate(timeView, hash)];
      }
    }
  }
  for (const { program, times } of runs) {
    console.log(program, Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)])));
  }
} finally {
  await close();
  await project.close();
}
