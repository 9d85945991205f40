//! `why`: from lines of code to the notes that are pinned there and the conversations that wrote them.
//!
//! The caller blames its own file, and sends the store only hashes of lines.

mod exchange;
mod links;
mod origins;

pub(crate) use origins::FindOrigins;

use keepsake_model::{Code, Error, Evidence, GitCommit, LineHashes, Lines, Millis, Result, TurnExcerpt, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{Blamed, CallerFiles, Repository, Worktree, path_in_project, split_lines};
use crate::support::paths::slashed;
use links::{BlamedLines, HashedLine};

/// Says why code is as it is: the notes pinned there, and the conversations that wrote it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct WhyCode {
    /// `PATH`, `PATH:LINE` or `PATH:FROM-TO`. Lines need the caller's working tree.
    pub path: String,
    /// The most conversations to give, from 1 to 100. Default 5.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CodeStory {
    /// From the project's root.
    pub path: String,
    pub lines: Option<Lines>,
    /// Up to 20, those on lines before those on the whole file.
    pub notes: Vec<Evidence>,
    /// Best first. For a whole file, those whose lines have all gone come last.
    pub origins: Vec<Origin>,
    pub more_origins: usize,
    /// The lines, other than blank ones, that no known conversation wrote, and up to five of their commits.
    pub unknown_lines: usize,
    pub unknown_commits: Vec<GitCommit>,
}

/// A conversation that wrote some of the code.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Origin {
    pub session_id: String,
    pub title: Option<String>,
    pub host: Option<String>,
    pub branch: Option<String>,
    /// Of the edit that wrote the most.
    pub time: Option<Millis>,
    /// Those that it wrote, as they are numbered now.
    pub lines: Vec<Lines>,
    /// Absent if that edit is not committed, or nothing is left of it.
    pub commit: Option<GitCommit>,
    /// What the agent had just said, if the request is too short to stand alone.
    pub before: Option<TurnExcerpt>,
    /// What was asked before that edit.
    pub request: Option<TurnExcerpt>,
    /// The agent's last word on that request.
    pub conclusion: Option<TurnExcerpt>,
}

impl Perform for WhyCode {
    type Output = CodeStory;

    fn perform(self, context: &Context) -> Result<CodeStory> {
        let limit = check::number("limit", self.limit, 1..=100, 5)?;
        let tree = Worktree::of(context);
        let whole = path_in_project(context, &self.path)?;
        let is_there = |path: &str| tree.as_ref().is_some_and(|tree| tree.project().root().join(path).exists());
        let (typed, lines) = if is_there(&whole) { (self.path.as_str(), None) } else { split_lines(&self.path) };
        let path = path_in_project(context, typed)?;
        let blamed = match (&tree, lines) {
            (Some(tree), _) if lines.is_some() || tree.project().root().join(&path).is_file() => {
                blame(tree, &path, lines).map_err(|error| error.at(check::preview(typed, 200)))?
            }
            (None, Some(_)) => {
                return Err(Error::new(Code::LocalOnly, "lines can be traced only from inside their project")
                    .with_next("Run `keepsake why` there, or leave out the lines."));
            }
            _ => Vec::new(),
        };
        let is_missing = tree.is_some() && !is_there(&path);
        let mut story = context.at_store(FindOrigins { path, lines, blamed, limit })?;
        if let Some(tree) = &tree {
            tree.summarise(&mut story.notes);
        }
        if is_missing && story.notes.is_empty() && story.origins.is_empty() {
            let error = Error::from(std::io::Error::from(std::io::ErrorKind::NotFound));
            return Err(error.at(check::preview(typed, 200)));
        }
        Ok(story)
    }
}

/// The commits that last changed the lines, each with all that it left in the file.
fn blame(tree: &Worktree, path: &str, lines: Option<Lines>) -> Result<Vec<BlamedLines>> {
    let text = tree
        .contents(path)
        .map_err(|error| error.with_next("Name a file of this project that git does not ignore."))?;
    let texts: Vec<&str> = text.lines().collect();
    if let Some(Lines { from, to }) = lines
        && (from == 0 || from > to || from > texts.len())
    {
        return Err(Error::invalid(format!("lines {from}-{to} are not within the file's {}", texts.len())));
    }
    let root = tree.project().root();
    let file = root.join(path);
    // In a submodule, git names the file from the submodule's own root.
    let repository = Repository::containing(&file).filter(|repository| repository.work_tree.starts_with(root));
    let mut commits = vec![Blamed { lines: (1..=texts.len()).collect(), ..Blamed::default() }];
    let mut folder = std::path::Path::new("");
    if let Some(repository) = &repository {
        folder = repository.work_tree.strip_prefix(root).unwrap_or(folder);
        match repository.blame(&file)? {
            Some(blamed) => commits = blamed,
            None => commits[0].names = repository.deleted_files()?,
        }
    }
    commits.retain(|blamed| lines.is_none_or(|asked| blamed.lines.iter().any(|line| asked.contains(*line))));

    let hashed = |number: &usize| {
        let text = texts.get(number.checked_sub(1)?)?;
        Some(HashedLine { number: *number, hash: LineHashes::of_line(text), is_blank: text.trim().is_empty() })
    };
    let with_hashes = |blamed: Blamed| BlamedLines {
        names: blamed.names.iter().map(|name| slashed(&folder.join(name))).chain([path.to_owned()]).collect(),
        lines: blamed.lines.iter().filter_map(hashed).collect(),
        commit: blamed.commit,
    };
    Ok(commits.into_iter().map(with_hashes).collect())
}
