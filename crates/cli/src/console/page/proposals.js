// Reviewing what learning has proposed, one at a time or several at once.

import { allRows, pages, read, write } from "./api.js";
import { action, done } from "./buttons.js";
import { dialog, field } from "./dialog.js";
import { diff } from "./diff.js";
import { all, fill, h } from "./dom.js";
import { textBox } from "./editing.js";
import { isOutOfDate } from "./failure.js";
import { paged } from "./loading.js";
import { badge, card, line, meta, notice, snippet, when } from "./parts.js";
import { href, place } from "./route.js";
import { count, shorten } from "./words.js";

const DANGERS = new Map([
  ["contains_secret", "It held a secret, which has been removed."],
  ["external_instruction", "It repeats an instruction from a tool's output."],
]);

/** It outlives the redrawing that follows each verdict. @type {Map<string, Proposal>} */
const selected = new Map();
addEventListener("hashchange", () => selected.clear());

/** @param {number} limit */
function waiting(limit) {
  return pages(async (cursor) => {
    const { proposals, next_cursor } = await read("learn_proposals", { limit, cursor });
    return [proposals, next_cursor];
  });
}

/** @param {Proposal} proposal */
const isQuarantined = ({ state }) => state === "quarantined";

/** @param {Proposal} proposal */
const dangers = ({ quarantine_reasons }) =>
  quarantine_reasons.map((reason) => notice("bad", DANGERS.get(reason) ?? reason));

/** @param {Proposal} proposal */
function quotes({ citations }) {
  return citations.map(({ source_id, quote, ref }) =>
    h(
      "blockquote",
      "text",
      h(
        "a",
        { href: href("source", { id: source_id, cited: 1 }) },
        (quote.length > 400 ? shorten(quote, 400) : quote.trim()) || ref || "Source",
      ),
    ),
  );
}

/** @param {Proposal} proposal @param {object} [words] */
async function approve(proposal, words) {
  await write("learn_approve", { id: proposal.id, force: isQuarantined(proposal), ...words });
  selected.delete(proposal.id);
  done("Approved.");
  return null;
}

/** @param {Proposal} proposal */
async function reject({ id }) {
  await write("learn_reject", { id });
  selected.delete(id);
  done("Rejected. It will not be proposed again.");
}

/** Nothing, unless it writes exactly one note. @param {Proposal} proposal */
function editButton(proposal) {
  const [change, ...others] = proposal.changes.filter(({ operation }) => operation !== "delete");
  const edit = async () => {
    const title = h("input", { value: change?.title });
    const content = textBox(change?.content ?? "", 8);
    const act = () => approve(proposal, { content: content.value, title: title.value.trim() || undefined });
    const body = [dangers(proposal), field("Title", title), field("Note", content), quotes(proposal)];
    dialog("Edit the proposal", body, { label: "Approve", act });
  };
  return change && !others.length && action("Edit", edit, { key: "e" });
}

/** @param {Proposal} proposal @param {() => void} onSelect */
function proposalCard(proposal, onSelect) {
  const { id, changes, outdated } = proposal;
  const force = async () =>
    dialog("Approve a quarantined proposal?", dangers(proposal), {
      label: "Approve",
      look: "primary danger",
      act: () => approve(proposal),
    });
  const changed = proposal.diffs.map((unified, at) => {
    const { operation = "add", target_id } = changes[at] ?? {};
    const target = h("a", { href: href("note", { id: target_id }) }, "an existing note");
    return [
      operation !== "add" && target_id && h("p", "quiet", operation === "delete" ? "Retracts " : "Changes ", target),
      unified && diff(unified),
    ];
  });
  const onchange = () => {
    if (box.checked) selected.set(id, proposal);
    else selected.delete(id);
    onSelect();
  };
  const box = h("input", {
    type: "checkbox",
    value: id,
    checked: selected.has(id),
    "aria-keyshortcuts": "s",
    onchange,
  });
  const approval = isQuarantined(proposal)
    ? action("Approve anyway", force)
    : action("Approve", () => approve(proposal), { look: "primary", key: "a" });
  return card(
    line(
      snippet(proposal.title),
      isQuarantined(proposal) && badge("quarantined"),
      meta(proposal.kind, when(proposal.created_at)),
    ),
    h("p", "quiet", proposal.reason),
    dangers(proposal),
    changed,
    quotes(proposal),
    outdated && notice("warn", "Its note has changed since this was proposed, so it cannot be approved."),
    h(
      "div",
      "actions",
      !outdated && [approval, editButton(proposal)],
      action("Reject", () => reject(proposal)),
      place.may_write && h("label", "check select", box, "Select"),
    ),
  );
}

/** One that can no longer be decided on does not stop the rest. @param {boolean} approves */
async function decideSelected(approves) {
  const [verb, past] = approves ? ["Approve", "Approved"] : ["Reject", "Rejected"];
  const chosen = [...selected.values()].filter((one) => !approves || !(one.outdated || isQuarantined(one)));
  const leftOut = selected.size - chosen.length;
  /** @param {HTMLElement} submit */
  const act = async (submit) => {
    const failures = [];
    for (const [at, { id }] of chosen.entries()) {
      submit.textContent = `${at + 1} of ${chosen.length}`;
      try {
        if (selected.has(id)) await write(approves ? "learn_approve" : "learn_reject", { id });
        selected.delete(id);
      } catch (error) {
        if (!(error instanceof Error) || !isOutOfDate(error)) throw error;
        failures.push(error.message);
        selected.delete(id);
      } finally {
        submit.textContent = verb;
      }
    }
    const refused = failures.length ? ` ${failures.length} could not be. ${[...new Set(failures)].join(" ")}` : "";
    done(`${past} ${count(chosen.length - failures.length, "proposal")}.${refused}`, {
      tone: refused ? "warn" : "good",
    });
    return null;
  };
  const body = [
    h(
      "ul",
      { class: "roster", tabindex: 0 },
      chosen.map(({ title }) => h("li", "", snippet(title))),
    ),
    leftOut > 0 && notice("warn", `Left out as quarantined or out of date: ${leftOut}. Decide on those one at a time.`),
    !approves && h("p", "quiet", "They will not be proposed again."),
  ];
  dialog(`${verb} ${count(chosen.length, "proposal")}?`, body, chosen.length ? { label: verb, act } : undefined);
}

/** Nothing, if none waits. */
export async function proposals() {
  const bar = h("div", "bulk");
  const showSelection = () => {
    for (const box of /** @type {HTMLInputElement[]} */ (all(".select input"))) box.checked = selected.has(box.value);
    const selectAll = async () => {
      for (const proposal of await allRows(await waiting(1000))) selected.set(proposal.id, proposal);
      showSelection();
    };
    const clear = async () => {
      selected.clear();
      showSelection();
    };
    const verdicts = [
      action("Select none", clear),
      h("span", "quiet", `${selected.size.toLocaleString("en")} selected`),
      action("Approve selected", () => decideSelected(true), { look: "primary" }),
      action("Reject selected", () => decideSelected(false)),
    ];
    fill(bar, action("Select all", selectAll), selected.size > 0 && verdicts).classList.toggle(
      "active",
      selected.size > 0,
    );
  };
  showSelection();
  const list = await paged(waiting(20), (proposal) => proposalCard(proposal, showSelection), {
    name: "proposals",
    look: "cards",
  });
  return list && [bar, list];
}
