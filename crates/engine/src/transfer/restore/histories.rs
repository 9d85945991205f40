//! How two stores' histories of one record relate, and what is known of it once they meet. No clock decides.

use keepsake_model::{Marks, Statement, StoredRecord, Version, json};

/// A record and all its versions, the oldest first.
pub(super) struct RecordHistory {
    pub record: StoredRecord,
    pub versions: Vec<Version>,
}

/// How their history stands to ours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Divergence {
    /// Nothing in it is new.
    Known,
    /// It goes on from ours, with the versions from this index on.
    Ahead(usize),
    /// Each has versions that the other has not seen.
    Concurrent,
}

/// Scores change without a version, and each store numbers a premise's versions in its own way.
fn wording(statement: &Statement) -> Statement {
    Statement { dependency_versions: Default::default(), ..statement.clone().without_scores() }
}

pub(super) fn are_alike(a: &Version, b: &Version) -> bool {
    wording(&a.statement) == wording(&b.statement)
}

/// One write, whatever its number in each history. The time only tells two writes apart.
pub(super) fn are_one_write(a: &Version, b: &Version) -> bool {
    a.created_at == b.created_at && are_alike(a, b)
}

impl RecordHistory {
    fn shared_with(&self, other: &RecordHistory) -> usize {
        self.versions.iter().zip(&other.versions).take_while(|(a, b)| are_alike(a, b)).count()
    }

    pub fn compare(&self, theirs: &RecordHistory) -> Divergence {
        let shared = self.shared_with(theirs);
        if shared == theirs.versions.len() {
            return Divergence::Known;
        } else if shared == self.versions.len() {
            return Divergence::Ahead(shared);
        }
        let index_of = |newest: &Version, other: &RecordHistory| {
            (shared..other.versions.len()).rfind(|index| are_one_write(&other.versions[*index], newest))
        };
        match (index_of(&self.record.current, theirs), index_of(&theirs.record.current, self)) {
            _ if are_one_write(&self.record.current, &theirs.record.current) => Divergence::Known,
            (Some(index), None) => Divergence::Ahead(index + 1),
            (None, Some(_)) => Divergence::Known,
            _ => Divergence::Concurrent,
        }
    }

    /// Whether, since the two parted, this one has only been reaffirmed or has given up its key.
    pub fn has_only_repeated_itself(&self, other: &RecordHistory) -> bool {
        let Some(base) = self.shared_with(other).checked_sub(1) else { return false };
        let plain = |version: &Version| Statement { key: None, ..wording(&version.statement) };
        self.versions[base..].iter().all(|version| plain(version) == plain(&self.versions[base]))
    }

    /// Orders two sides that say the same, as both stores will.
    pub fn rank(&self) -> impl Ord {
        let current = &self.record.current;
        (self.record.stale.is_none(), current.created_at, json::compact(&wording(&current.statement)))
    }
}

/// `kept`, whose newest version stays the newest, with the later of the two sides' pins, scores and retractions.
pub(super) fn reconciled(kept: &StoredRecord, other: &StoredRecord) -> StoredRecord {
    let later = |changes: fn(&StoredRecord) -> u64| if changes(other) > changes(kept) { other } else { kept };
    let pin = &later(|one| one.marks.pin_changes()).marks;
    let retraction = later(StoredRecord::retraction_changes);
    let scored = match kept.marks.rescorings.zip(other.marks.rescorings) {
        Some((ours, theirs)) if ours == theirs && are_alike(&kept.current, &other.current) => {
            std::cmp::max_by_key(kept, other, |one| {
                json::compact(&Statement::default().with_scores_of(one.statement()))
            })
        }
        _ => later(|one| one.marks.rescorings.unwrap_or(0).into()),
    };
    let same_version = are_alike(&kept.current, &other.current).then_some(&other.marks);
    let marks = Marks {
        pinned: pin.pinned,
        unpinnings: pin.unpinnings,
        restorations: retraction.marks.restorations,
        rescorings: scored.marks.rescorings,
        repeats: kept.marks.repeats.max(other.marks.repeats),
        saved_again_at: kept.marks.saved_again_at.max(same_version.and_then(|marks| marks.saved_again_at)),
        review_after: kept.marks.review_after.max(same_version.and_then(|marks| marks.review_after)),
        ..kept.marks
    };
    let statement = kept.statement().clone().with_scores_of(scored.statement());
    let current = Version { statement, ..kept.current.clone() };
    StoredRecord { current, marks, retraction: retraction.retraction.clone(), ..kept.clone() }
}
