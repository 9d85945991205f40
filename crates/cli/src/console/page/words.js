// How values are put into words.

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function sentence(text) {
  // A path or a field's name keeps its spelling.
  const opening = /^\S*[/._]\w/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
  return opening + (/[.?]$/.test(text) ? "" : ".");
}

/** @param {string} text @param {number} most */
export function shorten(text, most) {
  const letters = [...text.trim().slice(0, 2 * most + 2)];
  return letters.slice(0, most).join("").replace(/\s+/g, " ") + (letters.length > most ? "…" : "");
}

/** @param {number | string} time */
export function date(time) {
  return new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
}

/** @param {number | string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time).getTime()) / 60_000);
  if (minutes < -1 || minutes >= 7 * 1440) return new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
  if (minutes >= 1440) return `${count(Math.floor(minutes / 1440), "day")} ago`;
  if (minutes >= 60) return `${count(Math.floor(minutes / 60), "hour")} ago`;
  return minutes < 1 ? "just now" : `${count(minutes, "minute")} ago`;
}

/** @param {Note | Source} item */
export function nameOf(item) {
  if (item.kind !== "source") return item.title || shorten(item.content, 90);
  return (!item.session_id && item.ref) || shorten(item.text, 90);
}

/** @param {FilePremise} file */
export const hasChanged = ({ state }) => state === "changed" || state === "missing";

/** Agents are given it, if only with a flag on its files. @param {string} state From `stateOf`. */
export const isInForce = (state) => state === "current" || state === "changed";

/** @param {Source} source */
export function originOf({ session_id, author, ref }) {
  return session_id ? `Said by ${author ?? "someone"}` : ref || "Source";
}

/** One word for whether it can be relied on. @param {Note | Source} item */
export function stateOf(item) {
  const unlessFile = item.file_premises?.some(hasChanged) ? "changed" : "current";
  if (item.kind === "source") return item.state === "superseded" ? item.state : unlessFile;
  if (item.freshness !== "current") return item.freshness;
  if (item.superseded_by) return "superseded";
  if ((item.valid_time?.until ?? Infinity) <= Date.now()) return "expired";
  return (item.valid_time?.from ?? -Infinity) > Date.now() ? "upcoming" : unlessFile;
}

/** @param {Note} note */
export function claimOf({ claim }) {
  return claim && `${claim.subject} ${claim.predicate} = ${claim.object.id ?? JSON.stringify(claim.object.value)}`;
}

/** @param {string} path @param {Lines} [lines] */
export function placeOf(path, lines) {
  if (!lines) return path;
  return lines.from === lines.to ? `${path}:${lines.from}` : `${path}:${lines.from}-${lines.to}`;
}

/** @param {string} text */
export function wordsOf(text) {
  return text.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

/** @param {number} time */
export function dayOf(time) {
  return new Date(time).toLocaleDateString("en", { dateStyle: "full" });
}

/** @param {number} time */
export function clock(time) {
  return new Date(time).toLocaleTimeString("en", { timeStyle: "short" });
}
