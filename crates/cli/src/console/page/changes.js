// What has become of the files and premises that something rests on.

import { find, read, readNote, readSource } from "./api.js";
import { compare, diff } from "./diff.js";
import { h } from "./dom.js";
import { ifMissing } from "./failure.js";
import { prose } from "./markdown.js";
import { badge, line, meta, when, withCode } from "./parts.js";
import { href, place } from "./route.js";
import { count, hasChanged, placeOf } from "./words.js";

/** A longer file is not compared. */
const COMPARED_BYTES = 1 << 20;
const COMMITS_SHOWN = 3;

/** @param {string} path @param {Lines} [lines] */
export function fileLink(path, lines) {
  return h("a", { href: href("file", { path, ...lines }) }, h("code", "", placeOf(path, lines)));
}

/** @param {Commit} commit */
export function commitLine({ hash, subject, authored_at }) {
  return meta(h("code", "", hash.slice(0, 7)), subject, when(authored_at));
}

/** The diff, or else the code as it is now, and who changed it. @param {FilePremise} file */
export function codeChange(file) {
  const { diff: unified, text, summary, commits = [], last_commit, uncommitted } = file;
  const older = commits.slice(COMMITS_SHOWN);
  const asItIs = text && [
    h("p", "quiet", "Git does not have this code as it was pinned, so there is no diff. It now reads:"),
    h("pre", "excerpt", text),
  ];
  return [
    file.moved_to && h("p", "quiet", "The file is now ", h("code", "", file.moved_to), "."),
    (unified && diff(unified)) || asItIs || (summary && h("p", "quiet", withCode(summary))),
    file.same_at && h("p", "quiet", "The same lines stand at ", h("code", "", file.same_at), "."),
    last_commit && commitLine(last_commit),
    commits.slice(0, COMMITS_SHOWN).map(commitLine),
    older.length > 0 &&
      h("details", "", h("summary", "", count(older.length, "earlier commit")), older.map(commitLine)),
    uncommitted && meta("Not committed yet"),
  ];
}

/** Only those that have changed. @param {FilePremise[]} files */
export function codeChanges(files = []) {
  return files.filter(hasChanged).map((file) => {
    const title = fileLink(file.moved_to ?? file.path, file.lines_now);
    return h("div", "change", line(title, badge(file.state)), codeChange(file));
  });
}

/** What has changed in a note's words since a version of it was read. @param {Note} note @param {number} version */
export async function changeSince(note, version) {
  const old = version === note.version ? note : await readNote(note.id, { version });
  return (await compare(old.content, note.content)) || prose(note.content);
}

/** The source that holds a superseded one's file as it was last added. @param {Source} source */
export async function successorOf({ id, ref }) {
  const latest = ref ? await find(ref) : undefined;
  return latest?.kind === "source" && latest.id !== id && latest.state === "current" ? latest : undefined;
}

/** From an added file as it was stored, to the file as it is now or was last added. @param {Source} source */
export async function sourceChange(source) {
  const path = source.file_premises?.find(({ state }) => state === "changed")?.path;
  if (!source.lines || source.total_bytes > COMPARED_BYTES) return undefined;
  /** @param {string} id */
  const whole = async (id) => (await readSource(id, { whole: true })).text;
  if (path && place.folder) {
    const now = await read("read_code", { path }).catch(ifMissing);
    return now && compare(await whole(source.id), now.lines.join("\n"));
  }
  const latest = source.state === "superseded" ? await successorOf(source) : undefined;
  return latest && latest.total_bytes <= COMPARED_BYTES && compare(await whole(source.id), await whole(latest.id));
}
