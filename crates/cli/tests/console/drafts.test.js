// Never losing a draft or a place.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, drawn, gone, holdCalls, openConsole, press, region, sees, titled, visit } from "./browser.js";

const portNote = (project) => project.run("remember", "Port 1", "--key", "port");

async function startEditing(page, text) {
  await visit(page, "note?id=port");
  await press(page, "Edit");
  const draft = page.getByRole("textbox", { name: "Note" });
  await draft.fill(text);
  return draft;
}

test("an edit shows a change that came first, and is saved only after that", async (t) => {
  const { page, project } = await openConsole(t, portNote);
  const draft = await startEditing(page, "Port 4");
  await page.getByLabel("Reason").fill("It moved");
  project.run("revise", "port", "Port 3");
  await press(page, "Save");
  await sees(page, "It was changed while you were editing");
  assert.deepEqual(await page.getByRole("dialog").locator("del, ins").allTextContents(), ["Port 1", "Port 3"]);
  assert.equal(await draft.inputValue(), "Port 4");
  assert.equal(project.api("get", { id: "port" }).content, "Port 3");

  await confirm(page, "Save mine over it");
  await sees(region(page, "History"), "It moved");
  assert.equal(project.api("get", { id: "port" }).content, "Port 4");
});

test("a draft outlives the retraction or the erasure of its note", async (t) => {
  const { page, project } = await openConsole(t, portNote);
  await startEditing(page, "Port 2");
  project.api("retract", { id: "port" });
  await press(page, "Save");
  await confirm(page, "Restore and save");
  assert.equal(project.api("list").results[0].preview, "Port 2");

  await startEditing(page, "Port 3");
  project.api("forget", { ids: ["port"] });
  await press(page, "Save");
  await confirm(page, "Save as a new note");
  assert.equal(project.api("list").results[0].preview, "Port 3");
});

test("a document that is edited by hand meanwhile keeps the draft, and its history shows that edit", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    project.run("docs", "create", "refunds", "Five days.", "--store", "project", "--when", "When refunding.");
  });
  const path = project.api("docs_resolve", { name: "refunds", cwd: project.folder }).path.slice(project.folder.length);
  const byHand = (from, to) => project.write(path, project.read(path).replace(from, to));
  await visit(page, "document?name=refunds");
  await press(page, "Edit");
  await page.getByLabel("Markdown").fill("Six days.");
  byHand("Five", "Nine");
  await press(page, "Save");
  await sees(page.getByRole("dialog").locator("ins"), "Nine");
  assert.doesNotMatch(await page.getByRole("dialog").textContent(), /hash/);
  await confirm(page, "Save mine over it");
  assert.match(project.read(path), /Six days/);

  byHand("Six", "Ten");
  await page.reload();
  await sees(region(page, "History"), "Ten");
  const changes = await region(page, "History").locator(".line strong").allTextContents();
  assert.deepEqual(changes, ["Edited by hand", "Revision 2, edited", "Edited by hand", "Revision 1, created"]);
});

test("Esc, Cancel, Back and closing the tab all ask before a draft is dropped", async (t) => {
  const { page, project } = await openConsole(t, portNote);
  const draft = await startEditing(page, "Port 2");
  const question = page.getByText("Discard what you have typed?");
  const pressEscape = () => page.keyboard.press("Escape");
  for (const leave of [pressEscape, pressEscape, () => press(page, "Cancel"), () => page.goBack()]) {
    await leave();
    await question.waitFor();
    await pressEscape();
    await gone(question);
    assert.equal(await draft.inputValue(), "Port 2");
  }
  const [prompt] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  await prompt.dismiss();

  await pressEscape();
  await confirm(page, "Discard");
  await titled(page, "Overview");
  assert.equal(project.api("get", { id: "port" }).content, "Port 1");
});

test("Back and a reload keep a list's pages, its scroll and its row", async (t) => {
  const items = Array.from({ length: 170 }, (_, at) => ({ content: `Text ${at}` }));
  const { page } = await openConsole(t, (project) => project.api("capture_batch", { items }));
  await visit(page, "browse");
  await press(page, "Show more");
  const row = page.getByRole("link", { name: /^Text 80 / });
  await row.scrollIntoViewIfNeeded();
  const { y } = await row.boundingBox();
  await row.click();
  await titled(page, "Source");
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await row.waitFor();
    await drawn(page);
    assert.deepEqual([await page.locator(".row").count(), (await row.boundingBox()).y], [100, y]);
    assert.ok(await row.evaluate((element) => element === document.activeElement));
  }
});

test("a server that hangs is noticed, and the question box stays", async (t) => {
  const { page } = await openConsole(t, portNote);
  await page.clock.install();
  const release = await holdCalls(page, ({ operation }) => operation === "ask");
  await page.getByLabel("Question").fill("which port");
  await Promise.all([page.waitForRequest((sent) => sent.postData()?.includes("which port")), press(page, "Ask")]);
  await page.clock.fastForward(5000);
  await sees(page, "Keepsake has not answered yet");
  await page.clock.fastForward(30_000);
  await sees(page.getByRole("alert"), "did not answer in 30 seconds");
  assert.equal(await page.getByLabel("Question").inputValue(), "which port");
  release();
  await press(page, "Ask");
  await sees(page, "1 result");
});

test("a note whose reply was lost is saved once, however often Save is pressed", async (t) => {
  const { page, project } = await openConsole(t);
  await press(page, "Write a note");
  await page.getByRole("textbox", { name: "Note", exact: true }).fill("Only once");
  await drawn(page);
  await page.route("**/call", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press(page, "Save");
  await sees(page.getByRole("alert"), "It may or may not have been done");
  await confirm(page, "Save");
  assert.equal(project.api("list").results.length, 1);
});

test("a view that has been left acts on no key, and opens no dialog", async (t) => {
  const { page, project } = await openConsole(t, portNote);
  await visit(page, "note?id=port");
  const release = await holdCalls(page, () => true);
  await press(page, "Reaffirm");
  await page.keyboard.press("4");
  await page.locator("main[inert]").waitFor();
  await page.keyboard.press("p");
  release();
  await titled(page, "Browse");
  await drawn(page);
  assert.deepEqual([await page.getByRole("dialog").count(), project.api("list", { pinned: true }).results], [0, []]);
});
