//! The list of spaces, and the marks by which a project finds its space.

use keepsake_model::{MarkFilter, Result, Space, SpaceMark, SpaceStatus};

use crate::Transaction;
use crate::sql::{SqlConnection, SqlRow, params};

const COLUMNS: &str =
    "key, id, owner_id, name, generation, retrieval_generation, forgotten, created_at, bytes, sources, versions";

/// The default stands for a project that has no space yet: it holds nothing.
#[derive(Clone, Debug, Default)]
pub struct StoredSpace {
    pub(crate) key: i64,
    pub space: Space,
    pub usage: Usage,
}

/// What counts against a quota.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub bytes: i64,
    pub sources: i64,
    pub versions: i64,
}

fn read_usage(row: &mut SqlRow) -> Result<Usage> {
    Ok(Usage { bytes: row.get()?, sources: row.get()?, versions: row.get()? })
}

impl StoredSpace {
    pub fn exists(&self) -> bool {
        self.key != 0
    }
}

fn read(row: &mut SqlRow) -> Result<StoredSpace> {
    let key = row.get()?;
    let space = Space {
        id: row.get()?,
        owner_id: row.get()?,
        name: row.get()?,
        generation: row.get()?,
        retrieval_generation: row.get()?,
        status: if row.get()? { SpaceStatus::Forgotten } else { SpaceStatus::Active },
        created_at: row.get()?,
        metadata: Default::default(),
    };
    Ok(StoredSpace { key, space, usage: read_usage(row)? })
}

pub(crate) fn space_with_id(sql: &dyn SqlConnection, id: &str) -> Result<Option<StoredSpace>> {
    sql.first(&format!("SELECT {COLUMNS} FROM spaces WHERE id = ?1"), params![id], read)
}

impl Transaction<'_> {
    pub fn space(&self, id: &str) -> Result<Option<StoredSpace>> {
        space_with_id(self.sql(), id)
    }

    /// Makes other writers to the space wait for this transaction, so that its events are in commit order.
    /// Returns the space as it stands then.
    pub fn lock_space(&self, id: &str) -> Result<Option<StoredSpace>> {
        self.sql().lock(id)?;
        self.space(id)
    }

    /// Guards what belongs to no space yet: a principal's space names, and the keys that create spaces.
    pub fn lock_principal(&self, id: &str) -> Result<()> {
        self.sql().lock(&format!("principal {id}"))
    }

    /// How many active spaces a principal owns, and what they hold.
    pub fn usage(&self, owner_id: &str) -> Result<(i64, Usage)> {
        let sql = "SELECT count(*), CAST(coalesce(sum(bytes), 0) AS BIGINT), CAST(coalesce(sum(sources), 0) AS BIGINT),
            CAST(coalesce(sum(versions), 0) AS BIGINT) FROM spaces WHERE owner_id = ?1 AND forgotten = 0";
        Ok(self.sql().first(sql, params![owner_id], |row| Ok((row.get()?, read_usage(row)?)))?.unwrap_or_default())
    }

    /// The active spaces that a principal owns or was granted, oldest first.
    pub fn spaces(&self, principal_id: &str) -> Result<Vec<StoredSpace>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM spaces WHERE forgotten = 0 AND key IN
             (SELECT key FROM spaces WHERE owner_id = ?1 UNION SELECT space FROM grants WHERE principal_id = ?1) ORDER BY key"
        );
        self.sql().all(&sql, params![principal_id], read)
    }

    pub fn active_spaces(&self) -> Result<Vec<String>> {
        self.sql().all("SELECT id FROM spaces WHERE forgotten = 0 ORDER BY key", &[], |row| row.get())
    }

    pub fn forgotten_spaces(&self, owner_id: &str) -> Result<Vec<String>> {
        let sql = "SELECT id FROM spaces WHERE owner_id = ?1 AND forgotten = 1 ORDER BY key";
        self.sql().all(sql, params![owner_id], |row| row.get())
    }

    /// Each space in which something was ever erased, with the `seq` of the latest erasure.
    pub fn erasures(&self) -> Result<Vec<(String, i64)>> {
        self.sql().all("SELECT id, erasure FROM spaces WHERE erasure > 0", &[], |row| Ok((row.get()?, row.get()?)))
    }

    /// Grows with every erasure.
    pub fn sum_of_erasures(&self) -> Result<i64> {
        self.sql().scalar("SELECT CAST(coalesce(sum(erasure), 0) AS BIGINT) FROM spaces WHERE erasure > 0", &[])
    }

    pub fn spaces_named(&self, owner_id: &str, name: &str) -> Result<Vec<StoredSpace>> {
        let sql =
            format!("SELECT {COLUMNS} FROM spaces WHERE owner_id = ?1 AND name = ?2 AND forgotten = 0 ORDER BY key");
        self.sql().all(&sql, params![owner_id, name], read)
    }

    /// Everyone's active spaces of this name, and those that hold a task about the corpus.
    pub fn journals(&self, name: &str, corpus_id: &str) -> Result<Vec<StoredSpace>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM spaces WHERE forgotten = 0 AND (name = ?1 OR EXISTS (SELECT 1 FROM checkpoints c
             WHERE c.space = spaces.key AND c.name > 'task:' AND c.name < 'task;' AND c.data LIKE ?2)) ORDER BY key"
        );
        self.sql().all(&sql, params![name, format!("%{corpus_id}%")], read)
    }

    /// Each with its space's id, from the oldest space.
    pub fn marks_of_principal(&self, principal_id: &str, filter: MarkFilter) -> Result<Vec<(SpaceMark, String)>> {
        let sql = "SELECT mark, id FROM project_marks CROSS JOIN spaces
            WHERE principal_id = ?1 AND substr(mark, 1, length(CAST(?2 AS TEXT))) = ?2 AND key = space ORDER BY key";
        self.sql().all(sql, params![principal_id, filter.prefix()], |row| Ok((row.get::<String>()?.into(), row.get()?)))
    }

    pub fn spaces_marked(&self, principal_id: &str, mark: &SpaceMark) -> Result<Vec<StoredSpace>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM spaces
             WHERE key IN (SELECT space FROM project_marks WHERE principal_id = ?1 AND mark = ?2) ORDER BY key"
        );
        self.sql().all(&sql, params![principal_id, mark.to_string()], read)
    }

    /// Takes a mark from every space that has it.
    pub fn remove_mark(&self, principal_id: &str, mark: &SpaceMark) -> Result<()> {
        self.sql()
            .execute(
                "DELETE FROM project_marks WHERE principal_id = ?1 AND mark = ?2",
                params![principal_id, mark.to_string()],
            )
            .map(drop)
    }

    /// The space that holds the record with this store-wide number, and the record's id there.
    pub fn record_numbered(&self, number: i64) -> Result<Option<(StoredSpace, String)>> {
        let sql =
            "SELECT spaces.id, records.id FROM records CROSS JOIN spaces WHERE number = ?1 AND spaces.key = space";
        let Some((space, id)) = self.sql().first(sql, params![number], |row| Ok((row.get::<String>()?, row.get()?)))?
        else {
            return Ok(None);
        };
        Ok(self.space(&space)?.map(|space| (space, id)))
    }

    pub fn has_imported_chunk(&self, principal_id: &str, id: &str) -> Result<bool> {
        let sql = "SELECT id FROM imported_chunks WHERE principal_id = ?1 AND id = ?2";
        self.sql().exists(sql, params![principal_id, id])
    }

    pub fn add_imported_chunk(&self, principal_id: &str, id: &str) -> Result<()> {
        let sql = "INSERT INTO imported_chunks (principal_id, id) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        self.sql().execute(sql, params![principal_id, id])?;
        Ok(())
    }

    pub fn add_mark(&self, principal_id: &str, space: &StoredSpace, mark: &SpaceMark) -> Result<()> {
        let sql = "INSERT INTO project_marks (principal_id, mark, space) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
        self.sql().execute(sql, params![principal_id, mark.to_string(), space.key]).map(drop)
    }

    /// Adds the row alone; its first event is for a [`crate::SpaceWriter`] to log.
    pub fn insert_space(&self, space: Space) -> Result<StoredSpace> {
        let sql = "INSERT INTO spaces (id, owner_id, name, forgotten, generation, retrieval_generation, created_at)
            VALUES (?1, ?2, ?3, 0, 0, 0, ?4) RETURNING key";
        let key = self.sql().scalar(sql, params![space.id, space.owner_id, space.name, space.created_at])?;
        Ok(StoredSpace { key, space, usage: Usage::default() })
    }
}
