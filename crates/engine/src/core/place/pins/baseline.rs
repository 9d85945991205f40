//! A pin that is written by hand has no hash. It means the code as it was in the commit that wrote the pin.

use keepsake_model::FilePin;
use serde::{Deserialize, Serialize};

use super::super::worktree::Worktree;
use super::history::Tracked;

const MOST_MOVED: usize = 50;

#[derive(Serialize, Deserialize)]
pub(crate) enum Baseline {
    /// The pin, as it would have been made then.
    Committed(FilePin),
    Uncommitted,
    /// The clone is shallow, a hook had no time, or that commit had no such lines.
    Unknown,
}

impl Worktree<'_> {
    /// `has_pin` says whether a version of the document has it.
    pub(crate) fn baseline(
        &self,
        pin: &FilePin,
        note: &str,
        document: &str,
        has_pin: &dyn Fn(&str) -> bool,
    ) -> Baseline {
        let history = self.history();
        let Some(file) = history.tracked(document) else { return Baseline::Uncommitted };
        let is_shallow = file.repository.is_shallow();
        let has_it_committed = |path: &str| history.in_commit("HEAD", path).map(|last| has_pin(last.text.as_str()));
        let ask = || {
            let committed_as = match has_it_committed(document) {
                _ if !history.has_time() => return Baseline::Unknown,
                Some(has_it) => has_it.then(|| document.to_owned()),
                // The document may have been moved since.
                None => deleted_documents(&file).into_iter().find(|path| has_it_committed(path) == Some(true)),
            };
            let Some(path) = committed_as else { return Baseline::Uncommitted };
            let holds_it = |blob: &str| history.blob(&path, blob).map(|text| has_pin(text.as_str()));
            let versions = history.versions(&path);
            let first = versions
                .iter()
                .find(|version| holds_it(&version.after) == Some(true) && holds_it(&version.before) != Some(true));
            // A shallow clone's oldest commit seems to have written everything.
            let first = first.filter(|first| !is_shallow || holds_it(&first.before).is_some());
            let past = first.and_then(|first| history.in_commit(&first.commit.hash, &pin.path));
            let made = past.and_then(|past| {
                Some(FilePin { blob: Some(past.blob), ..past.text.pin(&pin.path, pin.lines, note).ok()? })
            });
            made.map_or(Baseline::Unknown, Baseline::Committed)
        };
        history.cached(document, ("baseline", pin, note, is_shallow), ask)
    }
}

fn deleted_documents(file: &Tracked) -> Vec<String> {
    let list =
        file.git(&["diff-index", "-z", "--name-only", "--no-renames", "--diff-filter=D", "HEAD"]).unwrap_or_default();
    let documents = list.split_terminator('\0').filter(|path| path.ends_with(".md"));
    documents.take(MOST_MOVED).filter_map(|path| file.in_project(path)).collect()
}
