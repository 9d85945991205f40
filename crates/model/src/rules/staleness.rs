//! How staleness spreads from a changed premise, and how it is lifted.

use std::collections::{HashSet, VecDeque};

use super::{Change, Lookup, Premise, Versions};
use crate::{EventKind, Result, SourceState, StaleReason, Statement, StoredRecord};

/// Marks every record that rests on `changed`, however indirectly.
pub fn mark_dependents(lookup: &impl Lookup, changed: Premise, reason: &StaleReason) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    let mut seen = HashSet::from([changed.clone()]);
    let mut pending = VecDeque::from([changed]);
    while let Some(premise) = pending.pop_front() {
        for id in lookup.dependents(&premise, Versions::Current)? {
            if !seen.insert(Premise::Record(id.clone())) {
                continue;
            }
            // What rests on a stale record was marked along with it.
            if let Some(record) = lookup.record(&id)?.filter(|record| record.stale.is_none()) {
                changes.push(with_staleness(record, Some(reason.clone())));
                pending.push_back(Premise::Record(id));
            }
        }
    }
    Ok(changes)
}

/// Takes a source out of search because its file changed or is gone.
pub fn retire_source(lookup: &impl Lookup, id: &str) -> Result<Vec<Change>> {
    let reason = StaleReason::SourceSuperseded { source_id: id.to_owned() };
    let marked = mark_dependents(lookup, Premise::Source(id.to_owned()), &reason)?;
    Ok([vec![Change::RetireSource(id.to_owned())], marked].concat())
}

/// Marks a record that arrived from elsewhere, and its dependents, if its premises differ here.
pub fn reassess(lookup: &impl Lookup, id: &str) -> Result<Vec<Change>> {
    let Some(record) = lookup.record(id)?.filter(|record| record.stale.is_none()) else { return Ok(Vec::new()) };
    // A writer may have reviewed it since its source was superseded, so only records are judged.
    let on_records = Statement { source_ids: None, ..record.statement().clone() };
    let Some(reason) = fault(lookup, &on_records, &HashSet::new())? else { return Ok(Vec::new()) };
    let marked = mark_dependents(lookup, Premise::Record(id.to_owned()), &reason)?;
    Ok([vec![with_staleness(record, Some(reason))], marked].concat())
}

/// Lifts staleness from the records whose premises are all sound now that `restored` is.
pub(super) fn refresh_dependents(lookup: &impl Lookup, restored: &str) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    let mut sound = HashSet::from([restored.to_owned()]);
    let mut pending = VecDeque::from([restored.to_owned()]);
    while let Some(premise) = pending.pop_front() {
        for id in lookup.dependents(&Premise::Record(premise), Versions::Current)? {
            let Some(record) = lookup.record(&id)?.filter(|r| r.stale.is_some() && !sound.contains(&id)) else {
                continue;
            };
            if fault(lookup, record.statement(), &sound)?.is_some() {
                continue;
            }
            if record.retraction.is_none() {
                sound.insert(id.clone());
                pending.push_back(id);
            }
            changes.push(with_staleness(record, None));
        }
    }
    Ok(changes)
}

/// The first reason not to trust a statement's premises. Records in `sound` count as neither stale nor retracted.
pub(super) fn fault(
    lookup: &impl Lookup,
    statement: &Statement,
    sound: &HashSet<String>,
) -> Result<Option<StaleReason>> {
    for id in statement.source_ids() {
        if lookup.source_state(id)? == Some(SourceState::Superseded) {
            return Ok(Some(StaleReason::SourceSuperseded { source_id: id.clone() }));
        }
    }
    for (id, pinned) in &statement.dependency_versions {
        let Some(premise) = lookup.record(id)? else { continue };
        let observed_version = premise.current.version;
        let reason = if observed_version != *pinned {
            Some(StaleReason::PremiseRevised { record_id: id.clone(), observed_version })
        } else if sound.contains(id) {
            None
        } else if premise.retraction.is_some() {
            Some(StaleReason::PremiseRetracted { record_id: id.clone() })
        } else {
            premise.stale
        };
        if reason.is_some() {
            return Ok(reason);
        }
    }
    Ok(None)
}

fn with_staleness(record: StoredRecord, stale: Option<StaleReason>) -> Change {
    let event = if stale.is_some() { EventKind::MemoryStale } else { EventKind::MemoryRefreshed };
    Change::Record(event, Box::new(StoredRecord { stale, ..record }))
}
