//! Which files a path stands for, and what each is called in the store.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ignore::WalkBuilder;
use ignore::gitignore::Gitignore;
use keepsake_model::{Code, Error, Result};

use super::{Added, Failure};
use crate::core::place::{Repository, dotfiles_above};
use crate::support::paths::slashed;

/// Names files by their path within a project, so that a moved folder or a fresh clone adds nothing twice.
pub(super) struct FileNaming {
    pub project_root: Option<PathBuf>,
    /// The space is that project's own. In any other, two projects' `README.md` must not meet.
    pub is_home: bool,
}

impl FileNaming {
    /// The path that evidence cites.
    pub fn cited(&self, path: &Path) -> String {
        let within = self.project_root.as_ref().and_then(|root| path.strip_prefix(root).ok());
        slashed(within.unwrap_or(path))
    }

    /// The path by which the file is recognised when it is added again.
    pub fn stored(&self, path: &Path) -> String {
        if self.is_home { self.cited(path) } else { slashed(path) }
    }

    /// The reverse of [`FileNaming::stored`].
    pub fn on_disk(&self, stored: &str) -> PathBuf {
        self.project_root.as_ref().map_or_else(|| stored.into(), |root| root.join(stored))
    }
}

pub(super) struct WalkedFile {
    pub path: PathBuf,
    pub bytes: u64,
    /// The caller named it, rather than a folder above it.
    pub is_named: bool,
    /// An earlier `add` named it.
    pub was_named: bool,
    /// The path that first led to it, if not the one being walked.
    pub added_as: Option<String>,
}

impl WalkedFile {
    fn found(path: PathBuf, metadata: &std::fs::Metadata) -> Self {
        Self { path, bytes: metadata.len(), is_named: false, was_named: false, added_as: None }
    }
}

/// In order of name. A path that does not exist has no files.
pub(super) fn files_at(root: &Path, naming: &FileNaming, added: &mut Added) -> Result<Vec<WalkedFile>> {
    let metadata = match root.metadata() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other?,
    };
    if metadata.is_file() {
        return Ok(vec![WalkedFile { is_named: true, ..WalkedFile::found(root.to_owned(), &metadata) }]);
    }
    if !metadata.is_dir() {
        return Err(Error::new(Code::InvalidFile, "it is neither a file nor a folder")
            .with_next("Pipe it to `keepsake add -`."));
    }

    files_in_folder(root, naming, added)
}

fn files_in_folder(root: &Path, naming: &FileNaming, added: &mut Added) -> Result<Vec<WalkedFile>> {
    let owner = match Repository::containing(root) {
        Some(repository) if repository.owns(root)? => Some(repository),
        _ => None,
    };
    let hidden = Arc::new(AtomicUsize::new(0));
    let walk = walker(root, owner.is_some(), Arc::clone(&hidden));
    let mut files = Vec::new();
    let mut repositories = Vec::new();
    if let Some(owner) = owner {
        repositories.push((owner, root.to_owned()));
    }
    for entry in walk {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, path)) if metadata.is_file() => files.push(WalkedFile::found(path, &metadata)),
            Ok((metadata, path)) if metadata.is_dir() => {
                if path != root
                    && let Some(inner) = Repository::at(&path)
                {
                    repositories.push((inner, path));
                }
            }
            Ok(_) => added.skipped.links += 1,
            Err(error) => added.failed.push(Failure::new(naming.cited(root), &std::io::Error::other(error).into())),
        }
    }
    added.skipped.hidden += hidden.load(Ordering::Relaxed);
    for (repository, folder) in repositories {
        match repository.tracked_though_ignored(&folder) {
            Ok(tracked) => files.extend(as_if_not_ignored(root, tracked)),
            Err(error) => added.failed.push(Failure::new(naming.cited(&folder), &error)),
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|a, b| a.path == b.path);
    Ok(files)
}

/// Leaves out what is ignored or hidden, and counts the second in `hidden`.
fn walker(root: &Path, is_in_repository: bool, hidden: Arc<AtomicUsize>) -> ignore::Walk {
    let dotfiles = if is_in_repository { None } else { dotfiles_above(root) };
    let inherited = dotfiles.as_ref().map(|top| rules_between(top, root)).unwrap_or_default();
    WalkBuilder::new(root)
        .hidden(false)
        // Inside a repository, ignore files above its root must not apply; outside one, they still should.
        .require_git(is_in_repository)
        .parents(dotfiles.is_none())
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| {
            if is_hidden(entry.file_name()) {
                if entry.file_name() != ".git" {
                    hidden.fetch_add(1, Ordering::Relaxed);
                }
                return false;
            }
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let mut verdicts = inherited.iter().map(|rules| rules.matched(entry.path(), is_folder));
            !verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
        })
        .build()
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// The ignore files of the folders below `top` and above `root`, from the nearest.
fn rules_between(top: &Path, root: &Path) -> Vec<Gitignore> {
    let folders = root.ancestors().skip(1).take_while(|folder| *folder != top);
    let files = folders.flat_map(|folder| [".ignore", ".gitignore"].map(|name| folder.join(name)));
    files.filter(|file| file.is_file()).map(|file| Gitignore::new(file).0).collect()
}

/// Those of the paths that the walk would have taken but for git's rules. An `.ignore` file still holds.
fn as_if_not_ignored(root: &Path, paths: Vec<PathBuf>) -> impl Iterator<Item = WalkedFile> {
    let mut rules = WalkBuilder::new(root).standard_filters(false).parents(true).ignore(true).build_matchers();
    paths.into_iter().filter_map(move |path| {
        let relative = path.strip_prefix(root).ok()?;
        let is_skipped =
            relative.iter().any(is_hidden) || rules.iter_mut().any(|rules| rules.matched(relative, false).is_ignore());
        let metadata = path.symlink_metadata().ok().filter(|metadata| metadata.is_file() && !is_skipped)?;
        // One of its folders may have become a link.
        (dunce::canonicalize(&path).ok()? == path).then(|| WalkedFile::found(path, &metadata))
    })
}
