// What went wrong, in words for a person. The server's own advice is written for programs.

import { sentence } from "./words.js";

const READ_ONLY = "Your access here is read-only.";
const CHANGED = "It has changed since you opened it. Look at it again.";
const GONE = "It is not in this space. It may have been forgotten.";

/** By the error's code. */
const WORDING = new Map([
  ["invalid_credential", "That token is wrong, has expired or was revoked."],
  ["scope_required", READ_ONLY],
  ["scope_denied", "You may not use the documents there. Ask whoever runs the server to list that folder for you."],
  ["owner_required", "Only the owner of this space can do that."],
  ["local_only", "That needs the project's files, which are not on this server."],
  ["space_not_found", "There is no such space, or you may not do that in it."],
  ["memory_not_found", GONE],
  ["source_not_found", GONE],
  ["task_not_found", GONE],
  ["journal_not_found", GONE],
  ["proposal_not_found", "That proposal is gone, because something that it quotes was forgotten."],
  ["proposal_reviewed", "Someone has already decided on that proposal."],
  ["proposal_outdated", "Its note has changed since this was proposed, so it cannot be approved."],
  ["version_conflict", CHANGED],
  ["dependency_changed", CHANGED],
  ["query_changed", "The list has changed. Reload the page."],
  ["memory_retracted", "The note has been retracted."],
  ["stale_dependency", "Something that it rests on is out of date. Reaffirm that first."],
  ["pin_lost", "Some of its pinned code cannot be found. Choose other lines, or drop that pin."],
  ["body_too_large", "That is too large."],
]);

export class Failure extends Error {
  /** @param {string} message @param {string} [code] @param {number} [status] */
  constructor(message, code = "", status = 0) {
    super(message);
    this.code = code;
    this.status = status;
  }

  /** @param {number} status @param {{code?: string, message?: string, next?: string}} error */
  static of(status, { code = "", message = `the server answered with error ${status}`, next = "" } = {}) {
    // A command to run is the one kind of advice that a person can follow.
    const advice = next.includes("`keepsake ") ? ` ${next}` : status >= 500 ? " Try again." : "";
    return new Failure(WORDING.get(code) ?? sentence(message.replace(/^cwd\b/, "the folder")) + advice, code, status);
  }
}

/** @param {unknown} error @param {...string} codes */
export function hasCode(error, ...codes) {
  return error instanceof Failure && codes.includes(error.code);
}

/** For `catch`, where something may have been forgotten or never have existed. @param {unknown} error */
export function ifMissing(error) {
  if (error instanceof Failure && error.status === 404) return undefined;
  throw error;
}

/** What it was about has gone or changed since the page showed it. @param {unknown} error */
export function isOutOfDate(error) {
  return error instanceof Failure && [404, 409].includes(error.status);
}
