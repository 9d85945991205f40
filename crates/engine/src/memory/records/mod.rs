//! Records: writing, reading and comparing their versions.

mod corrections;
mod get;
mod history;
mod input;
mod remember;
mod repeats;
mod revise;
mod share;
mod similar;

pub use get::{Get, Got, RecordView};
pub(crate) use get::{GetStored, version_of};
pub use history::{History, Past, Revision};
pub use input::RecordInput;
pub(crate) use remember::upsert;
pub use remember::{Remember, Remembered, Similar};
pub(crate) use revise::mark;
pub use revise::{Pin, Reaffirm, Restore, Retract, Revise};
pub use share::{Share, Shared};
pub(crate) use similar::{Neighbour, nearest_notes, notes_near, notes_with_words};

use keepsake_model::rules::{self, Change};
use keepsake_model::{Code, Error, Result, Statement, StoredRecord};
use keepsake_store::SpaceWriter;

use crate::core::operation::Receipt;

pub(crate) fn create(writer: &mut SpaceWriter, id: &str, input: RecordInput) -> Result<Receipt> {
    let changes = rules::create(&**writer, id, input.over(Statement::default())?, writer.stamp())?;
    commit(writer, id, 0, changes)
}

pub(crate) fn revise(writer: &mut SpaceWriter, before: StoredRecord, input: RecordInput) -> Result<Receipt> {
    let id = before.id.clone();
    let draft = input.over(before.statement().clone())?;
    let changes = rules::revise(&**writer, before, draft, writer.stamp())?;
    commit(writer, &id, 0, changes)
}

pub(crate) fn check_version(what: &str, actual: i64, expected: i64) -> Result<()> {
    if actual == expected {
        return Ok(());
    }
    Err(Error::new(Code::VersionConflict, format!("{what} is at version {actual}, not {expected}")))
}

/// Applies a rule's changes, of which the first, if there is any, is to the record itself.
fn commit(writer: &mut SpaceWriter, id: &str, version: i64, changes: Vec<Change>) -> Result<Receipt> {
    let version = if let Some(Change::Record(_, record)) = changes.first() { record.current.version } else { version };
    let seq = writer.space().generation + i64::from(!changes.is_empty());
    writer.apply(changes)?;
    Ok(Receipt { id: id.to_owned(), seq, version: Some(version) })
}
