import assert from "node:assert/strict";
import { test } from "node:test";
import { KeepsakeClient, type RequestOptions } from "keepsake";
import { type Handler, reply, startMock } from "./mock.js";

const done = reply(200, { id: "saved" });
const silent: Handler = () => undefined;
const hangUp: Handler = (response) => response.destroy();
const busy = (status: number, wait: string) =>
  reply(status, { error: { code: "busy", message: "not now", next: "Wait." } }, { "Retry-After": wait });
const write = (url: string, options?: RequestOptions) =>
  new KeepsakeClient(url, "token").remember("space", { content: "Text" }, options);

test("retries keep their key and body, and the next call has a new key", async (t) => {
  const { url, seen } = await startMock(t, hangUp, reply(502, "<html>", { "Retry-After": "0" }), done);
  assert.equal((await write(url)).id, "saved");
  await write(url);
  const sent = seen.map(({ headers, body }) => `${headers["idempotency-key"]} ${body}`);
  assert.deepEqual([sent.length, new Set(sent.slice(0, 3)).size, new Set(sent).size], [4, 1, 2]);
});

test("Retry-After is waited out, as seconds or as a date", async (t) => {
  const date = new Date(Date.now() + 3000).toUTCString();
  const { url, seen } = await startMock(t, busy(429, "1"), busy(503, date), done);
  await write(url);
  const [first = 0, second = 0, third = 0] = seen.map(({ at }) => at);
  assert(second - first >= 995 && third >= Date.parse(date) - 5, `${[first, second, third]} for ${date}`);
});

test("retries end at maxRetries, at a very long wait, and at a lasting refusal", async (t) => {
  const cases = [
    [busy(503, "0"), 4, { status: 503, code: "busy", next: "Wait.", key: "mine" }],
    [busy(429, "3600"), 1, { retryAfterMs: 3_600_000 }],
    [busy(409, "0"), 1, { status: 409 }],
    [busy(500, "0"), 1, { status: 500 }],
  ] as const;
  for (const [handler, attempts, error] of cases) {
    const { url, seen } = await startMock(t, handler);
    await assert.rejects(write(url, { maxRetries: 3, key: "mine" }), error);
    assert.equal(seen.length, attempts);
  }
});

test("the timeout covers a body that stalls", async (t) => {
  const { url } = await startMock(t, (response) => response.write("{"));
  await assert.rejects(write(url, { timeout: 100, maxRetries: 0 }), { status: 0, code: "timeout" });
});

test("a signal stops a request, or the wait before a retry", { timeout: 20_000 }, async (t) => {
  for (const handler of [silent, busy(429, "50")]) {
    const [controller, reason] = [new AbortController(), new Error("enough")];
    const { url, seen } = await startMock(t, (response, request) => {
      handler(response, request);
      setTimeout(() => controller.abort(reason), 100);
    });
    await assert.rejects(write(url, { signal: controller.signal }), (error) => error === reason);
    assert.equal(seen.length, 1);
  }
});

test("a redirect, or a reply that is not Keepsake's, is a plain error", async (t) => {
  const elsewhere = await startMock(t, done);
  for (const handler of [reply(307, "", { Location: elsewhere.url }), reply(200, "<html>"), reply(404, "null")]) {
    const { url } = await startMock(t, handler);
    await assert.rejects(write(url), { name: "KeepsakeError", code: "unexpected_response" });
  }
  assert.deepEqual(elsewhere.seen, []);
});

test("a call's headers lie over the client's, under any base path", async (t) => {
  const { url, seen } = await startMock(t, done);
  const client = new KeepsakeClient(`${url}/proxy/v1/memory/`, "token\n", { headers: { "X-A": "1", "X-B": "1" } });
  await client.memory.resolve("a/b", { profile: "p q" }, { headers: { "x-b": "2" } });
  assert.deepEqual(
    seen.map(({ path, headers }) => [path, headers.authorization, headers["x-a"], headers["x-b"]]),
    [["/proxy/v1/memory/docs/a%2Fb/resolve?profile=p+q", "Bearer token", "1", "2"]],
  );
});

test("arguments that would change a request's meaning are refused before it is sent", async (t) => {
  const { url, seen } = await startMock(t, done);
  const client = new KeepsakeClient(url, "token");
  for (const name of ["", ".", ".."]) await assert.rejects(client.memory.retrieve(name), /name cannot be/);
  await assert.rejects(client.request({ operation: "add" }), /no route/);
  await assert.rejects(client.me({ maxRetries: Number.NaN }), TypeError);
  assert.throws(() => new KeepsakeClient("localhost:3301", "token"), /must start with http/);
  assert.throws(() => new KeepsakeClient(url, "two\nlines"), { message: "the token is not valid" });
  assert.deepEqual(seen, []);
});
