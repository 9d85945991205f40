// The other views, and getting around.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, newPage, newProject, openConsole, press, region, sees, titled, visit } from "./browser.js";
import { fill } from "./project.js";

test("the first screen has what `status` has, and a chart", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    fill(project);
    project.run("pin", "staging/port");
    project.hook({ hook_event_name: "SessionStart", session_id: "today" });
  });
  const { notes, pinned, conversations, sources, documents, lately } = project.run("status");
  await sees(page, `${lately.given.length} notes given, in 1 conversation`);
  const figures = await page.locator(".tile strong").allTextContents();
  assert.deepEqual(figures.map(Number), [notes, pinned, conversations, sources, documents]);
  assert.deepEqual(await region(page, "Waiting for you").getByRole("link").allTextContents(), [
    "2 proposals to review",
    "2 notes that may no longer hold",
    "2 disagreements to settle",
    "1 task unfinished",
  ]);
  await sees(region(page, "Agents on this machine"), "claude-code");
  const bars = await page.locator(".bars.notes [aria-label]").evaluateAll((all) => all.map(({ title }) => title));
  assert.equal(
    bars.reduce((sum, title) => sum + Number(title.match(/(\d+) notes?$/)[1]), 0),
    notes,
  );
});

test("an address means its space, by name too, in a console of any project", async (t) => {
  const { page, project } = await openConsole(t, (project) =>
    project.run("remember", "Billing's note", "--key", "own"),
  );
  const shop = project.beside("shop");
  shop.run("remember", "The shop's note");
  const chosen = (within) => within.getByLabel("Space").locator(":checked").textContent();
  await visit(page, "browse?space=shop");
  await sees(page, "The shop's note");
  assert.equal(await chosen(page), "shop");
  await visit(page, "browse?space=nowhere");
  await sees(page.getByRole("alert"), "There is no space “nowhere”");
  assert.equal(await chosen(page), "Choose a space");

  await visit(page, "note?id=own");
  const other = await newPage(t);
  await other.goto(await shop.start("ui"));
  await titled(other, "Overview");
  await visit(other, new URL(page.url()).hash);
  await sees(other, "Billing's note");
  assert.equal(await chosen(other), "billing");
});

test("tasks and documents", async (t) => {
  const { page, project } = await openConsole(t, fill);
  await visit(page, "tasks");
  await page.getByText("Next: Run the migration").click();
  await sees(region(page, "Next step"), "Run the migration, then probe the health check");
  const port = region(page, "Premises")
    .getByRole("article")
    .filter({ hasText: /^Staging port/ });
  assert.deepEqual(await port.locator(".badge, mark").allTextContents(), ["changed", "8080.", "8443."]);

  await visit(page, "documents");
  await page.getByText("billing/refunds").click();
  await press(page, "Edit");
  await page.getByLabel("Markdown").fill("Refunds take **five** days. See [[keepsake/guide]]");
  await page.getByLabel("Reason").fill("Shorter");
  await confirm(page, "Save");
  await sees(region(page, "History"), "Shorter");
  assert.match(project.api("get", { id: "doc:billing/refunds" }).text, /take \*\*five\*\* days/);
  await page.getByRole("link", { name: "keepsake/guide" }).click();
  await titled(page, "keepsake/guide");
});

test("a document is cited as evidence, and another project's folder can be opened", async (t) => {
  const { page } = await openConsole(t, fill);
  await visit(page, "ask?q=original card");
  await page.locator("[data-row]", { hasText: "project knowledge" }).click();
  await page.getByRole("link", { name: "Open the document" }).click();
  await titled(page, "billing/refunds");

  const other = newProject(t);
  const { store_root } = other.run("docs", "create", "style", "Tabs.", "--store", "project", "--when", "When editing.");
  await visit(page, "documents");
  await page.getByLabel("Project folder").fill(store_root);
  await press(page, "Open folder");
  await sees(page, "When editing.");
  assert.equal(await page.getByText("billing/refunds").count(), 0);
});

test("an empty project says what to do in every view, and stores nothing", async (t) => {
  const { page, project } = await openConsole(t);
  for (const view of ["attention", "browse", "tasks", "sessions", "documents", "ask", "overview"]) {
    await visit(page, view);
    assert.match(await page.locator(".empty code").textContent(), /^keepsake /, view);
    assert.equal(await page.getByRole("alert").count(), 0, view);
  }
  assert.deepEqual(project.api("spaces").spaces, []);
});

test("lists come a page at a time, for the chosen space", async (t) => {
  const items = Array.from({ length: 70 }, (_, at) => ({ content: `Turn ${at}`, author: at % 10 ? "user" : "tool" }));
  const { page } = await openConsole(t, (project) => {
    project.api("capture_batch", { items });
    project.run("remember", "Kept elsewhere", "--space", "other");
  });
  await visit(page, "browse");
  assert.equal(await page.locator(".row").count(), 50);
  await press(page, "Show more");
  await sees(page, "Turn 0");
  assert.equal(await page.locator(".row").count(), 70);
  assert.equal(await page.getByText("Show more").count(), 0);
  await visit(page, "browse?author=tool");
  assert.equal(await page.locator(".row").count(), 7);

  await page.getByLabel("Space").selectOption("other");
  await page.getByRole("link", { name: "Kept elsewhere" }).click();
  await titled(page, "Note");
  await page.reload();
  await sees(page, "Kept elsewhere");
});

test("the keyboard alone finds a note and edits it", async (t) => {
  const { page, project } = await openConsole(t, fill);
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };
  await keys("5");
  await titled(page, "Tasks");
  await keys("/");
  await titled(page, "Ask");
  await page.keyboard.type("staging/port\n");
  await sees(page, "of 8,192 bytes");
  await keys("j", "j", "k", "Enter");
  await titled(page, "Staging port");
  await keys("e", "Control+a");
  await page.keyboard.type("Staging is gone.");
  await keys("Control+Enter");
  await sees(page, "Saved as a new version.");
  assert.equal(project.api("get", { id: "staging/port" }).content, "Staging is gone.");
});

test("it follows the system's theme until told otherwise, and fits a phone", async (t) => {
  const { page } = await openConsole(t, fill, { colorScheme: "dark", viewport: { width: 360, height: 700 } });
  const red = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0]);
  assert.ok((await red()) < 50);
  await press(page, "Theme");
  await page.reload();
  await titled(page, "Overview");
  assert.ok((await red()) > 200);
  for (const view of [
    "ask?q=webhook",
    "attention",
    "browse",
    "note?id=webhooks/dedupe",
    "task?id=deploy",
    "documents",
    "sessions",
    "session?id=double-charge",
    "file?path=src/retry.rs",
    "overview",
  ]) {
    await visit(page, view);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, view);
  }
});
