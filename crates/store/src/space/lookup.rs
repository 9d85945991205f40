//! What the write rules ask of a space, answered from SQL.

use keepsake_model::rules::{Lookup, Premise, Verdict, Versions};
use keepsake_model::{Result, SourceState, Statement, StoredRecord};

use super::{SpaceReader, sources};
use crate::sql::params;

impl Lookup for SpaceReader<'_> {
    fn record(&self, id: &str) -> Result<Option<StoredRecord>> {
        self.record_where("id = ?2", &id)
    }

    fn records_with_key(&self, key: &str) -> Result<Vec<StoredRecord>> {
        let mut holders = self.records_where("key = ?2", params![self.key(), key])?;
        holders.sort_by_key(|holder| (holder.retraction.is_some(), -holder.last_saved_at(), -holder.number));
        Ok(holders)
    }

    fn source_state(&self, id: &str) -> Result<Option<SourceState>> {
        let sql = "SELECT superseded FROM sources WHERE space = ?1 AND id = ?2";
        self.sql.first(sql, params![self.key(), id], sources::read_state)
    }

    fn statement_at(&self, id: &str, version: i64) -> Result<Option<Statement>> {
        let sql = "SELECT statement FROM records WHERE space = ?1 AND id = ?2 AND version = ?3
            UNION ALL SELECT statement FROM past_versions WHERE space = ?1 AND id = ?2 AND version = ?3";
        self.sql.first(sql, params![self.key(), id, version], |row| row.json())
    }

    fn successor(&self, source_id: &str) -> Result<Option<String>> {
        match self.current_in_place_of(source_id, true)? {
            Some(twin) => Ok(Some(twin)),
            None => self.current_in_place_of(source_id, false),
        }
    }

    fn is_outdated_source(&self, id: &str) -> Result<bool> {
        Ok(self.source_state(id)? == Some(SourceState::Superseded) && self.current_in_place_of(id, true)?.is_none())
    }

    fn defeats(&self, id: &str) -> Result<Vec<Verdict>> {
        self.verdicts("to_id", id)
    }

    fn wins(&self, id: &str) -> Result<Vec<Verdict>> {
        self.verdicts("from_id", id)
    }

    fn dependents(&self, premise: &Premise, versions: Versions) -> Result<Vec<String>> {
        let sql = "SELECT r.id FROM premises p CROSS JOIN records r
            WHERE p.space = ?1 AND p.premise_id = ?2 AND p.is_source = ?3
              AND r.space = p.space AND r.id = p.record_id AND (r.version = p.version OR ?4 = 1)
            ORDER BY p.record_id";
        let is_source = matches!(premise, Premise::Source(_));
        self.sql.all(sql, params![self.key(), premise.id(), is_source, versions == Versions::Any], |row| row.get())
    }
}
