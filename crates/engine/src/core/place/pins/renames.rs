//! Where a file that is no longer at its path has gone.

use keepsake_model::FilePin;
use serde::{Deserialize, Serialize};

use super::super::worktree::Worktree;
use super::history::Tracked;

const MOST_RENAMES: usize = 10;
/// The same share that git asks of a rename.
const ALIKE: f64 = 0.5;

const MOST_CANDIDATES: usize = 100;

/// What the commits say of a file that is not on disk.
#[derive(Serialize, Deserialize)]
enum Fate {
    StillCommitted,
    Renamed(String),
    /// With the files that came as it went. One may be it, changed too much to count as a rename.
    Deleted(Vec<String>),
    NeverCommitted,
    Unknown,
}

impl Worktree<'_> {
    /// The file's new path, or else the one that it had. Where git sees no rename, a new file that alone holds `pin` is it.
    pub(in super::super) fn path_now(&self, path: &str, pin: Option<&FilePin>, note: &str) -> String {
        if !self.has_entry(path) && !self.leaves_out(path) {
            let names = std::iter::successors(Some(path.to_owned()), |name| self.next_name(name, pin, note));
            if let Some(name) = names.take(MOST_RENAMES).find(|name| self.has_entry(name)) {
                return name;
            }
        }
        path.to_owned()
    }

    fn next_name(&self, path: &str, pin: Option<&FilePin>, note: &str) -> Option<String> {
        let history = self.history();
        let file = history.tracked(path).filter(|_| !self.has_entry(path))?;
        let only_holder = |candidates: &[String]| {
            let pin = pin?;
            let holds_it = |path: &&String| self.text(path).is_some_and(|text| text.is_home_of(pin, note));
            let mut holders = candidates.iter().filter(holds_it);
            holders.next().filter(|_| holders.next().is_none()).cloned()
        };
        let find_fate = || match history.in_commit("HEAD", path) {
            Some(_) => Fate::StillCommitted,
            None if history.has_time() => fate_in_history(&file).unwrap_or(Fate::Unknown),
            None => Fate::Unknown,
        };
        match history.cached(path, "fate", find_fate) {
            Fate::Renamed(name) => Some(name),
            Fate::Deleted(added) => only_holder(&added),
            Fate::StillCommitted => {
                let last = history.in_commit("HEAD", path)?.text;
                let added = likely(path, history.uncommitted_files(&file));
                let likeness = |other: &String| Some((self.text(other)?.likeness(&last), other.clone()));
                let mut alike: Vec<(f64, String)> = added.iter().filter_map(likeness).collect();
                alike.sort_by(|a, b| a.0.total_cmp(&b.0));
                let is_clear = |(best, _): &(f64, String)| {
                    *best >= ALIKE && alike.iter().rev().nth(1).is_none_or(|(next, _)| next < best)
                };
                alike.last().filter(|best| is_clear(best)).map(|(_, path)| path.clone()).or_else(|| only_holder(&added))
            }
            // A repository with no commit has no history to ask.
            Fate::NeverCommitted | Fate::Unknown => {
                let blob = pin?.blob.as_deref().filter(|blob| history.blob(path, blob).is_some());
                let first_name = blob.filter(|_| history.has_time()).and_then(|blob| first_committed_as(&file, blob));
                first_name.or_else(|| only_holder(&likely(path, history.uncommitted_files(&file))))
            }
        }
    }
}

/// For a file that was renamed before it was first committed.
fn first_committed_as(file: &Tracked, blob: &str) -> Option<String> {
    let options = ["log", "-1", "-z", "--root", "--format=", "--name-only", "--no-renames", "--diff-filter=A"];
    let names = file.git(&[&options[..], &[&format!("--find-object={blob}")]].concat())?;
    if let [only] = names.split_terminator('\0').collect::<Vec<_>>()[..] { file.in_project(only) } else { None }
}

fn fate_in_history(file: &Tracked) -> Option<Fate> {
    let options = ["log", "-1", "--full-history", "--no-renames", "--diff-filter=D", "--format=%H", "--name-only"];
    let log = file.git(&[&options[..], &["--", &file.path]].concat())?;
    let Some(commit) = log.lines().next() else { return Some(Fate::NeverCommitted) };
    let changes = file.git(&["diff-tree", "-r", "-z", "-M", "--no-commit-id", "--name-status", commit])?;
    let mut added = Vec::new();
    let mut fields = changes.split_terminator('\0');
    while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
        let new_name = if status.starts_with('R') { fields.next() } else { None };
        match new_name {
            Some(new_name) if path == file.path => return file.in_project(new_name).map(Fate::Renamed),
            None if status == "A" => added.extend(file.in_project(path)),
            _ => {}
        }
    }
    Some(Fate::Deleted(likely(&file.path, added)))
}

/// Those of the same name first, and then those of the same kind.
fn likely(path: &str, mut candidates: Vec<String>) -> Vec<String> {
    let is_alike = |other: &str, separator: char| other.rsplit(separator).next() == path.rsplit(separator).next();
    candidates.sort_by_key(|other| (!is_alike(other, '/'), !is_alike(other, '.')));
    candidates.truncate(MOST_CANDIDATES);
    candidates
}
