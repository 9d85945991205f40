//! What is kept of a tool call: which file it edited, or which command it ran and how that went.

use std::collections::{BTreeSet, HashSet};

use keepsake_model::check::preview;
use keepsake_model::redact::redacted;
use keepsake_model::{Deed, Fragment, LineHashes};
use serde_json::Value;

use super::LazyRegex;
use super::failures::cause;
use super::tools::{argument, command_line, is_editor, old_and_new, patch_in, patched_file, path_in, was_refused};

const COMMAND_CHARACTERS: usize = 300;
const MOST_FILES: usize = 100;
const MOST_COMMITS: usize = 20;

/// As git reports one: `[main (root-commit) 1a2b3c4] Subject`.
static COMMIT: LazyRegex = LazyRegex::new(r"(?m)^\[(?u:[^\]\n])+? ([0-9a-f]{7,40})\] ");

/// What a call would do to one file.
#[derive(Default)]
pub struct FileEdit {
    pub path: String,
    pub added: Vec<String>,
    removed: Vec<String>,
    /// Those of `added` with which a replacement starts or ends, and which may so be only part of a line.
    ends: Vec<String>,
    is_whole: bool,
}

impl FileEdit {
    fn of(path: &str) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    /// In a small edit, every line matters.
    fn fragments(&self) -> Vec<Fragment> {
        let is_small = self.added.len() <= Fragment::MOST;
        let short = self.added.iter().filter(|line| is_small && LineHashes::of_line(line).is_none());
        let all = self.ends.iter().chain(short).filter_map(|line| Fragment::of(line)).take(2 * Fragment::MOST);
        all.collect::<BTreeSet<_>>().into_iter().take(Fragment::MOST).collect()
    }
}

fn lines_only_in<'a>(text: &'a str, other: &'a str) -> impl Iterator<Item = String> {
    let kept: HashSet<&str> = other.lines().map(str::trim).collect();
    text.lines().filter(move |line| !kept.contains(line.trim())).map(str::to_owned)
}

pub fn file_edits(name: &str, arguments: &Value) -> Vec<FileEdit> {
    if !is_editor(name, arguments) {
        let command = command_line(name, arguments);
        return if command.contains("*** Begin Patch") { lines_of_patch(&command, None) } else { Vec::new() };
    }
    let path = Some(path_in(arguments)).filter(|path| !path.is_empty());
    let mut files = lines_of_patch(patch_in(arguments), path);
    if let Some(file) = files.first_mut().filter(|_| path.is_some()) {
        let whole = argument(arguments, &["content", "contents", "file_text"]);
        file.is_whole = !whole.is_empty();
        file.added
            .extend(whole.lines().chain(argument(arguments, &["new_source", "code_edit"]).lines()).map(str::to_owned));
        for edit in arguments["edits"].as_array().into_iter().flatten().chain([arguments]) {
            let (old, new) = old_and_new(edit);
            file.added.extend(lines_only_in(new, old));
            file.removed.extend(lines_only_in(old, new));
            let ends = [new.lines().next(), new.lines().next_back()].into_iter().flatten();
            file.ends.extend(ends.flat_map(|line| lines_only_in(line, old)));
        }
    }
    files
}

/// With `path`, the whole patch is of that file.
fn lines_of_patch(patch: &str, path: Option<&str>) -> Vec<FileEdit> {
    let mut files = Vec::from_iter(path.map(FileEdit::of));
    for line in patch.lines() {
        match (patched_file(line), files.last_mut()) {
            (Some(file), _) if path.is_none() => files.push(FileEdit::of(file)),
            (None, Some(file)) => {
                file.added.extend(line.strip_prefix('+').map(str::to_owned));
                file.removed.extend(line.strip_prefix('-').map(str::to_owned));
            }
            _ => {}
        }
    }
    files.truncate(MOST_FILES);
    files
}

/// What a call sets out to do. `place` gives a file's path as the project cites it.
pub fn deeds_intended(name: &str, arguments: &Value, place: impl Fn(&str) -> String) -> Vec<Deed> {
    let edit = |file: FileEdit| Deed::Edit {
        path: place(&file.path),
        added: LineHashes::of(file.added.iter().map(String::as_str)),
        removed: LineHashes::of(file.removed.iter().map(String::as_str)),
        fragments: file.fragments(),
        is_whole: file.is_whole,
    };
    let edits: Vec<Deed> = file_edits(name, arguments).into_iter().map(edit).collect();
    let command = command_line(name, arguments);
    if !edits.is_empty() || command.trim().is_empty() {
        return edits;
    }
    // What follows a here-document's first line is a file's content.
    let end = command.find("<<").and_then(|start| Some(start + command[start..].find('\n')?));
    let command = preview(&redacted(&command[..end.unwrap_or(command.len())]), COMMAND_CHARACTERS);
    vec![Deed::Command { command, ok: None, error: None }]
}

/// What came of them. `ok` is the rules' verdict, and `reported` the host's.
pub fn deeds_done(intended: Vec<Deed>, output: &str, ok: Option<bool>, reported: Option<bool>) -> Vec<Deed> {
    let mut done = Vec::new();
    for deed in intended {
        match deed {
            Deed::Command { command, .. } if reported == Some(true) || !was_refused(output) => {
                // The part that ran git may have been cut off.
                let may_commit = ["git", "<<", "…"].iter().any(|sign| command.contains(sign));
                let commits = if may_commit { commits_in(output) } else { Vec::new() };
                let error = (ok == Some(false)).then(|| cause(output)).filter(|line| !line.is_empty());
                done.push(Deed::Command { command, ok, error });
                done.extend(commits);
            }
            // An editor's output quotes the file, which may say anything.
            Deed::Edit { .. } if reported.or(ok) == Some(true) => done.push(deed),
            _ => {}
        }
    }
    done
}

pub fn commits_in(output: &str) -> Vec<Deed> {
    let reports = COMMIT.regex().into_iter().flat_map(|pattern| pattern.captures_iter(output));
    let commit = |report: regex::Captures| {
        let subject = preview(&redacted(output[report.get(0)?.end()..].lines().next()?), 200);
        (!subject.is_empty()).then(|| Deed::Commit { hash: report[1].to_owned(), subject })
    };
    reports.filter_map(commit).take(MOST_COMMITS).collect()
}
