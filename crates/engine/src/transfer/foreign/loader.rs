//! Storing the rows that go to one space, each with its own dates.

use keepsake_model::graph::{self, Kind, Subject};
use keepsake_model::rules::{Lookup, Stamp};
use keepsake_model::{Body, Edge, Error, Result, Session, StoredSource, check, redact};
use keepsake_store::SpaceWriter;

use super::origin::{ImportOrigin, edge_entry};
use super::{Note, Prompt};
use crate::core::turns::Turns;
use crate::core::verdicts::settle;
use crate::core::writing::Writing;
use crate::features::beliefs::{StoredGraph, touches_forgotten};
use crate::transfer::{Imported, LeftOut};

/// What goes to one space.
#[derive(Default)]
pub(super) struct SpaceBatch {
    pub notes: Vec<Note>,
    pub prompts: Vec<Prompt>,
    pub sessions: Vec<Session>,
    pub edges: Vec<Edge>,
    pub graph: Vec<Subject>,
}

impl SpaceBatch {
    pub fn ids(self) -> impl Iterator<Item = String> {
        let notes = self.notes.into_iter().map(|row| row.id);
        let prompts = self.prompts.into_iter().map(|row| row.id);
        let sessions = self.sessions.into_iter().map(|row| row.id);
        let edges = self.edges.into_iter().map(|row| row.id);
        notes.chain(prompts).chain(sessions).chain(edges)
    }
}

pub(super) struct Loader<'a, 'w> {
    pub writing: &'a Writing<'a>,
    pub turns: &'a Turns,
    pub writer: &'a mut SpaceWriter<'w>,
    pub report: &'a mut Imported,
    pub origin: Option<&'a ImportOrigin>,
    /// Each row says when it last changed, so an older copy can be told from a newer one.
    pub trusts_dates: bool,
}

impl Loader<'_, '_> {
    pub fn load(&mut self, batch: SpaceBatch) -> Result<()> {
        for row in batch.sessions {
            self.attempt(row.id.clone(), |loader| loader.load_session(row))?;
        }
        for row in batch.prompts {
            self.attempt(row.id.clone(), |loader| loader.load_prompt(row))?;
        }
        for row in batch.notes {
            let label = match &row.statement.title {
                Some(title) => format!("{} ({})", row.id, check::preview(title, 40)),
                None => row.id.clone(),
            };
            self.attempt(label, |loader| loader.load_note(row))?;
        }
        for row in batch.graph {
            self.attempt(row.id().into(), |loader| loader.load_graph_record(row))?;
        }
        for row in batch.edges {
            self.attempt(row.id.clone(), |loader| loader.load_edge(row))?;
        }
        Ok(())
    }

    /// A row is checked before any of it is written, so a bad one is left out and the rest go on.
    fn attempt(&mut self, mut row: String, store: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.turns.is_due() {
            settle(self.writer)?;
            self.turns.give_way(self.writing, self.writer)?;
        }
        match store(self) {
            Err(error) if error.status() < 500 => {
                redact::redact(&mut row);
                self.report.left_out.push(LeftOut { row, reason: error.message().into() });
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// False if it is here already, or was forgotten here.
    pub(super) fn is_wanted(&mut self, id: &str, is_here: bool) -> Result<bool> {
        check::text("its id", id, check::ID_BYTES)?;
        let was_forgotten = !is_here && self.writer.was_forgotten(id)?;
        self.report.already_present += usize::from(is_here);
        self.report.forgotten += usize::from(was_forgotten);
        Ok(!is_here && !was_forgotten)
    }

    fn load_session(&mut self, mut session: Session) -> Result<()> {
        let here = self.writer.session(&self.writer.stamp().actor, &session.id)?;
        if here.is_none_or(|here| here.seen_at < session.seen_at) {
            if let Some(summary) = &mut session.summary {
                self.report.redacted += redact::redact(summary);
            }
            self.writer.put_session(&session)?;
            self.report.sessions += 1;
        }
        Ok(())
    }

    fn load_prompt(&mut self, Prompt { id, session_id, mut text, time, .. }: Prompt) -> Result<()> {
        check::text("content", &text, Body::MAX_BYTES)?;
        if self.is_wanted(&id, self.writer.source_state(&id)?.is_some())? {
            self.report.redacted += redact::redact(&mut text);
            self.capture(StoredSource {
                id,
                session_id,
                author: Some("user".into()),
                time,
                body: Body::of_text(text),
                ..Default::default()
            })?;
        }
        Ok(())
    }

    pub(super) fn capture(&mut self, source: StoredSource) -> Result<()> {
        let Stamp { actor, at } = self.writer.stamp().clone();
        source.check()?;
        self.report.sources += 1;
        self.writer.capture(&StoredSource { actor, created_at: at, ..source })?;
        Ok(())
    }

    pub(super) fn keep_origin(&self, id: &str) -> Result<()> {
        if let Some(origin) = self.origin {
            self.writer.add_origin(&origin.id, id)?;
        }
        Ok(())
    }

    /// What was retracted here stays so.
    fn load_graph_record(&mut self, record: Subject) -> Result<()> {
        let is_item = record.kind() == Kind::Item;
        let id = record.id().to_owned();
        let entry = if is_item { id.clone() } else { edge_entry(&id) };
        if touches_forgotten(self.writer, &record)? {
            self.report.forgotten += 1;
            return Ok(());
        } else if is_item && let Some(here) = self.writer.record(&id)? {
            let (_, is_back) = self.restore_if_returned(here, None)?;
            self.report.already_present += usize::from(!is_back);
        } else if !is_item && self.writer.edge(&id)?.is_some() {
            self.report.already_present += 1;
        } else if !is_item && self.was_removed(&id)? {
            return Ok(());
        } else {
            graph::rules::execute(&mut StoredGraph::new(self.writer), graph::Command::create(record))?;
            if is_item {
                self.report.records += 1;
                self.report.versions += 1;
            } else {
                self.report.relations += 1;
            }
        }
        self.keep_origin(&entry)
    }

    fn was_removed(&mut self, edge_id: &str) -> Result<bool> {
        let was_removed = self.writer.was_forgotten(&edge_entry(edge_id))?;
        self.report.forgotten += usize::from(was_removed);
        Ok(was_removed)
    }

    fn load_edge(&mut self, mut edge: Edge) -> Result<()> {
        if self.writer.record(&edge.from)?.is_none() || self.writer.record(&edge.to)?.is_none() {
            return Err(Error::invalid("one of its notes was left out"));
        }
        let here = self.writer.edge(&edge.id)?;
        if here.is_none() && self.was_removed(&edge.id)? {
            return Ok(());
        }
        if here.is_none_or(|here| here.updated_at < edge.updated_at) {
            for text in [&mut edge.reason, &mut edge.evidence].into_iter().flatten() {
                self.report.redacted += redact::redact(text);
            }
            self.writer.put_edge(&edge)?;
            self.report.relations += 1;
        }
        self.keep_origin(&edge_entry(&edge.id))
    }
}
