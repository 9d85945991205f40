use keepsake_model::{EventKind, Proposal, ProposalState, Result, json};

use super::{SpaceReader, SpaceWriter};
use crate::sql::{Param, SqlBuilder, params};

impl SpaceReader<'_> {
    pub fn proposal(&self, id: &str) -> Result<Option<Proposal>> {
        let sql = "SELECT proposal FROM proposals WHERE space = ?1 AND id = ?2";
        self.sql.first(sql, params![self.key(), id], |row| row.json())
    }

    /// The stored one that does the same.
    pub fn proposal_like(&self, proposal: &Proposal) -> Result<Option<Proposal>> {
        let sql = "SELECT proposal FROM proposals WHERE space = ?1 AND fingerprint = ?2 LIMIT 1";
        self.sql.first(sql, params![self.key(), proposal.fingerprint()], |row| row.json())
    }

    /// Whether one that does the same is stored, or was reviewed.
    pub fn knows_proposal(&self, proposal: &Proposal) -> Result<bool> {
        Ok(self.proposal_like(proposal)?.is_some() || self.was_forgotten(&proposal.tombstone())?)
    }

    /// In order of id. With no state, those that wait.
    pub fn proposals(&self, state: Option<ProposalState>, after_id: &str, limit: usize) -> Result<Vec<Proposal>> {
        let mut query = SqlBuilder::new("SELECT proposal FROM proposals", self.key());
        let state = state.map(|s| s.as_str());
        query
            .only_if(state.is_none(), "state IN ('proposed', 'quarantined')")
            .and("state = ?", &state)
            .push("AND id > ?", after_id.value())
            .push("ORDER BY id LIMIT ?", limit.value());
        self.sql.all(&query.sql, &query.params, |row| row.json())
    }

    pub fn each_proposal(&self, mut visit: impl FnMut(Proposal) -> Result<()>) -> Result<()> {
        let sql = "SELECT proposal FROM proposals WHERE space = ?1 ORDER BY id";
        self.sql.each(sql, params![self.key()], &mut |row| visit(row.json()?))
    }

    pub fn count_waiting_proposals(&self) -> Result<usize> {
        let sql = "SELECT count(*) FROM proposals WHERE space = ?1 AND state IN ('proposed', 'quarantined')";
        self.sql.scalar(sql, params![self.key()])
    }
}

impl SpaceWriter<'_> {
    pub fn put_proposal(&mut self, proposal: &Proposal) -> Result<()> {
        self.erase_proposal(&proposal.id)?;
        let space = self.key();
        let text = json::compact(proposal);
        self.count_bytes(text.len() as i64);
        let sql = "INSERT INTO proposals (space, id, state, fingerprint, proposal) VALUES (?1, ?2, ?3, ?4, ?5)";
        self.sql.execute(sql, params![space, proposal.id, proposal.state.as_str(), proposal.fingerprint(), text])?;
        for item in proposal.items() {
            let sql =
                "INSERT INTO proposal_items (space, item_id, proposal_id) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
            self.sql.execute(sql, params![space, item, proposal.id])?;
        }
        if !proposal.is_waiting() {
            self.know_forgotten(&proposal.tombstone(), 1)?;
        }
        let event = match proposal.state {
            ProposalState::Proposed | ProposalState::Quarantined => "proposal.created",
            ProposalState::Approved => "proposal.approved",
            ProposalState::Rejected => "proposal.rejected",
        };
        self.log_about(EventKind::Aside(event), &proposal.id)?;
        Ok(())
    }

    /// False unless it was waiting. Unlike a rejected one, it may be proposed again.
    pub fn withdraw_proposal(&mut self, id: &str) -> Result<bool> {
        let is_waiting = self.proposal(id)?.is_some_and(|proposal| proposal.is_waiting());
        if is_waiting {
            self.erase_proposal(id)?;
            self.log_about(EventKind::Aside("proposal.withdrawn"), id)?;
        }
        Ok(is_waiting)
    }

    fn erase_proposal(&mut self, id: &str) -> Result<()> {
        self.sql
            .execute("DELETE FROM proposal_items WHERE space = ?1 AND proposal_id = ?2", params![self.key(), id])?;
        self.erase_rows("proposals", "proposal", Some(("id", id)))
    }

    pub(super) fn erase_proposals_about(&mut self, item_id: &str) -> Result<()> {
        let sql = "SELECT proposal_id FROM proposal_items WHERE space = ?1 AND item_id = ?2";
        let ids: Vec<String> = self.sql.all(sql, params![self.key(), item_id], |row| row.get())?;
        for id in &ids {
            self.erase_proposal(id)?;
        }
        Ok(())
    }
}
