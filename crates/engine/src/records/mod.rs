//! Records: writing, reading and comparing their versions.

mod get;
mod history;
mod input;
mod remember;
mod repeats;
mod revise;

use keepsake_model::rules::{self, Change, Lookup, Premise, missing};
use keepsake_model::{Code, Error, Item, Result, SourceState, Statement, StoredRecord, check};
use keepsake_store::{SpaceReader, SpaceWriter};

pub(crate) use get::version_of;
pub use get::{Get, Got, RecordView};
pub(crate) use history::diff;
pub use history::{History, Past, Revision};
pub use input::RecordInput;
pub use remember::{Remember, Remembered, Similar};
pub(crate) use remember::{find_similar, upsert};
pub(crate) use revise::mark;
pub use revise::{Pin, Reaffirm, Restore, Retract, Revise};

use crate::Receipt;

/// The record with this id, or else with this key.
pub(crate) fn find_record(reader: &SpaceReader, name: &str) -> Result<Option<StoredRecord>> {
    check::text("id", name, 4096)?;
    match reader.record(name)? {
        Some(record) => Ok(Some(record)),
        None => Ok(reader.records_with_key(name)?.into_iter().next()),
    }
}

pub(crate) fn existing_record(reader: &SpaceReader, name: &str) -> Result<StoredRecord> {
    if let Some(record) = find_record(reader, name)? {
        return Ok(record);
    }
    let error = missing(&Premise::Record(name.to_owned()));
    Err(match reader.source_state(name)? {
        Some(_) => error.with_next("That is a source, and sources never change. Add its file again, or forget it."),
        None => error,
    })
}

/// What a caller means by an id, a key, or the path of an added file.
pub(crate) fn existing_item(reader: &SpaceReader, name: &str) -> Result<Item> {
    if let Some(record) = find_record(reader, name)? {
        return Ok(Item::Record(Box::new(record)));
    }
    let mut source = reader.source(name)?;
    if source.is_none()
        && let Some(file) = reader.file(name)?
    {
        let versions = reader.source_ids_of(file.key)?;
        let newest = versions.iter().rfind(|(_, state)| *state == SourceState::Current).or(versions.last());
        source = newest.map_or(Ok(None), |(id, _)| reader.source(id))?.filter(|source| source.is_file);
    }
    source.map(|source| Item::Source(Box::new(source))).ok_or_else(|| missing(&Premise::Record(name.to_owned())))
}

pub(crate) fn create(writer: &mut SpaceWriter, id: &str, input: RecordInput) -> Result<Receipt> {
    let changes = rules::create(&**writer, id, input.over(Statement::default())?, writer.stamp())?;
    commit(writer, id, 0, changes)
}

pub(crate) fn revise(writer: &mut SpaceWriter, before: StoredRecord, input: RecordInput) -> Result<Receipt> {
    let (id, draft) = (before.id.clone(), input.over(before.statement().clone())?);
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

/// A note's key stands for its id. An id that nothing has may still be named as a parent.
pub(crate) fn id_meant(reader: &SpaceReader, name: &str) -> Result<String> {
    Ok(find_record(reader, name)?.map_or_else(|| name.to_owned(), |record| record.id))
}
