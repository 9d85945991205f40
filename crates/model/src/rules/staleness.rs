//! How staleness spreads from a changed premise, and how it is lifted.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Change, Lookup, Premise, Versions};
use crate::{EventKind, Result, StaleReason, Statement, StoredRecord};

/// A space as it will stand once a rule's changes are made.
struct Overlay<'a, L> {
    lookup: &'a L,
    changed: HashMap<String, StoredRecord>,
    changes: Vec<Change>,
}

impl<'a, L: Lookup> Overlay<'a, L> {
    fn new(lookup: &'a L) -> Self {
        Self { lookup, changed: HashMap::new(), changes: Vec::new() }
    }

    fn record(&self, id: &str) -> Result<Option<StoredRecord>> {
        match self.changed.get(id) {
            Some(record) => Ok(Some(record.clone())),
            None => self.lookup.record(id),
        }
    }

    fn set_staleness(&mut self, record: StoredRecord, stale: Option<StaleReason>) {
        let event = if stale.is_some() { EventKind::MemoryStale } else { EventKind::MemoryRefreshed };
        let record = StoredRecord { stale, ..record };
        self.changed.insert(record.id.clone(), record.clone());
        self.changes.push(Change::Record(event, Box::new(record)));
    }

    /// Marks every record that rests on `changed`, however indirectly.
    fn mark_dependents(&mut self, changed: Premise, reason: &StaleReason) -> Result<()> {
        let mut seen = HashSet::from([changed.clone()]);
        if let StaleReason::PremiseSuperseded { record_id } = reason {
            // A note often rests on the one that it replaces.
            seen.extend(self.lookup.defeats(record_id)?.into_iter().map(|verdict| Premise::Record(verdict.winner)));
        }
        let mut pending = VecDeque::from([changed]);
        while let Some(premise) = pending.pop_front() {
            for id in self.lookup.dependents(&premise, Versions::Current)? {
                if !seen.insert(Premise::Record(id.clone())) {
                    continue;
                }
                // What rests on a stale record was marked along with it.
                if let Some(record) = self.record(&id)?.filter(|record| record.stale.is_none()) {
                    self.set_staleness(record, Some(reason.clone()));
                    pending.push_back(Premise::Record(id));
                }
            }
        }
        Ok(())
    }

    /// Lifts staleness from the records whose premises are all sound, now that `sound` is.
    fn refresh_dependents(&mut self, sound: Premise) -> Result<()> {
        let mut pending = VecDeque::from([sound]);
        while let Some(premise) = pending.pop_front() {
            for id in self.lookup.dependents(&premise, Versions::Current)? {
                let Some(record) = self.record(&id)?.filter(|record| record.stale.is_some()) else { continue };
                if self.stale_reason(&id, record.statement(), &HashSet::new())?.is_none() {
                    self.set_staleness(record, None);
                    pending.push_back(Premise::Record(id));
                }
            }
        }
        Ok(())
    }

    /// The first reason not to trust a statement's premises. Its writer knew that those in `excused` were superseded.
    fn stale_reason(
        &self,
        own_id: &str,
        statement: &Statement,
        excused: &HashSet<String>,
    ) -> Result<Option<StaleReason>> {
        for id in statement.source_ids() {
            if !excused.contains(id) && self.lookup.is_outdated_source(id)? {
                return Ok(Some(StaleReason::SourceSuperseded { source_id: id.clone() }));
            }
        }
        for id in statement.depends_on().iter().filter(|id| *id != own_id) {
            let Some(premise) = self.record(id)? else { continue };
            // A parent that did not exist yet has no version pinned.
            let pinned = statement.dependency_versions.get(id).copied().unwrap_or(1);
            let record_id = id.clone();
            if self.lookup.has_changed_since(&premise, pinned)? {
                return Ok(Some(StaleReason::PremiseRevised { record_id, observed_version: premise.current.version }));
            }
            if premise.retraction.is_some() {
                return Ok(Some(StaleReason::PremiseRetracted { record_id }));
            }
            match &premise.stale {
                Some(StaleReason::PremiseSuperseded { record_id }) if self.has_beaten(own_id, record_id)? => {}
                Some(_) => return Ok(premise.stale),
                None => {}
            }
            if premise.marks.is_defeated && !excused.contains(id) && !self.has_beaten(own_id, id)? {
                return Ok(Some(StaleReason::PremiseSuperseded { record_id }));
            }
        }
        Ok(None)
    }

    fn has_beaten(&self, winner: &str, loser: &str) -> Result<bool> {
        Ok(self.lookup.defeats(loser)?.iter().any(|verdict| verdict.winner == winner))
    }

    fn follow(&mut self, before: &StoredRecord, after: &StoredRecord) -> Result<()> {
        self.changed.insert(after.id.clone(), after.clone());
        let record_id = after.id.clone();
        let says_otherwise = !before.statement().says_the_same_as(after.statement());
        let reason = if says_otherwise {
            Some(StaleReason::PremiseRevised { record_id, observed_version: after.current.version })
        } else if after.retraction.is_some() && before.retraction.is_none() {
            Some(StaleReason::PremiseRetracted { record_id })
        } else if after.stale.is_some() && before.stale.is_none() {
            after.stale.clone()
        } else if after.marks.is_defeated && !before.marks.is_defeated {
            Some(StaleReason::PremiseSuperseded { record_id })
        } else {
            None
        };
        if let Some(reason) = reason {
            self.mark_dependents(Premise::Record(after.id.clone()), &reason)?;
        }
        let has_recovered = (before.retraction.is_some() && after.retraction.is_none())
            || (before.stale.is_some() && after.stale.is_none())
            || (before.marks.is_defeated && !after.marks.is_defeated);
        // Words that were set back are again those that older dependents rest on.
        if says_otherwise || has_recovered {
            self.refresh_dependents(Premise::Record(after.id.clone()))?;
        }
        Ok(())
    }
}

/// The change of a record from `before` to `after`, then what that does to the records that rest on it.
pub(super) fn with_dependents(
    lookup: &impl Lookup,
    event: EventKind,
    before: Option<&StoredRecord>,
    after: StoredRecord,
) -> Result<Vec<Change>> {
    let mut changes = effects(lookup, before, &after)?;
    changes.insert(0, Change::Record(event, Box::new(after)));
    Ok(changes)
}

/// What a record's change does to the records that rest on it.
pub(super) fn effects(
    lookup: &impl Lookup,
    before: Option<&StoredRecord>,
    after: &StoredRecord,
) -> Result<Vec<Change>> {
    let mut overlay = Overlay::new(lookup);
    if let Some(before) = before {
        overlay.follow(before, after)?;
    }
    Ok(overlay.changes)
}

pub(super) fn stale_reason(lookup: &impl Lookup, id: &str, statement: &Statement) -> Result<Option<StaleReason>> {
    Overlay::new(lookup).stale_reason(id, statement, &HashSet::new())
}

/// Marks or refreshes what rests on a source whose text has just left its file, or come back to it.
pub fn follow_source(lookup: &impl Lookup, id: &str) -> Result<Vec<Change>> {
    let mut overlay = Overlay::new(lookup);
    let source = Premise::Source(id.to_owned());
    if lookup.is_outdated_source(id)? {
        overlay.mark_dependents(source, &StaleReason::SourceSuperseded { source_id: id.to_owned() })?;
    } else {
        overlay.refresh_dependents(source)?;
    }
    Ok(overlay.changes)
}

/// Judges a record that arrived from elsewhere by its premises as they are here. Those in `excused` were superseded
/// there too, so a record that was current there has been reviewed since.
pub fn reassess(lookup: &impl Lookup, id: &str, excused: &HashSet<String>) -> Result<Vec<Change>> {
    let Some(record) = lookup.record(id)? else { return Ok(Vec::new()) };
    let stale = Overlay::new(lookup).stale_reason(id, record.statement(), excused)?;
    let event = match (&record.stale, &stale) {
        (None, Some(_)) => EventKind::MemoryStale,
        (Some(_), None) => EventKind::MemoryRefreshed,
        _ => return Ok(Vec::new()),
    };
    with_dependents(lookup, event, Some(&record), StoredRecord { stale, ..record.clone() })
}
