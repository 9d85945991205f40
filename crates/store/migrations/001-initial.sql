-- A word in braces stands for what the databases spell differently; see migrations.rs.

CREATE TABLE store (
    id {text} NOT NULL
);

CREATE TABLE spaces (
    key {key},
    id {text} NOT NULL UNIQUE,
    owner_id {text} NOT NULL,
    name {text} NOT NULL,
    forgotten BIGINT NOT NULL,
    generation BIGINT NOT NULL,
    retrieval_generation BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    -- Running totals, for quotas.
    bytes BIGINT NOT NULL DEFAULT 0,
    sources BIGINT NOT NULL DEFAULT 0,
    versions BIGINT NOT NULL DEFAULT 0,
    -- The seq of the latest erasure, by which other processes know to clean what they have derived.
    erasure BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX spaces_with_erasures ON spaces (erasure) WHERE erasure > 0;
CREATE INDEX spaces_by_name ON spaces (owner_id, name);

-- What a principal's project is recognised by: a folder, a remote or a root commit.
CREATE TABLE project_marks (
    principal_id {text} NOT NULL,
    mark {text} NOT NULL,
    space BIGINT NOT NULL,
    PRIMARY KEY (principal_id, mark, space)
) {clustered};
CREATE INDEX project_marks_by_space ON project_marks (space);

CREATE TABLE events (
    space BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    operation {text} NOT NULL,
    reference_id {text},
    version BIGINT,
    actor {text} NOT NULL,
    created_at BIGINT NOT NULL,
    -- The position that the item left, so that an index can drop what it holds for it.
    vacates BIGINT,
    -- Random, so that an index can tell this history from that of a restored or replaced store.
    token BIGINT NOT NULL,
    PRIMARY KEY (space, seq)
) {clustered};

CREATE TABLE receipts (
    space BIGINT NOT NULL,
    principal_id {text} NOT NULL,
    key {text} NOT NULL,
    digest {bytes} NOT NULL,
    receipt {text} NOT NULL,
    PRIMARY KEY (space, principal_id, key)
) {clustered};

-- `position` in sources and records is the seq of the item's latest event.
CREATE TABLE sources (
    space BIGINT NOT NULL,
    id {text} NOT NULL,
    position BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    superseded BIGINT NOT NULL,
    file BIGINT,
    is_file BIGINT NOT NULL,
    is_json BIGINT NOT NULL,
    reference {text},
    session_id {text},
    author {text},
    said_at BIGINT,
    actor {text} NOT NULL,
    created_at BIGINT NOT NULL,
    content_hash {bytes} NOT NULL,
    text_hash {bytes} NOT NULL,
    metadata {text},
    body {text} NOT NULL,
    PRIMARY KEY (space, id)
);
CREATE UNIQUE INDEX sources_by_position ON sources (space, position);
CREATE INDEX sources_by_user ON sources (space, position) WHERE author = 'user';
CREATE INDEX sources_by_file ON sources (space, file, position) WHERE file IS NOT NULL;

CREATE TABLE files (
    key {key},
    space BIGINT NOT NULL,
    path {text} NOT NULL,
    -- The path given to `add` that led to this file.
    added_as {text} NOT NULL,
    -- Null once the file is gone.
    hash {bytes},
    UNIQUE (space, path)
);

-- The newest version of each record. The columns from `pinned` to `has_files` repeat parts of the rest, for queries.
CREATE TABLE records (
    number {key},
    space BIGINT NOT NULL,
    id {text} NOT NULL,
    position BIGINT NOT NULL,
    -- The seq of its creation, which gives the graph its store order. Edges and plans have one too.
    born BIGINT NOT NULL,
    stale {text},
    retraction {text},
    marks {text},
    pinned BIGINT NOT NULL,
    review_after BIGINT,
    key {text},
    type {text} NOT NULL,
    tier {text} NOT NULL,
    session_id {text},
    author {text},
    subject {text},
    predicate {text},
    object {bytes},
    valid_from BIGINT,
    valid_until BIGINT,
    -- Only for a record with a title.
    gist {bytes},
    has_files BIGINT NOT NULL,
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    actor {text} NOT NULL,
    reason {text},
    statement {text} NOT NULL,
    UNIQUE (space, id)
);
CREATE UNIQUE INDEX records_by_position ON records (space, position);
CREATE INDEX records_by_key ON records (space, key) WHERE key IS NOT NULL;
CREATE INDEX records_by_subject ON records (space, subject, id) WHERE subject IS NOT NULL;
CREATE INDEX records_by_predicate ON records (space, predicate, id) WHERE predicate IS NOT NULL;
CREATE INDEX records_by_object ON records (space, object, id) WHERE object IS NOT NULL;
CREATE INDEX records_by_gist ON records (space, gist) WHERE gist IS NOT NULL;
CREATE INDEX records_by_session ON records (space, session_id, number) WHERE session_id IS NOT NULL;
CREATE INDEX records_by_time ON records (space, created_at, number) WHERE retraction IS NULL;
CREATE INDEX records_pinned ON records (space, created_at, number) WHERE pinned = 1;
CREATE INDEX records_stale ON records (space, position) WHERE stale IS NOT NULL;
CREATE INDEX records_with_files ON records (space, created_at, number) WHERE has_files = 1;
CREATE INDEX records_with_files_by_position ON records (space, position) WHERE has_files = 1;
CREATE INDEX records_by_review ON records (space, review_after) WHERE review_after IS NOT NULL;

CREATE TABLE past_versions (
    space BIGINT NOT NULL,
    id {text} NOT NULL,
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    actor {text} NOT NULL,
    reason {text},
    statement {text} NOT NULL,
    PRIMARY KEY (space, id, version)
);

-- `version` is the last version of the record that rested on the premise.
CREATE TABLE premises (
    space BIGINT NOT NULL,
    premise_id {text} NOT NULL,
    is_source BIGINT NOT NULL,
    record_id {text} NOT NULL,
    version BIGINT NOT NULL,
    PRIMARY KEY (space, premise_id, is_source, record_id)
) {clustered};
CREATE INDEX premises_by_record ON premises (space, record_id);

-- Ids only, so that an import does not bring back what was erased.
CREATE TABLE forgotten (
    space BIGINT NOT NULL,
    id {text} NOT NULL,
    PRIMARY KEY (space, id)
) {clustered};

CREATE TABLE principals (
    id {text} NOT NULL PRIMARY KEY,
    -- Null for the local owner.
    name {text} UNIQUE,
    -- Its private space.
    space_id {text} NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE credentials (
    token_hash {bytes} NOT NULL PRIMARY KEY,
    id {text} NOT NULL UNIQUE,
    principal_id {text} NOT NULL,
    space_id {text} NOT NULL,
    scopes {text} NOT NULL,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT
) {clustered};

CREATE TABLE grants (
    space BIGINT NOT NULL,
    principal_id {text} NOT NULL,
    can_write BIGINT NOT NULL,
    PRIMARY KEY (space, principal_id)
) {clustered};
CREATE INDEX grants_by_principal ON grants (principal_id);

CREATE TABLE checkpoints (
    space BIGINT NOT NULL,
    name {text} NOT NULL,
    -- The event that last saved it.
    seq BIGINT NOT NULL,
    version BIGINT NOT NULL,
    source_cursor BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    data {text} NOT NULL,
    PRIMARY KEY (space, name)
);

-- One row for each record in a resolution. A record keeps only its latest.
CREATE TABLE resolutions (
    space BIGINT NOT NULL,
    record_id {text} NOT NULL,
    id {text} NOT NULL,
    pending BIGINT NOT NULL,
    -- The hash of the claim that was judged. A new claim competes afresh.
    claim {bytes} NOT NULL,
    standing {text} NOT NULL,
    PRIMARY KEY (space, record_id)
);
CREATE INDEX resolutions_by_id ON resolutions (space, id);

CREATE TABLE edges (
    space BIGINT NOT NULL,
    id {text} NOT NULL,
    from_id {text} NOT NULL,
    to_id {text} NOT NULL,
    position BIGINT NOT NULL,
    born BIGINT NOT NULL,
    -- Null unless it matters to ordinary retrieval.
    bearing BIGINT,
    edge {text} NOT NULL,
    PRIMARY KEY (space, id)
);
CREATE INDEX edges_from ON edges (space, from_id);
CREATE INDEX edges_to ON edges (space, to_id);
CREATE INDEX edges_by_position ON edges (space, position);
CREATE INDEX edges_that_bear_from ON edges (space, from_id) WHERE bearing IS NOT NULL;
CREATE INDEX edges_that_bear_to ON edges (space, to_id) WHERE bearing IS NOT NULL;

-- The graph's intents and tasks.
CREATE TABLE plans (
    space BIGINT NOT NULL,
    kind {text} NOT NULL,
    id {text} NOT NULL,
    position BIGINT NOT NULL,
    born BIGINT NOT NULL,
    plan {text} NOT NULL,
    PRIMARY KEY (space, kind, id)
);
CREATE INDEX plans_by_position ON plans (space, position);

-- Who changed something in the graph, and why. Events cannot hold this, since it must go when its record is forgotten.
CREATE TABLE remarks (
    key {key},
    space BIGINT NOT NULL,
    kind {text} NOT NULL,
    id {text} NOT NULL,
    -- The items that it may quote: its own, or an edge's two.
    first_item {text},
    second_item {text},
    remark {text} NOT NULL
);
CREATE INDEX remarks_by_subject ON remarks (space, kind, id, key);
CREATE INDEX remarks_by_first ON remarks (space, first_item) WHERE first_item IS NOT NULL;
CREATE INDEX remarks_by_second ON remarks (space, second_item) WHERE second_item IS NOT NULL;

-- Callers invent session ids, so each principal has its own.
CREATE TABLE sessions (
    space BIGINT NOT NULL,
    principal_id {text} NOT NULL,
    id {text} NOT NULL,
    seen_at BIGINT NOT NULL,
    -- The worktree, if the session holds a last request or reply.
    spoke_in {text},
    session {text} NOT NULL,
    PRIMARY KEY (space, principal_id, id)
);
CREATE INDEX sessions_by_id ON sessions (principal_id, id);
CREATE INDEX sessions_by_time ON sessions (space, principal_id, seen_at);
CREATE INDEX sessions_that_spoke ON sessions (space, spoke_in, seen_at) WHERE spoke_in IS NOT NULL;

-- The chunks of `.engram` folders that have been read.
CREATE TABLE imported_chunks (
    principal_id {text} NOT NULL,
    id {text} NOT NULL,
    PRIMARY KEY (principal_id, id)
) {clustered};

CREATE TABLE proposals (
    space BIGINT NOT NULL,
    id {text} NOT NULL,
    state {text} NOT NULL,
    fingerprint {bytes} NOT NULL,
    proposal {text} NOT NULL,
    PRIMARY KEY (space, id)
);
CREATE INDEX proposals_by_state ON proposals (space, state, id);
CREATE INDEX proposals_by_fingerprint ON proposals (space, fingerprint);

-- The sources and records that a proposal quotes or changes. It is erased with any of them.
CREATE TABLE proposal_items (
    space BIGINT NOT NULL,
    item_id {text} NOT NULL,
    proposal_id {text} NOT NULL,
    PRIMARY KEY (space, item_id, proposal_id)
) {clustered};
CREATE INDEX proposal_items_by_proposal ON proposal_items (space, proposal_id);

CREATE TABLE jobs (
    space BIGINT NOT NULL,
    id {text} NOT NULL UNIQUE,
    root_id {text} NOT NULL,
    requester_id {text} NOT NULL,
    worker_id {text} NOT NULL,
    -- Its deadline, or 0 once it has ended.
    open_until BIGINT NOT NULL,
    job {text} NOT NULL,
    PRIMARY KEY (space, id)
);
CREATE INDEX jobs_by_root ON jobs (space, root_id);
CREATE INDEX jobs_by_requester ON jobs (requester_id, id);
CREATE INDEX jobs_by_worker ON jobs (worker_id, id);

CREATE TABLE cache (
    space BIGINT NOT NULL,
    -- A hash of the principal and the request.
    identity {text} NOT NULL,
    expires_at BIGINT NOT NULL,
    entry {text} NOT NULL,
    PRIMARY KEY (space, identity)
);
CREATE INDEX cache_by_expiry ON cache (space, expires_at);
