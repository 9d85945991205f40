// What has changed under a note or a task, and pinning its code again.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, newPage, newProject, openConsole, press, region, sees, titled, visit } from "./browser.js";

const code = (attempts) => `fn delay() -> u32 {
    100
}

fn attempts() -> u32 {
    let most = ${attempts};
    most
}
`;

/** A note on both functions, of which the second has changed, and both have moved down. */
function changedCode(project) {
  project.write("retry.rs", code(5));
  project.commit("Retry");
  project.api("remember", {
    id: "retry",
    content: "A charge is tried five times.",
    files: ["retry.rs:1-3", "retry.rs:5-8"],
  });
  project.write("retry.rs", `// Retries.\n\n${code(8)}`);
  project.commit("Try more often");
}

const pinsOf = (project) => {
  const { file_pins, file_premises } = project.api("get", { id: "retry" });
  return file_pins.map(({ path, lines }, at) => `${path}:${lines.from}-${lines.to} ${file_premises[at].state}`);
};
const changedLines = (within) => within.locator("del, ins").allTextContents();
const DIFF = ["    let most = 5;", "    let most = 8;"];

test("a card and its dialog show the diff, and the lines to pin can be adjusted", async (t) => {
  const { page, project } = await openConsole(t, changedCode);
  await visit(page, "attention");
  assert.deepEqual(await changedLines(region(page, "Changed files")), DIFF);
  await sees(region(page, "Changed files"), "Try more often");

  await press(page, "Reaffirm");
  const pin = page.getByRole("dialog").locator(".change").last();
  const chosen = () => pin.locator(".chosen .number").allTextContents();
  await pin.waitFor();
  assert.deepEqual([await changedLines(pin), await chosen()], [DIFF, ["7", "8", "9", "10"]]);
  await press(pin, "8");
  await pin.getByRole("button", { name: "10" }).click({ modifiers: ["Shift"] });
  await pin.getByLabel("To line").fill("9");
  assert.deepEqual(await chosen(), ["8", "9"]);
  await confirm(page, "Reaffirm");
  assert.deepEqual(pinsOf(project), ["retry.rs:3-5 current", "retry.rs:8-9 current"]);
});

test("code that changes again while the dialog is open is shown before it is pinned", async (t) => {
  const { page, project } = await openConsole(t, changedCode);
  await visit(page, "note?id=retry");
  await press(page, "Reaffirm");
  await page.getByRole("textbox", { name: "Note" }).fill("A charge is tried eight times.");
  project.write("retry.rs", code(9));
  await press(page.getByRole("dialog"), "Reaffirm");
  await sees(page, "It has changed again");
  await sees(page.getByRole("dialog").locator("ins"), "9;");
  assert.equal(project.api("get", { id: "retry" }).version, 1);
  await confirm(page, "Reaffirm");
  assert.deepEqual(pinsOf(project), ["retry.rs:1-3 current", "retry.rs:5-8 current"]);
  assert.equal(project.api("get", { id: "retry" }).content, "A charge is tried eight times.");
});

test("code that has moved to another file is pinned there only when that is chosen", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    changedCode(project);
    project.write("retry.rs", code(5).split("\n\n")[0]);
    project.write("limits.rs", `// Limits.\n${code(5).split("\n\n")[1]}`);
  });
  await visit(page, "note?id=retry");
  await press(page, "Reaffirm");
  await press(page.getByRole("dialog"), "Reaffirm");
  await press(page, "Pin limits.rs:2-5");
  await confirm(page, "Reaffirm");
  assert.deepEqual(pinsOf(project), ["retry.rs:1-3 current", "limits.rs:2-5 current"]);
});

test("a note whose source was added again is shown the difference, and then cites the new text", async (t) => {
  const { page, project } = await openConsole(t, (project) => {
    project.write("limits.md", "Refunds take 5 days.\n");
    project.run("add", "limits.md");
    project.api("remember", {
      id: "days",
      content: "Refunds are quick.",
      source_ids: [project.api("get", { id: "limits.md" }).id],
    });
    project.write("limits.md", "Refunds take 3 days.\n");
    project.run("add", "limits.md");
  });
  await visit(page, "attention");
  await press(page, "Reaffirm");
  await sees(page.getByRole("dialog").locator("ins"), "3");
  await confirm(page, "Reaffirm");
  const { freshness, source_ids } = project.api("get", { id: "days" });
  assert.deepEqual([freshness, source_ids], ["current", [project.api("get", { id: "limits.md" }).id]]);
});

test("a task shows how each premise changed, and why one is stale", async (t) => {
  const { page } = await openConsole(t, (project) => {
    project.write("retry.rs", code(5));
    project.write("guide.md", "A charge waits a second.\n");
    project.commit("Retry");
    project.run("add", "guide.md");
    project.api("remember", { content: "A charge is tried five times.", files: ["retry.rs:5-8"] });
    project.api("remember", { id: "bank", content: "The bank is slow." });
    project.api("remember", { content: "A charge may time out.", depends_on: ["bank"] });
    project.api("workflow", { action: "start", task_id: "job", goal: "charge" });
    project.api("workflow", { action: "run", task_id: "job", expected_version: 1 });
    project.write("retry.rs", code(8));
    project.write("guide.md", "A charge waits a minute.\n");
    project.run("revise", "bank", "The bank is quick.");
  });
  await visit(page, "task?id=job");
  await sees(page, "Changed since its last run: 3 of 3 premises.");
  const card = (hasText) => page.getByRole("article").filter({ hasText });
  assert.deepEqual(await changedLines(card("five times")), DIFF);
  assert.deepEqual(await card("guide.md").locator("mark").allTextContents(), ["second.", "minute."]);
  await sees(card("time out"), "It rests on The bank is quick., which has changed.");
  await press(card("five times"), "Reaffirm");
  await confirm(page, "Reaffirm");
  await sees(page, "2 of 3 premises");
});

test("another project's files are judged where they are, or said to be unchecked", async (t) => {
  let shop;
  const { page } = await openConsole(t, (project) => {
    project.run("remember", "Billing's own note");
    project.write("retry.rs", code(5));
    shop = project.beside("shop");
    changedCode(shop);
  });
  await page.getByLabel("Space").selectOption("shop");
  await sees(page, shop.folder);
  await page.getByRole("link", { name: "Attention 1" }).click();
  await press(region(page, "Changed files"), "Reaffirm");
  await confirm(page, "Reaffirm");
  await sees(page, "Nothing needs your attention");
  assert.deepEqual(pinsOf(shop), ["retry.rs:3-5 current", "retry.rs:7-10 current"]);

  shop.remove(".");
  await page.reload();
  await sees(page, "not checked from here");
  assert.equal(await page.getByText("Nothing needs your attention").count(), 0);
  await visit(page, "note?id=retry&space=shop");
  await titled(page, "Note");
  await press(page, "Reaffirm");
  await confirm(page, "Reaffirm");
  await sees(page.locator(".toasts"), "Its files were not checked from here");
});

test("a file's page shows no credential, and keeps the numbers of the lines after one", async (t) => {
  const key = `-----BEGIN RSA PRIVATE KEY-----\n${"MIIEowIBAAKCAQEA0a1B2c3D4e5F6g7H8i9J0kLmNoPqRsTuVwXyZ\n".repeat(3)}-----END RSA PRIVATE KEY-----`;
  const { page } = await openConsole(t, (project) => {
    project.write("tls.rs", `// For tests.\nconst KEY: &str = "${key}";\nfn last() {}\n`);
    project.write(".gitignore", "local.txt\n");
    project.write("local.txt", "A walrus");
    project.write("../outside.txt", "A walrus");
  });
  for (const path of ["local.txt", "../outside.txt", "tls.rs"]) {
    await visit(page, `file?path=${path}`);
    assert.doesNotMatch(await page.locator("main").textContent(), /MIIE|walrus/);
  }
  assert.equal(await page.locator(".code > div").last().textContent(), "7fn last() {}");
});

test("`ui --space` judges that space's files too, and adjusted lines are a draft", async (t) => {
  const project = newProject(t);
  const shop = project.beside("shop");
  changedCode(shop);
  const page = await newPage(t);
  await page.goto(await project.start("ui", ["--space", "shop"]));
  await page.getByRole("link", { name: "Attention 1" }).click();
  await press(page, "Reaffirm");
  await page.getByLabel("From line").last().fill("8");
  await page.keyboard.press("Escape");
  await press(page, "Keep editing");
  await confirm(page, "Reaffirm");
  assert.deepEqual(pinsOf(shop), ["retry.rs:3-5 current", "retry.rs:8-10 current"]);
});
