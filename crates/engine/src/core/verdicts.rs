//! The last step of every write: bringing the losers of verdicts level with what the write changed.

use std::collections::HashSet;

use keepsake_model::rules::{self, Draft, Lookup};
use keepsake_model::{Marks, Result, StaleReason, Statement, StoredRecord};
use keepsake_store::SpaceWriter;

/// The reasons of the versions that end a loser's validity, and that give it back.
pub(crate) const RESOLVED: &str = "resolved a conflict";

const REOPENED: &str = "the record that replaced it no longer answers";

/// Settling one verdict can stale the winner of another. Only records that rest on each other go on for longer.
const MOST_ROUNDS: usize = 32;

/// Brings each loser level with the verdicts that are in force, after changes to their edges or their records.
pub(crate) fn settle(writer: &mut SpaceWriter) -> Result<()> {
    for _ in 0..MOST_ROUNDS {
        let mut pending = Vec::from_iter(writer.take_unsettled());
        let mut seen = HashSet::new();
        while let Some(id) = pending.pop() {
            if seen.insert(id.clone()) {
                pending.extend(writer.wins(&id)?.into_iter().map(|verdict| verdict.loser));
                settle_loser(writer, &id)?;
            }
        }
    }
    Ok(())
}

fn settle_loser(writer: &mut SpaceWriter, id: &str) -> Result<()> {
    refresh_winners(writer, id)?;
    let Some(record) = writer.record(id)? else { return Ok(()) };
    let is_defeated = rules::is_defeated(&**writer, &record)?;
    if is_defeated != record.marks.is_defeated {
        // That leaves it unsettled, so its validity is seen to in the next round.
        return writer.apply(rules::mark(&**writer, record.clone(), Marks { is_defeated, ..record.marks })?);
    }
    settle_validity(writer, record)
}

/// A note is not stale for resting on one that it has beaten, even if another beat that one first.
fn refresh_winners(writer: &mut SpaceWriter, loser: &str) -> Result<()> {
    let reason = Some(StaleReason::PremiseSuperseded { record_id: loser.to_owned() });
    for verdict in writer.defeats(loser)? {
        if writer.record(&verdict.winner)?.is_some_and(|winner| winner.stale == reason) {
            writer.apply(rules::reassess(&**writer, &verdict.winner, &HashSet::new())?)?;
        }
    }
    Ok(())
}

/// A resolution ends its loser's validity only while the winner can answer in its place.
fn settle_validity(writer: &mut SpaceWriter, record: StoredRecord) -> Result<()> {
    if record.statement().claim.is_none() || record.retraction.is_some() || record.current.version == 1 {
        return Ok(());
    }
    let has_lost = rules::has_lost_resolution(&**writer, &record.id)?;
    if !has_lost && record.statement().validity().until.is_none() {
        return Ok(());
    }
    let versions = writer.versions(&record)?;
    let last_change = versions.windows(2).rfind(|pair| pair[0].statement.validity() != pair[1].statement.validity());
    let Some([before, after]) = last_change else { return Ok(()) };
    let reason = match after.reason.as_deref() {
        Some(RESOLVED) if !has_lost => REOPENED,
        Some(REOPENED) if has_lost => RESOLVED,
        _ => return Ok(()),
    };
    let statement = Statement { valid_time: before.statement.valid_time, ..record.statement().clone() };
    let draft = Draft { statement, reason: Some(reason.into()), ..Draft::default() };
    writer.apply(rules::revise(&**writer, record, draft, writer.stamp())?)
}
