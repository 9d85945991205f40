//! Which edit wrote each line.

use std::collections::{BTreeSet, HashMap, HashSet};

use keepsake_model::time::DAY;
use keepsake_model::{Action, Deed, GitCommit, Millis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// How long work may wait to be committed.
const LONGEST_WAIT: Millis = 14 * DAY;
const CLOCK_SKEW: Millis = 60_000;

/// The lines that one commit last changed.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct BlamedLines {
    /// None for those that are not committed.
    pub commit: Option<GitCommit>,
    /// What the file has been called.
    pub names: BTreeSet<String>,
    /// In order.
    pub lines: Vec<HashedLine>,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct HashedLine {
    pub number: usize,
    /// None if it is too short to tell.
    pub hash: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_blank: bool,
}

pub(super) struct Edit {
    pub session_id: String,
    pub action: Action,
}

impl BlamedLines {
    fn may_come_from(&self, action: &Action) -> bool {
        let is_in_time = match (&self.commit, action.time) {
            (Some(commit), Some(time)) => {
                let latest = commit.committed_at.max(commit.authored_at).saturating_add(CLOCK_SKEW);
                (commit.authored_at.saturating_sub(LONGEST_WAIT)..=latest).contains(&time)
            }
            _ => true,
        };
        is_in_time && action.deed.path().is_some_and(|path| self.names.contains(path))
    }

    /// For each line, the place in `edits` of the one that wrote it.
    ///
    /// Of the edits that added a line, that is the one that shares most lines with the commit, and then the latest.
    pub(super) fn link(&self, edits: &[Edit]) -> Vec<Option<usize>> {
        let hashes: HashSet<&str> = self.lines.iter().filter_map(|line| line.hash.as_deref()).collect();
        let mut best = HashMap::<&str, (usize, Option<Millis>, usize)>::new();
        for (at, Edit { action, .. }) in edits.iter().enumerate().filter(|(_, edit)| self.may_come_from(&edit.action)) {
            let Deed::Edit { added, .. } = &action.deed else { continue };
            let shared: Vec<&str> = added.iter().filter(|hash| hashes.contains(hash)).collect();
            let rank = (shared.len(), action.time, at);
            for hash in shared {
                best.entry(hash).and_modify(|known| *known = rank.max(*known)).or_insert(rank);
            }
        }
        let edit_of = |line: &HashedLine| best.get(line.hash.as_deref()?).map(|(_, _, at)| *at);
        let runs = self.lines.chunk_by(|one, next| one.number.checked_add(1) == Some(next.number));
        runs.flat_map(|run| with_short_lines(run, run.iter().map(edit_of).collect(), edits)).collect()
    }
}

/// A line too short to tell goes with the telling lines next to it in its run, if they are of one conversation.
fn with_short_lines(run: &[HashedLine], mut links: Vec<Option<usize>>, edits: &[Edit]) -> Vec<Option<usize>> {
    let mut start = 0;
    for stretch in run.chunk_by(|one, next| one.hash.is_none() == next.hash.is_none()) {
        let end = start + stretch.len();
        if stretch[0].hash.is_none() {
            let above = start.checked_sub(1).map(|above| links[above]);
            let link = match (above, links.get(end).copied()) {
                (Some(Some(above)), Some(Some(below))) if edits[above].session_id == edits[below].session_id => {
                    Some(above)
                }
                (Some(only), None) | (None, Some(only)) => only,
                _ => None,
            };
            links[start..end].fill(link);
        }
        start = end;
    }
    links
}
