//! Taking in records, each with its whole history.

use std::collections::{BTreeMap, HashMap, HashSet};

use keepsake_model::rules::{self, Lookup};
use keepsake_model::{EdgeEffect, Result, Statement, StoredRecord, Version};
use keepsake_store::SpaceWriter;

use super::Importer;
use super::histories::{Divergence, RecordHistory, are_alike, are_one_write, reconciled};
use crate::memory::conflicts::{RIVAL_EDGE, defeat_rival, id_of_copy, is_copy_of_ours, keep_beside};
use crate::memory::forget::{TombstoneMatch, texts_of};

/// The export's copies of other stores' words, by id.
type Copies = HashMap<String, StoredRecord>;

/// A record with new versions that rests on something.
pub(super) struct Arrival {
    id: String,
    was_stale: bool,
    premises: Vec<String>,
}

fn premises(history: &RecordHistory) -> impl Iterator<Item = &String> {
    let statements = history.versions.iter().map(|version| &version.statement);
    statements.flat_map(|statement| statement.depends_on().iter().chain(statement.source_ids()))
}

/// Each after those that it rests on, as far as cycles allow.
fn premises_first(histories: Vec<RecordHistory>) -> Vec<RecordHistory> {
    let mut pending: Vec<(String, Option<RecordHistory>)> =
        histories.iter().rev().map(|one| (one.record.id.clone(), None)).collect();
    let mut waiting: HashMap<String, RecordHistory> =
        histories.into_iter().map(|one| (one.record.id.clone(), one)).collect();
    let mut ordered = Vec::new();
    while let Some((id, ready)) = pending.pop() {
        if let Some(history) = ready {
            ordered.push(history);
        } else if let Some(history) = waiting.remove(&id) {
            let first: Vec<_> = premises(&history).map(|premise| (premise.clone(), None)).collect();
            pending.push((id, Some(history)));
            pending.extend(first);
        }
    }
    ordered
}

/// Whether a side has dismissed its copy of the other's words.
fn is_dismissed(copy: &StoredRecord) -> bool {
    copy.marks.is_defeated || copy.retraction.is_some()
}

impl Importer<'_> {
    /// `record` is at one of its versions, which come oldest first.
    pub(super) fn take_version(&mut self, writer: &mut SpaceWriter, record: StoredRecord) -> Result<()> {
        if self.reading.as_ref().is_some_and(|reading| reading.record.id != record.id) {
            self.end_record(writer)?;
        }
        let mut versions = self.reading.take().map(|reading| reading.versions).unwrap_or_default();
        versions.push(record.current.clone());
        self.reading = Some(RecordHistory { record, versions });
        Ok(())
    }

    /// A record that touches nothing here goes in at once. The others wait until all that bears on them is known.
    pub(super) fn end_record(&mut self, writer: &mut SpaceWriter) -> Result<()> {
        let Some(theirs) = self.reading.take() else { return Ok(()) };
        if self.was_empty {
            self.tombstones.cancel_erasure(&theirs.record.id);
            return self.add(writer, theirs);
        }
        let id = &theirs.record.id;
        self.order.push(id.clone());
        if theirs.record.marks.is_defeated {
            self.superseded_there.insert(id.clone());
        }
        let ours = history_here(writer, id)?;
        if ours.as_ref().is_some_and(|ours| are_one_write(&ours.versions[0], &theirs.versions[0])) {
            // It only left the space and came back.
            self.tombstones.cancel_erasure(id);
            self.common_ancestry.insert(id.clone());
        }
        let must_wait = self.tombstones.will_erase(id)
            || self.meets_tombstone(writer, id)?
            || id.contains('~')
            || premises(&theirs).next().is_some()
            || ours.is_some_and(|ours| ours.compare(&theirs) == Divergence::Concurrent);
        if must_wait {
            self.waiting.push(theirs);
            return Ok(());
        }
        self.take_record(writer, theirs, &Copies::new())
    }

    pub(super) fn take_waiting(&mut self, writer: &mut SpaceWriter) -> Result<()> {
        let waiting = premises_first(std::mem::take(&mut self.waiting));
        let cited: HashSet<String> = waiting.iter().flat_map(premises).cloned().collect();
        let copies = waiting.iter().filter(|one| one.record.id.contains('~'));
        let copies: Copies = copies.map(|one| (one.record.id.clone(), one.record.clone())).collect();
        for theirs in waiting {
            let id = &theirs.record.id;
            if !self.is_merge
                && !cited.contains(id)
                && writer.record(id)?.is_none()
                && is_copy_of_ours(writer, &theirs.record)?
            {
                self.skipped_copies.insert(theirs.record.id);
            } else {
                self.take_record(writer, theirs, &copies)?;
            }
            self.give_way_if_due(writer)?;
        }
        writer.reorder_new_records(&std::mem::take(&mut self.order))
    }

    /// Whether a record of this id was erased here, and the export's is not one that we still have.
    fn meets_tombstone(&self, writer: &SpaceWriter, id: &str) -> Result<bool> {
        Ok(!self.common_ancestry.contains(id) && self.refuses(writer, id)?)
    }

    fn take_record(&mut self, writer: &mut SpaceWriter, mut theirs: RecordHistory, copies: &Copies) -> Result<()> {
        let id = theirs.record.id.clone();
        let is_outlived = self.meets_tombstone(writer, &id)? && !is_another(writer, &theirs, copies)?;
        if is_outlived || premises(&theirs).any(|premise| self.tombstones.refused.contains_key(premise)) {
            self.imported.forgotten += theirs.versions.len();
            let texts = theirs.versions.iter().flat_map(|version| texts_of(&version.statement));
            self.tombstones.refused.insert(id, texts.collect());
            return Ok(());
        }
        for version in &mut theirs.versions {
            self.renumber_premises(version);
        }
        self.renumber_premises(&mut theirs.record.current);
        match history_here(writer, &id)? {
            Some(ours) => self.merge_histories(writer, &ours, &theirs, copies),
            None => self.add(writer, theirs),
        }
    }

    /// For a record that both sides have.
    fn merge_histories(
        &mut self,
        writer: &mut SpaceWriter,
        ours: &RecordHistory,
        theirs: &RecordHistory,
        copies: &Copies,
    ) -> Result<()> {
        let id = &theirs.record.id;
        self.shared.insert(id.clone());

        let newest = theirs.versions.len() - 1;
        let news_from = match ours.compare(theirs) {
            Divergence::Known => is_reviewed_there(writer, ours, theirs)?.then_some(newest),
            Divergence::Ahead(first) => Some(first),
            Divergence::Concurrent => self.settle_concurrent(writer, ours, theirs, copies)?.then_some(newest),
        };
        let news = &theirs.versions[news_from.unwrap_or(newest + 1)..];
        self.imported.already_present += theirs.versions.len() - news.len();
        self.imported.versions += news.len();
        let mut earlier: Vec<Version> = news.to_vec();
        for (version, number) in earlier.iter_mut().zip(ours.record.current.version + 1..) {
            version.version = number;
        }
        let (kept, other) = if news.is_empty() { (ours, theirs) } else { (theirs, ours) };
        let mut after = reconciled(&kept.record, &other.record);
        after.current.version = earlier.pop().map_or(ours.record.current.version, |last| last.version);
        after.number = ours.record.number;
        // The edges are still to come, and they decide this.
        after.marks.is_defeated = ours.record.marks.is_defeated;
        // The side that retracted it had not seen these words.
        let is_reworded =
            kept.record.retraction.is_none() && kept.record.statement().content != other.record.statement().content;
        if is_reworded && after.retraction.take().is_some() {
            after.marks.restorations = Some(after.marks.restorations.unwrap_or(0).saturating_add(1));
        }
        self.note_key(writer, &after)?;
        writer.apply(rules::receive(&**writer, earlier, after)?)?;

        let versions = [&ours.versions[..], news].concat();
        if !theirs.versions.iter().zip(&versions).all(|(a, b)| are_alike(a, b)) {
            self.renumbered.insert(id.clone(), numbers_here(&theirs.versions, &versions));
        }
        if !news.is_empty() {
            self.note_arrival(&theirs.record);
            dismiss_copies(writer, theirs)?;
        }
        Ok(())
    }

    fn add(&mut self, writer: &mut SpaceWriter, RecordHistory { record, mut versions }: RecordHistory) -> Result<()> {
        self.imported.records += 1;
        self.imported.versions += versions.len();
        if !self.was_empty {
            self.note_arrival(&record);
            self.note_key(writer, &record)?;
        }
        versions.pop();
        writer.apply(rules::receive(&**writer, versions, record)?)
    }

    fn note_key(&mut self, writer: &SpaceWriter, record: &StoredRecord) -> Result<()> {
        let is_rival = |other: &StoredRecord| other.id != record.id && other.retraction.is_none();
        if let Some(key) = &record.statement().key
            && record.retraction.is_none()
            && writer.records_with_key(key)?.iter().any(is_rival)
        {
            self.keys.insert(key.clone());
        }
        Ok(())
    }

    fn note_arrival(&mut self, record: &StoredRecord) {
        let statement = record.statement();
        if statement.has_premises() {
            let premises = [statement.source_ids(), statement.depends_on()].concat();
            self.arrived.push(Arrival { id: record.id.clone(), was_stale: record.stale.is_some(), premises });
        }
    }

    fn renumber_premises(&self, version: &mut Version) {
        for (premise, pinned) in &mut version.statement.dependency_versions {
            if let Some(numbers) = self.renumbered.get(premise) {
                *pinned = numbers.get(pinned).copied().unwrap_or(0);
            }
        }
    }

    /// Returns whether their newest version takes the place of ours. If neither gives way, both are kept.
    fn settle_concurrent(
        &mut self,
        writer: &mut SpaceWriter,
        ours: &RecordHistory,
        theirs: &RecordHistory,
        copies: &Copies,
    ) -> Result<bool> {
        let id = &ours.record.id;
        let our_words = ours.record.statement();
        let their_words = theirs.record.statement();
        if self.is_merge {
            self.clashes.insert(id.clone());
            return Ok(false);
        }
        let is_retracted_here = ours.record.retraction.is_some();
        let is_retracted_there = theirs.record.retraction.is_some();
        let says_the_same = our_words.gist() == their_words.gist();
        match (ours.has_only_repeated_itself(theirs), theirs.has_only_repeated_itself(ours)) {
            (true, false) => return Ok(true),
            (false, true) => return Ok(false),
            _ if says_the_same || (is_retracted_here && is_retracted_there) => return Ok(theirs.rank() > ours.rank()),
            _ if is_retracted_here != is_retracted_there => return Ok(is_retracted_here),
            _ => {}
        }
        let their_copy = copies.get(&id_of_copy(id, our_words));
        let has_moved_on = |copy: &StoredRecord| {
            let seen_at = copy.statement().dependency_versions.get(id);
            let then = theirs.versions.iter().find(|version| Some(&version.version) == seen_at);
            then.is_some_and(|then| then.statement.content != their_words.content)
        };
        let is_settled_there = their_copy.is_some_and(|copy| is_dismissed(copy) || has_moved_on(copy));
        let is_settled_here = writer.record(&id_of_copy(id, their_words))?.as_ref().is_some_and(is_dismissed);
        if is_settled_there && !is_settled_here {
            return Ok(true);
        } else if is_settled_there == is_settled_here {
            self.imported.conflicts.insert(id.clone());
            keep_beside(writer, id, &theirs.record.current)?;
        }
        Ok(false)
    }

    /// Judges what has arrived by its premises here, wherever those may not be as they were there.
    pub(super) fn reassess_arrivals(&mut self, writer: &mut SpaceWriter) -> Result<()> {
        let none = HashSet::new();
        for Arrival { id, was_stale, premises } in std::mem::take(&mut self.arrived) {
            if self.shared.contains(&id) || premises.iter().any(|premise| self.shared.contains(premise)) {
                let excused = if was_stale { &none } else { &self.superseded_there };
                writer.apply(rules::reassess(&**writer, &id, excused)?)?;
            }
        }
        Ok(())
    }
}

/// Whether our tombstone for its id is for a record that this one has outgrown, or never was.
fn is_another(writer: &SpaceWriter, theirs: &RecordHistory, copies: &Copies) -> Result<bool> {
    let id = &theirs.record.id;
    Ok(match TombstoneMatch::of(id, &theirs.versions, |prefix| writer.forgotten_under(prefix))? {
        TombstoneMatch::Forgotten | TombstoneMatch::Moved => false,
        TombstoneMatch::Namesake => !copies.values().any(|copy| copy.statement().depends_on().contains(id)),
        TombstoneMatch::Overtaken => true,
    })
}

fn history_here(writer: &SpaceWriter, id: &str) -> Result<Option<RecordHistory>> {
    let Some(record) = writer.record(id)? else { return Ok(None) };
    Ok(Some(RecordHistory { versions: writer.versions(&record)?, record }))
}

/// Both sides reaffirmed it, and only they did so on its premises as they now are.
fn is_reviewed_there(writer: &SpaceWriter, ours: &RecordHistory, theirs: &RecordHistory) -> Result<bool> {
    let pins = &theirs.record.statement().dependency_versions;
    let may_be_reviewed = ours.record.stale.is_some()
        && theirs.record.stale.is_none()
        && are_alike(&ours.record.current, &theirs.record.current)
        && *pins != ours.record.statement().dependency_versions;
    if !may_be_reviewed {
        return Ok(false);
    }
    for (id, pinned) in pins {
        let Some(premise) = writer.record(id)? else { return Ok(false) };
        if writer.has_changed_since(&premise, *pinned)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// For each of their versions, the one here that says the same, if there is one.
fn numbers_here(theirs: &[Version], ours: &[Version]) -> BTreeMap<i64, i64> {
    let number = |statement: &Statement| ours.iter().rposition(|ours| ours.statement.says_the_same_as(statement));
    theirs.iter().filter_map(|version| Some((version.version, number(&version.statement)? as i64 + 1))).collect()
}

/// The record now has their words, so a copy of what they said before is no longer a rival.
fn dismiss_copies(writer: &mut SpaceWriter, theirs: &RecordHistory) -> Result<()> {
    let id = &theirs.record.id;
    for edge in writer.edges_of(id)? {
        let is_open = edge.id.ends_with(RIVAL_EDGE) && edge.effect() == Some(EdgeEffect::Contradicts);
        if is_open && theirs.versions.iter().any(|version| id_of_copy(id, &version.statement) == edge.from) {
            defeat_rival(writer, edge)?;
        }
    }
    Ok(())
}
