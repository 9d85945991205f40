//! A record as an observation, and finding one by its number.

use keepsake_model::rules::Lookup;
use keepsake_model::{Audience, Code, Error, FilePremise, FileState, Millis, Result, StoredRecord, check};
use keepsake_store::{SpaceReader, SpaceWriter, StoredSpace, Transaction};
use serde_json::{Value, json};

use super::place::Place;
use super::{Envelope, given, timestamp};
use crate::core::access::{Need, admit};
use crate::core::context::Context;
use crate::core::place::{FileJudge, GLOBAL_SPACE, Target, normalise};

pub(super) const PREVIEW: usize = 300;

pub(super) struct Observation {
    pub record: StoredRecord,
    pub space_id: String,
    /// For a global note, the one that it was saved from.
    pub project: String,
    pub scope: &'static str,
    pub files: Vec<FilePremise>,
    /// Where it stands against other notes, if that has been looked up.
    contests: Vec<String>,
}

impl Observation {
    pub fn new(reader: &SpaceReader, record: StoredRecord) -> Self {
        let (space, said) = (reader.space(), record.statement());
        let (project, scope) = match said.scope {
            _ if space.name != GLOBAL_SPACE => (space.name.clone(), "project"),
            Some(Audience::Personal) => (said.project.clone().unwrap_or_default(), "personal"),
            _ => (said.project.clone().unwrap_or_default(), "global"),
        };
        Self { space_id: space.id.clone(), project, scope, files: Vec::new(), contests: Vec::new(), record }
    }

    pub fn judged(self, judge: &FileJudge) -> Self {
        Self { files: judge.pins(&self.record.statement().file_pins), ..self }
    }

    pub fn with_contests(self, reader: &SpaceReader) -> Result<Self> {
        let name = |label: &str, id: String| {
            Ok(reader.record(&id)?.map_or(format!("{label} {id}"), |other| format!("{label} #{}", other.number)))
        };
        let lost = reader.superseder(&self.record.id)?.map(|id| name("superseded by", id));
        let open = reader.contradictors(&self.record.id, 3)?.into_iter().map(|id| name("contradicted by", id));
        Ok(Self { contests: lost.into_iter().chain(open).collect::<Result<_>>()?, ..self })
    }

    pub fn number(&self) -> i64 {
        self.record.number
    }

    pub fn kind(&self) -> String {
        check::preview(self.record.statement().kind(), 60)
    }

    /// A note from another interface may have none.
    pub fn title(&self) -> String {
        let said = self.record.statement();
        said.title
            .as_deref()
            .map_or_else(|| check::preview(&said.content.text(), 60), |title| check::preview(title, 1024))
    }

    /// One line, and whether it was cut.
    pub fn preview(&self) -> (String, bool) {
        let mut line = check::preview(&self.record.statement().content.text(), PREVIEW);
        let is_cut = line.chars().count() > PREVIEW && line.pop().is_some();
        (line, is_cut)
    }

    /// What a reader must know before relying on it.
    pub fn cautions(&self) -> Vec<String> {
        let files = self.files.iter().filter(|file| file.state != FileState::Current).map(ToString::to_string);
        self.record
            .stale
            .iter()
            .map(|reason| format!("stale: {reason}"))
            .chain(self.contests.clone())
            .chain(files)
            .collect()
    }

    /// The fields that answer a write.
    pub fn receipt(&self, now: Millis) -> Value {
        let review_after = self.record.review_after();
        let state = if review_after.is_some_and(|due| due <= now) { "needs_review" } else { "active" };
        let mut fields = json!({"id": self.number(), "sync_id": self.record.id, "state": state});
        review_after.into_iter().for_each(|due| fields["review_after"] = timestamp(due).into());
        fields
    }

    /// The fields of an entry in a list.
    pub fn entry(&self, now: Millis) -> Value {
        let mut fields = self.receipt(now);
        (fields["title"], fields["type"]) = (self.title().into(), self.kind().into());
        (fields["scope"], fields["pinned"]) = (self.scope.into(), self.record.marks.pinned.into());
        let optional = [
            ("project", (!self.project.is_empty()).then(|| json!(self.project))),
            ("topic_key", self.record.statement().key.as_ref().map(|key| json!(key))),
            ("file_premises", (!self.files.is_empty()).then(|| json!(self.files))),
        ];
        optional
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| fields[name] = value);
        fields
    }

    /// An answer that names its project, from wherever the caller is.
    pub fn answer(&self, context: &Context, result: String) -> Result<Envelope> {
        let here = Place::of_caller(context, &context.engine.store.read()?)
            .ok()
            .filter(|here| here.name == self.project || self.project.is_empty());
        let elsewhere = |result| Envelope {
            project: self.project.clone(),
            project_source: "explicit_override".into(),
            result,
            ..Envelope::default()
        };
        Ok(if let Some(here) = here { here.answer(result) } else { elsewhere(result) })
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

pub(super) fn not_found(number: i64) -> Error {
    Error::new(Code::MemoryNotFound, format!("observation #{number} not found"))
        .with_next("Find its id with mem_search.")
}

/// A number grants nothing: a record in a space that the caller may not use is not found.
pub(super) fn locate(context: &Context, transaction: &Transaction, number: i64) -> Result<(StoredSpace, String)> {
    let (space, id) = transaction.record_numbered(number)?.ok_or_else(|| not_found(number))?;
    Ok((admit(context, transaction, space, Need::Read).map_err(|_| not_found(number))?, id))
}

pub(super) fn live(reader: &SpaceReader, id: &str, number: i64) -> Result<Observation> {
    let record = reader.record(id)?.filter(|record| record.retraction.is_none());
    Ok(Observation::new(reader, record.ok_or_else(|| not_found(number))?))
}

pub(super) fn read<T>(
    context: &Context,
    number: i64,
    read: impl FnOnce(&SpaceReader, Observation) -> Result<T>,
) -> Result<T> {
    let transaction = context.engine.store.read()?;
    let (space, id) = locate(context, &transaction, number)?;
    let reader = transaction.reader(space);
    read(&reader, live(&reader, &id, number)?.judged(&FileJudge::new(context, &reader)).with_contests(&reader)?)
}

/// Returns the observation as `change` leaves it.
pub(super) fn change(
    context: &Context,
    number: i64,
    change: impl FnOnce(&mut SpaceWriter, Observation) -> Result<()>,
) -> Result<Observation> {
    let (space, id) = locate(context, &context.engine.store.read()?, number)?;
    context.writing(|writing| {
        writing.change(writing.open(&Target::Existing(space.space.id), Need::Write)?, |writer| {
            change(writer, live(writer, &id, number)?)?;
            Ok(Observation::new(writer, writer.existing_record(&id)?))
        })
    })
}
