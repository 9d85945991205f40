//! Git repositories as they lie on disk. Every command looks for one, and starting git is slow, so files are read instead.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use keepsake_model::{Code, Error, Result};

use crate::support::text::decode;

const CHILDREN_SCANNED: usize = 2000;
const NOT_PROJECTS: [&str; 6] = ["node_modules", "vendor", "target", "build", "dist", "venv"];

#[derive(Clone, Debug)]
pub(crate) struct Repository {
    pub work_tree: PathBuf,
    /// This worktree's own git folder.
    pub(super) git_folder: PathBuf,
    /// The git folder that all of a clone's worktrees share.
    pub(super) common: PathBuf,
    /// The folder that stands for the whole clone: its first worktree, or where it is kept if it is bare.
    pub home: PathBuf,
    pub deadline: Option<Instant>,
}

impl Repository {
    pub fn containing(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    /// False if this is a repository of dotfiles, and `folder` merely lies beneath it.
    pub fn owns(&self, folder: &Path) -> Result<bool> {
        let holds_home = user_home().is_some_and(|home| home.starts_with(&self.work_tree));
        let is_dotfiles = || {
            let rules = [self.work_tree.join(".gitignore"), self.common.join("info").join("exclude")];
            holds_home || rules.iter().any(|file| ignores_everything(file))
        };
        // Elsewhere a project may list what it keeps, and a new folder that the list allows is its own.
        Ok(folder == self.work_tree || !is_dotfiles() || self.has_files_in(folder, !holds_home)?)
    }

    pub fn at(work_tree: &Path) -> Option<Self> {
        let git_folder = git_folder_of(work_tree)?;
        let shared = fs::read_to_string(git_folder.join("commondir")).map(|path| git_folder.join(path.trim()));
        let common = dunce::canonicalize(shared.as_ref().unwrap_or(&git_folder)).ok()?;
        let home = match common.parent() {
            Some(parent) if common.ends_with(".git") => parent,
            _ if shared.is_err() || !is_bare(&common) => work_tree,
            Some(parent) if common.ends_with(".bare") || git_folder_of(parent).as_ref() == Some(&common) => parent,
            _ => &common,
        };
        Some(Self { work_tree: work_tree.to_owned(), home: home.to_owned(), git_folder, common, deadline: None })
    }

    /// A bare repository, seen from its own folder.
    pub(super) fn bare(folder: &Path) -> Option<Self> {
        if !folder.join("HEAD").is_file() || !is_bare(folder) {
            return None;
        }
        Some(Self {
            work_tree: folder.to_owned(),
            git_folder: folder.to_owned(),
            common: folder.to_owned(),
            home: folder.to_owned(),
            deadline: None,
        })
    }

    /// Tells this clone from one that was later made at the same path.
    pub(super) fn birth(&self) -> u128 {
        let created = fs::metadata(&self.common).and_then(|metadata| metadata.created()).ok();
        created.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).map_or(0, |age| age.as_nanos())
    }

    /// Its folder's name, without the ending that bare repositories are given.
    pub(super) fn name(&self) -> Option<String> {
        let name = self.home.file_name()?.to_string_lossy();
        match name.strip_suffix(".git") {
            Some(stem) if self.home == self.common => Some(stem.to_owned()),
            _ => Some(name.into_owned()),
        }
    }

    /// None if HEAD is detached, or is kept in a reftable, for which the file names `.invalid`.
    pub(super) fn branch(&self) -> Option<String> {
        let head = text_of(&self.git_folder.join("HEAD"));
        head.trim().strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(str::to_owned)
    }

    /// None if there is no commit yet, or references are kept in a reftable.
    pub(super) fn head_commit(&self) -> Option<String> {
        let head = text_of(&self.git_folder.join("HEAD"));
        let Some(name) = head.trim().strip_prefix("ref: ") else { return Some(head.trim().to_owned()) };
        let loose = Some(text_of(&self.common.join(name)).trim().to_owned()).filter(|hash| !hash.is_empty());
        let packed = || {
            let all = text_of(&self.common.join("packed-refs"));
            all.lines()
                .filter_map(|line| line.split_once(' '))
                .find(|(_, own)| *own == name)
                .map(|(hash, _)| hash.to_owned())
        };
        loose.or_else(packed).filter(|hash| !hash.starts_with("ref:"))
    }

    /// Their folders, checked out or not.
    pub fn submodules(&self) -> Vec<PathBuf> {
        values_of("path", &self.work_tree.join(".gitmodules")).iter().map(|path| self.work_tree.join(path)).collect()
    }

    pub(super) fn superproject(&self) -> Option<Self> {
        Self::containing(self.work_tree.parent()?).filter(|outer| outer.submodules().contains(&self.work_tree))
    }
}

/// The repositories directly inside `folder`, one for each clone.
pub(super) fn children(folder: &Path) -> Vec<Repository> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(CHILDREN_SCANNED);
    let mut children: Vec<Repository> = entries
        .filter(|entry| {
            entry.file_name().to_str().is_some_and(|name| !name.starts_with('.') && !NOT_PROJECTS.contains(&name))
        })
        .filter_map(|entry| Repository::at(&entry.path()))
        .collect();
    children.sort_by(|a, b| (&a.common, &a.work_tree).cmp(&(&b.common, &b.work_tree)));
    children.dedup_by(|a, b| a.common == b.common);
    children
}

pub(super) fn only_child(folder: &Path) -> Result<Option<Repository>> {
    let mut children = children(folder);
    if children.len() > 1 {
        let names: Vec<_> =
            children.iter().filter_map(|child| child.work_tree.file_name()).map(|n| n.to_string_lossy()).collect();
        return Err(Error::new(
            Code::AmbiguousProject,
            format!("this folder holds several projects: {}", names.join(", ")),
        ));
    }
    Ok(children.pop())
}

/// The folder above `plain`, which no repository owns, whose ignore rules are for the user's dotfiles.
pub(crate) fn dotfiles_above(plain: &Path) -> Option<PathBuf> {
    // Their repository is often kept elsewhere, and then only its rules show.
    let home = || {
        user_home()
            .filter(|home| plain != home && plain.starts_with(home) && ignores_everything(&home.join(".gitignore")))
    };
    Repository::containing(plain).map(|found| found.work_tree).or_else(home)
}

pub(crate) fn user_home() -> Option<PathBuf> {
    dunce::canonicalize(std::env::home_dir()?).ok()
}

fn git_folder_of(work_tree: &Path) -> Option<PathBuf> {
    let mut git = work_tree.join(".git");
    if git.is_file() {
        git = work_tree.join(fs::read_to_string(&git).ok()?.strip_prefix("gitdir:")?.trim());
    }
    if !git.join("HEAD").exists() {
        return None;
    }
    dunce::canonicalize(git).ok()
}

/// Git moves the setting to the second file once a worktree has settings of its own.
fn is_bare(git_folder: &Path) -> bool {
    let mut values =
        ["config", "config.worktree"].into_iter().flat_map(|file| values_of("bare", &git_folder.join(file)));
    values.any(|value| value.eq_ignore_ascii_case("true"))
}

fn ignores_everything(rules: &Path) -> bool {
    text_of(rules).lines().any(|line| matches!(line.trim_end().trim_start_matches('/'), "*" | "**" | "*/" | "**/*"))
}

/// A key's values in any section of one of git's settings files.
fn values_of(key: &str, file: &Path) -> Vec<String> {
    let text = text_of(file);
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let values = pairs.filter(|(name, _)| name.trim().eq_ignore_ascii_case(key));
    values.map(|(_, value)| value.trim().trim_matches('"').to_owned()).collect()
}

/// Empty if it is no regular file, or cannot be read.
fn text_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    if path.is_file()
        && let Ok(file) = fs::File::open(path)
    {
        let _ = decode(file.take(1 << 20)).read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
