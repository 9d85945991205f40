// The fields of the operations' replies that the page reads.

type Child = Node | string | number | false | null | undefined | Child[];
type View = (params: URLSearchParams) => Promise<Child>;
type Tone = "good" | "warn" | "bad" | "accent" | "plain";

/** Some rows, and how to get the next ones if there are any. */
type Page<T> = { rows: T[]; next?: () => Promise<Page<T>> };

type Lines = { from: number; to: number };
type FilePremise = { path: string; state: string; lines?: Lines; lines_now?: Lines; diff?: string; text?: string };
type Why = { terms: string[]; signals?: string[] };
type Space = { id: string; name: string; records?: number; sources?: number };
type Item = { id: string };

interface Note {
  kind?: "record";
  id: string;
  space_id: string;
  version: number;
  content: string;
  title?: string;
  key?: string;
  type: string;
  author?: string;
  session_id?: string;
  created_at: number;
  pinned?: boolean;
  scope?: string;
  freshness: string;
  source_ids: string[];
  depends_on: string[];
  dependency_versions: Record<string, number>;
  claim?: { subject: string; predicate: string; object: { id?: string; value?: unknown } };
  valid_time?: { from?: number; until?: number };
  stale_reason?: { kind: string; record_id?: string; source_id?: string };
  retracted?: { at: number; reason?: string };
  file_pins?: { path: string; lines?: Lines }[];
  file_premises?: FilePremise[];
  contradicted_by?: string[];
  superseded_by?: string;
  why?: Why;
}

interface Source {
  kind: "source";
  id: string;
  space_id: string;
  text: string;
  start: number;
  end: number;
  total_bytes: number;
  next_start?: number;
  ref?: string;
  lines?: Lines;
  author?: string;
  session_id?: string;
  time?: number;
  created_at?: number;
  state?: string;
  document?: string;
  outcome?: { id: string; author?: string; text: string };
  file_premises?: FilePremise[];
  why?: Why;
}

interface Entry {
  kind: "record" | "source";
  id: string;
  type?: string;
  ref?: string;
  title?: string;
  author?: string;
  time: number;
  state: string;
  preview: string;
  file_premises?: FilePremise[];
}

interface Retrieval {
  status: string;
  evidence: (Note | Source)[];
  bytes: number;
  truncated: boolean;
  degraded?: string[];
  known_conflicts: { subject: string; predicate: string }[];
  diagnostics: { filtered_records: number; searched: { units: number; words: string[] } };
}

interface Revision {
  version: number;
  created_at: number;
  actor: string;
  reason?: string;
  diff: string;
}

interface Proposal {
  id: string;
  kind: string;
  title: string;
  state: string;
  reason: string;
  created_at: number;
  outdated: boolean;
  diffs: string[];
  changes: { operation: string; target_id?: string }[];
  citations: { source_id: string; quote: string; ref?: string }[];
  quarantine_reasons: string[];
}

interface MissingPath {
  file: string;
  line: number;
  path: string;
}

interface Task {
  task_id: string;
  goal: string;
  status: string;
  next_actions: string[];
}

interface Premise {
  reference: { kind: string; id: string; version?: number; start?: number; end?: number };
  state: string;
  file_premises?: FilePremise[];
}

interface Session {
  id: string;
  host?: string;
  title?: string;
  branch?: string;
  ending?: string;
  learned_from?: string;
  directory?: string;
  seen_at: number;
  ended_at?: number;
  summary?: string;
  last_request?: string;
  last_reply?: string;
  awaits_reply?: boolean;
}

interface Given {
  by: "brief" | "recall" | "tool";
  ids: string[];
}

interface Doc {
  name: string;
  scope: string;
  kind: string;
  plugin?: string;
  file_premises?: FilePremise[];
  when_and_why_to_read: string;
}

interface Forgotten {
  record_ids: string[];
  source_ids: string[];
  task_ids?: string[];
  checkpoint_names?: string[];
  job_ids?: string[];
  session_ids?: string[];
  sources_with_its_words?: string[];
  erasure_pending: boolean;
}

interface Replies {
  me: { credential_id?: string; scopes: string[] };

  spaces: { spaces: Space[] };
  space: Space;
  get: (Note | Source) & { given?: Given[] };
  list: { results: Entry[]; next_cursor?: string };
  query: { results: Note[] };
  history: { versions: Revision[]; next_before?: number };
  retrieve: Retrieval;
  forget: Forgotten;
  review: { items: { record: Note; competing_records: Note[] }[]; next_cursor?: string };
  graph_contradictions: { results: { a: Item; b: Item; edge: { edge_id: string } }[]; total: number };
  graph_edges: { results: { from: string }[] };
  graph_neighbours: { results: Item[]; total: number };
  learn_check_instructions: { missing: MissingPath[] };
  learn_proposals: { proposals: Proposal[]; next_cursor?: string };
  tasks: { tasks: Task[]; next_cursor?: string };
  resume: Task & {
    premises: Premise[];
    episode: { next_action: string; updated_at: number; error?: { message: string } };
  };
  sessions: { sessions: Session[]; next_offset?: number };
  docs_list: { data: Doc[]; has_more: boolean };
  docs_retrieve: Doc & { body: string; content_hash: string; findings: { error: string }[] };
  docs_history: { revisions: { revision: number; op: string; at: string; rationale?: string; diff?: string }[] };
}
