//! What git knows about files that the disk and the ignore rules do not tell. Each repository is asked once.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::repository::Repository;

#[derive(Default)]
pub(crate) struct Checkout {
    deadline: Option<Instant>,
    /// By work tree. None where git did not say.
    left_out: RefCell<HashMap<PathBuf, Option<HashSet<PathBuf>>>>,
    tracked_though_ignored: RefCell<HashMap<PathBuf, HashSet<PathBuf>>>,
}

impl Checkout {
    pub fn until(deadline: Option<Instant>) -> Self {
        Self { deadline, ..Self::default() }
    }

    fn repository_of(&self, file: &Path) -> Option<Repository> {
        let mut repository = Repository::containing(file.parent()?)?;
        repository.deadline = self.deadline;
        Some(repository)
    }

    /// The file is absent only from this checkout, which is sparse or has not fetched its submodule.
    pub fn leaves_out(&self, file: &Path) -> bool {
        if file.symlink_metadata().is_ok() {
            return false;
        }
        let Some(repository) = self.repository_of(file) else { return false };
        let mut known = self.left_out.borrow_mut();
        let left_out = known.entry(repository.work_tree.clone()).or_insert_with(|| {
            // The nearest repository is the superproject only where the submodule is not checked out.
            Some(repository.outside_sparse_checkout()?.into_iter().chain(repository.submodules()).collect())
        });
        left_out.as_ref().is_none_or(|left_out| file.ancestors().any(|path| left_out.contains(path)))
    }

    /// Ignore rules do not apply to a file that is tracked.
    pub fn tracks_ignored(&self, file: &Path) -> bool {
        let Some(repository) = self.repository_of(file) else { return false };
        let list = || repository.tracked_though_ignored(&repository.work_tree).into_iter().flatten().collect();
        let mut known = self.tracked_though_ignored.borrow_mut();
        known.entry(repository.work_tree.clone()).or_insert_with(list).contains(file)
    }
}
