//! The record or source that a caller means by an id or its start, a key, or the path of an added file.

use keepsake_model::rules::{Lookup, Premise, missing};
use keepsake_model::{Item, Result, SourceState, StoredRecord, StoredSource, check};
use keepsake_store::SpaceReader;

use crate::support::prefixes::{complete, may_be_prefix};

/// The record with this id, or else with this key, or else whose id starts so.
pub(crate) fn find_record(reader: &SpaceReader, name: &str) -> Result<Option<StoredRecord>> {
    if let Some(record) = record_named(reader, name)? {
        return Ok(Some(record));
    }
    match completed_id(&[reader], name)? {
        Some(id) => reader.record(&id),
        None => Ok(None),
    }
}

pub(crate) fn existing_record(reader: &SpaceReader, name: &str) -> Result<StoredRecord> {
    if let Some(record) = find_record(reader, name)? {
        return Ok(record);
    }
    let error = missing(&Premise::Record(name.to_owned()));
    Err(match reader.source_state(&full_id(reader, name)?)? {
        Some(_) => error.with_next("That is a source, and sources never change. Add its file again, or forget it."),
        None => error,
    })
}

pub(crate) fn existing_item(reader: &SpaceReader, name: &str) -> Result<Item> {
    item_named(reader, name)?.ok_or_else(|| missing(&Premise::Record(name.to_owned())))
}

/// A note's key stands for its id. An id that nothing has may still be named as a parent.
pub(crate) fn id_meant(reader: &SpaceReader, name: &str) -> Result<String> {
    Ok(find_record(reader, name)?.map_or_else(|| name.to_owned(), |record| record.id))
}

/// The id of the one item that `name` is the start of, or else `name`.
pub(crate) fn full_id(reader: &SpaceReader, name: &str) -> Result<String> {
    Ok(completed_id(&[reader], name)?.unwrap_or_else(|| name.to_owned()))
}

/// The item of which this is the whole id, key or path.
pub(crate) fn item_named(reader: &SpaceReader, name: &str) -> Result<Option<Item>> {
    if let Some(record) = record_named(reader, name)? {
        return Ok(Some(Item::Record(Box::new(record))));
    }
    Ok(source_named(reader, name)?.map(|source| Item::Source(Box::new(source))))
}

/// The one id in these spaces that `name` is short for. None if it is, or was, the whole name of something.
pub(crate) fn completed_id(readers: &[&SpaceReader], name: &str) -> Result<Option<String>> {
    if !may_be_prefix(name) {
        return Ok(None);
    }
    let mut ids = Vec::new();
    for reader in readers {
        ids.extend(reader.item_ids_starting_with(name)?);
    }
    if ids.is_empty() || ids.iter().any(|id| id == name) {
        return Ok(None);
    }
    for reader in readers {
        if item_named(reader, name)?.is_some() || reader.was_forgotten(name)? {
            return Ok(None);
        }
    }
    complete(name, ids)
}

/// The record of which this is the whole id or key.
pub(crate) fn record_named(reader: &SpaceReader, name: &str) -> Result<Option<StoredRecord>> {
    check::text("id", name, 4096)?;
    match reader.record(name)? {
        Some(record) => Ok(Some(record)),
        None => Ok(reader.records_with_key(name)?.into_iter().next()),
    }
}

/// A file's path stands for its current version, or else its last.
fn source_named(reader: &SpaceReader, name: &str) -> Result<Option<StoredSource>> {
    if let Some(source) = reader.source(name)? {
        return Ok(Some(source));
    }
    let Some(file) = reader.file(name)? else { return Ok(None) };
    let versions = reader.source_ids_of(file.key)?;
    match versions.iter().rfind(|(_, state)| *state == SourceState::Current).or(versions.last()) {
        Some((id, _)) => Ok(reader.source(id)?.filter(|source| source.is_file)),
        None => Ok(None),
    }
}
