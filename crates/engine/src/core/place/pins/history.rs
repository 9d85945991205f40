//! What git has of a project's files as they were. Paths are from the project's root, in a submodule too.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::{Duration, Instant};

use keepsake_model::redact::redacted;
use keepsake_model::{GitCommit, Millis, json};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::super::git::git_command;
use super::super::project::Project;
use super::super::repository::Repository;
use super::cache::GitCache;
use super::objects::ObjectReader;
use crate::support::code::FileText;
use crate::support::paths::{is_within, slashed};

/// How many of a file's commits are searched.
const MOST_VERSIONS: &str = "-100";
/// Enough of a blob's id to tell it from any other.
const BLOB_DIGITS: usize = 16;
const KEPT_BYTES: usize = 32 << 20;
/// A hook walks history only while it has this much of its time for git left, which the files themselves need.
const TIME_KEPT_BACK: Duration = Duration::from_millis(300);

/// What one commit did to a file.
pub(super) struct FileVersion {
    pub commit: GitCommit,
    /// The ids of its blobs.
    pub before: String,
    pub after: String,
}

#[derive(Clone)]
pub(super) struct PastText {
    pub blob: String,
    pub text: Rc<FileText>,
}

pub(in super::super) struct GitHistory {
    /// None if the project is no repository.
    root: Option<PathBuf>,
    deadline: Option<Instant>,
    /// By work tree.
    readers: RefCell<HashMap<PathBuf, ObjectReader>>,
    /// By path and name.
    texts: RefCell<HashMap<(String, String), Option<PastText>>>,
    kept_bytes: Cell<usize>,
    versions: RefCell<HashMap<String, Rc<[FileVersion]>>>,
    /// These two are by work tree.
    caches: RefCell<HashMap<PathBuf, GitCache>>,
    uncommitted: RefCell<HashMap<PathBuf, Vec<String>>>,
}

/// A file in the repository that holds it.
pub(super) struct Tracked<'a> {
    root: &'a Path,
    pub repository: Repository,
    /// From that repository's root.
    pub path: String,
}

impl Tracked<'_> {
    fn command(&self) -> Command {
        let mut git = git_command(&self.repository.work_tree);
        // A partial clone would fetch what it lacks.
        git.env("GIT_NO_LAZY_FETCH", "1");
        git.args([
            "--literal-pathspecs",
            "--no-optional-locks",
            "-c",
            "log.showSignature=false",
            "-c",
            "log.follow=false",
        ]);
        git
    }

    /// None if git has no answer.
    pub fn git(&self, arguments: &[&str]) -> Option<String> {
        self.repository.output_of(self.command().args(arguments)).ok().flatten()
    }

    /// Another path of the same repository, from the project's root.
    pub fn in_project(&self, path: &str) -> Option<String> {
        self.repository.work_tree.join(path).strip_prefix(self.root).ok().map(slashed)
    }
}

impl GitHistory {
    pub fn of(project: &Project) -> Self {
        Self {
            root: project.is_repository().then(|| project.root().to_owned()),
            deadline: project.deadline(),
            readers: RefCell::default(),
            texts: RefCell::default(),
            kept_bytes: Cell::default(),
            versions: RefCell::default(),
            caches: RefCell::default(),
            uncommitted: RefCell::default(),
        }
    }

    pub(super) fn has_time(&self) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() + TIME_KEPT_BACK < deadline)
    }

    pub(super) fn tracked(&self, path: &str) -> Option<Tracked<'_>> {
        let root = self.root.as_deref().filter(|_| is_within(path))?;
        let file = root.join(path);
        let mut repository = Repository::containing(file.parent()?)?;
        repository.deadline = self.deadline;
        Some(Tracked { root, path: slashed(file.strip_prefix(&repository.work_tree).ok()?), repository })
    }

    /// What git will call the file as it is on disk, if it is committed so. Nothing is written.
    pub fn blob_of(&self, path: &str) -> Option<String> {
        let file = self.tracked(path)?;
        file.git(&["hash-object", "--", &file.path])?.get(..BLOB_DIGITS).map(str::to_owned)
    }

    /// A blob that the file once was.
    pub(super) fn blob(&self, path: &str, id: &str) -> Option<Rc<FileText>> {
        let is_id = id.bytes().all(|digit| digit.is_ascii_hexdigit()) && id.bytes().any(|digit| digit != b'0');
        Some(self.read(path, is_id.then_some(id)?)?.text)
    }

    pub(super) fn in_commit(&self, commit: &str, path: &str) -> Option<PastText> {
        let mut past = self.read(path, &format!("{commit}:{}", self.tracked(path)?.path))?;
        past.blob.truncate(BLOB_DIGITS);
        Some(past)
    }

    fn read(&self, path: &str, name: &str) -> Option<PastText> {
        let key = (path.to_owned(), name.to_owned());
        if let Some(known) = self.texts.borrow().get(&key) {
            return known.clone();
        }
        let file = self.tracked(path).filter(|file| !file.repository.is_past_deadline())?;
        let mut readers = self.readers.borrow_mut();
        let mut reader = readers.remove(&file.repository.work_tree).or_else(|| ObjectReader::start(file.command()))?;
        let read = reader.read(name);
        if read.is_ok() {
            readers.insert(file.repository.work_tree, reader);
        }
        let past = read.ok().flatten().map(|blob| {
            self.kept_bytes.set(self.kept_bytes.get() + blob.text.len());
            PastText { blob: blob.id, text: Rc::new(FileText::new(path, blob.text)) }
        });
        if past.is_none() || self.kept_bytes.get() <= KEPT_BYTES {
            self.texts.borrow_mut().insert(key, past.clone());
        }
        past
    }

    /// `question` must hold all that the answer depends on, but for the commits of the repository that holds `path`.
    pub(super) fn cached<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
        question: impl Serialize,
        ask: impl FnOnce() -> T,
    ) -> T {
        let Some(Tracked { repository, .. }) = self.tracked(path) else { return ask() };
        let key = json::fingerprint(&(path, question), 12);
        let with_cache = || {
            let load = || GitCache::load(&repository);
            RefMut::map(self.caches.borrow_mut(), |all| all.entry(repository.work_tree.clone()).or_insert_with(load))
        };
        if let Some(known) = with_cache().get(&key).and_then(|answer| T::deserialize(answer).ok()) {
            return known;
        }
        let answer = ask();
        // An answer that was cut short for time may be wrong.
        if self.has_time() {
            with_cache().insert(key, json::value(&answer));
        }
        answer
    }

    /// Those of its repository that are new since the last commit, staged or not.
    pub(super) fn uncommitted_files(&self, file: &Tracked) -> Vec<String> {
        let list = || {
            let options =
                ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"];
            let status = self.has_time().then(|| file.git(&options)).flatten().unwrap_or_default();
            let entries = status.split_terminator('\0').filter_map(|entry| entry.split_at_checked(3));
            entries
                .filter(|(state, _)| state.contains(['?', 'A']))
                .filter_map(|(_, path)| file.in_project(path))
                .collect()
        };
        self.uncommitted.borrow_mut().entry(file.repository.work_tree.clone()).or_insert_with(list).clone()
    }

    /// The latest first, under its earlier names too.
    pub(super) fn versions(&self, path: &str) -> Rc<[FileVersion]> {
        let list = || {
            let file = self.tracked(path).filter(|_| self.has_time())?;
            let options = ["--follow", "--root", "--raw", "--no-abbrev", "--no-color", "--format=%x01%H %at %ct %s"];
            let log = file.git(&[&["log", MOST_VERSIONS], &options[..], &["--", &file.path]].concat())?;
            Some(log.split('\u{1}').filter_map(parse_version).collect())
        };
        Rc::clone(self.versions.borrow_mut().entry(path.to_owned()).or_insert_with(|| list().unwrap_or_default()))
    }
}

/// A commit's line, and then `:MODE MODE BEFORE AFTER …`.
fn parse_version(entry: &str) -> Option<FileVersion> {
    let mut lines = entry.lines();
    let [hash, authored, committed, subject] = lines.next()?.splitn(4, ' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let [_, _, before, after, ..] = lines.find(|line| line.starts_with(':'))?.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let time = |seconds: &str| seconds.parse::<Millis>().unwrap_or_default().saturating_mul(1000);
    let commit = GitCommit {
        hash: hash.into(),
        subject: redacted(subject),
        authored_at: time(authored),
        committed_at: time(committed),
    };
    Some(FileVersion { commit, before: before.into(), after: after.into() })
}
