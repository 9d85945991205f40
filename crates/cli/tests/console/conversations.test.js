// Listing, searching and reading conversations, and tracing a file to them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, gone, openConsole, press, region, sees, titled, visit } from "./browser.js";

const CODE = "pub const MAXIMUM_ATTEMPTS: u32 = 5;\n";
const REQUEST = "Stop retrying failed charges for ever, since the bank complains";

function history(project) {
  const other = [
    ["user", "Explain how invoices are numbered"],
    ["assistant", "Invoices are numbered from one in each fiscal year."],
  ];
  project.learn("older", other, Date.parse("2024-03-05T12:00:00Z"));
  project.learn("retries", [
    ["user", REQUEST],
    ["assistant", "Let me run the tests."],
    ["Bash", { command: "cargo test retry" }, "error: no limit on attempts"],
    ["Write", { file_path: `${project.folder}/src/retry.rs`, content: CODE }],
    ["assistant", "Charges now stop after **five** attempts, which the bank allows."],
  ]);
  project.write("src/retry.rs", CODE);
}

test("conversations are listed by day, and one is read with what it did and was given", async (t) => {
  const { page } = await openConsole(t, (project) => {
    project.run("remember", "Refunds wait a day");
    project.hook({ hook_event_name: "SessionStart", session_id: "retries" });
    history(project);
  });
  await visit(page, "sessions");
  assert.equal(await page.locator(".day").last().textContent(), "Tuesday, March 5, 2024");
  assert.equal(await page.locator(".day + .row").count(), 2);
  await page.getByText(REQUEST).click();
  await titled(page, REQUEST);
  await page.getByText("Edited retry.rs · Ran 1 command, of which 1 failed").click();
  const order =
    /Stop retrying.*Let me run the tests.*\$ cargo test retry.*no limit on attempts.*src\/retry.rs.*after five attempts/s;
  assert.match(await page.locator(".talk").innerText(), order);
  await page.getByText("Memories that it was given (1)").click();
  assert.match(await region(page, "Memories that it was given").innerText(), /Refunds wait a day.*in its brief/s);

  await visit(page, "sessions");
  await page.getByLabel("Up to").fill("2024-03-05");
  await press(page, "Search");
  await gone(page.getByText(REQUEST));
  await sees(page, "Explain how invoices are numbered");
});

test("a hit opens at its turn, from which a long conversation is read both ways", async (t) => {
  const said = (at) => `Remark ${at} concerns the ledger${at === 250 ? " and a zeppelin" : ""}, at some length.`;
  const steps = Array.from({ length: 400 }, (_, at) => [at % 2 ? "assistant" : "user", said(at)]);
  const { page } = await openConsole(t, (project) => {
    history(project);
    project.learn("long", steps);
  });
  const turn = page.getByRole("article").filter({ hasText: "zeppelin" });
  for (const view of ["ask?q=zeppelin", "sessions?q=zeppelins"]) {
    await visit(page, view);
    await page.locator("a.row", { hasText: "zeppelin" }).first().click();
    await turn.locator("mark").waitFor();
    const { y } = await turn.boundingBox();
    assert.ok(0 <= y && y < 200, view);
  }

  for (const first of [140, 40, 0]) {
    await press(page, "Show earlier");
    await page.getByRole("article").getByText(said(first)).waitFor();
  }
  await page.getByRole("article").last().scrollIntoViewIfNeeded();
  await sees(page, said(399));
  assert.deepEqual(
    await page.locator(".turn .prose").allTextContents(),
    steps.map(([, text]) => text),
  );
});

test("a file's page says why it is as it is, and leads to the turn", async (t) => {
  const { page } = await openConsole(t, (project) => {
    history(project);
    project.run("add", "src/retry.rs");
    project.api("remember", { content: "The bank allows five attempts.", files: ["src/retry.rs"] });
  });
  const why = region(page, "Why it is as it is");
  for (const view of ["source?id=src/retry.rs", "file?path=src/retry.rs&from=1"]) {
    await visit(page, view);
    assert.match(
      await why.innerText(),
      /The bank allows five attempts.*wrote lines 1.*Stop retrying.*now stop after five/s,
      view,
    );
    await sees(page.locator(".code"), CODE.trim());
  }
  await why.getByText("Charges now stop").click();
  await titled(page, REQUEST);
  await drawn(page);
  assert.match(await page.locator(".sought").textContent(), /Charges now stop/);
});

test("a hit at the end of a long turn opens in sight", async (t) => {
  const text = `${"One more paragraph.\n\n".repeat(300)}A zeppelin at last.`;
  const { page } = await openConsole(t, (project) => project.learn("long", [["user", text]]));
  await visit(page, "sessions?q=zeppelin");
  await page.locator("a.row").click();
  const { y } = await page.locator(".sought mark").boundingBox();
  assert.ok(0 <= y && y < page.viewportSize().height);
});
