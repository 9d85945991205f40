//! Creating, revising, retracting and restoring a record.

use std::collections::{BTreeMap, HashSet};

use super::staleness::{fault, mark_dependents, refresh_dependents};
use super::{Change, Lookup, Premise, Stamp, missing};
use crate::check::{self, ID_BYTES};
use crate::{
    Code, Error, EventKind, Marks, Result, Retraction, SourceState, StaleReason, Statement, StoredRecord, Version,
};

const REASON_BYTES: usize = 4096;

/// A statement on its way to becoming a version.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// Whole, with whatever carries over already in it.
    pub statement: Statement,
    /// The writer named the records that it rests on, rather than leaving them as they were.
    pub names_dependencies: bool,
    /// The writer named the sources that it rests on.
    pub names_sources: bool,
    /// The versions of its premises that the writer says it has read.
    pub reviewed: Option<BTreeMap<String, i64>>,
    pub reason: Option<String>,
    /// If only labels change, what rests on the record stays current.
    pub spares_dependents: bool,
    /// The records that it names need not exist or be sound, and may lead back to it.
    pub may_dangle: bool,
}

impl Draft {
    fn check(&self, lookup: &impl Lookup, id: &str, so_far: Option<&Statement>) -> Result<()> {
        check::text("id", id, ID_BYTES)?;
        check::optional_text("reason", &self.reason, REASON_BYTES)?;
        self.statement.check()?;
        if let Some(key) = &self.statement.key
            && !so_far.is_some_and(|so_far| so_far.shares_key_with(&self.statement))
            && let Some(holder) =
                lookup.holder_of_key(&self.statement)?.map(|holder| holder.id).filter(|holder| holder != id)
        {
            return Err(Error::new(Code::AlreadyExists, format!("record {holder} already has the key {key}")));
        }
        Ok(())
    }

    fn into_version(self, version: i64, stamp: &Stamp) -> Version {
        let Stamp { actor, at } = stamp.clone();
        Version { version, created_at: at, actor, reason: self.reason, statement: self.statement }
    }
}

/// Creating the id of a retracted record continues its versions, and nothing else carries over.
pub fn create(lookup: &impl Lookup, id: &str, mut draft: Draft, stamp: &Stamp) -> Result<Vec<Change>> {
    draft.check(lookup, id, None)?;
    let earlier = lookup.record(id)?;
    if earlier.as_ref().is_some_and(|record| record.retraction.is_none()) || lookup.source_state(id)?.is_some() {
        return Err(Error::new(Code::AlreadyExists, format!("the id {id} is taken")));
    }
    check_sources(lookup, &draft.statement)?;
    draft.statement.dependency_versions = pin(lookup, id, &draft)?;
    let stale = if draft.may_dangle { fault(lookup, &draft.statement, &HashSet::new())? } else { None };
    let current = draft.into_version(earlier.map_or(1, |record| record.current.version + 1), stamp);
    let record = StoredRecord { stale, ..StoredRecord::new(id.to_owned(), current) };
    Ok(vec![Change::Record(EventKind::MemoryCreated, Box::new(record))])
}

/// Makes a version, and marks everything that rests on the record stale.
///
/// A stale record stays stale unless the writer shows that it has dealt with the cause.
pub fn revise(lookup: &impl Lookup, before: StoredRecord, mut draft: Draft, stamp: &Stamp) -> Result<Vec<Change>> {
    let id = before.id.clone();
    if before.retraction.is_some() {
        return Err(Error::new(Code::MemoryRetracted, format!("record {id} is retracted")));
    }
    draft.check(lookup, &id, Some(before.statement()))?;
    let marks = Marks { first_saved_at: Some(before.first_saved_at()), review_after: None, ..before.marks };
    let (old, new) = (before.statement(), &draft.statement);
    let spares = draft.spares_dependents
        && (&old.content, &old.claim, old.valid_time) == (&new.content, &new.claim, new.valid_time);
    if draft.names_sources {
        check_sources(lookup, &draft.statement)?;
    }
    let reviews = draft.reviewed.is_some() || (draft.names_dependencies && draft.statement.depends_on().is_empty());
    if before.stale.is_some() && draft.names_dependencies && !reviews && !draft.may_dangle {
        return Err(Error::new(Code::DependencyReviewRequired, format!("record {id} is stale")));
    }
    if draft.names_dependencies || reviews {
        draft.statement.dependency_versions = pin(lookup, &id, &draft)?;
    }
    let stale = match before.stale {
        _ if draft.may_dangle && draft.names_dependencies => fault(lookup, &draft.statement, &HashSet::new())?,
        Some(_) if reviews => None,
        Some(_) if draft.names_sources => fault(lookup, &draft.statement, &HashSet::new())?,
        unchanged => unchanged,
    };

    let version = before.current.version + 1;
    let record = StoredRecord {
        number: before.number,
        marks,
        stale,
        ..StoredRecord::new(id.clone(), draft.into_version(version, stamp))
    };
    let mut changes = vec![Change::Record(EventKind::MemoryRevised, Box::new(record))];
    let reason = StaleReason::PremiseRevised { record_id: id.clone(), observed_version: version };
    if !spares {
        changes.extend(mark_dependents(lookup, Premise::Record(id), &reason)?);
    }
    Ok(changes)
}

/// Hides a record and keeps its history. Retracting it again changes nothing.
pub fn retract(
    lookup: &impl Lookup,
    record: StoredRecord,
    reason: Option<String>,
    stamp: &Stamp,
) -> Result<Vec<Change>> {
    check::optional_text("reason", &reason, REASON_BYTES)?;
    if record.retraction.is_some() {
        return Ok(Vec::new());
    }
    let id = record.id.clone();
    let retraction = Some(Retraction { at: stamp.at, actor: stamp.actor.clone(), reason });
    let mut changes = vec![Change::Record(EventKind::MemoryRetracted, Box::new(StoredRecord { retraction, ..record }))];
    let reason = StaleReason::PremiseRetracted { record_id: id.clone() };
    changes.extend(mark_dependents(lookup, Premise::Record(id), &reason)?);
    Ok(changes)
}

/// Undoes a retraction. Records that were stale only because of it become current again.
pub fn restore(lookup: &impl Lookup, record: StoredRecord) -> Result<Vec<Change>> {
    if record.retraction.is_none() {
        return Ok(Vec::new());
    }
    let refreshed = if record.stale.is_none() { refresh_dependents(lookup, &record.id)? } else { Vec::new() };
    let restored = Change::Record(EventKind::MemoryRestored, Box::new(StoredRecord { retraction: None, ..record }));
    Ok([vec![restored], refreshed].concat())
}

fn check_sources(lookup: &impl Lookup, statement: &Statement) -> Result<()> {
    statement.source_ids().iter().try_for_each(|id| match lookup.source_state(id)? {
        Some(SourceState::Current) => Ok(()),
        Some(SourceState::Superseded) => {
            Err(Error::new(Code::StaleDependency, format!("the file of source {id} has changed"))
                .with_next("Retrieve the file's current text, and cite that source."))
        }
        None => Err(missing(&Premise::Source(id.clone()))),
    })
}

/// The current version of each premise, which must be sound and must not lead back to `id`.
fn pin(lookup: &impl Lookup, id: &str, draft: &Draft) -> Result<BTreeMap<String, i64>> {
    let (premises, mut pins) = (draft.statement.depends_on(), BTreeMap::new());
    if draft.may_dangle {
        for premise in premises.iter().filter(|premise| *premise != id) {
            pins.extend(lookup.record(premise)?.map(|record| (record.id, record.current.version)));
        }
        if let Some((premise, version)) =
            pins.iter().find(|(id, now)| draft.reviewed.as_ref().is_some_and(|read| read.get(*id) != Some(now)))
        {
            return Err(Error::new(Code::DependencyChanged, format!("premise {premise} is now at version {version}")));
        }
        return Ok(pins);
    }
    check::count("depends_on", premises, 0..=32)?;
    if let Some(reviewed) = &draft.reviewed
        && reviewed.keys().collect::<HashSet<_>>() != premises.iter().collect()
    {
        return Err(Error::new(Code::InvalidDependencies, "dependency_versions does not name exactly the premises"));
    }
    check_no_cycle(lookup, id, premises)?;
    for premise in premises {
        let Some(record) = lookup.record(premise)?.filter(|record| record.retraction.is_none()) else {
            return Err(Error::new(Code::DependencyNotFound, format!("no record has the id {premise}")));
        };
        let version = record.current.version;
        if draft.reviewed.as_ref().is_some_and(|reviewed| reviewed.get(premise) != Some(&version)) {
            return Err(Error::new(Code::DependencyChanged, format!("premise {premise} is now at version {version}")));
        }
        if let Some(reason) = record.stale {
            return Err(Error::new(Code::StaleDependency, format!("premise {premise} is stale: {reason}")));
        }
        pins.insert(premise.clone(), version);
    }
    Ok(pins)
}

/// Walks down from `id`, not up from the premises, so that adding to a long chain costs one lookup.
pub fn check_no_cycle(lookup: &impl Lookup, id: &str, premises: &[String]) -> Result<()> {
    let mut pending = if premises.is_empty() { Vec::new() } else { vec![id.to_owned()] };
    let mut seen = HashSet::new();
    while let Some(next) = pending.pop() {
        if premises.contains(&next) {
            return Err(Error::new(Code::DependencyCycle, format!("record {id} would rest on itself")));
        }
        if seen.insert(next.clone()) {
            pending.extend(lookup.dependents(&Premise::Record(next), super::Versions::Current)?);
        }
    }
    Ok(())
}

/// For a version that arrived from elsewhere: all that it rests on must have arrived too.
pub fn check_links(lookup: &impl Lookup, record: &StoredRecord) -> Result<()> {
    let said = record.statement();
    for id in said.source_ids() {
        lookup.source_state(id)?.ok_or_else(|| missing(&Premise::Source(id.clone())))?;
    }
    for id in said.depends_on() {
        let newest = lookup.existing_record(id)?.current.version;
        if said.dependency_versions.get(id).is_some_and(|pinned| !(1..=newest).contains(pinned)) {
            return Err(Error::new(
                Code::VersionNotFound,
                format!("record {} rests on a version that {id} lacks", record.id),
            ));
        }
    }
    Ok(())
}
