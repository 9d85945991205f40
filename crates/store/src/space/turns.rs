//! The sources of a conversation.

use keepsake_model::{Millis, Result, StoredSource};

use super::{SpaceReader, sources};
use crate::sql::params;

impl SpaceReader<'_> {
    /// The first that are current, in the order in which they were said.
    pub fn turns_of(&self, session_id: &str, limit: usize) -> Result<Vec<StoredSource>> {
        let sql = format!(
            "{} WHERE space = ?1 AND session_id = ?2 AND superseded = 0 ORDER BY said_at NULLS FIRST, position LIMIT ?3",
            sources::SELECT
        );
        self.sql.all(&sql, params![self.key(), session_id, limit], |row| Ok(sources::read(row)?.1))
    }

    /// The id and the position of each of those, for a reader who needs the texts of only a few.
    pub fn turn_positions_of(&self, session_id: &str) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT id, position FROM sources WHERE space = ?1 AND session_id = ?2 AND superseded = 0
            ORDER BY said_at NULLS FIRST, position";
        self.sql.all(sql, params![self.key(), session_id], |row| Ok((row.get()?, row.get()?)))
    }

    /// Superseded ones too.
    pub fn turn_ids_of(&self, session_id: &str) -> Result<Vec<String>> {
        let sql = "SELECT id FROM sources WHERE space = ?1 AND session_id = ?2";
        self.sql.all(sql, params![self.key(), session_id], |row| row.get())
    }

    pub fn count_turns(&self, session_id: &str) -> Result<usize> {
        let sql = "SELECT count(*) FROM sources WHERE space = ?1 AND session_id = ?2 AND superseded = 0";
        self.sql.scalar(sql, params![self.key(), session_id])
    }

    /// When the first and the last were said, or else stored.
    pub fn span_of_turns(&self, session_id: &str) -> Result<(Millis, Millis)> {
        let sql =
            "SELECT coalesce(min(coalesce(said_at, created_at)), 0), coalesce(max(coalesce(said_at, created_at)), 0)
            FROM sources WHERE space = ?1 AND session_id = ?2 AND superseded = 0";
        Ok(self
            .sql
            .first(sql, params![self.key(), session_id], |row| Ok((row.get()?, row.get()?)))?
            .unwrap_or_default())
    }

    pub fn has_turns(&self, session_id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM sources WHERE space = ?1 AND session_id = ?2 LIMIT 1";
        self.sql.exists(sql, params![self.key(), session_id])
    }

    /// The id and the time of the last turn that was said before `until`.
    pub fn last_turn_before(&self, session_id: &str, until: Millis) -> Result<Option<(String, Millis)>> {
        let sql = "SELECT id, said_at FROM sources WHERE space = ?1 AND session_id = ?2 AND said_at < ?3
            ORDER BY said_at DESC, position DESC LIMIT 1";
        self.sql.first(sql, params![self.key(), session_id, until], |row| Ok((row.get()?, row.get()?)))
    }

    pub fn has_turn_at(&self, session_id: &str, time: Millis, reference: &str, author: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM sources
            WHERE space = ?1 AND session_id = ?2 AND said_at = ?3 AND reference = ?4 AND author = ?5 LIMIT 1";
        self.sql.exists(sql, params![self.key(), session_id, time, reference, author])
    }

    /// The hashes of its turns' texts.
    pub fn texts_of_turns(&self, session_id: &str) -> Result<Vec<[u8; 32]>> {
        let sql = "SELECT text_hash FROM sources WHERE space = ?1 AND session_id = ?2";
        self.sql.all(sql, params![self.key(), session_id], |row| row.get())
    }

    /// None unless the source is of a conversation.
    pub fn session_of_source(&self, id: &str) -> Result<Option<String>> {
        let sql = "SELECT session_id FROM sources WHERE space = ?1 AND id = ?2 AND session_id IS NOT NULL";
        self.sql.first(sql, params![self.key(), id], |row| row.get())
    }

    /// The first few current sources with this `ref`. It reads through all of the space's sources.
    pub fn sources_with_reference(&self, reference: &str) -> Result<Vec<StoredSource>> {
        let sql = format!(
            "{} WHERE space = ?1 AND reference = ?2 AND superseded = 0 ORDER BY position LIMIT 8",
            sources::SELECT
        );
        self.sql.all(&sql, params![self.key(), reference], |row| Ok(sources::read(row)?.1))
    }
}
