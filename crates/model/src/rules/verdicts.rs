//! Which verdicts are in force. One is, only while it leads to a note that can answer in the loser's place.

use std::collections::HashSet;

use super::Lookup;
use crate::{Millis, Result, StaleReason, StoredRecord};

/// An active SUPERSEDES edge between two records.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub winner: String,
    pub loser: String,
    /// When it was given, and its position in the space.
    pub given: (Millis, i64),
    /// It ended the loser's validity, in place of hiding it.
    pub is_resolution: bool,
}

/// The record that hides this one from search.
pub fn superseder(lookup: &impl Lookup, id: &str) -> Result<Option<String>> {
    winner_over(lookup, id, false, |winner| winner.stale.is_none())
}

/// Whether what rests on the record should be marked. It counts a winner that only such a mark made stale, since
/// lifting the mark would bring the verdict back, and so on for ever.
pub fn is_defeated(lookup: &impl Lookup, record: &StoredRecord) -> Result<bool> {
    let says_otherwise = |winner: &StoredRecord| !winner.statement().says_the_same_as(record.statement());
    Ok(winner_over(lookup, &record.id, false, |winner| is_sound_but_for_verdicts(winner) && says_otherwise(winner))?
        .is_some())
}

/// Whether a resolution that the record lost is in force. The winner may rest on the loser, whose validity it ended.
pub fn has_lost_resolution(lookup: &impl Lookup, id: &str) -> Result<bool> {
    let can_answer = |winner: &StoredRecord| {
        is_sound_but_for_verdicts(winner)
            || matches!(&winner.stale, Some(StaleReason::PremiseRevised { record_id, .. }) if record_id == id)
    };
    Ok(winner_over(lookup, id, true, can_answer)?.is_some())
}

fn is_sound_but_for_verdicts(record: &StoredRecord) -> bool {
    matches!(record.stale, None | Some(StaleReason::PremiseSuperseded { .. }))
}

/// The first winner that can answer, going up past those that cannot. A retracted winner ends the way.
fn winner_over(
    lookup: &impl Lookup,
    id: &str,
    by_resolution: bool,
    can_answer: impl Fn(&StoredRecord) -> bool,
) -> Result<Option<String>> {
    let mut pending = lookup.defeats(id)?;
    pending.retain(|verdict| verdict.is_resolution == by_resolution);
    let mut seen = HashSet::from([id.to_owned()]);
    while let Some(verdict) = pending.pop() {
        if seen.contains(&verdict.winner) || is_overturned(lookup, &verdict)? {
            continue;
        }
        seen.insert(verdict.winner.clone());
        let Some(winner) = lookup.record(&verdict.winner)?.filter(|winner| winner.retraction.is_none()) else {
            continue;
        };
        if can_answer(&winner) {
            return Ok(Some(winner.id));
        }
        pending.extend(lookup.defeats(&winner.id)?);
    }
    Ok(None)
}

/// Whether later verdicts lead from its loser back to its winner. So the oldest verdict of a cycle gives way.
fn is_overturned(lookup: &impl Lookup, verdict: &Verdict) -> Result<bool> {
    let mut pending = vec![verdict.loser.clone()];
    let mut seen = HashSet::new();
    while let Some(id) = pending.pop() {
        for later in lookup.wins(&id)?.into_iter().filter(|other| other.given > verdict.given) {
            if later.loser == verdict.winner {
                return Ok(true);
            }
            if seen.insert(later.loser.clone()) {
                pending.push(later.loser);
            }
        }
    }
    Ok(false)
}
