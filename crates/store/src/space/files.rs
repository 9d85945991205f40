//! The files that `add` has read, so that adding them again does only what changed.

use keepsake_model::Result;

use super::{SpaceReader, SpaceWriter};
use crate::sql::{SqlRow, params};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredFile {
    pub key: i64,
    pub path: String,
    /// The path given to `add` that led to this file.
    pub added_as: String,
    /// None once the file is gone.
    pub hash: Option<[u8; 32]>,
}

fn read(row: &mut SqlRow) -> Result<StoredFile> {
    Ok(StoredFile { key: row.get()?, path: row.get()?, added_as: row.get()?, hash: row.get()? })
}

impl SpaceReader<'_> {
    pub fn file(&self, path: &str) -> Result<Option<StoredFile>> {
        let sql = "SELECT key, path, added_as, hash FROM files WHERE space = ?1 AND path = ?2";
        self.sql.first(sql, params![self.key(), path], read)
    }

    pub fn file_with_key(&self, key: i64) -> Result<Option<StoredFile>> {
        self.sql.first("SELECT key, path, added_as, hash FROM files WHERE key = ?1", params![key], read)
    }

    pub fn files_starting_with(&self, prefix: &str) -> Result<Vec<StoredFile>> {
        let sql =
            "SELECT key, path, added_as, hash FROM files WHERE space = ?1 AND path >= ?2 AND path < ?3 ORDER BY path";
        self.sql.all(sql, params![self.key(), prefix, format!("{prefix}{}", char::MAX)], read)
    }
}

impl SpaceWriter<'_> {
    /// Returns the file's key.
    pub fn put_file(&self, path: &str, added_as: &str, hash: Option<[u8; 32]>) -> Result<i64> {
        let sql = "INSERT INTO files (space, path, added_as, hash) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (space, path) DO UPDATE SET added_as = excluded.added_as, hash = excluded.hash RETURNING key";
        self.sql.scalar(sql, params![self.key(), path, added_as, hash])
    }

    /// A path may be as private as the text, so it goes with the file's last source.
    pub(super) fn drop_file_if_unused(&self, file: i64) -> Result<()> {
        let sql =
            "DELETE FROM files WHERE key = ?2 AND NOT EXISTS (SELECT 1 FROM sources WHERE space = ?1 AND file = ?2)";
        self.sql.execute(sql, params![self.key(), file])?;
        Ok(())
    }
}
