//! Taking in what goes with sources and records: edges, resolutions, plans, proposals, sessions and checkpoints.

use std::collections::HashSet;

use keepsake_model::graph::Kind;
use keepsake_model::resolution::{ResolutionStatus, Standing};
use keepsake_model::rules::Lookup;
use keepsake_model::{Checkpoint, Edge, Plan, Proposal, Remark, Result, Session, check, json};
use keepsake_store::{EDGE_TOMBSTONE, SpaceWriter};

use super::Importer;
use crate::memory::conflicts::RIVAL_EDGE;
use crate::memory::conversations::title_tombstone;
use crate::memory::forget::{Holder, Quotes, texts_of_plan};
use crate::memory::working_state::TaskContents;

impl Importer<'_> {
    fn excludes_any<'a>(&self, writer: &SpaceWriter, ids: impl IntoIterator<Item = &'a String>) -> Result<bool> {
        for id in ids {
            if self.skipped_copies.contains(id) || (!self.is_merge && self.tombstones.excludes(writer, id)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// For an edge or a plan whose id something else has here.
    fn note_clash(&mut self, id: &str) {
        if self.is_merge {
            self.clashes.insert(id.to_owned());
        } else {
            self.imported.conflicts.insert(id.to_owned());
        }
    }

    pub(super) fn take_edge(&mut self, writer: &mut SpaceWriter, edge: &Edge) -> Result<()> {
        let tombstone = format!("{EDGE_TOMBSTONE}{}", edge.id);
        let replaces_ours = self.tombstones.cancel_erasure(&tombstone);
        let rank = |one: &Edge| (one.changes, one.updated_at, json::compact(one));
        let is_wanted = match writer.edge(&edge.id)? {
            _ if self.excludes_any(writer, [&edge.from, &edge.to])? => false,
            Some(here) if here.created_at == edge.created_at || edge.id.ends_with(RIVAL_EDGE) => {
                rank(&here) < rank(edge)
            }
            _ if self.refuses(writer, &tombstone)? => false,
            Some(here) if !replaces_ours => {
                if here.into_graph_edge() != edge.clone().into_graph_edge() {
                    self.note_clash(&edge.id);
                }
                false
            }
            _ => true,
        };
        if is_wanted {
            self.imported.relations += 1;
            writer.copy_edge(edge)?;
        }
        Ok(())
    }

    pub(super) fn take_plan(&mut self, writer: &mut SpaceWriter, plan: &Plan) -> Result<()> {
        let kind = plan.record.kind();
        let id = plan.record.id();
        let created = if kind == Kind::Intent { "intent.created" } else { "task.created" };
        let updated = if kind == Kind::Intent { "intent.updated" } else { "task.updated" };
        let replaces_ours = self.tombstones.cancel_erasure(id);
        let rank = |one: &Plan| (one.changes, one.updated_at, json::compact(one));
        match writer.plan(kind, id)? {
            Some(here) if here.created_at == plan.created_at && !self.is_merge => {
                if rank(&here) < rank(plan) {
                    writer.put_plan(updated, plan)?;
                }
                Ok(())
            }
            _ if self.refuses(writer, id)? => {
                self.tombstones.refused.insert(id.to_owned(), texts_of_plan(&json::value(&plan.record)));
                Ok(())
            }
            None => writer.put_plan(created, plan),
            Some(_) if replaces_ours => {
                writer.erase_plans(id)?;
                self.imported.erased += 1;
                writer.put_plan(created, plan)
            }
            Some(here) => {
                if here.record != plan.record {
                    self.note_clash(id);
                }
                Ok(())
            }
        }
    }

    pub(super) fn take_remark(&self, writer: &mut SpaceWriter, remark: &Remark) -> Result<()> {
        if writer.has_remark(remark)? || self.excludes_any(writer, remark.ends.iter().flatten().chain([&remark.id]))? {
            return Ok(());
        }
        writer.add_remark(remark)
    }

    /// A review made elsewhere settles a proposal that still waits here.
    pub(super) fn take_proposal(&self, writer: &mut SpaceWriter, proposal: &Proposal) -> Result<()> {
        let is_new = match writer.proposal(&proposal.id)? {
            Some(here) => here.is_waiting() && !proposal.is_waiting(),
            None => !proposal.is_waiting() || !writer.knows_proposal(proposal)?,
        };
        let items: Vec<String> = proposal.items().map(|id| id.to_string()).collect();
        if is_new && !self.excludes_any(writer, &items)? {
            writer.put_proposal(proposal)?;
        }
        Ok(())
    }

    pub(super) fn take_standings(&mut self, writer: &SpaceWriter) -> Result<()> {
        let standings = std::mem::take(&mut self.standings);
        // A rationale may quote any member.
        let refused = standings.iter().filter(|(member, _)| self.tombstones.refused.contains_key(member));
        let refused: HashSet<&String> = refused.map(|(_, standing)| &standing.id).collect();
        let rank = |one: &Standing| (one.created_at, one.id.clone(), one.status == ResolutionStatus::Applied);
        for (member, standing) in &standings {
            let is_sound = !refused.contains(&standing.id) && !self.imported.conflicts.contains(member);
            if let Some(record) = writer.record(member)?
                && is_sound
                && writer.standing(&record)?.is_none_or(|here| rank(&here) < rank(standing))
            {
                writer.put_standing(&record, standing)?;
            }
        }
        Ok(())
    }

    /// Leaves out the checkpoints, summaries and titles that cite or quote what was forgotten here.
    pub(super) fn take_working_state(&mut self, writer: &mut SpaceWriter) -> Result<()> {
        let checkpoints = std::mem::take(&mut self.checkpoints);
        let sessions = std::mem::take(&mut self.sessions);
        let texts = sessions.iter().flat_map(|session| [&session.summary, &session.title]);
        let summaries = texts.map(|text| Holder::summary(text.as_deref()));
        let mut quotes = Quotes::new(checkpoints.iter().map(Holder::checkpoint).chain(summaries));
        for (id, texts) in &self.tombstones.refused {
            quotes.look_for(id, texts);
        }
        let mut is_tainted = quotes.found().into_iter();
        for (checkpoint, is_tainted) in checkpoints.into_iter().zip(&mut is_tainted) {
            if !is_tainted {
                self.take_checkpoint(writer, checkpoint)?;
            }
        }
        for mut session in sessions {
            for text in [&mut session.summary, &mut session.title] {
                if is_tainted.next() == Some(true) {
                    *text = None;
                }
            }
            self.take_session(writer, session)?;
        }
        Ok(())
    }

    fn take_session(&mut self, writer: &SpaceWriter, mut session: Session) -> Result<()> {
        let tombstone = title_tombstone(&session.id);
        if writer.was_forgotten(&tombstone)? {
            session.title = None;
        }
        let Some(mut here) = writer.session(&writer.stamp().actor, &session.id)? else {
            let is_learned = session.learned_from.is_some();
            if (is_learned || self.refuses(writer, &tombstone)?) && !writer.has_turns(&session.id)? {
                return Ok(());
            }
            self.imported.sessions += 1;
            return writer.put_session(&session);
        };
        if !self.is_merge {
            here.absorb(&session);
            return writer.put_session(&here);
        }
        let (earlier, mut later) = if here.seen_at < session.seen_at { (here, session) } else { (session, here) };
        later.absorb(&earlier);
        let summary = match (earlier.summary, later.summary) {
            (Some(first), Some(second)) if first != second => Some(format!("{first}\n\n{second}")),
            (first, second) => first.or(second),
        };
        writer.put_session(&Session { summary, ..later })
    }

    /// One that is here is kept. The other gets a new name if it is a task, or in a merge, which leaves nothing behind.
    fn take_checkpoint(&mut self, writer: &mut SpaceWriter, mut checkpoint: Checkpoint) -> Result<()> {
        if !self.is_merge
            && let Some(task) = TaskContents::of(writer, &checkpoint)?
        {
            let Some(name) = task.free_name(writer)? else { return Ok(()) };
            if name != checkpoint.name {
                self.imported.conflicts.insert(name.clone());
            }
            checkpoint.name = name;
        }
        match writer.checkpoint(&checkpoint.name)? {
            None => {}
            Some(here) if self.is_merge && here.data != checkpoint.data => {
                let stem = &checkpoint.name[..checkpoint.name.floor_char_boundary(check::NAME_BYTES / 4)];
                checkpoint.name = format!("{stem}~{}", self.origin);
                self.imported.conflicts.insert(checkpoint.name.clone());
            }
            Some(_) => return Ok(()),
        }
        writer.put_checkpoint(&checkpoint)?;
        Ok(())
    }
}
