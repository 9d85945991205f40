//! File premises: a note pinned to text in a repository, by its hashes alone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Error, Lines, Millis, Result, check};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FilePin {
    /// From the repository's root, with forward slashes.
    pub path: String,
    /// Where the text was when it was pinned. Absent for the whole file.
    pub lines: Option<Lines>,
    pub hash: String,
    /// More hashes, by which the text is known after changes that do not matter, and found after those that do.
    /// Evidence leaves out this and `blob`.
    pub fingerprint: Option<String>,
    /// The start of git's id for the file as it was.
    pub blob: Option<String>,
}

/// The same text in the same place is the same pin, whatever has happened around it.
impl PartialEq for FilePin {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, self.lines, &self.hash) == (&other.path, other.lines, &other.hash)
    }
}

impl Eq for FilePin {}

impl FilePin {
    pub fn check(&self) -> Result<()> {
        check::text("a pin's path", &self.path, 4096)?;
        check::text("a pin's hash", &self.hash, 64)?;
        check::optional_text("a pin's fingerprint", &self.fingerprint, 512)?;
        check::optional_text("a pin's blob", &self.blob, 64)?;
        if self.lines.is_some_and(|lines| lines.from == 0 || lines.from > lines.to) {
            return Err(Error::invalid("a pin's lines must count from 1, and not run backwards"));
        }
        Ok(())
    }

    pub fn drop_fingerprint(&mut self) {
        (self.fingerprint, self.blob) = (None, None);
    }

    /// `PATH`, `PATH:LINE` or `PATH:FROM-TO`.
    pub fn place(&self) -> String {
        place(&self.path, self.lines)
    }
}

fn place(path: &str, lines: Option<Lines>) -> String {
    match lines {
        Some(lines) => format!("{path}:{lines}"),
        None => path.to_owned(),
    }
}

/// How a file that evidence rests on stands in the caller's working tree.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FilePremise {
    pub path: String,
    pub state: FileState,
    /// Its path now, if it has been renamed.
    pub moved_to: Option<String>,
    /// Those that were pinned, unless they are current and stand there still.
    pub lines: Option<Lines>,
    /// One line that says what has changed.
    pub summary: Option<String>,
    /// Where the pinned code stands now, if that is certain. This and what follows are not given within a budget.
    pub lines_now: Option<Lines>,
    /// For lines that are gone: the one other place that has the same. It may be where they went, or a copy.
    pub same_at: Option<String>,
    /// From the code as it was pinned to the code now, if git has the former.
    pub diff: Option<String>,
    /// In place of a diff: the text of `lines_now`, or else of `lines`, as it is now.
    pub text: Option<String>,
    /// Those that changed the code since, the latest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<GitCommit>,
    /// In their place, if no commit of this branch has the code as it was pinned: the one that last changed it.
    pub last_commit: Option<GitCommit>,
    /// Some of the change is not committed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncommitted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GitCommit {
    pub hash: String,
    pub subject: String,
    pub authored_at: Millis,
    /// Later than that, if it was rebased or amended.
    pub committed_at: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileState {
    /// The text is still there, though it may have moved, or changed its spacing.
    Current,
    Changed,
    Missing,
    /// A hook had no time to read it, or nothing says how it was.
    Unchecked,
}

impl FileState {
    pub fn has_changed(self) -> bool {
        matches!(self, Self::Changed | Self::Missing)
    }
}

impl FilePremise {
    pub fn new(path: &str, state: FileState) -> Self {
        Self {
            path: path.to_owned(),
            state,
            moved_to: None,
            lines: None,
            summary: None,
            lines_now: None,
            same_at: None,
            diff: None,
            text: None,
            commits: Vec::new(),
            last_commit: None,
            uncommitted: false,
        }
    }

    /// False if it is current, under the name that it had.
    pub fn is_news(&self) -> bool {
        self.state != FileState::Current || self.moved_to.is_some()
    }

    pub fn path_now(&self) -> &str {
        self.moved_to.as_ref().unwrap_or(&self.path)
    }

    /// Where the code stands now or, if that is not known, the lines at which it stood.
    pub fn place_now(&self) -> String {
        place(self.path_now(), self.lines_now.or(self.lines))
    }
}

impl std::fmt::Display for FilePremise {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let state = match self.state {
            FileState::Current => "is unchanged",
            FileState::Changed => "has changed",
            FileState::Missing => "is missing",
            FileState::Unchecked => "was not checked",
        };
        let path = check::preview(&self.path, 200);
        match self.moved_to.as_deref().map(|moved| check::preview(moved, 200)) {
            Some(moved) if self.state == FileState::Current => write!(f, "{path} is now {moved}")?,
            Some(moved) => write!(f, "{moved} (once {path}) {state}")?,
            None => write!(f, "{path} {state}")?,
        }
        match &self.summary {
            Some(summary) => write!(f, " ({})", check::preview(summary, 300)),
            None => Ok(()),
        }
    }
}

pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
