// A small chart of when conversations were held and notes saved.

import { h } from "./dom.js";
import { href } from "./route.js";
import { count } from "./words.js";

/** Activity that began longer ago is shown by the week. */
const [DAYS, WEEKS] = [30, 52];

/** @param {number} days Before tomorrow's start. */
function midnight(days) {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1 - days).getTime();
}

/** @param {number} time */
const label = (time) => new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });

/** @param {Activity[]} activity In order. */
export function chart(activity) {
  const isByDay = (activity[0]?.at ?? Infinity) >= midnight(DAYS);
  const [length, step] = isByDay ? [DAYS, 1] : [WEEKS, 7];
  const periods = Array.from({ length }, (_, at) => {
    const [from, until] = [midnight((length - at) * step), midnight((length - at - 1) * step)];
    return { from, until, events: activity.filter((event) => from <= event.at && event.at < until) };
  });
  /** @param {"conversations" | "notes"} kind @param {string} noun @param {string} title */
  const series = (kind, noun, title) => {
    const numbers = periods.map(({ events }) => events.reduce((sum, event) => sum + event[kind], 0));
    const most = Math.max(...numbers);
    const bars = periods.map(({ from, until }, at) => {
      const number = numbers[at] ?? 0;
      const text = `${isByDay ? "" : "Week of "}${label(from)}: ${count(number, noun)}`;
      const isLink = kind === "conversations" && number > 0;
      const named = { title: text, "aria-label": number > 0 && text };
      const bar = isLink
        ? h("a", { ...named, href: href("sessions", { until }) })
        : h("span", { ...named, role: number > 0 && "img" });
      bar.style.setProperty("--share", String(number && Math.max(number / most, 0.06)));
      return bar;
    });
    const peak = most > 0 && `up to ${most.toLocaleString("en")} a ${isByDay ? "day" : "week"}`;
    return [h("div", "line", h("strong", "", title), h("span", "meta", peak)), h("div", `bars ${kind}`, bars)];
  };
  return h(
    "figure",
    "card chart",
    series("conversations", "conversation", "Conversations"),
    series("notes", "note", "Notes saved"),
    h("figcaption", "line meta", h("div", "", label(periods[0]?.from ?? 0)), h("div", "", "Today")),
  );
}
