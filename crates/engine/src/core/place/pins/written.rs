//! Whether the lines that an exchange of a conversation wrote are still there.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use keepsake_model::{Deed, FilePremise, FileState, Fragment};
use serde::{Deserialize, Serialize};

use super::super::worktree::Worktree;
use crate::support::code::FileText;
use crate::support::paths::{is_within, relative_to, tidy};

/// Each costs a read of the file.
const MOST_FILES: usize = 3;
/// A formatter alone rewrites a few lines of a long edit.
const NOTICED_ONE_IN: usize = 20;

/// What edits left in one file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct WrittenLines {
    path: String,
    lines: BTreeSet<String>,
    fragments: BTreeSet<Fragment>,
    /// How many of them a later edit of the same exchange may have changed a part of.
    doubtful: usize,
}

impl WrittenLines {
    /// Of the files in which these edits, in this order, left most.
    pub fn by(edits: &[Deed], root: &Path) -> Vec<Self> {
        let root = tidy(&root.display().to_string());
        let mut files = BTreeMap::<&str, Self>::new();
        for edit in edits {
            // A transcript that records no folder keeps its paths whole.
            let Some(path) = edit.path().map(|path| relative_to(&root, path).unwrap_or(path)) else { continue };
            files.entry(path).or_default().apply(edit);
        }
        let wanted = files.into_iter().filter(|(path, left)| is_within(path) && left.count() > 0);
        let mut files: Vec<Self> = wanted.map(|(path, left)| Self { path: path.to_owned(), ..left }).collect();
        files.sort_by_key(|left| Reverse(left.count()));
        files.truncate(MOST_FILES);
        files
    }

    fn count(&self) -> usize {
        self.lines.len() + self.fragments.len()
    }

    fn apply(&mut self, edit: &Deed) {
        let Deed::Edit { added, removed, fragments, is_whole, .. } = edit else { return };
        if *is_whole {
            *self = Self::default();
        }
        // What was too short for a hash is not known to have been removed.
        self.fragments.retain(|fragment| fragment.line.is_some());
        let before = self.count();
        let removed: BTreeSet<&str> = removed.iter().collect();
        self.lines.retain(|line| !removed.contains(line.as_str()));
        self.fragments.retain(|fragment| fragment.line.as_deref().is_none_or(|line| !removed.contains(line)));
        let is_accounted_for = !removed.is_empty() && before - self.count() == removed.len();
        self.doubtful += usize::from(self.count() > 0 && !fragments.is_empty() && !is_accounted_for);

        let is_fragment = |line: &&str| fragments.iter().any(|fragment| fragment.line.as_deref() == Some(line));
        self.lines.extend(added.iter().filter(|line| !is_fragment(line)).map(str::to_owned));
        self.fragments.extend(fragments.iter().cloned());
    }

    fn lost_from(&self, text: &FileText) -> usize {
        let has_line = |line: &String| text.line_hashes().contains(line);
        let has_fragment =
            |fragment: &&Fragment| fragment.line.as_ref().is_some_and(has_line) || text.has_fragment(fragment);
        self.count()
            - self.lines.iter().filter(|line| has_line(line)).count()
            - self.fragments.iter().filter(has_fragment).count()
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
        let all = written.count();
        let mut lost = all;
        let mut premise = self.judge_at(path, self.path_now(path, None, ""), |text| {
            lost = written.lost_from(text);
            lost < all && lost.saturating_sub(written.doubtful) * NOTICED_ONE_IN < all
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
