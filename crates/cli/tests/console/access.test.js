// The console of a team's server.

import assert from "node:assert/strict";
import { test } from "node:test";
import { confirm, drawn, newPage, newProject, press, sees, signIn, titled, visit } from "./browser.js";
import { fill } from "./project.js";

async function openServer(t) {
  const project = newProject(t);
  fill(project);
  const url = await project.start("serve");
  const page = await newPage(t);
  await page.goto(`${url}/console`);
  return { page, project, url };
}

test("an owner lands in a space that holds something, and is told that its files are not checked", async (t) => {
  const { page, project } = await openServer(t);
  await signIn(page, "wrong");
  assert.equal(await page.getByRole("alert").textContent(), "That token is wrong, has expired or was revoked.");
  await signIn(page, project.credentials("owner", "--owner").token);
  await sees(page, "Pinned to files: 1 note. Those are not checked from here.");
  assert.equal(await page.getByLabel("Space").locator(":checked").textContent(), "billing");
  await visit(page, "note?id=retry/attempts");
  assert.deepEqual(await page.locator("header .badge").allTextContents(), ["not checked"]);
  assert.deepEqual(await page.locator("main").getByRole("button").allTextContents(), [
    "Edit",
    "Reaffirm",
    "Pin",
    "Retract",
    "Forget",
  ]);
  await press(page, "Sign out");
  await page.getByLabel("Token").waitFor();
});

test("a reader, by role or by token, is told so, and is offered no change", async (t) => {
  const { page, project } = await openServer(t);
  const teammate = project.credentials("teammate", "--name", "teammate");
  project.api("grant", { principal_id: teammate.principalId, role: "reader" });
  for (const { token } of [teammate, project.credentials("reader", "--owner", "--scopes", "read")]) {
    await signIn(page, token);
    await sees(page, "Your access to this space is read-only.");
    const views = [
      "attention",
      "browse",
      "note?id=webhooks/dedupe",
      "source?id=docs/webhooks.md",
      "tasks",
      "sessions",
      "documents",
    ];
    for (const view of [...views, "ask?q=webhooks", "overview"]) {
      await visit(page, view);
      const controls = await page.locator("main").locator("button, [role=alert], .select").allTextContents();
      assert.deepEqual(
        controls.filter((name) => !["Ask", "Filter", "Search", "Open folder"].includes(name)),
        [],
        view,
      );
    }
    await press(page, "Sign out");
  }
});

test("a revoked token returns to sign-in, and the draft is still there afterwards", async (t) => {
  const { page, project } = await openServer(t);
  const first = project.credentials("first", "--owner");
  await signIn(page, first.token);
  await titled(page, "Overview");
  await visit(page, "note?id=staging/port");
  await press(page, "Edit");
  await page.getByRole("textbox", { name: "Note" }).fill("Staging has moved.");
  await drawn(page);
  project.run("revoke", "--credential", first.credentialId);
  await press(page, "Save");
  await sees(page.getByRole("dialog", { name: "Sign in" }), "your token has expired or was revoked");
  assert.equal(await page.locator("main").textContent(), "");

  await signIn(page, project.credentials("second", "--owner").token);
  await confirm(page, "Save");
  assert.equal(project.api("get", { id: "staging/port" }).content, "Staging has moved.");
});

test("a server's console reads none of its files, whatever folder is named", async (t) => {
  const { project, url } = await openServer(t);
  const headers = { authorization: `Bearer ${project.credentials("owner", "--owner").token}` };
  const call = async (operation, input) => {
    const body = JSON.stringify({ request: { operation, input, space_id: "billing" }, folder: project.folder });
    return (await fetch(`${url}/console/call`, { method: "POST", headers, body })).json();
  };
  assert.equal((await call("read_code", { path: "src/retry.rs" })).error.code, "local_only");
  assert.equal((await call("get", { id: "retry/attempts" })).result.file_premises, undefined);
  const { hosts, lately } = (await call("status")).result;
  assert.deepEqual([hosts, lately, (await call("place")).result.folder], [[], null, null]);
});

test("`ui` on a server's store judges this machine's files", async (t) => {
  const { page, project, url } = await openServer(t);
  const { file } = project.credentials("owner", "--owner");
  await page.goto(await project.start("ui", ["--url", url, "--credentials", file]));
  await page.getByRole("link", { name: "Attention 6" }).click();
  await sees(page, "Only the latest are checked in this list");
  await press(page.getByRole("article").filter({ hasText: "five times" }), "Reaffirm");
  await confirm(page, "Reaffirm");
  assert.equal(project.api("get", { id: "retry/attempts" }).file_premises[0].state, "current");
});
