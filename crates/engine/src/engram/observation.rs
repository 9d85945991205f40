//! A record as an observation, and finding one by its number.

use keepsake_model::rules::Lookup;
use keepsake_model::{Audience, Code, Error, FilePremise, FileState, Millis, Result, StoredRecord, check};
use keepsake_store::{SpaceReader, SpaceWriter, StoredSpace, Transaction};
use serde_json::{Value, json};

use super::resolve::{ProjectSource, ResolvedProject};
use super::{Envelope, given, timestamp};
use crate::core::access::{Need, admit};
use crate::core::context::Context;
use crate::core::place::{FileJudge, GLOBAL_SPACE, Target, normalise};

const PREVIEW_CHARACTERS: usize = 300;

pub(super) struct ObservationView {
    pub record: StoredRecord,
    pub space_id: String,
    /// For a global note, the one that it was saved from.
    pub project: String,
    /// None for a project's note.
    pub audience: Option<Audience>,
    pub files: Vec<FilePremise>,
    /// Where it stands against other notes, if that has been looked up.
    conflicts: Vec<String>,
}

impl ObservationView {
    pub fn new(reader: &SpaceReader, record: StoredRecord) -> Self {
        let space = reader.space();
        let statement = record.statement();
        let is_global = space.name == GLOBAL_SPACE;
        let project = if is_global { statement.project.clone().unwrap_or_default() } else { space.name.clone() };
        let audience = is_global.then_some(statement.scope.unwrap_or(Audience::Global));
        Self { space_id: space.id.clone(), project, audience, files: Vec::new(), conflicts: Vec::new(), record }
    }

    pub fn with_file_states(self, judge: &FileJudge) -> Self {
        Self { files: judge.statement(self.record.statement()), ..self }
    }

    pub fn with_conflicts(mut self, reader: &SpaceReader) -> Result<Self> {
        let describe = |relation: &str, id: String| -> Result<String> {
            Ok(reader.record(&id)?.map_or(format!("{relation} {id}"), |other| format!("{relation} #{}", other.number)))
        };
        if let Some(id) = reader.superseder(&self.record.id)? {
            self.conflicts.push(describe("superseded by", id)?);
        }
        for id in reader.contradictors(&self.record.id, 3)? {
            self.conflicts.push(describe("contradicted by", id)?);
        }
        Ok(self)
    }

    pub fn scope(&self) -> &'static str {
        match self.audience {
            None => "project",
            Some(Audience::Personal) => "personal",
            Some(Audience::Global) => "global",
        }
    }

    pub fn number(&self) -> i64 {
        self.record.number
    }

    pub fn kind(&self) -> String {
        check::preview(self.record.statement().kind(), 60)
    }

    /// A note from another interface may have none.
    pub fn title(&self) -> String {
        let statement = self.record.statement();
        match &statement.title {
            Some(title) => check::preview(title, 1024),
            None => check::preview(&statement.content.text(), 60),
        }
    }

    /// One line, and whether it was cut.
    pub fn preview(&self) -> (String, bool) {
        let mut line = check::preview(&self.record.statement().content.text(), PREVIEW_CHARACTERS);
        let is_cut = line.chars().count() > PREVIEW_CHARACTERS && line.pop().is_some();
        (line, is_cut)
    }

    /// What a reader must know before relying on it.
    pub fn cautions(&self) -> Vec<String> {
        let files = self.files.iter().filter(|file| file.state != FileState::Current).map(ToString::to_string);
        self.record
            .stale
            .iter()
            .map(|reason| format!("stale: {reason}"))
            .chain(self.conflicts.clone())
            .chain(files)
            .collect()
    }

    /// The fields that answer a write.
    pub fn receipt(&self, now: Millis) -> Value {
        let review_after = self.record.review_after();
        let state = if review_after.is_some_and(|due| due <= now) { "needs_review" } else { "active" };
        let mut fields = json!({"id": self.number(), "sync_id": self.record.id, "state": state});
        if let Some(due) = review_after {
            fields["review_after"] = timestamp(due).into();
        }
        fields
    }

    /// The fields of an entry in a list.
    pub fn entry(&self, now: Millis) -> Value {
        let mut fields = self.receipt(now);
        fields["title"] = self.title().into();
        fields["type"] = self.kind().into();
        fields["scope"] = self.scope().into();
        fields["pinned"] = self.record.marks.pinned.into();
        if !self.project.is_empty() {
            fields["project"] = json!(self.project);
        }
        if let Some(key) = &self.record.statement().key {
            fields["topic_key"] = json!(key);
        }
        if !self.files.is_empty() {
            fields["file_premises"] = json!(self.files);
        }
        fields
    }

    /// An answer that names its project, from wherever the caller is.
    pub fn answer(&self, context: &Context, result: String) -> Result<Envelope> {
        if let Ok(here) = ResolvedProject::of_caller(context, &context.engine.store.read()?)
            && (here.name == self.project || self.project.is_empty())
        {
            return Ok(here.answer(result));
        }
        let project_source = ProjectSource::ExplicitOverride.as_str().into();
        Ok(Envelope { project: self.project.clone(), project_source, result, ..Envelope::default() })
    }

    pub fn check_project(&self, expected: &Option<String>) -> Result<()> {
        if given(expected).is_some_and(|expected| normalise(expected) != normalise(&self.project)) {
            return Err(Error::new(
                Code::ProjectMismatch,
                format!("observation #{} belongs to project {}", self.number(), self.project),
            ));
        }
        Ok(())
    }
}

fn not_found(number: i64) -> Error {
    Error::new(Code::MemoryNotFound, format!("observation #{number} not found"))
        .with_next("Find its id with mem_search.")
}

/// A number grants nothing: a record in a space that the caller may not use is not found.
pub(super) fn locate(context: &Context, transaction: &Transaction, number: i64) -> Result<(StoredSpace, String)> {
    let (space, id) = transaction.record_numbered(number)?.ok_or_else(|| not_found(number))?;
    Ok((admit(context, transaction, space, Need::Read).map_err(|_| not_found(number))?, id))
}

pub(super) fn live(reader: &SpaceReader, id: &str, number: i64) -> Result<ObservationView> {
    let record = reader.record(id)?.filter(|record| record.retraction.is_none());
    Ok(ObservationView::new(reader, record.ok_or_else(|| not_found(number))?))
}

pub(super) fn read<T>(
    context: &Context,
    number: i64,
    read: impl FnOnce(&SpaceReader, ObservationView) -> Result<T>,
) -> Result<T> {
    let transaction = context.engine.store.read()?;
    let (space, id) = locate(context, &transaction, number)?;
    let reader = transaction.reader(space);
    let found = live(&reader, &id, number)?.with_file_states(&FileJudge::new(context, &reader));
    read(&reader, found.with_conflicts(&reader)?)
}

/// Returns the observation as `change` leaves it.
pub(super) fn change(
    context: &Context,
    number: i64,
    change: impl FnOnce(&mut SpaceWriter, ObservationView) -> Result<()>,
) -> Result<ObservationView> {
    let (space, id) = locate(context, &context.engine.store.read()?, number)?;
    context.writing(|writing| {
        writing.change(writing.open(&Target::Existing(space.space.id), Need::Write)?, |writer| {
            change(writer, live(writer, &id, number)?)?;
            Ok(ObservationView::new(writer, writer.existing_record(&id)?))
        })
    })
}
