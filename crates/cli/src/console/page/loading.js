// The parts of a view that come late, and lists that grow.

import { all, fill, h } from "./dom.js";
import { problem } from "./parts.js";
import { pagesShown } from "./position.js";

/** @type {Set<Promise<unknown>>} */
const pending = new Set();

/** Shows the rest of a view without waiting for this part. @param {Promise<Child>} content */
export function later(content) {
  const holder = h("div", { class: "later", "aria-busy": "true" });
  const filled = content.catch(problem).then((child) => {
    fill(holder, child).removeAttribute("aria-busy");
    pending.delete(filled);
  });
  pending.add(filled);
  return holder;
}

/** Waits until no part is still to come. @param {number} mostMs */
export async function settled(mostMs) {
  const drain = async () => {
    while (pending.size) await Promise.all(pending);
  };
  await Promise.race([drain(), new Promise((resolve) => setTimeout(resolve, mostMs))]);
}

/**
 * A list that grows a page at a time, and that has as many pages when its view is drawn again.
 * @template T
 * @param {Page<T> | Promise<Page<T>>} first
 * @param {(row: T) => Child | Promise<Child>} draw
 * @param {object} options
 * @param {string} [options.name] For a view with several lists.
 * @param {string} [options.look] The list's class.
 * @param {Child} [options.empty]
 * @param {string} [options.more] The button's label.
 * @param {boolean} [options.upward] Each page goes above the last.
 * @param {boolean} [options.onScroll] It grows by itself as its end comes into sight.
 */
export async function paged(first, draw, options = {}) {
  const { name = "", look = "rows", empty, more = "Show more", upward, onScroll } = options;
  const counts = pagesShown();
  const list = h("div", look);
  const foot = h("div", "more");
  /** @param {Page<T>} page */
  const add = async (page) => {
    const added = fill(h("div"), await Promise.all(page.rows.map(draw)));
    const anchor = list.firstElementChild;
    const top = anchor?.getBoundingClientRect().top ?? 0;
    const row = all("[data-row]", added)[0];
    list[upward ? "prepend" : "append"](...added.childNodes);
    if (upward && anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
    return row;
  };
  /** @param {Page<T>["next"]} next @param {Child} [failure] */
  const offer = (next, failure) => {
    if (!next) return fill(foot);
    const grow = async () => {
      if (button.ariaDisabled) return;
      button.ariaDisabled = "true";
      try {
        const page = await next();
        const row = await add(page);
        if (document.activeElement === button) row?.focus({ preventScroll: true });
        counts[name] = (counts[name] ?? 0) + 1;
        offer(page.next);
      } catch (error) {
        offer(next, problem(error));
      }
    };
    const button = h("button", { type: "button", "data-row": true, onclick: grow }, more);
    if (onScroll && !failure) {
      const watch = (/** @type {IntersectionObserverEntry[]} */ seen) => seen.at(-1)?.isIntersecting && grow();
      new IntersectionObserver(watch, { rootMargin: "600px" }).observe(button);
    }
    return fill(foot, failure, button);
  };

  let page = await first;
  await add(page);
  for (let wanted = counts[name] ?? 0; page.next && wanted > 0; wanted--) {
    page = await page.next();
    await add(page);
  }
  if (!list.hasChildNodes() && !page.next) return empty;
  offer(page.next);
  return upward ? [foot, list] : [list, foot];
}
