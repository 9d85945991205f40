// The list of what needs attention.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, drawn, gone, openConsole, press, region, sees, visit } from "./browser.js";
import { fill } from "./project.js";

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

  await sees(region(page, "Changed files"), "MAX_ATTEMPTS: u32 = 8");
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
  await sees(documents, "const ATTEMPTS: u32 = 8;");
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

/** So many proposals, the first of which says "Rule 1 holds". */
function propose(project, number) {
  const source_id = project.api("capture", { content: "The rules" }).id;
  for (let at = 1; at <= number; at++) {
    const plan = {
      candidates: { [`rule-${at}`]: `Rule ${at} holds` },
      decisions: { [`rule-${at}`]: { operation: "add" } },
    };
    project.api("learn_propose", { ...plan, citations: [{ source_id, quote: "The rules" }], reason: "It was said" });
  }
}

test("counts are real, and approving the 23rd proposal keeps the list and its scroll", async (t) => {
  const { page } = await openConsole(t, (project) => propose(project, 45));
  await page.getByRole("link", { name: "Attention 45" }).click();
  await page.getByRole("heading", { name: "Proposals 45" }).waitFor();
  await press(page, "Show more");
  const cards = region(page, "Proposals").getByRole("article");
  const card = cards.filter({ hasText: "Rule 23 holds" });
  await card.scrollIntoViewIfNeeded();
  await card.getByRole("button", { name: "Approve" }).focus();
  const { y } = await card.boundingBox();
  await page.keyboard.press("a");
  await gone(card);
  await page.getByRole("link", { name: "Attention 44" }).waitFor();
  assert.equal(await cards.count(), 40);
  const next = cards.filter({ hasText: "Rule 24 holds" });
  assert.equal((await next.boundingBox()).y, y);
  assert.ok(await next.evaluate((element) => element === document.activeElement));
});

test("proposals are edited before approval, and decided in bulk", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    propose(project, 25);
    const content = `From now on, always deploy with the token ghp_${"a1B2".repeat(9)}.`;
    project.api("learn_transcript", { records: [{ role: "user", content }] });
  });
  const count = (state) => project.api("learn_proposals", { state }).proposals.length;
  const card = (number) => page.getByRole("article").filter({ hasText: `Rule ${number} holds` });
  await visit(page, "attention");
  await press(card(1), "Edit");
  await page.getByRole("textbox", { name: "Note" }).fill("Rule one holds on weekdays");
  await confirm(page, "Approve");
  await gone(card(1));
  assert.equal(project.api("list", { kind: "record" }).results[0].preview, "Rule one holds on weekdays");

  for (const number of [2, 3]) await card(number).getByLabel("Select").check();
  await press(page, "Reject selected");
  await confirm(page, "Reject");
  await gone(card(3));
  assert.equal(count("rejected"), 2);

  await press(page, "Select all");
  await sees(page, "23 selected");
  await press(page, "Approve selected");
  await sees(page.getByRole("dialog"), "Left out as quarantined or out of date: 1");
  await confirm(page, "Approve");
  await sees(page, "Approved 22 proposals.");
  assert.deepEqual([count("approved"), count("quarantined")], [23, 1]);
});

test("a side that is stale, superseded or retracted is marked, and a verdict can be undone", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    project.api("remember", { id: "base", content: "Base one" });
    for (const id of ["stale", "beaten", "withdrawn", "a", "b", "c", "winner"]) {
      project.api("remember", { id, content: `Note ${id}`, depends_on: id === "stale" ? ["base"] : [] });
    }
    for (const [a, b] of [
      ["stale", "a"],
      ["beaten", "b"],
      ["withdrawn", "c"],
      ["beaten", "winner"],
    ]) {
      project.api("graph_contradict", { a, b });
    }
    project.api("graph_resolve", { winner: "winner", loser: "beaten" });
    project.run("revise", "base", "Base two");
  });
  const graph = () => {
    const open = project.api("graph_contradictions").results;
    return open.map(({ a, b }) => [a.id, a.authority, b.id, b.authority].join()).sort();
  };
  const before = graph();
  const side = (id) =>
    page.locator(".side").filter({ has: page.locator(".line", { hasText: new RegExp(`^Note ${id}`) }) });
  await visit(page, "attention");
  assert.equal(await side("stale").locator(".badge").textContent(), "stale");
  await sees(side("beaten"), "Superseded by Note winner");

  await press(side("stale"), "Keep this one");
  await sees(page.getByRole("dialog"), "It rests on Base two, which has changed");
  await confirm(page, "Keep it");
  await gone(side("stale"));
  assert.equal(graph().length, 2);
  await press(page, "Undo");
  await side("stale").waitFor();
  assert.deepEqual(graph(), before);
  assert.equal(project.api("graph_edges", { filter: { kind: "SUPERSEDES", from: "stale" } }).total, 0);

  await drawn(page);
  project.api("retract", { id: "withdrawn" });
  await press(side("withdrawn"), "Keep this one");
  await sees(side("withdrawn"), "retracted");
  assert.equal(await side("withdrawn").getByRole("button").count(), 0);
  assert.equal(project.api("graph_edges", { filter: { kind: "SUPERSEDES", from: "withdrawn" } }).total, 0);
});

test("every other verdict on a contest can be undone too", async (t) => {
  const { page, project } = await openConsole(t, fill);
  await visit(page, "attention");
  for (const [kind, verdict] of [
    ["Competing claims", "Keep this one"],
    ["Competing claims", "Both hold"],
    ["Contradictions", "Both hold"],
  ]) {
    await press(region(page, kind), verdict);
    await gone(region(page, kind));
    await press(page, "Undo");
    await region(page, kind).waitFor();
    await drawn(page);
  }
  const holding = project.api("query", { subject: "refunds", predicate: "window_days", valid_at: Date.now() });
  assert.equal(holding.results.length, 2);
  assert.equal(project.api("get", { id: "webhooks/once" }).contradicted_by.length, 1);
});

test("a stale claim is kept only by reaffirming it, and what was decided elsewhere leaves the list", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    project.api("remember", { id: "policy", content: "The old policy" });
    for (const [days, depends_on] of [
      [60, ["policy"]],
      [90, []],
    ]) {
      const claim = { subject: "refunds", predicate: "days", object: { kind: "literal", value: days } };
      project.api("remember", { id: `days-${days}`, content: `${days} days`, claim, depends_on });
    }
    project.api("retract", { id: "policy" });
    propose(project, 1);
  });
  await visit(page, "attention");
  await press(page.locator(".side", { hasText: "60 days" }), "Keep this one");
  await sees(page.getByRole("dialog"), "It will no longer rest on The old policy, which is retracted.");
  await confirm(page, "Reaffirm");
  await gone(region(page, "Competing claims"));
  assert.ok(project.api("get", { id: "days-90" }).valid_time.until);

  project.api("learn_reject", { id: project.api("learn_proposals").proposals[0].id });
  await press(page, "Approve");
  await sees(page, "Someone has already decided");
  await gone(region(page, "Proposals"));
  await press(page, "Undo");
  await region(page, "Competing claims").waitFor();
});
