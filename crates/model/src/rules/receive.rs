//! Taking in a record's history from elsewhere: another store, another space, or another tool.

use super::staleness::effects;
use super::{Change, Lookup, Premise, missing};
use crate::check::{self, ID_BYTES};
use crate::{Code, Error, EventKind, Result, StoredRecord, Version};

/// Brings a record to the state `after`, by way of the `earlier` versions, oldest first, that this space lacks.
///
/// It keeps their times and authors. Their premises may arrive later, so those are for `reassess` to judge.
pub fn receive(lookup: &impl Lookup, earlier: Vec<Version>, after: StoredRecord) -> Result<Vec<Change>> {
    let id = &after.id;
    check::text("id", id, ID_BYTES)?;
    if lookup.source_state(id)?.is_some() {
        return Err(Error::new(Code::AlreadyExists, format!("a source has the id {id}")));
    }
    let before = lookup.record(id)?;
    let newest = before.as_ref().map_or(0, |before| before.current.version);
    let effects = effects(lookup, before.as_ref(), &after)?;
    let has_no_new_version = earlier.is_empty() && after.current.version == newest;
    if has_no_new_version && let Some(before) = before {
        let event = match (&before.retraction, &after.retraction) {
            _ if before == after => return Ok(Vec::new()),
            (None, Some(_)) => EventKind::MemoryRetracted,
            (Some(_), None) => EventKind::MemoryRestored,
            _ => EventKind::MemoryMarked,
        };
        return Ok([vec![Change::Record(event, Box::new(after))], effects].concat());
    }

    let mut changes = Vec::new();
    for (number, current) in (newest + 1..).zip(earlier.into_iter().chain([after.current.clone()])) {
        if current.version != number {
            return Err(Error::invalid(format!("record {id} lacks its version {number}")));
        }
        current.statement.check()?;
        let event = if number == 1 { EventKind::MemoryCreated } else { EventKind::MemoryRevised };
        changes.push(Change::Record(event, Box::new(StoredRecord { current, ..after.clone() })));
    }
    changes.extend(effects);
    Ok(changes)
}

/// For a version that arrived from elsewhere: all that it rests on must have arrived too.
pub fn check_links(lookup: &impl Lookup, id: &str, version: &Version) -> Result<()> {
    let statement = &version.statement;
    for source in statement.source_ids() {
        if lookup.source_state(source)?.is_none() {
            return Err(missing(&Premise::Source(source.clone())));
        }
    }
    for premise in statement.depends_on() {
        let newest = lookup.existing_record(premise)?.current.version;
        // 0 stands for words that only another store's history of the premise has.
        if statement.dependency_versions.get(premise).is_some_and(|pinned| !(0..=newest).contains(pinned)) {
            return Err(Error::new(
                Code::VersionNotFound,
                format!("record {id} rests on a version that {premise} lacks"),
            ));
        }
    }
    Ok(())
}
