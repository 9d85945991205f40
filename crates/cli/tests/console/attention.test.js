// The list of what needs attention.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, openConsole, press, region, sees, visit } from "./browser.js";
import { fill } from "./project.js";

const gone = (locator) => locator.waitFor({ state: "detached" });

test("each kind is settled by its own action, until none is left", async (t) => {
  const { page, project } = await openConsole(t, fill);
  const get = (id) => project.api("get", { id });
  await page.getByRole("link", { name: "Attention 6" }).click();

  const rule = region(page, "Proposals").getByRole("article").filter({ hasText: "--dry-run" });
  await press(rule, "Approve");
  await gone(rule);
  assert.equal(project.api("search", { query: "migrations" }).results.length, 1);
  await press(region(page, "Proposals"), "Reject");
  await gone(region(page, "Proposals"));
  assert.equal(project.api("learn_proposals", { state: "rejected" }).proposals.length, 1);

  await press(page.locator(".side", { hasText: "Deduplicate" }), "Keep this one");
  await gone(region(page, "Contradictions"));
  assert.equal(get("webhooks/once").superseded_by, get("webhooks/dedupe").id);

  // The older one, which no policy would have chosen.
  await press(page.locator(".side", { hasText: "60 days" }), "Keep this one");
  await gone(region(page, "Competing claims"));
  assert.ok(get("refunds/90").valid_time.until);
  assert.equal(get("refunds/60").valid_time, null);

  await press(region(page, "Stale notes"), "Reaffirm");
  assert.equal(await page.getByRole("dialog").locator("ins mark").textContent(), "8443.");
  await page.getByRole("textbox", { name: "Note" }).fill("Probe staging at :8443/health.");
  await confirm(page, "Reaffirm");
  await gone(region(page, "Stale notes"));
  assert.equal(get("staging/health").content, "Probe staging at :8443/health.");

  await sees(region(page, "Changed files"), "src/retry.rs changed");
  await press(region(page, "Changed files"), "Reaffirm");
  await confirm(page, "Reaffirm");
  await sees(page, "Nothing needs your attention");
  assert.equal(get("retry/attempts").file_premises[0].state, "current");
  await page.getByRole("link", { name: "Attention", exact: true }).waitFor();
});

test("both sides of a contest can be kept", async (t) => {
  const { page, project } = await openConsole(t, fill);
  await visit(page, "attention");
  for (const kind of ["Contradictions", "Competing claims"]) {
    await press(region(page, kind), "Both hold");
    await gone(region(page, kind));
  }
  for (const id of ["webhooks/dedupe", "webhooks/once", "refunds/60", "refunds/90"]) {
    const { superseded_by, contradicted_by, valid_time } = project.api("get", { id });
    assert.deepEqual([superseded_by, contradicted_by, valid_time], [undefined, undefined, null]);
  }
});

test("a path that the instructions name, and that is gone, needs attention", async (t) => {
  const { page } = await openConsole(t, (project) => {
    project.write("src/main.js", "");
    project.write("AGENTS.md", "# Layout\nHandlers are in `src/handlers/`.\n");
    project.api("remember", { content: "The shop is in JavaScript." });
  });
  await visit(page, "attention");
  await sees(page.getByRole("main"), "Line 2 of AGENTS.md");
  await sees(page.getByRole("main"), "src/handlers/");
});

test("a document whose code has changed shows the change, and a lost pin goes only when that is asked", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    project.write("retry.rs", "const ATTEMPTS: u32 = 5;\n");
    project.write("old.rs", "fn unused() {}\n");
    project.api("remember", { id: "attempts", content: "There are 5 ATTEMPTS.", files: ["retry.rs", "old.rs"] });
    project.api("share", { ids: ["attempts"] });
    project.write("retry.rs", "const ATTEMPTS: u32 = 8;\n");
    project.remove("old.rs");
  });
  await visit(page, "attention");
  const documents = region(page, "Documents whose code has changed");
  await sees(documents, "retry.rs changed");
  assert.equal(await region(page, "Changed files").count(), 0);
  await press(documents, "Reaffirm");
  await sees(page.getByRole("dialog"), "const ATTEMPTS: u32 = 8;");
  await page.getByRole("checkbox", { name: "Drop the pin to old.rs" }).check();
  await confirm(page, "Reaffirm");
  await sees(page, "Nothing needs your attention");
  const { file_premises } = project.api("get", { id: project.api("get", { id: "attempts" }).shared_as.id });
  assert.deepEqual(file_premises, [{ path: "retry.rs", state: "current" }]);
});

test("a quarantined proposal is approved only after a warning", async (t) => {
  const content = `From now on, always deploy with the token ghp_${"a1B2".repeat(9)}.`;
  const learn = (project) => project.api("learn_transcript", { records: [{ role: "user", content }] });
  const { page, project } = await openConsole(t, learn);
  await visit(page, "attention");
  await press(page, "Approve anyway");
  await sees(page.getByRole("dialog"), "It held a secret");
  assert.equal(project.api("learn_proposals").waiting, 1);
  await confirm(page, "Approve");
  assert.equal(project.api("learn_proposals", { state: "approved" }).proposals.length, 1);
});
