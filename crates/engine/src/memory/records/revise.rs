//! Changing a record that exists.

use std::collections::BTreeMap;

use keepsake_model::{FilePin, Marks, Result, StoredRecord, note_words, rules};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{RecordInput, check_version, commit, revise};
use crate::core::context::Context;
use crate::core::lookup::existing_record;
use crate::core::operation::{Perform, Receipt};
use crate::core::place::{FileJudge, Repinning};
use crate::memory::conflicts::{confirm, reinstate, settle_key};

fn record_at(writer: &SpaceWriter, name: &str, expected_version: i64) -> Result<StoredRecord> {
    let record = existing_record(writer, name)?;
    check_version(&format!("record {}", record.id), record.current.version, expected_version)?;
    Ok(record)
}

/// Writes a new version. What you leave out carries over. If it says something else, what rests on the record goes stale.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Revise {
    /// The record's id or key.
    pub id: String,
    /// The version that you read.
    pub expected_version: i64,
    #[serde(flatten)]
    pub record: RecordInput,
}

impl Perform for Revise {
    type Output = Receipt;

    fn subject(&mut self) -> Option<&mut String> {
        Some(&mut self.id)
    }

    fn perform(self, context: &Context) -> Result<Receipt> {
        let input = self.record.pinned(context)?;
        context.write(|writer| {
            let before = record_at(writer, &self.id, self.expected_version)?;
            let has_new_words = before.statement().content.text() != input.content;
            let input = input.with_premise_ids(writer)?;
            let receipt = revise(writer, before, input)?;
            if has_new_words {
                reinstate(writer, &receipt.id)?;
            }
            Ok(receipt)
        })
    }
}

/// Confirms that a record still holds on its premises as they are now, which clears its staleness. Its code is pinned again where it now stands; if that cannot be told, nothing changes. It also wins a resolution that awaits confirmation.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Reaffirm {
    /// The record's id or key.
    pub id: String,
    /// The version that you read.
    pub expected_version: i64,
    /// The version of each premise that you read; `{}` if it has none.
    pub dependency_versions: BTreeMap<String, i64>,
    /// New wording, if it needs any.
    pub content: Option<String>,
    /// Other lines to pin, as PATH or PATH:FROM-TO. Each takes the place of the pin that it is meant for, and the rest stay.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Pins to drop, as PATH or PATH:FROM-TO.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unpin: Vec<String>,
    /// Its pins as its files are now, for a caller whose files the store cannot read.
    pub file_pins: Option<Vec<FilePin>>,
}

impl Perform for Reaffirm {
    type Output = Receipt;

    fn subject(&mut self) -> Option<&mut String> {
        Some(&mut self.id)
    }

    fn perform(self, context: &Context) -> Result<Receipt> {
        context.write(|writer| {
            let before = record_at(writer, &self.id, self.expected_version)?;
            let content = self.content.unwrap_or_else(|| before.statement().content.text().into_owned());
            let dependency_versions = Some(self.dependency_versions);
            let note = note_words(before.statement().title.as_deref(), &content);
            let repinning = Repinning { files: &self.files, unpin: &self.unpin, note: &note };
            let file_pins = Some(match &self.file_pins {
                Some(given) => repinning.apply(context, None, given)?,
                None => FileJudge::new(context, writer).repin(&before.statement().file_pins, &repinning)?,
            });
            let input = RecordInput { content, dependency_versions, file_pins, ..RecordInput::default() };
            let input = input.with_premise_ids(writer)?;
            let receipt = revise(writer, before, input)?;
            reinstate(writer, &receipt.id)?;
            confirm(writer, &receipt.id)?;
            Ok(receipt)
        })
    }
}

/// Hides a record and keeps its history. What rests on it goes stale. `restore` undoes this.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retract {
    /// The record's id or key.
    pub id: String,
    pub reason: Option<String>,
}

impl Perform for Retract {
    type Output = Receipt;

    fn subject(&mut self) -> Option<&mut String> {
        Some(&mut self.id)
    }

    fn perform(self, context: &Context) -> Result<Receipt> {
        context.write(|writer| {
            let record = existing_record(writer, &self.id)?;
            let id = record.id.clone();
            let version = record.current.version;
            let changes = rules::retract(&**writer, record, self.reason, writer.stamp())?;
            commit(writer, &id, version, changes)
        })
    }
}

/// Undoes a retraction. Records that were stale only because of it become current again.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Restore {
    /// The record's id or key.
    pub id: String,
}

impl Perform for Restore {
    type Output = Receipt;

    fn subject(&mut self) -> Option<&mut String> {
        Some(&mut self.id)
    }

    fn perform(self, context: &Context) -> Result<Receipt> {
        context.write(|writer| {
            let record = existing_record(writer, &self.id)?;
            let id = record.id.clone();
            let version = record.current.version;
            let key = record.statement().key.clone();
            let changes = rules::restore(&**writer, record)?;
            let receipt = commit(writer, &id, version, changes)?;
            if let Some(key) = key {
                settle_key(writer, &key)?;
            }
            Ok(receipt)
        })
    }
}

/// Shows a record at the start of every conversation, or stops doing so. It makes no new version.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Pin {
    /// The record's id or key.
    pub id: String,
    #[serde(default)]
    pub undo: bool,
}

impl Perform for Pin {
    type Output = Receipt;

    fn subject(&mut self) -> Option<&mut String> {
        Some(&mut self.id)
    }

    fn perform(self, context: &Context) -> Result<Receipt> {
        context.write(|writer| {
            let record = existing_record(writer, &self.id)?;
            let marks = record.marks.clone().with_pin(!self.undo);
            mark(writer, record, marks)
        })
    }
}

pub(crate) fn mark(writer: &mut SpaceWriter, record: StoredRecord, marks: Marks) -> Result<Receipt> {
    let id = record.id.clone();
    let version = record.current.version;
    let changes = rules::mark(&**writer, record, marks)?;
    commit(writer, &id, version, changes)
}
