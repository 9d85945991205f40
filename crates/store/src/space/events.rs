//! The event log, from which all derived state follows.

use keepsake_model::{Event, EventKind, Result};

use super::{SpaceReader, SpaceWriter};
use crate::sql::{Param, SqlBuilder, params};

impl SpaceReader<'_> {
    /// The event's random token, or 0 if there is no such event.
    pub fn token(&self, seq: i64) -> Result<i64> {
        let sql = "SELECT token FROM events WHERE space = ?1 AND seq = ?2";
        Ok(self.sql.first(sql, params![self.key(), seq], |row| row.get())?.unwrap_or(0))
    }

    /// Oldest first. Unless `ids` is empty, only events that refer to one of them or concern the whole space.
    pub fn events(&self, after: i64, ids: &[String], limit: usize) -> Result<Vec<Event>> {
        let mut query =
            SqlBuilder::new("SELECT seq, operation, reference_id, version, actor, created_at FROM events", self.key());
        query.push("AND seq > ?", after.value());
        if !ids.is_empty() {
            let space_wide = EventKind::SPACE_WIDE.map(|kind| format!("'{}'", kind.as_str())).join(", ");
            query.text(&format!("AND (operation IN ({space_wide})"));
            for id in ids {
                query.push("OR reference_id = ?", id.value());
            }
            query.text(")");
        }
        query.push("ORDER BY seq LIMIT ?", limit.value());
        self.sql.all(&query.sql, &query.params, |row| {
            Ok(Event {
                seq: row.get()?,
                operation: row.get()?,
                reference_id: row.get()?,
                version: row.get()?,
                actor: row.get()?,
                created_at: row.get()?,
            })
        })
    }

    pub fn has_event_about(&self, id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM events WHERE space = ?1 AND reference_id = ?2 LIMIT 1";
        self.sql.exists(sql, params![self.key(), id])
    }

    /// The positions up to `after` that the events in `(after, until]` emptied.
    pub fn vacated(&self, after: i64, until: i64) -> Result<Vec<i64>> {
        let sql = "SELECT vacates FROM events WHERE space = ?1 AND seq > ?2 AND seq <= ?3 AND vacates <= ?2";
        self.sql.all(sql, params![self.key(), after, until], |row| row.get())
    }

    pub fn has_event_after(&self, seq: i64, kind: EventKind) -> Result<bool> {
        let sql = "SELECT seq FROM events WHERE space = ?1 AND seq > ?2 AND operation = ?3 LIMIT 1";
        self.sql.exists(sql, params![self.key(), seq, kind.as_str()])
    }

    /// Whether anything was erased in `(after, until]`.
    pub fn has_erased(&self, after: i64, until: i64) -> Result<bool> {
        let sql =
            "SELECT seq FROM events WHERE space = ?1 AND seq > ?2 AND seq <= ?3 AND operation IN (?4, ?5) LIMIT 1";
        let source = EventKind::SourceForgotten.as_str();
        let record = EventKind::MemoryForgotten.as_str();
        self.sql.exists(sql, params![self.key(), after, until, source, record])
    }
}

impl SpaceWriter<'_> {
    pub fn log_about_space(&mut self, kind: EventKind) -> Result<i64> {
        let id = self.space().id.clone();
        self.log_about(kind, &id)
    }

    pub fn log_about(&mut self, kind: EventKind, id: &str) -> Result<i64> {
        self.log(kind, id, None, None)
    }

    /// Returns the event's `seq`.
    pub(super) fn log(&mut self, kind: EventKind, id: &str, version: Option<i64>, vacates: Option<i64>) -> Result<i64> {
        self.has_erased |= matches!(kind, EventKind::ForgetCompleted | EventKind::SpaceForgotten);
        let space = &mut self.reader.stored.space;
        space.generation += 1;
        space.retrieval_generation += i64::from(kind.affects_retrieval());
        let seq = space.generation;
        let token: i64 = rand::random_range(1..1 << 47);
        let sql = "INSERT INTO events (space, seq, operation, reference_id, version, actor, created_at, vacates, token)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)";
        let stamp = &self.stamp;
        self.sql.execute(
            sql,
            params![self.key(), seq, kind.as_str(), id, version, stamp.actor, stamp.at, vacates, token],
        )?;
        Ok(seq)
    }
}
