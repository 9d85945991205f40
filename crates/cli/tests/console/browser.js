// Chromium, and a console open in it over a fresh project.

import assert from "node:assert/strict";
import { after } from "node:test";
import { launch } from "./chromium.js";
import { Project } from "./project.js";

const { browser, close } = await launch();
after(close);

/** A page in a profile of its own. An uncaught error or a breach of the policy fails the test. */
export async function newPage(t, options, { mayBreachPolicy = false } = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(15_000);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  t.after(async () => {
    await context.close();
    if (!mayBreachPolicy) assert.deepEqual(faults, []);
  });
  return context.newPage();
}

export function newProject(t) {
  const project = new Project();
  t.after(() => project.close());
  return project;
}

/** Runs `ui` over what `prepare` stores, and opens its link. */
export async function openConsole(t, prepare, options) {
  const project = newProject(t);
  prepare?.(project);
  const link = await project.start("ui");
  const page = await newPage(t, options);
  await page.goto(link);
  await titled(page, "Overview");
  return { page, project, link };
}

export function titled(page, name) {
  return page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
}

/** Goes to a fragment, and waits until all of its view is drawn. */
export async function visit(page, fragment) {
  await page.evaluate(async (hash) => {
    const changed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    const before = location.hash;
    location.hash = hash;
    if (location.hash === before) throw new Error(`The page is already at ${hash}.`);
    await changed;
  }, fragment);
  await drawn(page);
}

export function drawn(page) {
  return gone(page.locator("[aria-busy]").first());
}

export function gone(locator) {
  return locator.waitFor({ state: "detached" });
}

/** Holds back the requests for which `isHeld` is true, until the function that it returns is called. */
export async function holdCalls(page, isHeld) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route("**/call", async (route) => {
    if (isHeld(route.request().postDataJSON().request)) await released;
    await route.continue().catch(String);
  });
  return release;
}

export async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await press(page, "Sign in");
}

export function press(within, name) {
  return within.getByRole("button", { name, exact: true }).first().click();
}

/** Confirms the open dialog, and waits for it to close. */
export async function confirm(page, name) {
  await press(page.getByRole("dialog"), name);
  await page.locator("dialog").waitFor({ state: "detached" });
}

export function region(page, name) {
  return page.getByRole("region", { name, exact: true });
}

export function sees(within, text) {
  return within.getByText(text).first().waitFor();
}
