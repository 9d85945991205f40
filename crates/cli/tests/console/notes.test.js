// Asking, and reading and changing a note.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, gone, holdCalls, openConsole, press, region, sees, titled, visit } from "./browser.js";
import { fill } from "./project.js";

const DEDUPE = "Deduplicate webhooks by event id";

test("a question shows its evidence, why it matched, and the budget used", async (t) => {
  const { page, project } = await openConsole(t, fill);
  const task = "How long are event ids kept?";
  await page.getByLabel("Question").fill(task);
  await page.keyboard.press("Enter");
  const { content, structuredContent } = project.tool("memory_retrieve", { task });
  await sees(page, `${Buffer.byteLength(JSON.stringify(structuredContent)).toLocaleString("en")} of 8,192 bytes`);
  assert.equal(await page.locator("[data-row]").count(), structuredContent.result.evidence.length);
  assert.equal(await page.locator("details pre").textContent(), content[0].text);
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
    for (const { found } of json.result?.hits ?? []) found.why = { terms: [], signals: ["meaning"] };
    if (json.result?.hits) json.result.degraded = ["3 texts are not embedded yet"];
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

test("a note that is larger than the budget comes first, as an excerpt", async (t) => {
  const filler = "The ledger is reconciled every night by a batch job. ".repeat(88);
  const { page } = await openConsole(t, (project) => {
    project.api("remember", { title: "Runbook", content: `${filler}The zeppelin is moored at dock nine. ${filler}` });
    project.api("capture", { content: "Someone once saw a zeppelin." });
  });
  await visit(page, "ask?q=where is the zeppelin moored");
  assert.match(await page.locator("[data-row]").first().textContent(), /^Runbook.*moored at dock nine.*excerpt/s);
});

test("a note is written, pinned, unpinned and shared", async (t) => {
  const { page, project } = await openConsole(t, (project) =>
    project.write("src/port.rs", "const PORT: u16 = 8443;\n"),
  );
  await press(page, "Write a note");
  await page.getByLabel("Title").fill("Staging port");
  await page.getByRole("textbox", { name: "Note", exact: true }).fill("Staging listens on **8443**.");
  await page.getByLabel("Code that it describes").fill("src/nothing.rs");
  await page.getByLabel("Pin it").check();
  await press(page.getByRole("dialog"), "Save");
  await sees(page.getByRole("alert"), "src/nothing.rs");
  await page.getByLabel("Code that it describes").fill("src/port.rs:1\n\n");
  await confirm(page, "Save");
  await titled(page, "Staging port");
  const [{ id }, ...others] = project.api("list", { pinned: true }).results;
  assert.deepEqual(
    [project.api("get", { id }).file_premises, others],
    [[{ path: "src/port.rs", state: "current" }], []],
  );

  project.run("remember", "Not pinned");
  await visit(page, "browse?kind=pinned");
  assert.match(await page.locator(".rows").textContent(), /^Staging portpinned(?!.*Not pinned)/);
  await page.getByText("Staging port").click();
  await press(page, "Unpin");
  await sees(page, "Unpinned.");
  assert.deepEqual(project.api("list", { pinned: true }).results, []);

  await press(page, "Share");
  await confirm(page, "Share");
  await sees(page, "which agents are given in its place");
  assert.match(project.read(await page.locator(".toasts code").textContent()), /listens on \*\*8443/);
  assert.equal(await page.getByRole("button", { name: "Share" }).count(), 0);
});

test("retracting can be undone, and a note can outlive a retracted premise", async (t) => {
  const { page, project } = await openConsole(t, fill);
  const get = (id) => project.api("get", { id });
  await visit(page, "note?id=webhooks/dedupe");
  await press(page, "Retract");
  await confirm(page, "Retract");
  assert.equal(get("webhooks/cleanup").freshness, "stale");
  await press(page, "Restore");
  await sees(page, "Restored.");
  assert.equal(get("webhooks/cleanup").freshness, "current");

  await press(page, "Retract");
  await page.getByLabel("Reason").fill("The queue does it");
  await confirm(page, "Retract");
  await sees(region(page, "History"), "The queue does it");
  const changes = await region(page, "History").locator(".line strong").allTextContents();
  assert.deepEqual(changes, ["Retracted", "Restored", "Retracted", "Version 2", "Version 1"]);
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

test("forgetting lists all that goes, and offers no Cancel once it has been sent", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    project.api("remember", { id: "root", content: "The root" });
    for (let at = 0; at < 15; at++) project.api("remember", { content: `Dependent ${at}`, depends_on: ["root"] });
  });
  await visit(page, "note?id=root");
  await sees(page, "not drawn: 7 others");
  await press(page, "Forget");
  const dialog = page.getByRole("dialog");
  await sees(dialog, "16 notes");
  assert.equal(new Set(await dialog.getByRole("listitem").allTextContents()).size, 16);

  const release = await holdCalls(page, ({ operation }) => operation === "forget");
  await press(dialog, "Forget");
  for (const _ of [1, 2, 3]) await page.keyboard.press("Escape");
  assert.deepEqual(await dialog.getByRole("button").allTextContents(), ["Forget"]);
  release();
  await gone(dialog);
  await sees(page, "Forgot 16 notes.");
  assert.deepEqual(project.api("list").results, []);
});

test("dialogs say that a shared document stays, and that a superseded note would come back", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    fill(project);
    project.api("graph_resolve", { winner: "webhooks/dedupe", loser: "webhooks/once" });
    project.run("share", "staging/port");
  });
  for (const [id, buttons, warning] of [
    ["webhooks/once", ["Edit", "Reaffirm"], "takes that verdict back"],
    ["staging/port", ["Retract", "Forget"], "Agents are still given that document"],
  ]) {
    await visit(page, `note?id=${id}`);
    assert.equal(await page.getByRole("button", { name: "Pin" }).count(), id === "staging/port" ? 1 : 0);
    for (const button of buttons) {
      await press(page, button);
      await sees(page.getByRole("dialog"), warning);
      await confirm(page, "Cancel");
    }
  }
  await page.getByRole("link", { name: /^notes\// }).click();
  await press(page, "Delete");
  await confirm(page, "Delete");
  assert.equal(project.api("get", { id: "staging/port" }).shared_as, undefined);

  await visit(page, "note?id=refunds/60");
  await sees(page, "Another value is claimed by Refund window of 90 days");
});

test("a global note opens in its own space, to which a project points", async (t) => {
  const { page } = await openConsole(t, (project) => project.run("remember", "The project's own"));
  await press(page, "Write a note");
  await page.getByRole("textbox", { name: "Note", exact: true }).fill("Answer briefly");
  for (const label of ["Pin it", "For all my projects"]) await page.getByLabel(label).check();
  await confirm(page, "Save");
  await titled(page, "Note");
  assert.equal(await page.getByLabel("Space").locator(":checked").textContent(), "Global notes");
  await visit(page, "browse?kind=pinned");
  await sees(page, "Your agents also have 1 global note (1 pinned)");
});
