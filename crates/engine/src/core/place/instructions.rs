//! The files in which a project tells agents how to work, such as CLAUDE.md and AGENTS.md.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use keepsake_model::{FilePin, Lines, with_plain_line_ends};

use super::project::Project;
use super::repository::Repository;
use crate::support::code::FileText;
use crate::support::paths::slashed;
use crate::support::text::read_up_to;

/// Hosts read these in any folder.
const NAMES: &[&str] = &["CLAUDE.md", "AGENTS.md", "GEMINI.md", "CLAUDE.local.md", "AGENTS.override.md"];
const AT_ROOT: &[&str] =
    &[".claude/CLAUDE.md", ".github/copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules"];
const FOLDERS: &[&str] = &[".claude/rules", ".cursor/rules", ".github/instructions", ".clinerules"];
/// Those in here are samples, and speak of other projects.
const SAMPLE_FOLDERS: &[&str] = &["examples", "fixtures", "testdata", "templates", "vendor", "node_modules"];
const MOST_FILES: usize = 100;
const MOST_BYTES: usize = 1 << 20;
const MOST_NAMED: usize = 3;
const COMMITS_SEARCHED: &str = "--max-count=2000";

pub(crate) struct InstructionFile {
    /// From the project's root.
    pub path: String,
    pub text: String,
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}

fn has_name(path: &str) -> bool {
    NAMES.iter().any(|name| path.rsplit('/').next().is_some_and(|own| own.eq_ignore_ascii_case(name)))
}

/// Whether `line` gives `words` whole, and not as a warning, so that `npm test` is not found in `pnpm test:unit`.
fn holds(line: &str, words: &str) -> bool {
    let is_of_word = |c: char| c.is_alphanumeric() || "-_".contains(c);
    line.match_indices(words).any(|(at, _)| {
        let after = &line[at + words.len()..];
        let before = line[..at].rsplit([';', ',']).next().unwrap_or_default().to_lowercase();
        let warns_of_it =
            before.split_whitespace().any(|word| matches!(word, "never" | "not" | "don't" | "avoid" | "instead"));
        !warns_of_it
            && !line[..at].ends_with(is_of_word)
            && !after.trim_start_matches([':', '.']).starts_with(is_of_word)
    })
}

impl Project {
    fn git_paths(&self, arguments: &[&str]) -> Vec<String> {
        let repository = self.repository().filter(|_| self.is_repository());
        let listed = repository.and_then(|repository| Repository::git(repository, self.root(), arguments).ok()?);
        listed.unwrap_or_default().split_terminator('\0').map(|path| path.trim_start().to_owned()).collect()
    }

    /// From the root, whether or not they are on disk.
    pub(crate) fn tracked_files(&self) -> Vec<String> {
        self.git_paths(&["ls-files", "-z"])
    }

    /// Those that its recent commits deleted or moved away.
    pub(crate) fn deleted_files(&self) -> Vec<String> {
        let log = ["log", "-z", COMMITS_SEARCHED, "--format=", "--name-status", "--no-renames", "--relative"];
        let fields = self.git_paths(&[&log[..], &["--no-show-signature"]].concat());
        fields.chunks_exact(2).filter(|change| change[0] == "D").map(|change| change[1].clone()).collect()
    }

    /// A link is followed only within the project, and a file that has several names is given once.
    pub(crate) fn instruction_files(&self) -> Vec<InstructionFile> {
        let root = self.root();
        let mut paths: Vec<String> = names_in(root).into_iter().filter(|name| has_name(name)).collect();
        paths.extend(AT_ROOT.iter().map(|path| (*path).to_owned()));
        for folder in FOLDERS {
            paths.extend(names_in(&root.join(folder)).iter().map(|name| format!("{folder}/{name}")));
        }
        let patterns: Vec<String> = NAMES.iter().map(|name| format!("*/{name}")).collect();
        let arguments: Vec<&str> =
            ["ls-files", "-z", "--"].into_iter().chain(patterns.iter().map(String::as_str)).collect();
        let is_own = |path: &String| !path.split('/').any(|folder| SAMPLE_FOLDERS.contains(&folder));
        paths.extend(self.git_paths(&arguments).into_iter().filter(is_own));

        let mut seen = HashSet::new();
        let read = |path: String| {
            let real = dunce::canonicalize(root.join(path)).ok().filter(|real| real.is_file())?;
            let path = slashed(real.strip_prefix(root).ok()?);
            let text = with_plain_line_ends(&read_up_to(File::open(&real).ok()?, MOST_BYTES).ok()?);
            seen.insert(real).then_some(InstructionFile { path, text })
        };
        paths.into_iter().filter_map(read).take(MOST_FILES).collect()
    }

    /// In each file, the first line that holds any of these, which are tried in order.
    pub(super) fn instructions_holding(&self, suspects: &[String]) -> Vec<FilePin> {
        let pin = |file: InstructionFile| {
            let line_of = |words: &String| file.text.lines().position(|line| !words.is_empty() && holds(line, words));
            let line = suspects.iter().find_map(line_of)? + 1;
            FileText::new(&file.path, file.text).pin(&file.path, Some(Lines { from: line, to: line }), "").ok()
        };
        self.instruction_files().into_iter().filter_map(pin).take(MOST_NAMED).collect()
    }
}
