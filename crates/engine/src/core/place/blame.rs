//! Which commit last changed each line of a file.

use std::collections::BTreeSet;
use std::path::Path;

use keepsake_model::{GitCommit, Millis, Result};

use super::repository::Repository;

/// The lines that one commit last changed.
#[derive(Debug, Default)]
pub(crate) struct Blamed {
    /// None for those that are not committed.
    pub commit: Option<GitCommit>,
    /// What the file was called then, and just before, from the repository's root.
    pub names: BTreeSet<String>,
    /// From 1.
    pub lines: Vec<usize>,
}

impl Repository {
    /// The first few tracked files that are not on disk, of which an untracked one may be the new name.
    pub fn deleted_files(&self) -> Result<BTreeSet<String>> {
        let list = self.git(&self.work_tree, &["ls-files", "-z", "--deleted"])?.unwrap_or_default();
        Ok(list.split_terminator('\0').take(20).map(str::to_owned).collect())
    }

    /// Changes to spacing do not count. None if git does not know the file.
    pub fn blame(&self, file: &Path) -> Result<Option<Vec<Blamed>>> {
        let path = file.to_string_lossy();
        let blame = ["-c", "core.quotePath=false", "blame", "-w", "--incremental", "--no-textconv"];
        // Users name a list of commits to ignore for all repositories, and git fails in those that have none.
        for options in [&[][..], &["--no-ignore-revs-file"]] {
            if let Some(output) = self.git(&self.work_tree, &[&blame, options, &["--", &path]].concat())? {
                return Ok(Some(parse(&output)));
            }
        }
        Ok(None)
    }
}

/// Each run of lines is `HASH FROM TO COUNT`, then fields, of which `filename` is the last.
fn parse(output: &str) -> Vec<Blamed> {
    let mut all = std::collections::BTreeMap::<&str, (GitCommit, Blamed)>::new();
    let mut lines = output.lines();
    while let Some(header) = lines.next() {
        let [hash, _, first, count] = header.split(' ').collect::<Vec<_>>()[..] else { continue };
        let (Ok(first), Ok(count)) = (first.parse::<usize>(), count.parse::<usize>()) else { continue };
        let (commit, blamed) = all.entry(hash).or_default();
        blamed.lines.extend(first..first.saturating_add(count));
        for (field, value) in lines.by_ref().filter_map(|line| line.split_once(' ')) {
            let time = || value.parse::<Millis>().unwrap_or_default().saturating_mul(1000);
            match field {
                "summary" => commit.subject = value.to_owned(),
                "author-time" => commit.authored_at = time(),
                "committer-time" => commit.committed_at = time(),
                "previous" => blamed.names.extend(value.split_once(' ').map(|(_, name)| name.to_owned())),
                "filename" => {
                    blamed.names.insert(value.to_owned());
                    break;
                }
                _ => {}
            }
        }
    }
    let finish = |(hash, (commit, mut blamed)): (&str, (GitCommit, Blamed))| {
        let is_committed = hash.bytes().any(|digit| digit != b'0');
        blamed.commit = is_committed.then(|| GitCommit { hash: hash.to_owned(), ..commit });
        blamed.lines.sort_unstable();
        blamed
    };
    all.into_iter().map(finish).collect()
}
