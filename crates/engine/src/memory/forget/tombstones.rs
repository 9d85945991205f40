//! Which record a tombstone is for. Callers choose ids, so another store may have a different note under the same one.

use keepsake_model::rules::{Lookup, Premise, Versions};
use keepsake_model::{Result, Version, json};
use keepsake_store::{SpaceReader, SpaceWriter};

/// Starts the tombstones that say what held an id.
fn prefix(id: &str) -> String {
    format!("held:{}:", json::fingerprint(id, 16))
}

/// Too few bits to confirm a guess at the words.
fn hint(version: &Version) -> String {
    hex::encode(version.statement.gist())[..3].to_owned()
}

fn forgotten(id: &str, version: &Version) -> String {
    format!("{}forgot:{}", prefix(id), hint(version))
}

fn moved(id: &str, version: &Version) -> String {
    format!("{}moved:{}:{}", prefix(id), version.created_at, hint(version))
}

/// Call it before the record is erased.
pub(super) fn remember_erased(writer: &SpaceWriter, id: &str) -> Result<()> {
    let versions = writer.versions(&writer.existing_record(id)?)?;
    for version in versions.first().into_iter().chain(versions.last()) {
        writer.know_forgotten(&forgotten(id, version), 1)?;
    }
    Ok(())
}

/// For a record that leaves for another space with these versions.
pub(crate) fn remember_moved(writer: &SpaceWriter, id: &str, versions: &[Version]) -> Result<()> {
    for version in versions {
        writer.know_forgotten(&moved(id, version), 1)?;
    }
    Ok(())
}

/// What a store's tombstones say of one record.
#[derive(PartialEq, Eq)]
pub(crate) enum TombstoneMatch {
    Forgotten,
    /// It left the space, with all that it now says.
    Moved,
    /// Some other note was forgotten under its id.
    Namesake,
    /// It left the space without its latest words.
    Overtaken,
}

impl TombstoneMatch {
    /// `under` lists the store's tombstones that start with a prefix.
    pub fn of(id: &str, versions: &[Version], under: impl FnOnce(&str) -> Result<Vec<String>>) -> Result<Self> {
        let tombstones = under(&prefix(id))?;
        // The first format's tombstones are bare ids.
        if tombstones.is_empty() || versions.iter().any(|version| tombstones.contains(&forgotten(id, version))) {
            return Ok(TombstoneMatch::Forgotten);
        }
        Ok(match versions.iter().rposition(|version| tombstones.contains(&moved(id, version))) {
            Some(place) if place + 1 == versions.len() => TombstoneMatch::Moved,
            Some(_) => TombstoneMatch::Overtaken,
            None => TombstoneMatch::Namesake,
        })
    }
}

/// Whether something in the space would lose by the record's leaving it.
pub(crate) fn is_relied_on(reader: &SpaceReader, id: &str) -> Result<bool> {
    Ok(!reader.dependents(&Premise::Record(id.to_owned()), Versions::Any)?.is_empty()
        || reader.edges_of(id)?.iter().any(|edge| !edge.is_pending()))
}
