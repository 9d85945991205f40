//! Which files a path stands for, and what each is called in the store.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use keepsake_model::{Code, Error, Result};

use super::{Added, Failure};
use crate::spaces::Repository;

/// Names files by their path within a project, so that a moved folder or a fresh clone adds nothing twice.
pub(super) struct Naming {
    pub project_root: Option<PathBuf>,
    /// The space is that project's own. In any other, two projects' `README.md` must not meet.
    pub is_home: bool,
}

impl Naming {
    /// The path that evidence cites.
    pub fn cited(&self, path: &Path) -> String {
        let within = self.project_root.as_ref().and_then(|root| path.strip_prefix(root).ok());
        slashed(within.unwrap_or(path))
    }

    /// The path by which the file is recognised when it is added again.
    pub fn stored(&self, path: &Path) -> String {
        if self.is_home { self.cited(path) } else { slashed(path) }
    }

    /// The reverse of [`Naming::stored`].
    pub fn on_disk(&self, stored: &str) -> PathBuf {
        self.project_root.as_ref().map_or_else(|| stored.into(), |root| root.join(stored))
    }
}

pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The absolute path, with links resolved as far as it still exists.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let resolved = absolute.ancestors().find_map(|existing| {
        let rest = absolute.strip_prefix(existing).ok()?;
        Some(dunce::canonicalize(existing).ok()?.components().chain(rest.components()).collect())
    });
    Ok(resolved.unwrap_or(absolute))
}

pub(super) struct Walked {
    pub path: PathBuf,
    pub bytes: u64,
    /// The caller named it, rather than a folder above it.
    pub is_named: bool,
    /// The path that first led to it, if not the one being walked.
    pub added_as: Option<String>,
}

/// In order of name. A path that does not exist has no files.
pub(super) fn files_at(root: &Path, naming: &Naming, added: &mut Added) -> Result<Vec<Walked>> {
    let metadata = match root.metadata() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other?,
    };
    if metadata.is_file() {
        return Ok(vec![Walked { path: root.to_owned(), bytes: metadata.len(), is_named: true, added_as: None }]);
    }
    if !metadata.is_dir() {
        return Err(Error::new(Code::InvalidFile, "it is neither a file nor a folder")
            .with_next("Pipe it to `keepsake add -`."));
    }

    let hidden = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&hidden);
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        // Inside a repository, ignore files above its root must not apply; outside one, they still should.
        .require_git(Repository::containing(root).is_some())
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            counter.fetch_add(usize::from(is_hidden && entry.file_name() != ".git"), Ordering::Relaxed);
            !is_hidden
        })
        .build();
    let mut files = Vec::new();
    for entry in walk {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, path)) if metadata.is_file() => {
                files.push(Walked { path, bytes: metadata.len(), is_named: false, added_as: None })
            }
            Ok((metadata, _)) => added.skipped.links += usize::from(!metadata.is_dir()),
            Err(error) => added.failed.push(Failure::new(naming.cited(root), &std::io::Error::other(error).into())),
        }
    }
    added.skipped.hidden += hidden.load(Ordering::Relaxed);
    Ok(files)
}
