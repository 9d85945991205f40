//! What agents did. Actions hang on turns, and log no events of their own.

use std::collections::BTreeSet;

use keepsake_model::{Action, Deed, Result, json};

use super::{SpaceReader, SpaceWriter};
use crate::sql::{SqlRow, params};

const COLUMNS: &str = "a.id, a.turn_id, a.done_at, a.deed";

fn read(row: &mut SqlRow) -> Result<Action> {
    Ok(Action { id: row.get()?, turn_id: row.get()?, time: row.get()?, deed: row.json()? })
}

fn tombstone(id: &str) -> String {
    format!("action:{id}")
}

impl SpaceReader<'_> {
    /// In the order in which they were stored.
    pub fn each_action(&self, mut visit: impl FnMut(Action) -> Result<()>) -> Result<()> {
        let sql = format!("SELECT {COLUMNS} FROM actions a WHERE space = ?1 ORDER BY key");
        self.sql.each(&sql, params![self.key()], &mut |row| visit(read(row)?))
    }

    /// In the order in which they were stored.
    pub fn actions_of(&self, session_id: &str) -> Result<Vec<Action>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM sources s CROSS JOIN actions a
            WHERE s.space = ?1 AND s.session_id = ?2 AND a.space = ?1 AND a.turn_id = s.id ORDER BY a.key"
        );
        self.sql.all(&sql, params![self.key(), session_id], read)
    }

    /// What was done in those, each with its turn's id. Edits come without their hashes, which are most of the bytes.
    pub fn deeds_of(&self, session_id: &str) -> Result<Vec<(String, Deed)>> {
        let sql =
            "SELECT a.turn_id, a.path, CASE WHEN a.path IS NULL THEN a.deed END FROM sources s CROSS JOIN actions a
            WHERE s.space = ?1 AND s.session_id = ?2 AND a.space = ?1 AND a.turn_id = s.id ORDER BY a.key";
        self.sql.all(sql, params![self.key(), session_id], |row| {
            let turn_id = row.get()?;
            match row.get()? {
                Some(path) => Ok((turn_id, Deed::edit_of(path))),
                None => Ok((turn_id, row.json()?)),
            }
        })
    }

    pub fn has_edits(&self) -> Result<bool> {
        self.sql.exists("SELECT 1 FROM actions WHERE space = ?1 AND path IS NOT NULL LIMIT 1", params![self.key()])
    }

    /// In order, from the last request up to this turn until the next. A request is a turn whose author is no agent.
    pub fn edits_around(&self, session_id: &str, turn_id: &str, is_agent: fn(&str) -> bool) -> Result<Vec<Deed>> {
        let sql = "SELECT id, author FROM sources WHERE space = ?1 AND session_id = ?2 AND superseded = 0
            ORDER BY said_at NULLS FIRST, position";
        let turns: Vec<(String, Option<String>)> =
            self.sql.all(sql, params![self.key(), session_id], |row| Ok((row.get()?, row.get()?)))?;
        let mut exchanges = turns.chunk_by(|_, (_, author)| author.as_deref().is_some_and(is_agent));
        let exchange = exchanges.find(|turns| turns.iter().any(|(id, _)| id == turn_id)).unwrap_or_default();
        let sql = "SELECT deed FROM actions WHERE space = ?1 AND turn_id = ?2 AND path IS NOT NULL ORDER BY key";
        let mut edits = Vec::new();
        for (id, _) in exchange {
            edits.extend(self.sql.all(sql, params![self.key(), id], |row| row.json::<Deed>())?);
        }
        Ok(edits)
    }

    /// The ids of the conversations in which a command failed.
    pub fn sessions_with_failures(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT s.session_id FROM actions a CROSS JOIN sources s
            WHERE a.space = ?1 AND a.path IS NULL AND a.deed LIKE '%\"ok\":false%'
            AND s.space = ?1 AND s.id = a.turn_id AND s.session_id IS NOT NULL ORDER BY s.session_id";
        self.sql.all(sql, params![self.key()], |row| row.get())
    }

    /// The edits of this file, or of those in this folder, each with its conversation's id.
    pub fn each_edit_under(&self, path: &str, mut visit: impl FnMut(String, Action) -> Result<()>) -> Result<()> {
        let sql = format!(
            "SELECT s.session_id, {COLUMNS} FROM actions a CROSS JOIN sources s
            WHERE a.space = ?1 AND a.path >= ?2 AND a.path < ?4 AND (a.path = ?2 OR a.path >= ?3)
            AND s.space = ?1 AND s.id = a.turn_id AND s.session_id IS NOT NULL"
        );
        // `0` is the character after `/`.
        let bounds = [format!("{path}/"), format!("{path}0")];
        self.sql.each(&sql, params![self.key(), path, bounds[0], bounds[1]], &mut |row| visit(row.get()?, read(row)?))
    }

    /// The ids of the conversations that edited this file, or one in this folder.
    pub fn sessions_that_edited(&self, path: &str) -> Result<BTreeSet<String>> {
        let mut ids = BTreeSet::new();
        self.each_edit_under(path, |session_id, _| {
            ids.insert(session_id);
            Ok(())
        })?;
        Ok(ids)
    }
}

impl SpaceWriter<'_> {
    /// False if it is there already, was erased, or its turn is not there.
    pub fn add_action(&mut self, action: &Action) -> Result<bool> {
        action.check()?;
        let Action { id, turn_id, time, deed } = action;
        if self.was_forgotten(&tombstone(id))? {
            return Ok(false);
        }
        let text = json::compact(deed);
        let sql = "INSERT INTO actions (space, id, turn_id, done_at, path, deed)
            SELECT space, ?2, id, ?4, ?5, ?6 FROM sources WHERE space = ?1 AND id = ?3
            ON CONFLICT (space, id) DO NOTHING RETURNING key";
        let is_new = self.sql.exists(sql, params![self.key(), id, turn_id, time, deed.path(), text])?;
        if is_new {
            self.count_bytes(text.len() as i64);
        }
        Ok(is_new)
    }

    /// For one whose turn stays.
    pub fn erase_action(&mut self, id: &str) -> Result<()> {
        self.erase_rows("actions", "deed", Some(("id", id)))?;
        self.know_forgotten(&tombstone(id), 1)
    }

    pub(super) fn erase_actions_after(&mut self, turn_id: &str) -> Result<()> {
        self.erase_rows("actions", "deed", Some(("turn_id", turn_id)))
    }
}
