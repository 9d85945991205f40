-- {key} and {bytes} stand for the column types on which the databases differ.

CREATE TABLE store (
    id TEXT NOT NULL
);

CREATE TABLE spaces (
    key {key},
    id TEXT NOT NULL UNIQUE,
    owner_id TEXT NOT NULL,
    name TEXT NOT NULL,
    forgotten BIGINT NOT NULL,
    generation BIGINT NOT NULL,
    retrieval_generation BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX spaces_by_name ON spaces (owner_id, name);

-- What a principal's project is recognised by: a folder, a remote or a root commit.
CREATE TABLE project_marks (
    principal_id TEXT NOT NULL,
    mark TEXT NOT NULL,
    space BIGINT NOT NULL,
    PRIMARY KEY (principal_id, mark, space)
) {clustered};
CREATE INDEX project_marks_by_space ON project_marks (space);

CREATE TABLE events (
    space BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    operation TEXT NOT NULL,
    reference_id TEXT,
    version BIGINT,
    actor TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- The position that the item left, so that an index can drop what it holds for it.
    vacates BIGINT,
    -- Random, so that an index can tell this history from that of a restored or replaced store.
    token BIGINT NOT NULL,
    PRIMARY KEY (space, seq)
) {clustered};

CREATE TABLE receipts (
    space BIGINT NOT NULL,
    principal_id TEXT NOT NULL,
    key TEXT NOT NULL,
    digest {bytes} NOT NULL,
    receipt TEXT NOT NULL,
    PRIMARY KEY (space, principal_id, key)
) {clustered};

-- `position` in sources and records is the seq of the item's latest event.
CREATE TABLE sources (
    space BIGINT NOT NULL,
    id TEXT NOT NULL,
    position BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    superseded BIGINT NOT NULL,
    file BIGINT,
    is_file BIGINT NOT NULL,
    is_json BIGINT NOT NULL,
    reference TEXT,
    session_id TEXT,
    author TEXT,
    said_at BIGINT,
    actor TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    content_hash {bytes} NOT NULL,
    text_hash {bytes} NOT NULL,
    metadata TEXT,
    body TEXT NOT NULL,
    PRIMARY KEY (space, id)
);
CREATE UNIQUE INDEX sources_by_position ON sources (space, position);
CREATE INDEX sources_by_file ON sources (space, file, position) WHERE file IS NOT NULL;

CREATE TABLE files (
    key {key},
    space BIGINT NOT NULL,
    path TEXT NOT NULL,
    -- The path given to `add` that led to this file.
    added_as TEXT NOT NULL,
    -- Null once the file is gone.
    hash {bytes},
    UNIQUE (space, path)
);

-- The newest version of each record. The columns from `key` to `valid_until` repeat parts of `statement`, for queries.
CREATE TABLE records (
    number {key},
    space BIGINT NOT NULL,
    id TEXT NOT NULL,
    position BIGINT NOT NULL,
    stale TEXT,
    retraction TEXT,
    key TEXT,
    type TEXT NOT NULL,
    tier TEXT NOT NULL,
    session_id TEXT,
    author TEXT,
    subject TEXT,
    predicate TEXT,
    object {bytes},
    valid_from BIGINT,
    valid_until BIGINT,
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    reason TEXT,
    statement TEXT NOT NULL,
    UNIQUE (space, id)
);
CREATE UNIQUE INDEX records_by_position ON records (space, position);
CREATE INDEX records_by_key ON records (space, key) WHERE key IS NOT NULL;
CREATE INDEX records_by_subject ON records (space, subject, id) WHERE subject IS NOT NULL;
CREATE INDEX records_by_predicate ON records (space, predicate, id) WHERE predicate IS NOT NULL;
CREATE INDEX records_by_object ON records (space, object, id) WHERE object IS NOT NULL;

CREATE TABLE past_versions (
    space BIGINT NOT NULL,
    id TEXT NOT NULL,
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    reason TEXT,
    statement TEXT NOT NULL,
    PRIMARY KEY (space, id, version)
);

-- `version` is the last version of the record that rested on the premise.
CREATE TABLE premises (
    space BIGINT NOT NULL,
    premise_id TEXT NOT NULL,
    is_source BIGINT NOT NULL,
    record_id TEXT NOT NULL,
    version BIGINT NOT NULL,
    PRIMARY KEY (space, premise_id, is_source, record_id)
) {clustered};
CREATE INDEX premises_by_record ON premises (space, record_id);

-- Ids only, so that an import does not bring back what was erased.
CREATE TABLE forgotten (
    space BIGINT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (space, id)
) {clustered};
