//! Creating, revising, retracting and restoring a record.

use std::collections::{BTreeMap, HashSet};

use super::staleness::{stale_reason, with_dependents};
use super::{Change, Lookup, Premise, Stamp, missing};
use crate::check::{self, ID_BYTES};
use crate::marks::incremented;
use crate::{Code, Error, EventKind, Marks, Result, Retraction, Statement, StoredRecord, Version};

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
    /// The records that it names need not exist or be sound, and may lead back to it.
    pub may_dangle: bool,
    /// The writer says it anew, so whatever made the record stale no longer counts.
    pub is_said_anew: bool,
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
    draft.statement.dependency_versions = pin_versions(lookup, id, &draft)?;
    let stale = stale_reason(lookup, id, &draft.statement)?;
    let current = draft.into_version(earlier.as_ref().map_or(1, |record| record.current.version + 1), stamp);
    let unpinnings = earlier.as_ref().and_then(|record| record.marks.clone().with_pin(false).unpinnings);
    let restorations = earlier.as_ref().and_then(|record| incremented(record.marks.restorations));
    let marks = Marks { unpinnings, restorations, ..Marks::default() };
    let record = StoredRecord { stale, marks, ..StoredRecord::new(id.to_owned(), current) };
    with_dependents(lookup, EventKind::MemoryCreated, earlier.as_ref(), record)
}

/// Makes a version. If it says something else, everything that rests on the record goes stale.
///
/// A stale record stays stale unless the writer shows that it has dealt with the cause.
pub fn revise(lookup: &impl Lookup, before: StoredRecord, mut draft: Draft, stamp: &Stamp) -> Result<Vec<Change>> {
    let id = before.id.clone();
    if before.retraction.is_some() {
        return Err(Error::new(Code::MemoryRetracted, format!("record {id} is retracted")));
    }
    draft.check(lookup, &id, Some(before.statement()))?;
    let first_saved_at = Some(before.first_saved_at());
    let marks = Marks { first_saved_at, review_after: None, saved_again_at: None, ..before.marks };
    if draft.names_sources {
        check_sources(lookup, &draft.statement)?;
    }
    let reviews = draft.reviewed.is_some() || (draft.names_dependencies && draft.statement.depends_on().is_empty());
    let was_stale = if draft.is_said_anew { None } else { before.stale.clone() };
    if was_stale.is_some() && draft.names_dependencies && !reviews && !draft.may_dangle {
        return Err(Error::new(Code::DependencyReviewRequired, format!("record {id} is stale")));
    }
    if draft.names_dependencies || reviews {
        draft.statement.dependency_versions = pin_versions(lookup, &id, &draft)?;
    }
    if reviews {
        move_to_current_sources(lookup, &mut draft.statement)?;
    }
    let stale = match was_stale {
        _ if draft.reviewed.is_some() && !draft.may_dangle => None,
        _ if draft.names_dependencies && !reviews => stale_reason(lookup, &id, &draft.statement)?,
        Some(_) if reviews => None,
        Some(_) if draft.names_sources => stale_reason(lookup, &id, &draft.statement)?,
        unchanged => unchanged,
    };

    let current = draft.into_version(before.current.version + 1, stamp);
    let record = StoredRecord { number: before.number, marks, stale, ..StoredRecord::new(id, current) };
    with_dependents(lookup, EventKind::MemoryRevised, Some(&before), record)
}

/// So that a record that was reviewed goes on following its files. A source whose file is gone stays.
fn move_to_current_sources(lookup: &impl Lookup, statement: &mut Statement) -> Result<()> {
    let Some(ids) = &mut statement.source_ids else { return Ok(()) };
    let mut moved = Vec::new();
    for id in ids.drain(..) {
        match lookup.successor(&id)? {
            Some(successor) if moved.contains(&successor) => {}
            successor => moved.push(successor.unwrap_or(id)),
        }
    }
    *ids = moved;
    Ok(())
}

/// Changes what is known of a record beside what it says, with no new version.
pub fn mark(lookup: &impl Lookup, record: StoredRecord, marks: Marks) -> Result<Vec<Change>> {
    if marks == record.marks {
        return Ok(Vec::new());
    }
    with_dependents(lookup, EventKind::MemoryMarked, Some(&record), StoredRecord { marks, ..record.clone() })
}

/// Gives a record the scores of `scored`, with no new version.
pub fn rescore(mut record: StoredRecord, scored: &Statement) -> Vec<Change> {
    record.current.statement = record.current.statement.with_scores_of(scored);
    record.marks.rescorings = incremented(record.marks.rescorings);
    vec![Change::Record(EventKind::MemoryMarked, Box::new(record))]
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
    let retraction = Some(Retraction { at: stamp.at, actor: stamp.actor.clone(), reason });
    with_dependents(lookup, EventKind::MemoryRetracted, Some(&record), StoredRecord { retraction, ..record.clone() })
}

/// Undoes a retraction. Records that were stale only because of it become current again.
pub fn restore(lookup: &impl Lookup, record: StoredRecord) -> Result<Vec<Change>> {
    if record.retraction.is_none() {
        return Ok(Vec::new());
    }
    let marks = Marks { restorations: incremented(record.marks.restorations), ..record.marks };
    let restored = StoredRecord { retraction: None, marks, ..record.clone() };
    with_dependents(lookup, EventKind::MemoryRestored, Some(&record), restored)
}

fn check_sources(lookup: &impl Lookup, statement: &Statement) -> Result<()> {
    for id in statement.source_ids() {
        if lookup.source_state(id)?.is_none() {
            return Err(missing(&Premise::Source(id.clone())));
        }
        if lookup.is_outdated_source(id)? {
            return Err(Error::new(Code::StaleDependency, format!("the file of source {id} has changed"))
                .with_next("Retrieve the file's current text, and cite that source."));
        }
    }
    Ok(())
}

/// The current version of each premise, which must be sound and must not lead back to `id`.
fn pin_versions(lookup: &impl Lookup, id: &str, draft: &Draft) -> Result<BTreeMap<String, i64>> {
    if draft.may_dangle {
        return pin_existing_versions(lookup, id, draft);
    }
    let premises = draft.statement.depends_on();
    check::count("depends_on", premises, 0..=32)?;
    if let Some(reviewed) = &draft.reviewed
        && reviewed.keys().collect::<HashSet<_>>() != premises.iter().collect()
    {
        return Err(Error::new(Code::InvalidDependencies, "dependency_versions does not name exactly the premises"));
    }
    check_no_cycle(lookup, id, premises)?;
    let mut pins = BTreeMap::new();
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

/// The current version of each premise that exists, sound or not.
fn pin_existing_versions(lookup: &impl Lookup, id: &str, draft: &Draft) -> Result<BTreeMap<String, i64>> {
    let mut pins = BTreeMap::new();
    for premise in draft.statement.depends_on() {
        if premise != id
            && let Some(record) = lookup.record(premise)?
        {
            pins.insert(record.id, record.current.version);
        }
    }
    if let Some(reviewed) = &draft.reviewed {
        for (premise, version) in &pins {
            if reviewed.get(premise) != Some(version) {
                return Err(Error::new(
                    Code::DependencyChanged,
                    format!("premise {premise} is now at version {version}"),
                ));
            }
        }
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
