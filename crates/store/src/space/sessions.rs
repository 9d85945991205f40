//! Sessions. They are not evidence and change with every prompt, so they log no events.

use keepsake_model::{Millis, Result, Session, json};

use super::{SpaceReader, SpaceWriter};
use crate::Transaction;
use crate::sql::params;

/// A session, with whose it is and where.
pub struct StoredSession {
    space: i64,
    pub principal_id: String,
    pub session: Session,
    as_stored: String,
}

impl StoredSession {
    pub fn is_in(&self, space: &crate::StoredSpace) -> bool {
        self.space == space.key
    }
}

impl Transaction<'_> {
    /// The principal's sessions of this id, each with its space's id, the last used first.
    pub fn sessions_named(&self, principal_id: &str, id: &str) -> Result<Vec<(String, Session)>> {
        let sql = "SELECT spaces.id, session FROM sessions CROSS JOIN spaces
            WHERE principal_id = ?1 AND sessions.id = ?2 AND spaces.key = space ORDER BY seen_at DESC";
        self.sql().all(sql, params![principal_id, id], |row| Ok((row.get()?, row.json()?)))
    }
}

impl SpaceReader<'_> {
    pub fn session(&self, principal_id: &str, id: &str) -> Result<Option<Session>> {
        let sql = "SELECT session FROM sessions WHERE space = ?1 AND principal_id = ?2 AND id = ?3";
        self.sql.first(sql, params![self.key(), principal_id, id], |row| row.json())
    }

    /// The last used first.
    pub fn sessions(&self, principal_id: &str, limit: usize) -> Result<Vec<Session>> {
        let sql = "SELECT session FROM sessions WHERE space = ?1 AND principal_id = ?2 ORDER BY seen_at DESC LIMIT ?3";
        self.sql.all(sql, params![self.key(), principal_id, limit], |row| row.json())
    }

    /// The principal's own session of this id, or else what it may see of one that someone else has learned.
    pub fn visible_session(&self, principal_id: &str, id: &str) -> Result<Option<Session>> {
        if let Some(own) = self.session(principal_id, id)? {
            return Ok(Some(own));
        }
        let sql = "SELECT session FROM sessions WHERE space = ?1 AND id = ?2 AND is_learned = 1 LIMIT 1";
        self.sql.first(sql, params![self.key(), id], |row| row.json().map(Session::as_shared))
    }

    /// The ids of those, the last used first.
    pub fn visible_session_ids(&self, principal_id: &str, used_since: Millis) -> Result<Vec<String>> {
        let sql = "SELECT id FROM sessions WHERE space = ?1 AND (principal_id = ?2 OR is_learned = 1) AND seen_at >= ?3
            GROUP BY id ORDER BY max(seen_at) DESC, id";
        self.sql.all(sql, params![self.key(), principal_id, used_since], |row| row.get())
    }

    /// When each of those was last used.
    pub fn visible_session_times(&self, principal_id: &str) -> Result<Vec<Millis>> {
        let sql =
            "SELECT max(seen_at) FROM sessions WHERE space = ?1 AND (principal_id = ?2 OR is_learned = 1) GROUP BY id";
        self.sql.all(sql, params![self.key(), principal_id], |row| row.get())
    }

    /// The principal's sessions that hold a last request or reply in this worktree, the last used first.
    pub fn conversations(&self, principal_id: &str, directory: &str) -> Result<Vec<Session>> {
        let sql = "SELECT principal_id, session FROM sessions WHERE space = ?1 AND spoke_in = ?2";
        let all = self.sql.all(sql, params![self.key(), directory], |row| Ok((row.get::<String>()?, row.json()?)))?;
        let mut own: Vec<Session> =
            all.into_iter().filter(|(owner, _)| owner == principal_id).map(|(_, session)| session).collect();
        own.sort_by_key(|session| std::cmp::Reverse(session.order()));
        Ok(own)
    }

    /// The sessions that keep any words: everyone's in this space, and the principal's anywhere.
    pub fn sessions_with_words(&self, principal_id: &str) -> Result<Vec<StoredSession>> {
        let select = "SELECT space, principal_id, session, session FROM sessions
            WHERE (session LIKE '%\"last_re%' OR session LIKE '%\"summary\"%' OR session LIKE '%\"title\"%')";
        let sql = format!("{select} AND space = ?1 UNION ALL {select} AND principal_id = ?2 AND space <> ?1");
        self.sql.all(&sql, params![self.key(), principal_id], |row| {
            Ok(StoredSession {
                space: row.get()?,
                principal_id: row.get()?,
                session: row.json()?,
                as_stored: row.get()?,
            })
        })
    }

    /// Whether anyone has a session of this id.
    pub fn is_session_known(&self, id: &str) -> Result<bool> {
        self.sql.exists("SELECT 1 FROM sessions WHERE space = ?1 AND id = ?2 LIMIT 1", params![self.key(), id])
    }

    pub fn count_sessions(&self) -> Result<usize> {
        self.sql.scalar("SELECT count(*) FROM sessions WHERE space = ?1", params![self.key()])
    }
}

impl SpaceWriter<'_> {
    pub fn put_session(&self, session: &Session) -> Result<()> {
        session.check()?;
        let principal_id = &self.stamp.actor;
        let spoke_in = spoke_in(session);
        let is_learned = session.learned_from.is_some();
        let sql = "INSERT INTO sessions (space, principal_id, id, seen_at, spoke_in, is_learned, session)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
            ON CONFLICT (space, principal_id, id) DO UPDATE SET seen_at = excluded.seen_at,
                spoke_in = excluded.spoke_in, is_learned = excluded.is_learned, session = excluded.session";
        let text = json::compact(session);
        self.sql
            .execute(sql, params![self.key(), principal_id, session.id, session.seen_at, spoke_in, is_learned, text])?;
        Ok(())
    }

    /// Erases whoever's were learned and, `with_own`, the writer's own of this id in any case. False if there were none.
    pub fn erase_session(&self, id: &str, with_own: bool) -> Result<bool> {
        let sql =
            "DELETE FROM sessions WHERE space = ?1 AND id = ?2 AND (is_learned = 1 OR principal_id = ?3) RETURNING id";
        self.sql.exists(sql, params![self.key(), id, with_own.then_some(&self.stamp.actor)])
    }

    /// Stores a session from which words were taken. Its space may not be locked, so one that has moved on is left.
    pub fn rewrite_session(&self, held: &StoredSession) -> Result<()> {
        let StoredSession { space, principal_id, session, as_stored } = held;
        let sql = "UPDATE sessions SET spoke_in = ?5, session = ?6
            WHERE space = ?1 AND principal_id = ?2 AND id = ?3 AND session = ?4";
        let text = json::compact(session);
        self.sql.execute(sql, params![space, principal_id, session.id, as_stored, spoke_in(session), text])?;
        Ok(())
    }
}

fn spoke_in(session: &Session) -> Option<&String> {
    let has_exchange = session.last_request.is_some() || session.last_reply.is_some();
    if has_exchange { session.directory.as_ref() } else { None }
}
