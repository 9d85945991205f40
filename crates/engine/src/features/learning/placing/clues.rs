//! What a transcript shows of the project that it worked in, and how well a project on disk bears that out.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use keepsake_model::{Deed, LineHashes};

use super::super::rules;
use super::super::transcript::{About, TranscriptEntry};
use crate::core::place::{Project, normalise};
use crate::support::paths::{is_absolute, is_under, tidy};
use crate::support::text::read_up_to;

const MOST_FILES: usize = 60;
const MOST_COMMITS: usize = 40;
const LINES_FOR_EACH_FILE: usize = 40;
/// So many lines, in the files that they were added to, are no chance.
const TELLING_LINES: usize = 8;

#[derive(Default)]
pub(super) struct Clues {
    /// Tidy. Empty if it is not recorded.
    pub folder: String,
    remote: Option<String>,
    commits: Vec<String>,
    /// By absolute path, with the hashes of lines that were added.
    files: BTreeMap<String, HashSet<String>>,
}

/// A folder of the transcript's that stands for a project's root, and what the project has of the files beneath it.
pub(super) struct Overlay {
    pub root: String,
    files: Vec<String>,
}

impl Clues {
    pub fn new(about: &About) -> Self {
        let is_hash =
            |hash: &String| hash.len() >= 7 && hash.len() <= 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        Self {
            folder: about.folder.as_deref().map(tidy).unwrap_or_default(),
            remote: about.remote.clone(),
            commits: about.commit.clone().filter(is_hash).into_iter().collect(),
            files: BTreeMap::new(),
        }
    }

    /// Grows with what there is to go by.
    pub fn count(&self) -> usize {
        self.files.len()
    }

    pub fn note(&mut self, entry: &TranscriptEntry) {
        match entry {
            TranscriptEntry::ToolCall { name, arguments, .. } | TranscriptEntry::Attempt { name, arguments } => {
                self.note_file(rules::path_in(arguments), &[]);
                for edit in rules::file_edits(name, arguments) {
                    self.note_file(&edit.path, &edit.added);
                }
            }
            TranscriptEntry::ToolResult { output, .. } if self.commits.len() < MOST_COMMITS => {
                let hash = |deed| if let Deed::Commit { hash, .. } = deed { Some(hash) } else { None };
                self.commits.extend(rules::commits_in(output).into_iter().filter_map(hash));
            }
            _ => {}
        }
    }

    fn note_file(&mut self, path: &str, lines: &[String]) {
        let absolute = tidy(&if is_absolute(path) { path.to_owned() } else { format!("{}/{path}", self.folder) });
        let has_room = self.files.len() < MOST_FILES || self.files.contains_key(&absolute);
        if has_room && !path.is_empty() && absolute != self.folder {
            let hashes = self.files.entry(absolute).or_default();
            let room = LINES_FOR_EACH_FILE.saturating_sub(hashes.len());
            hashes.extend(lines.iter().filter_map(|line| LineHashes::of_line(line)).take(room));
        }
    }

    /// The root under which most files are found: the folder, one above it, or the project's own within it.
    pub fn overlay(&self, project: &Project) -> Option<Overlay> {
        let own_root = tidy(&project.root().display().to_string());
        let mut found = BTreeMap::<&str, Vec<String>>::new();
        for path in self.files.keys() {
            for (slash, _) in path.match_indices('/') {
                let (root, relative) = (&path[..slash], &path[slash + 1..]);
                let may_be_root = self.folder.is_empty() || is_under(&self.folder, root) || root == own_root;
                if may_be_root
                    && !relative.is_empty()
                    && !is_absolute(relative)
                    && project.root().join(relative).is_file()
                {
                    found.entry(root).or_default().push(path.clone());
                }
            }
        }
        let (root, files) = found.into_iter().max_by_key(|(root, files)| (files.len(), root.len()))?;
        Some(Overlay { root: root.to_owned(), files })
    }

    fn files_under(&self, folder: &str) -> usize {
        self.files.keys().filter(|path| is_under(path, folder)).count()
    }

    /// Whether its remote, its name together with its files, or the lines in them, leave no doubt.
    pub fn prove(&self, project: &Project) -> bool {
        let is_hosted_there = self.remote.as_ref().and_then(|url| project.is_hosted_at(url));
        if is_hosted_there == Some(true) {
            return true;
        }
        let Some(overlay) = self.overlay(project) else { return false };
        let has_most_files = overlay.files.len() >= 2 && 2 * overlay.files.len() >= self.files_under(&overlay.root);
        let is_named = last_names(&overlay.root).any(|name| names_of(project).any(|own| has_word(&name, &own)));
        (has_most_files && is_named && is_hosted_there.is_none()) || self.lines_in(project, &overlay) >= TELLING_LINES
    }

    fn lines_in(&self, project: &Project, overlay: &Overlay) -> usize {
        let count = |path: &String| {
            let added = self.files.get(path).filter(|added| !added.is_empty())?;
            let file = std::fs::File::open(project.root().join(&path[overlay.root.len() + 1..])).ok()?;
            let text = read_up_to(file, 1 << 20).ok()?;
            let held: HashSet<String> = text.lines().filter_map(LineHashes::of_line).collect();
            Some(added.intersection(&held).count())
        };
        overlay.files.iter().filter_map(count).sum()
    }

    pub fn has_commit_of(&self, project: &Project) -> bool {
        project.has_any_commit(&self.commits.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Whether the folder has the project's name, or is one of its worktrees by name, and nothing speaks against it.
    pub fn is_named_after(&self, project: &Project) -> bool {
        let is_its = |name: &str, own: &str| {
            name.strip_prefix(own)
                .is_some_and(|rest| matches!(rest.trim_start_matches(['-', '.', '_']), "" | "worktrees" | "wt"))
        };
        last_names(&self.folder).any(|name| names_of(project).any(|own| is_its(&name, &own)))
            && self.remote.as_ref().and_then(|url| project.is_hosted_at(url)) != Some(false)
            && (self.files_under(&self.folder) < 3 || self.overlay(project).is_some())
    }
}

/// Tools keep worktrees as `PROJECT/NAME`, or `PROJECT/.worktrees/NAME`, or one level deeper.
fn last_names(folder: &str) -> impl Iterator<Item = String> {
    folder.rsplit('/').take(4).filter_map(normalise)
}

fn names_of(project: &Project) -> impl Iterator<Item = String> {
    let folder_name = Path::file_name(project.home()).and_then(|name| normalise(name.to_str()?));
    [project.name().to_owned()].into_iter().chain(folder_name)
}

/// As `shop-fix-login` and `shop2` have `shop`.
fn has_word(name: &str, word: &str) -> bool {
    let stands_alone = |(start, _): (usize, &str)| {
        !name[..start].ends_with(char::is_alphabetic) && !name[start + word.len()..].starts_with(char::is_alphabetic)
    };
    name.match_indices(word).any(stands_alone)
}
