// Asking, and reading and changing a note.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, openConsole, press, region, sees, titled, visit } from "./browser.js";
import { fill } from "./project.js";

const DEDUPE = "Deduplicate webhooks by event id";

test("a question shows its evidence, why it matched, and the budget used", async (t) => {
  const { page, project } = await openConsole(t, fill);
  const task = "How long are event ids kept?";
  await page.getByLabel("Question").fill(task);
  await page.keyboard.press("Enter");
  const { bytes, evidence } = project.api("retrieve", { task, selection: "relevance" });
  await sees(page, `${bytes.toLocaleString("en")} of 8,192 bytes`);
  assert.equal(await page.locator("[data-row]").count(), evidence.length);
  const hit = page.locator("[data-row]", { hasText: DEDUPE });
  assert.match(await hit.locator(".why").textContent(), /^Matched by.*event/);
  await sees(hit, "contradicted");

  await page.getByLabel("Budget").selectOption("2 KB");
  await sees(page, "of 2,048 bytes");
  await visit(page, "ask?q=probe health");
  await sees(page, "Left out as out of date: 1 matching note");
  await visit(page, "ask?q=resends 2xx");
  await page.locator("[data-row]").first().click();
  await titled(page, "docs/webhooks.md");
  await visit(page, "ask?q=zeppelin");
  await sees(page, "Nothing matched");
});

test("a hit by meaning, and a search that fell back to words, say so", async (t) => {
  const { page } = await openConsole(t, (project) => project.run("remember", "Auth tokens are rejected"));
  // Both need a model, so the real reply is given the two fields.
  await page.route("**/call", async (route) => {
    const json = await (await route.fetch()).json();
    for (const item of json.result?.evidence ?? []) item.why = { terms: [], signals: ["meaning"] };
    if (json.result?.evidence) json.result.degraded = ["3 texts are not embedded yet"];
    await route.fulfill({ json });
  });
  await visit(page, "ask?q=tokens");
  assert.equal(await page.locator(".why").textContent(), "Matched bymeaning alone");
  await sees(page, "3 texts are not embedded yet.");
  await page.unrouteAll({ behavior: "wait" });
});

test("a note shows its diffs, its sources and its graph", async (t) => {
  const { page } = await openConsole(t, fill);
  await visit(page, "note?id=webhooks/dedupe");
  const newest = region(page, "History").locator(".diff").first();
  assert.deepEqual(await newest.locator("del").allTextContents(), ["Keep ids for 24 hours."]);
  assert.deepEqual(await newest.locator("ins mark").allTextContents(), ["7 days, since retries last 3 days."]);

  const graph = page.locator(".drawing");
  await sees(graph, "Prune event ids nightly");
  assert.equal(await graph.locator(".node").count(), 7);
  assert.equal(await graph.locator("[marker-end]").count(), 5);
  assert.match(await graph.locator(".rival").textContent(), /The queue drops duplicates/);
  await graph.getByText("Webhooks arrive at least once").click();
  await sees(region(page, "Sources"), "The payment provider resends");

  await visit(page, "note?id=refunds/60");
  assert.match(await graph.locator(".rival").textContent(), /90 days/);
  await visit(page, "note?id=nothing");
  await page.getByRole("alert").waitFor();
});

test("an edit makes a version, and never overwrites one that came first", async (t) => {
  const { page, project } = await openConsole(t, (project) => project.run("remember", "Port 1", "--key", "port"));
  await visit(page, "note?id=port");
  await press(page, "Edit");
  await page.getByRole("textbox", { name: "Note" }).fill("Port 2");
  await page.getByLabel("Reason").fill("It moved");
  await confirm(page, "Save");
  await sees(region(page, "History"), "It moved");

  await press(page, "Edit");
  await page.getByRole("textbox", { name: "Note" }).fill("Port 4");
  project.run("revise", "port", "Port 3");
  await press(page, "Save");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  assert.equal(await page.getByRole("textbox", { name: "Note" }).inputValue(), "Port 4");
  assert.equal(project.api("get", { id: "port" }).content, "Port 3");
});

test("retracting can be undone, and a note can outlive a retracted premise", async (t) => {
  const { page, project } = await openConsole(t, fill);
  const get = (id) => project.api("get", { id });
  const retract = async () => {
    await press(page, "Retract");
    await confirm(page, "Retract");
  };
  await visit(page, "note?id=webhooks/dedupe");
  await retract();
  assert.equal(get("webhooks/cleanup").freshness, "stale");
  await press(page, "Restore");
  await sees(page, "Restored.");
  assert.equal(get("webhooks/cleanup").freshness, "current");

  await retract();
  await visit(page, "note?id=webhooks/cleanup");
  await sees(page, "which was retracted");
  await press(page, "Reaffirm");
  await confirm(page, "Reaffirm");
  const { freshness, depends_on } = get("webhooks/cleanup");
  assert.deepEqual([freshness, depends_on], ["current", []]);
});

test("forgetting erases only what its preview showed", async (t) => {
  const { page, project } = await openConsole(t, fill);
  await visit(page, "note?id=webhooks/dedupe");
  await press(page, "Forget");
  const dialog = page.getByRole("dialog");
  await sees(dialog, "2 notes");
  assert.deepEqual((await dialog.getByRole("listitem").allTextContents()).sort(), [DEDUPE, "Prune event ids nightly"]);

  const { id } = project.api("get", { id: "webhooks/dedupe" });
  project.api("remember", { content: "A late arrival", depends_on: [id] });
  project.api("save_checkpoint", { id: "plan", expected_version: 0, data: { from: id } });
  await press(dialog, "Forget");
  await sees(dialog, "The list has changed");
  await sees(dialog, "The checkpoint plan");
  assert.equal(project.api("get", { id }).freshness, "current");
  await confirm(page, "Forget");
  await sees(page, "Forgot 3 notes.");
  await titled(page, "Browse");
  assert.throws(() => project.api("get", { id }));
});
