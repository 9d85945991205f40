// Chromium, and a console open in it over a fresh project.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { Project } from "./project.js";

const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);
if (!executablePath) throw new Error("Put chromium on PATH.");

const home = mkdtempSync(join(tmpdir(), "keepsake-chromium-"));
const browser = await chromium.launch({
  executablePath,
  env: { PATH: process.env.PATH, HOME: home },
  args: ["--disable-gpu", "--disable-quic"],
});
after(async () => {
  await browser.close();
  rmSync(home, { recursive: true });
});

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
  await titled(page, "Ask");
  return { page, project, link };
}

export function titled(page, name) {
  return page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
}

/** Goes to a fragment, and waits until all of its view is drawn. */
export async function visit(page, fragment) {
  await page.evaluate(async (hash) => {
    const changed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    location.hash = hash;
    await changed;
  }, fragment);
  await page.locator("[aria-busy]").first().waitFor({ state: "detached" });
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
