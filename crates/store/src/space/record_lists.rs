//! Short lists of what a space holds, each read from an index of its own.

use keepsake_model::{Millis, Result, StoredRecord, StoredSource};

use super::{SpaceReader, sources};
use crate::sql::params;

/// Retracted records are on none.
#[derive(Clone, Copy)]
pub enum RecordList<'a> {
    /// These four give the last changed first.
    Recent,
    Pinned,
    WithFiles,
    Stale,
    /// The longest overdue first.
    DueBy(Millis),
    WithGist(&'a [u8; 32]),
    /// Of one session, the nearest to this record's number first.
    Before(&'a str, i64),
    After(&'a str, i64),
}

impl SpaceReader<'_> {
    pub fn listed_records(&self, list: RecordList, limit: usize) -> Result<Vec<StoredRecord>> {
        const BY_TIME: &str = "ORDER BY created_at DESC, number DESC";
        let space = self.key();
        let read = |clauses: &str, params: &[crate::sql::SqlValue]| {
            self.records_where(&format!("retraction IS NULL {clauses} LIMIT ?2"), params)
        };
        match list {
            RecordList::Recent => read("ORDER BY saved_at DESC, position DESC", params![space, limit]),
            RecordList::Pinned => read(&format!("AND pinned = 1 {BY_TIME}"), params![space, limit]),
            RecordList::WithFiles => read(&format!("AND has_files = 1 {BY_TIME}"), params![space, limit]),
            RecordList::Stale => read("AND stale IS NOT NULL ORDER BY position DESC", params![space, limit]),
            RecordList::DueBy(time) => {
                read("AND review_after <= ?3 ORDER BY review_after", params![space, limit, time])
            }
            RecordList::WithGist(gist) => read("AND gist = ?3", params![space, limit, gist]),
            RecordList::Before(session, number) => {
                read("AND session_id = ?3 AND number < ?4 ORDER BY number DESC", params![space, limit, session, number])
            }
            RecordList::After(session, number) => {
                read("AND session_id = ?3 AND number > ?4 ORDER BY number", params![space, limit, session, number])
            }
        }
    }

    /// Retracted ones too, after the others.
    pub fn records_with_gist(&self, gist: &[u8; 32]) -> Result<Vec<StoredRecord>> {
        let mut records = self.records_where("gist = ?2 LIMIT 100", params![self.key(), gist])?;
        records.sort_by_key(|record| (record.retraction.is_some(), -record.last_saved_at()));
        Ok(records)
    }

    /// What users said, the last stored first.
    pub fn prompts(&self, limit: usize) -> Result<Vec<StoredSource>> {
        let sql = format!(
            "{} WHERE space = ?1 AND author = 'user' AND superseded = 0 ORDER BY position DESC LIMIT ?2",
            sources::SELECT
        );
        self.sql.all(&sql, params![self.key(), limit], |row| Ok(sources::read(row)?.1))
    }

    pub fn count_prompts(&self) -> Result<usize> {
        self.sql.scalar("SELECT count(*) FROM sources WHERE space = ?1 AND author = 'user'", params![self.key()])
    }

    pub fn count_records(&self) -> Result<usize> {
        self.sql.scalar("SELECT count(*) FROM records WHERE space = ?1 AND retraction IS NULL", params![self.key()])
    }

    pub fn count_pinned(&self) -> Result<usize> {
        // With a condition on retraction, SQLite walks the index of every live record.
        let sql = "SELECT count(*) - count(retraction) FROM records WHERE space = ?1 AND pinned = 1";
        self.sql.scalar(sql, params![self.key()])
    }

    pub fn count_records_with_files(&self) -> Result<usize> {
        let sql = "SELECT count(*) - count(retraction) FROM records WHERE space = ?1 AND has_files = 1";
        self.sql.scalar(sql, params![self.key()])
    }

    /// How many were last saved in each period of this length from `since` on, by the period's start.
    pub fn records_by_period(&self, since: Millis, period: Millis) -> Result<Vec<(Millis, usize)>> {
        let sql = "SELECT saved_at / ?3 * ?3, count(*) FROM records
            WHERE space = ?1 AND retraction IS NULL AND saved_at >= ?2 GROUP BY 1";
        self.sql.all(sql, params![self.key(), since, period], |row| Ok((row.get()?, row.get()?)))
    }

    pub fn count_records_of(&self, session_id: &str) -> Result<usize> {
        let sql = "SELECT count(*) FROM records WHERE space = ?1 AND session_id = ?2 AND retraction IS NULL";
        self.sql.scalar(sql, params![self.key(), session_id])
    }
}
