-- How often the id was erased. What has the id now began after that, which tells it from an earlier holder.
ALTER TABLE forgotten ADD COLUMN times BIGINT NOT NULL DEFAULT 1;

INSERT INTO forgotten (space, id, times)
SELECT space, 'edge:' || reference_id, count(*) FROM events
WHERE operation = 'edge.retracted' AND space IN (SELECT key FROM spaces WHERE forgotten = 0)
GROUP BY space, reference_id
ON CONFLICT DO NOTHING;

-- An undone retraction outweighs the same retraction in another store.
UPDATE records
SET marks = CASE WHEN marks IS NULL THEN '{"restorations":1}' ELSE '{"restorations":1,' || substr(marks, 2) END
WHERE (space, id) IN (SELECT space, reference_id FROM events WHERE operation = 'memory.restored');

-- When its newest version was written, or saved again.
ALTER TABLE records ADD COLUMN saved_at BIGINT NOT NULL DEFAULT 0;
UPDATE records SET saved_at = created_at;
DROP INDEX records_by_time;
CREATE INDEX records_by_time ON records (space, saved_at, position) WHERE retraction IS NULL;

-- Every record has a gist. SQL cannot work one out, so those that lack it get it when it is first needed.
CREATE INDEX records_without_gist ON records (space) WHERE gist IS NULL;

ALTER TABLE checkpoints ADD COLUMN source_ids {text};

-- The records that another tool's file or folder held when it was last imported. `origin` is a hash of its path.
CREATE TABLE imported_records (
    space BIGINT NOT NULL,
    origin {text} NOT NULL,
    id {text} NOT NULL,
    PRIMARY KEY (space, origin, id)
) {clustered};
CREATE INDEX imported_records_by_id ON imported_records (space, id);

-- The files of the home folder's documents. Only a backup has any.
CREATE TABLE carried_files (
    path {text} NOT NULL PRIMARY KEY,
    body {text} NOT NULL
);
