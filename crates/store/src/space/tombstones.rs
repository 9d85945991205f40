//! The ids of what was erased or removed, so that a copy does not bring it back.

use keepsake_model::Result;

use super::{SpaceReader, SpaceWriter};
use crate::sql::params;

/// Starts the tombstone of an edge, before its id.
pub const EDGE_TOMBSTONE: &str = "edge:";

impl SpaceReader<'_> {
    /// How many holders of this id have been erased. A copy from a store that knows of fewer is one of them.
    pub fn times_forgotten(&self, id: &str) -> Result<i64> {
        let sql = "SELECT times FROM forgotten WHERE space = ?1 AND id = ?2";
        Ok(self.sql.first(sql, params![self.key(), id], |row| row.get())?.unwrap_or(0))
    }

    pub fn was_forgotten(&self, id: &str) -> Result<bool> {
        Ok(self.times_forgotten(id)? > 0)
    }

    pub fn forgotten_under(&self, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT id FROM forgotten WHERE space = ?1 AND id >= ?2 AND id < ?3";
        self.sql.all(sql, params![self.key(), prefix, format!("{prefix}{}", char::MAX)], |row| row.get())
    }

    /// With how often each was.
    pub fn each_forgotten(&self, mut visit: impl FnMut(String, i64) -> Result<()>) -> Result<()> {
        let sql = "SELECT id, times FROM forgotten WHERE space = ?1 ORDER BY id";
        self.sql.each(sql, params![self.key()], &mut |row| visit(row.get()?, row.get()?))
    }
}

impl SpaceWriter<'_> {
    /// Counts one more erasure of the id.
    pub fn remember_forgotten(&self, id: &str) -> Result<()> {
        let sql = "INSERT INTO forgotten (space, id, times) VALUES (?1, ?2, 1)
            ON CONFLICT (space, id) DO UPDATE SET times = forgotten.times + 1";
        self.sql.execute(sql, params![self.key(), id])?;
        Ok(())
    }

    /// Raises the count to `times`, if it is lower.
    pub fn know_forgotten(&self, id: &str, times: i64) -> Result<()> {
        let sql = "INSERT INTO forgotten (space, id, times) VALUES (?1, ?2, ?3)
            ON CONFLICT (space, id) DO UPDATE SET times = excluded.times WHERE forgotten.times < excluded.times";
        self.sql.execute(sql, params![self.key(), id, times])?;
        Ok(())
    }
}
