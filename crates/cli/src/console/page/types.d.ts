// The fields of the operations' replies that the page reads.

type Child = Node | string | number | false | null | undefined | Child[];
type View = (params: URLSearchParams) => Promise<Child>;
type Tone = "good" | "warn" | "bad" | "accent" | "plain";

/** Some rows, and how to get the next ones if there are any. */
type Page<T> = { rows: T[]; next?: () => Promise<Page<T>> };

/** With neither, the server uses the project's space, or the token's own. */
type Where = { space?: string; folder?: string };

type Lines = { from: number; to: number };
type Commit = { hash: string; subject: string; authored_at?: number };
type Why = { terms: string[]; signals?: string[] };
type Space = { id: string; name: string; records?: number; sources?: number };
type Item = { id: string; authority: number };
type Edge = { edge_id: string; from: string; to: string };
type Contradiction = { a: Item; b: Item; edge: Edge };
type GraphEvent = { type: string; edge?: Edge; item?: Item };
type Retraction = { at: number; actor: string; reason?: string };
type Activity = { at: number; notes: number; conversations: number };
type NoteUse = { id: string; preview: string; conversations: number };

/** A node of parsed Markdown. */
type Marked =
  | string
  | { tag: keyof HTMLElementTagNameMap | "document"; to?: string; start?: number; align?: string; children: Marked[] };

interface Place {
  /** Null for a project that has stored nothing. */
  id: string | null;
  name: string;
  may_write: boolean;
  /** Null where its files are not on this machine. */
  folder: string | null;
  root: string | null;
}

interface FilePremise {
  path: string;
  state: string;
  moved_to?: string;
  lines?: Lines;
  lines_now?: Lines;
  same_at?: string;
  summary?: string;
  diff?: string;
  text?: string;
  commits?: Commit[];
  last_commit?: Commit;
  uncommitted?: boolean;
}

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
  retracted?: Retraction;
  shared_as?: { id: string; is_note_changed: boolean; is_document_changed: boolean };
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
  title?: string;
  conversation?: string;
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
  session_id?: string;
  time: number;
  state: string;
  pinned?: boolean;
  preview: string;
}

type Hit = { found: Note | Source; words: string };

interface Answer {
  hits: Hit[];
  candidates: number;
  reply: string;
  bytes: number;
  degraded: string[];
  known_conflicts: { subject: string; predicate: string }[];
  diagnostics: { filtered_records: number; nothing_from?: string; searched: { units: number } };
}

interface Past {
  versions: Revision[];
  next_before?: number;
  retracted?: Retraction;
  retractions?: { operation: string; version: number; actor: string; created_at: number }[];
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
  changes: { operation: string; target_id?: string; title?: string; content?: string }[];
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

type Turn = { id: string; author?: string; time?: number; start: number; total_bytes: number; text: string };
type Deed =
  | { kind: "edit"; path: string }
  | { kind: "command"; command: string; ok?: boolean; error?: string }
  | ({ kind: "commit" } & Commit);
type Step = { turn?: Turn; narration?: Turn; action?: Deed };

interface Conversation {
  id: string;
  host?: string;
  title?: string;
  branch?: string;
  ending?: string;
  learned_from?: string;
  started_at: number;
  seen_at: number;
  summary?: string;
  last_request?: string;
  last_reply?: string;
  awaits_reply?: boolean;
  turns: number;
  files: string[];
  file_count: number;
  commands: number;
  commits: Commit[];
  hit?: Turn;
}

interface ConversationPage {
  conversation: Conversation;
  start: number;
  next_start?: number;
  total: number;
  entries: Step[];
  given?: Given[];
}

interface Origin {
  session_id: string;
  title?: string;
  host?: string;
  branch?: string;
  time?: number;
  lines: Lines[];
  commit?: Commit;
  before?: Turn;
  request?: Turn;
  conclusion?: Turn;
}

interface Concerns {
  proposals: number;
  contradictions: number;
  contests: number;
  stale_notes: number;
  changed_notes: string[];
  has_judged_all_files: boolean;
  changed_documents: string[];
  broken_documents: Doc[];
  unfinished_tasks: number;
  missing_paths: MissingPath[];
}

interface Host {
  host: string;
  wired_by?: string;
  learns: boolean;
  store_flags?: string;
  last_hook?: number;
  last_tool?: { at: number };
  problem?: { message: string; next: string };
}

interface Status {
  is_disabled: boolean;
  documents: number;
  hosts: Host[];
  attention: Concerns;
  lately?: { days: number; conversations: number; given: NoteUse[]; never_given: NoteUse[]; never_given_count: number };
}

interface Given {
  at: number;
  by: "brief" | "recall" | "tool";
  ids: string[];
}

interface Doc {
  name: string;
  scope: string;
  kind: string;
  path: string;
  plugin?: string;
  fault?: string;
  file_premises?: FilePremise[];
  when_and_why_to_read: string;
}

interface Forgotten {
  record_ids: string[];
  source_ids: string[];
  task_ids?: string[];
  plan_ids?: string[];
  checkpoint_names?: string[];
  job_ids?: string[];
  session_ids?: string[];
  sources_with_its_words?: string[];
  erasure_pending: boolean;
}

interface Replies {
  // The console's own.
  place: Place;
  status: Status;
  attention: Concerns;
  ask: Answer;
  markdown: Marked[][];
  diff: string;

  me: { principal_id: string; credential_id?: string; scopes: string[] };
  spaces: { spaces: Space[] };
  space_counts: {
    notes: number;
    pinned: number;
    notes_with_files: number;
    sources: number;
    conversations: number;
    activity?: Activity[];
  };
  get: Note | Source | ConversationPage;
  list: { results: Entry[]; next_cursor?: string };
  query: { results: Note[] };
  history: Past;
  forget: Forgotten;
  review: { items: { record: Note; competing_records: Note[] }[]; next_cursor?: string };
  graph_contradictions: { results: Contradiction[]; total: number };
  graph_edges: { results: Edge[]; total: number };
  graph_neighbours: { results: Item[]; total: number };
  learn_proposals: { proposals: Proposal[]; next_cursor?: string };
  tasks: { tasks: Task[]; next_cursor?: string };
  resume: Task & {
    premises: Premise[];
    episode: { next_action: string; updated_at: number; error?: { message: string } };
  };
  sessions: { sessions: Conversation[]; next_offset?: number };
  why: { notes: Note[]; origins: Origin[]; more_origins: number; unknown_lines: number; unknown_commits: Commit[] };
  read_code: { lines: string[] };
  docs_list: { data: Doc[]; has_more: boolean };
  docs_retrieve: Doc & {
    body: string;
    content_hash: string;
    frontmatter: { origin?: { note?: string } };
    findings: { rule: string; error: string }[];
  };
  docs_history: { revisions: { revision?: number; op: string; at: string; rationale?: string; diff?: string }[] };
}
