// The Chromium on PATH, in a throwaway home.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export async function launch() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("Put chromium on PATH.");

  const home = mkdtempSync(join(tmpdir(), "keepsake-chromium-"));
  const env = { PATH: process.env.PATH, HOME: home };
  const browser = await chromium.launch({ executablePath, env, args: ["--disable-gpu", "--disable-quic"] });
  const close = async () => {
    await browser.close();
    rmSync(home, { recursive: true });
  };
  return { browser, close };
}
