// The server's selection, which must be matched byte for byte. The cases in clients/cases hold the two together.
import type { Evidence, Selection } from "./types.js";

type Source = Extract<Evidence, { kind: "source" }>;

/** Under `relevance`, further windows of one source come after all else. */
const MOST_WINDOWS = 4;

const utf8 = new TextEncoder();
const size = (value: unknown) => utf8.encode(JSON.stringify(value)).length;

/** A record that does not fit is skipped, and a source is cut; neither ends the walk. */
export function select(candidates: Evidence[], selection: Selection, maxResults: number, maxBytes: number) {
  const evidence: Evidence[] = [];
  let bytes = size(evidence);
  let clipped = 0;
  for (const item of order(candidates, selection)) {
    if (evidence.length >= maxResults) break;
    const otherKind = (other: Evidence) => other.kind !== item.kind;
    const keepRoom =
      selection === "balanced" && maxResults > 1 && candidates.some(otherKind) && !evidence.some(otherKind);
    const comma = evidence.length > 0 ? 1 : 0;
    const room = Math.floor((maxBytes - bytes) / (keepRoom ? 2 : 1)) - comma;

    const fitted = size(item) <= room ? item : item.kind === "source" ? cutToFit(item, room) : undefined;
    if (!fitted) continue;
    if (fitted !== item) clipped++;
    bytes += comma + size(fitted);
    evidence.push(structuredClone(fitted));
  }
  return { evidence, bytes, omitted: candidates.length - evidence.length, clipped };
}

function order(candidates: Evidence[], selection: Selection): Evidence[] {
  const records: Evidence[] = candidates.filter((item) => item.kind === "record");
  const sources: Evidence[] = candidates.filter((item) => item.kind === "source");
  switch (selection) {
    case "sources_first":
      return [...sources, ...records];
    case "records_first":
      return [...records, ...sources];
    case "balanced":
      return candidates.flatMap((_, place) => [records[place], sources[place]]).filter((item) => item !== undefined);
    case "relevance": {
      const windows = new Map<string, number>();
      const first: Evidence[] = [];
      const further: Evidence[] = [];
      for (const item of candidates) {
        const count = (windows.get(item.id) ?? 0) + 1;
        windows.set(item.id, count);
        (count <= MOST_WINDOWS ? first : further).push(item);
      }
      return [...first, ...further];
    }
  }
}

/** The longest start of its text that fits, in whole characters. */
function cutToFit(source: Source, room: number): Source | undefined {
  const characters = [...source.text];
  const first = (count: number) => withText(source, characters.slice(0, count).join(""));
  let [low, high] = [0, characters.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (size(first(middle)) <= room) low = middle;
    else high = middle - 1;
  }
  return low > 0 ? first(low) : undefined;
}

function withText(source: Source, text: string): Source {
  const end = source.start + utf8.encode(text).length;
  const cut = { ...source, text, end, next_start: end < source.total_bytes ? end : null };
  if (!source.lines) return cut;
  // A final line break starts no line.
  const breaks = text.replace(/\n$/, "").split("\n").length - 1;
  return { ...cut, lines: { from: source.lines.from, to: source.lines.from + breaks } };
}
