//! Whether the lines that an exchange of a conversation wrote are still there.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use keepsake_model::{Deed, FilePremise, FileState};
use serde::{Deserialize, Serialize};

use super::super::worktree::Worktree;
use crate::support::paths::{is_within, relative_to, tidy};

/// Each costs a read of the file.
const MOST_FILES: usize = 3;
/// A formatter alone rewrites a few lines of a long edit.
const NOTICED_ONE_IN: usize = 20;

/// What edits left in one file.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WrittenLines {
    path: String,
    hashes: BTreeSet<String>,
}

impl WrittenLines {
    /// Of the files in which these edits, in this order, left most.
    pub fn by(edits: &[Deed], root: &Path) -> Vec<Self> {
        let root = tidy(&root.display().to_string());
        let mut files = BTreeMap::<&str, BTreeSet<&str>>::new();
        for edit in edits {
            if let Deed::Edit { path, added, removed, is_whole } = edit {
                // A transcript that records no folder keeps its paths whole.
                let left = files.entry(relative_to(&root, path).unwrap_or(path)).or_default();
                if *is_whole {
                    left.clear();
                }
                for hash in removed.iter() {
                    left.remove(hash);
                }
                left.extend(added.iter());
            }
        }
        let mut files = Vec::from_iter(files.into_iter().filter(|(path, left)| is_within(path) && !left.is_empty()));
        files.sort_by_key(|(_, left)| Reverse(left.len()));
        let own = |(path, left): (&str, BTreeSet<&str>)| Self {
            path: path.to_owned(),
            hashes: left.into_iter().map(str::to_owned).collect(),
        };
        files.into_iter().take(MOST_FILES).map(own).collect()
    }
}

impl Worktree<'_> {
    /// Of the file that has lost most. One is enough to say that the turn may be out of date.
    pub(in super::super) fn judge_written_files(&self, files: &[WrittenLines]) -> Option<FilePremise> {
        let judged = files.iter().filter_map(|written| self.judge_written_lines(written));
        judged.min_by_key(|(lost, _)| Reverse(*lost)).map(|(_, premise)| premise)
    }

    /// With how many lines are lost. None if they are too few, or the file is not one that can be judged.
    fn judge_written_lines(&self, written: &WrittenLines) -> Option<(usize, FilePremise)> {
        let path = &written.path;
        let is_there = self.has_entry(path);
        if (is_there && self.text(path).is_none()) || (!is_there && self.is_ignored(path.as_ref(), false)) {
            return None;
        }
        let all = written.hashes.len();
        let mut lost = all;
        let mut premise = self.judge_at(path, self.path_now(path, None, ""), |text| {
            lost = written.hashes.iter().filter(|hash| !text.line_hashes().contains(*hash)).count();
            lost * NOTICED_ONE_IN < all
        })?;
        premise.summary = Some(match premise.state {
            FileState::Changed if lost < all => {
                format!("it has lost {lost} of the {all} lines that this exchange wrote")
            }
            FileState::Changed => "what this exchange wrote there is gone".into(),
            FileState::Missing => "this exchange wrote to it".into(),
            _ => return None,
        });
        Some((lost, premise))
    }
}
