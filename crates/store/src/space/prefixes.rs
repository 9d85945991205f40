//! Finding items by their ids, or by the start of them.

use keepsake_model::Result;

use super::SpaceReader;
use crate::sql::params;

/// Enough to tell that a prefix is ambiguous.
const MOST_IDS: usize = 100;

impl SpaceReader<'_> {
    /// Of records, then of sources.
    pub fn item_ids_starting_with(&self, prefix: &str) -> Result<Vec<String>> {
        Ok([self.ids_starting_with("records", prefix)?, self.ids_starting_with("sources", prefix)?].concat())
    }

    /// Of the record and the source that have this id.
    pub fn positions_of(&self, id: &str) -> Result<Vec<i64>> {
        let sql = "SELECT position FROM records WHERE space = ?1 AND id = ?2
            UNION ALL SELECT position FROM sources WHERE space = ?1 AND id = ?2";
        self.sql.all(sql, params![self.key(), id], |row| row.get())
    }

    pub fn proposal_ids_starting_with(&self, prefix: &str) -> Result<Vec<String>> {
        self.ids_starting_with("proposals", prefix)
    }

    /// Of the principal's sessions, and of the conversations that sources belong to.
    pub fn session_ids_starting_with(&self, principal_id: &str, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT id FROM sessions WHERE space = ?1 AND principal_id = ?5 AND id >= ?2 AND id < ?3
            UNION SELECT session_id FROM sources WHERE space = ?1 AND session_id >= ?2 AND session_id < ?3
            ORDER BY 1 LIMIT ?4";
        let end = format!("{prefix}{}", char::MAX);
        self.sql.all(sql, params![self.key(), prefix, end, MOST_IDS, principal_id], |row| row.get())
    }

    fn ids_starting_with(&self, table: &str, prefix: &str) -> Result<Vec<String>> {
        let sql = format!("SELECT id FROM {table} WHERE space = ?1 AND id >= ?2 AND id < ?3 ORDER BY id LIMIT ?4");
        self.sql.all(&sql, params![self.key(), prefix, format!("{prefix}{}", char::MAX), MOST_IDS], |row| row.get())
    }
}
