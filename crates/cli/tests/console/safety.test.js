// Tokens, other sites, and stored text that looks like markup.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { newPage, newProject, openConsole, press, sees, titled, visit } from "./browser.js";

const MARKUP = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script> [a](javascript:b)`;

function storeMarkup(project) {
  const labels = { title: MARKUP, author: "<img src=x>", type: "<img>" };
  const source = project.api("capture", { content: MARKUP, ref: "<img src=x>", session_id: "chat" }).id;
  project.api("remember", { id: "first", content: MARKUP, ...labels, source_ids: [source] });
  project.api("remember", { id: "second", content: MARKUP, ...labels, depends_on: ["first"], reason: MARKUP });
  project.api("remember", { id: "rival", content: MARKUP });
  project.api("graph_contradict", { a: "second", b: "rival" });
  project.api("track_session", { id: "chat", request: MARKUP });
  project.api("workflow", { action: "start", task_id: "job", goal: MARKUP, next_action: MARKUP });
  const plan = { candidates: { a: MARKUP }, decisions: { a: { operation: "add" } } };
  project.api("learn_propose", { ...plan, citations: [{ source_id: source, quote: MARKUP }], reason: MARKUP });
  project.run("docs", "create", "markup", `# ${MARKUP}\n\n- **${MARKUP}** [[javascript:b]]`, "--when", MARKUP);
  return source;
}

test("stored markup is text in every view", async (t) => {
  const { page, project, link } = await openConsole(t);
  const source = storeMarkup(project);
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  const details = ["note?id=second", `source?id=${source}`, "task?id=job", "session?id=chat", "document?name=markup"];
  for (const view of [
    "ask?q=onerror",
    "attention",
    "browse",
    "tasks",
    "sessions",
    "documents",
    "overview",
    ...details,
  ]) {
    await visit(page, view);
    assert.ok((await page.locator("main").textContent()).includes(MARKUP), view);
    assert.equal(await page.locator("body img, body script, a:not([href^='#'])").count(), 0, view);
    assert.notEqual(await page.title(), "ran");
  }
  assert.deepEqual([...new Set(requests)], [new URL("/console/call", link).href]);
});

test("the policy refuses markup even from the page's own script", async (t) => {
  const link = await newProject(t).start("ui");
  const page = await newPage(t, {}, { mayBreachPolicy: true });
  await page.goto(link);
  const writeMarkup = () => document.body.insertAdjacentHTML("beforeend", "<b>bold</b>");
  await assert.rejects(page.evaluate(writeMarkup), /TrustedHTML/);
});

test("the link works once, and leaves no token in the address", async (t) => {
  const { page, link } = await openConsole(t);
  assert.equal(new URL(link).hostname, "127.0.0.1");
  assert.equal(new URL(page.url()).hash, "#overview");
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  await titled(tab, "Overview");

  const stranger = await newPage(t);
  await stranger.goto(link);
  await sees(stranger, "This link is wrong, or has been used");
  await stranger.getByLabel("Token").fill(new URL(link).hash.replace("#token=", ""));
  const [reply] = await Promise.all([stranger.waitForResponse("**/call"), press(stranger, "Sign in")]);
  assert.equal(reply.status(), 401);
});

test("a page from another origin can neither read nor post, even with the token", async (t) => {
  const { page, project, link } = await openConsole(t, (project) => project.run("remember", "Only this"));
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end("<p>Elsewhere"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  t.after(() => site.close().closeAllConnections());
  const token = await page.evaluate(() => localStorage.getItem("token"));
  const url = new URL("/console/call", link).href;
  const body = JSON.stringify({ request: { operation: "remember", input: { content: "Planted" } } });

  const other = await newPage(t, {}, { mayBreachPolicy: true });
  const origin = `http://127.0.0.1:${site.address().port}`;
  await other.goto(origin);
  const send = (options) =>
    other.evaluate(
      ([url, init]) => fetch(url, init).then(({ type }) => type),
      [url, { method: "POST", body, ...options }],
    );
  const headers = { authorization: `Bearer ${token}` };
  await assert.rejects(send({ headers }), /Failed to fetch/);
  await send({ mode: "no-cors", headers }).catch(String);
  // The server refuses by itself, without the browser's help.
  assert.equal((await fetch(url, { method: "POST", body, headers: { ...headers, origin } })).status, 403);
  assert.deepEqual(
    project.api("list").results.map(({ preview }) => preview),
    ["Only this"],
  );
  assert.equal((await fetch(url, { method: "POST", body, headers })).status, 200);

  await other.setContent(`<iframe src="${new URL("/console/", link)}"></iframe>`);
  assert.match(other.frames()[1].url(), /^chrome-error:/);
});
