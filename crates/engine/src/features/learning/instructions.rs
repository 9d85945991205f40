//! Paths that a project's instructions name, and that are no longer there.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use keepsake_model::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rules::LazyRegex;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{CallerFiles, Target, Worktree, split_lines};
use crate::memory::spaces::GetSpace;

const MOST_LISTED: usize = 100;

/// The line knows that the path is not there.
static DISCLAIMER: LazyRegex = LazyRegex::new(concat!(
    r"\b(?:removed|deleted|no longer|former(?:ly)?|legacy|deprecated|replace[sd]|renamed|moved|used to|not exist",
    r"|(?:re)?creat(?:e|es|ed|ing)|generat(?:e|es|ed|ing)|if (?:present|it exists)|optional)\b",
));
static EXAMPLE: LazyRegex =
    LazyRegex::new(r"\b(?:examples?|e\.g|such as|like|branch(?:es)?|add|new|writ(?:e|es|ten)|outputs?)(?:[ ,.:]|$)");

/// Lists the paths that CLAUDE.md, AGENTS.md and the like name, and that no longer exist in your checkout.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnCheckInstructions {}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct InstructionReport {
    /// The first 100. Empty if the space is another project's.
    pub missing: Vec<MissingPath>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MissingPath {
    /// The instruction file, from the project's root.
    pub file: String,
    pub line: usize,
    /// As the file spells it.
    pub path: String,
}

struct Mention<'a> {
    path: &'a str,
    /// It is in code marks, or is a link's target.
    is_marked: bool,
}

fn mentions(line: &str) -> impl Iterator<Item = Mention<'_>> {
    let words = line.split(|c: char| c.is_whitespace() || "`'\"(),;|=".contains(c));
    let mut is_in_code = false;
    words.filter_map(move |word| {
        let before = &line[..word.as_ptr() as usize - line.as_ptr() as usize];
        // Every backtick starts a word, if only an empty one.
        is_in_code ^= before.ends_with('`');
        let is_marked = is_in_code || before.ends_with("](");
        let path = split_lines(word.trim_end_matches(['.', ':', '!', '?'])).0.split('#').next()?;
        let path = path.trim_start_matches('@').trim_start_matches("./");
        let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        let is_relative = path.trim_end_matches('/').split('/').all(|part| !matches!(part, "" | "." | ".."));
        // In prose, "docs/examples" means either.
        let signs = path.matches(['/', '.']).count() + usize::from(is_marked) + usize::from(path.ends_with('/'));
        let is_path = signs >= 2 && (is_marked || path.contains('/'));
        (is_plain && is_relative && is_path).then_some(Mention { path, is_marked })
    })
}

/// Files and their folders, by each way of ending their paths. Instructions leave out what a heading has said.
struct Endings(HashMap<String, Vec<String>>);

impl Endings {
    fn of(files: &[String], wanted: &HashSet<&str>) -> Self {
        let mut endings = HashMap::<String, Vec<String>>::new();
        let mut seen = HashSet::new();
        for file in files {
            let folders = file.match_indices('/').map(|(at, _)| &file[..at]);
            for path in folders.chain([file.as_str()]).filter(|path| seen.insert(*path)) {
                let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
                for ending in starts.map(|start| &path[start..]).filter(|ending| wanted.contains(ending)) {
                    endings.entry(ending.to_owned()).or_default().push(path.to_owned());
                }
            }
        }
        Self(endings)
    }

    fn paths(&self, ending: &str) -> &[String] {
        self.0.get(ending).map_or(&[], Vec::as_slice)
    }
}

/// Imports name a file without its extension.
fn is_module(path: &Path) -> bool {
    let mut siblings = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    siblings.any(|entry| entry.path().file_stem() == path.file_name())
}

fn missing_paths(tree: &Worktree) -> Vec<MissingPath> {
    let project = tree.project();
    let files = project.instruction_files();
    let exists = |path: &Path| project.root().join(path).exists();
    let mut doubts = Vec::new();
    for file in &files {
        let folder = Path::new(&file.path).parent().unwrap_or(Path::new(""));
        for (number, line) in (1..).zip(file.text.lines()).filter(|(_, line)| !DISCLAIMER.matches(line)) {
            for mention in mentions(line) {
                let places = [Path::new(mention.path).to_owned(), folder.join(mention.path)];
                if !places.iter().any(|place| exists(place) || is_module(&project.root().join(place))) {
                    doubts.push((file, number, line, mention, places));
                }
            }
        }
    }
    let wanted: HashSet<&str> = doubts.iter().map(|(.., mention, _)| mention.path.trim_end_matches('/')).collect();
    let tracked = LazyCell::new(|| Endings::of(&project.tracked_files(), &wanted));
    let deleted = LazyCell::new(|| Endings::of(&project.deleted_files(), &wanted));
    let is_ignored = |path: &Path| [false, true].iter().any(|is_folder| tree.is_ignored(path, *is_folder));

    let mut missing = Vec::new();
    let mut seen = HashSet::new();
    for (file, number, line, Mention { path, is_marked }, places) in &doubts {
        let ending = path.trim_end_matches('/');
        if tracked.paths(ending).iter().any(|path| exists(path.as_ref()) || tree.leaves_out(path)) {
            continue;
        }
        let mut earlier = tracked.paths(ending).iter().chain(deleted.paths(ending));
        // A name alone may be that of any file, in any project.
        let was_there = earlier.any(|old| (ending.contains('/') || old == ending) && !is_ignored(old.as_ref()));
        let is_in_folder = |place: &Path| ending.contains('/') && place.parent().is_some_and(exists);
        let should_be_there = *is_marked && !EXAMPLE.matches(line) && places.iter().any(|place| is_in_folder(place));
        if (was_there || (should_be_there && !places.iter().any(|place| is_ignored(place))))
            && !ending.starts_with(".git/")
            && seen.insert((&file.path, ending))
        {
            missing.push(MissingPath { file: file.path.clone(), line: *number, path: (*path).to_owned() });
        }
    }
    missing.truncate(MOST_LISTED);
    missing
}

impl Perform for LearnCheckInstructions {
    type Output = InstructionReport;

    fn perform(self, context: &Context) -> Result<InstructionReport> {
        let (Some(tree), Some(project)) = (Worktree::of(context), context.project()) else {
            return Ok(InstructionReport::default());
        };
        let space_of = |target| context.unkeyed().to(target).run(GetSpace::default()).map(|found| found.space.id).ok();
        let is_own = matches!(context.target, Target::Project(_))
            || space_of(context.target.clone()) == space_of(Target::Project(project.clone()));
        Ok(InstructionReport { missing: if is_own { missing_paths(&tree) } else { Vec::new() } })
    }
}
