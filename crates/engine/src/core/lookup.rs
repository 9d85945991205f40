//! The record or source that a caller means by an id, a key or a path.

use keepsake_model::Result;
use keepsake_model::rules::Lookup;
use keepsake_model::rules::{Premise, missing};
use keepsake_model::{Item, SourceState, StoredRecord, check};
use keepsake_store::SpaceReader;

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

/// A note's key stands for its id. An id that nothing has may still be named as a parent.
pub(crate) fn id_meant(reader: &SpaceReader, name: &str) -> Result<String> {
    Ok(find_record(reader, name)?.map_or_else(|| name.to_owned(), |record| record.id))
}
