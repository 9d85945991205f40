// Markdown, direction, sources and documents.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, openConsole, region, sees, titled, visit } from "./browser.js";

const MARKDOWN = `Before a release:
- run **tests**
  - twice

3. tag
4. push

| Step | Time |
|---|--:|
| \`build\` | 40 s |

> Never on a Friday.

See [the guide](https://example.com/guide) and __init__.py.`;

test("Markdown is set alike in a note, a document and an answer", async (t) => {
  const { page } = await openConsole(t, (project) => {
    project.api("remember", { id: "release", content: MARKDOWN.replaceAll("\n", "\r\n") });
    project.run("docs", "create", "release", MARKDOWN, "--when", "When releasing.");
  });
  for (const view of ["ask?q=release tests&", "note?id=release", "document?name=release"]) {
    await visit(page, view);
    const texts = (selector) => page.locator(".prose").first().locator(selector).allTextContents();
    assert.deepEqual(await texts("ul strong, ul ul li"), ["tests", "twice"], view);
    assert.deepEqual(await texts("ol[start='3'] li"), ["tag", "push"], view);
    assert.deepEqual(await texts("th, td code, td.end"), ["Step", "Time", "build", "40 s"], view);
    assert.deepEqual(
      await texts("blockquote, :scope > p:last-child"),
      ["Never on a Friday.", "See the guide and __init__.py."],
      view,
    );
  }
  assert.equal(await page.getByRole("link", { name: "the guide" }).getAttribute("href"), "https://example.com/guide");
});

test("Arabic that holds a Latin word, or starts with one, reads from the right", async (t) => {
  const { page } = await openConsole(t, (project) => {
    project.api("remember", { id: "within", content: "نستخدم SQLite للتخزين" });
    project.api("remember", { id: "first", content: "Keepsake يحفظ الملاحظات محليا" });
  });
  /** How far from the left each word is drawn. */
  const places = (element) =>
    [...element.firstChild.data.matchAll(/\S+/g)].map((word) => {
      const range = new Range();
      range.setStart(element.firstChild, word.index);
      range.setEnd(element.firstChild, word.index + word[0].length);
      return range.getBoundingClientRect().left;
    });
  for (const [view, selector] of [
    ["note?id=within", ".prose p, ins"],
    ["note?id=first", ".prose p, ins"],
    ["browse", ".row strong"],
  ]) {
    await visit(page, view);
    for (const text of [page.locator(selector).nth(0), page.locator(selector).filter({ visible: true }).nth(1)]) {
      const lefts = await text.evaluate(places);
      assert.deepEqual(
        lefts,
        lefts.toSorted((a, b) => b - a),
        view,
      );
    }
  }
});

for (const length of [900, 9000]) {
  test(`a passage of a file of ${length} lines opens in sight, numbered, and marked as in the answer`, async (t) => {
    const lines = Array.from({ length }, (_, at) => `Ligne numéro ${at + 1} du journal de la boutique.`);
    const text = (last) => lines.with(length - 100, `The zeppelin is moored at dock ${last}.`).join("\r\n");
    const { page } = await openConsole(t, (project) => {
      project.write("log.txt", text("nine"));
      project.run("add", "log.txt");
      project.write("log.txt", text("ten"));
    });
    await visit(page, "ask?q=zeppelin");
    await page.getByText("log.txt changed").first().click();
    await titled(page, "log.txt");
    await drawn(page);
    assert.deepEqual(await page.locator("header .badge").allTextContents(), ["log.txt changed"]);
    const cited = page.locator(".code > div", { hasText: "zeppelin" });
    assert.equal(await cited.locator(".number").textContent(), String(length - 99));
    assert.match(await cited.locator("mark").textContent(), /^The zeppelin is moored at dock nine/);
    const isInSight = (mark) => {
      const { left, top } = mark.getBoundingClientRect();
      return document.elementFromPoint(left + 2, top + 2) === mark;
    };
    assert.ok(await page.locator(".code mark").first().evaluate(isInSight));
    assert.deepEqual(await region(page, "What changed").locator("mark").allTextContents(), ["nine.", "ten."]);
  });
}

test("a document with broken front matter is listed with its fault", async (t) => {
  const { page } = await openConsole(t, (project) => {
    const { store_root } = project.run("docs", "create", "fine", "Fine.", "--store", "project", "--when", "Always.");
    project.write(
      `${store_root.slice(project.folder.length)}/deploys.md`,
      "---\nkind: [knowledge\n---\nNever on Fridays.\n",
    );
  });
  await sees(page, "1 document that cannot be read");
  for (const view of ["documents", "attention"]) {
    await visit(page, view);
    await sees(page.locator(".row", { hasText: "deploys" }), "The front matter is not valid YAML");
  }
});
