-- What an agent did after a turn: an edit, a command or a commit. It is erased with that turn.
CREATE TABLE actions (
    key {key},
    space BIGINT NOT NULL,
    id {text} NOT NULL,
    turn_id {text} NOT NULL,
    done_at BIGINT,
    -- The file, for an edit.
    path {text},
    deed {text} NOT NULL
);
CREATE UNIQUE INDEX actions_by_id ON actions (space, id);
CREATE INDEX actions_by_turn ON actions (space, turn_id);
CREATE INDEX actions_by_path ON actions (space, path) WHERE path IS NOT NULL;

CREATE INDEX sources_by_session ON sources (space, session_id, said_at, position) WHERE session_id IS NOT NULL;

-- It was read from a transcript, so all who can read its turns see it.
ALTER TABLE sessions ADD COLUMN is_learned BIGINT NOT NULL DEFAULT 0;
CREATE INDEX sessions_in_space ON sessions (space, id);
