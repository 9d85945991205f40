//! The caller's working tree, when it is on this machine.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use ignore::IncrementalIgnore;
use keepsake_model::{Code, Error, Evidence, FilePin, FilePremise, FileState, Lines, Result, Statement, check};

use super::binding::project_in_effect;
use super::checkout::Checkout;
use super::judge::CallerFiles;
use super::pins::{Detail, GitHistory, WrittenLines};
use super::project::Project;
use super::repository::dotfiles_above;
use crate::core::context::Context;
use crate::support::code::FileText;
use crate::support::paths::{is_within, slashed};
use crate::support::text::{decode, lossy};

const MOST_BYTES: u64 = keepsake_model::Body::MAX_BYTES as u64;
/// Under a deadline, files above the first size are judged only while they come to no more than the second.
const SMALL_BYTES: u64 = 256 << 10;
const LARGE_BYTES_IN_HASTE: u64 = 4 << 20;
/// How many words of a note are tried as paths.
const MOST_MENTIONS: usize = 200;

pub(crate) struct Worktree<'a> {
    context: &'a Context<'a>,
    outermost: &'a Arc<Project>,
    /// In a submodule it takes the store to say which project paths start from, so that waits until one is needed.
    project: OnceCell<&'a Project>,
    checkout: Checkout,
    history: OnceCell<GitHistory>,
    ignored: OnceCell<RefCell<Vec<IncrementalIgnore>>>,
    texts: RefCell<HashMap<String, Option<Rc<FileText>>>>,
    large_bytes_read: Cell<u64>,
}

fn unpinnable(cause: &str) -> Error {
    Error::new(Code::InvalidFile, cause).with_next("Pin a regular file of this repository that git does not ignore.")
}

/// Of `PATH`, `PATH:LINE` or `PATH:FROM-TO`.
pub(crate) fn split_lines(place: &str) -> (&str, Option<Lines>) {
    let line_number = |text: &str| text.trim().trim_start_matches('L').parse().ok();
    let Some((path, range)) = place.rsplit_once([':', '#']) else { return (place, None) };
    let (from, to) = range.split_once('-').unwrap_or((range, range));
    match (line_number(from), line_number(to)) {
        (Some(from), Some(to)) => (path, Some(Lines { from, to })),
        _ => (place, None),
    }
}

impl<'a> Worktree<'a> {
    /// None for a remote caller, whose paths mean nothing on this machine.
    pub fn of(context: &'a Context) -> Option<Self> {
        Self::at(context, context.project()?)
    }

    /// The same for a project other than the call's own.
    pub fn at(context: &'a Context, outermost: &'a Arc<Project>) -> Option<Self> {
        if context.caller.is_some() {
            return None;
        }
        Some(Self {
            context,
            outermost,
            project: OnceCell::new(),
            checkout: Checkout::until(outermost.deadline()),
            history: OnceCell::new(),
            ignored: OnceCell::new(),
            texts: RefCell::default(),
            large_bytes_read: Cell::default(),
        })
    }

    pub(super) fn history(&self) -> &GitHistory {
        self.history.get_or_init(|| GitHistory::of(self.project()))
    }

    /// Whether anything is at that path, even what may not be read.
    pub fn has_entry(&self, relative: &str) -> bool {
        is_within(relative) && self.project().root().join(relative).symlink_metadata().is_ok()
    }

    /// A file that this checkout does without is neither missing nor changed.
    pub fn leaves_out(&self, relative: &str) -> bool {
        self.checkout.leaves_out(&self.project().root().join(relative))
    }

    /// The file's path from the root, once links are resolved, if it may be read.
    fn admit(&self, path: &Path) -> Result<String> {
        let real = dunce::canonicalize(path)?;
        let relative = real.strip_prefix(self.project().root()).map_err(|_| unpinnable("it is outside the project"))?;
        let metadata = real.metadata()?;
        if !metadata.is_file() || metadata.len() > MOST_BYTES {
            return Err(unpinnable("it is not a regular file of at most 32 MiB"));
        }
        if relative.iter().any(|part| part.eq_ignore_ascii_case(".git"))
            || (self.is_ignored(relative, false) && !self.checkout.tracks_ignored(&real))
        {
            return Err(unpinnable("git ignores it"));
        }
        Ok(slashed(relative))
    }

    pub fn is_ignored(&self, relative: &Path, is_folder: bool) -> bool {
        let mut ignored = self.ignored.get_or_init(|| self.ignore_rules().into()).borrow_mut();
        ignored.iter_mut().any(|rules| rules.matched(relative, is_folder).is_ignore())
    }

    fn ignore_rules(&self) -> Vec<IncrementalIgnore> {
        let root = self.project().root();
        let is_repository = self.project().is_repository();
        let inherits = is_repository || dotfiles_above(root).is_none();
        let mut rules = ignore::WalkBuilder::new(root);
        rules.hidden(false).ignore(false).require_git(is_repository).parents(inherits).build_matchers()
    }

    fn read(&self, relative: &str) -> Result<FileText> {
        Ok(FileText::new(relative, self.contents(relative)?))
    }

    pub fn contents(&self, relative: &str) -> Result<String> {
        if !is_within(relative) {
            return Err(unpinnable("it is outside the project"));
        }
        let root = self.project().root();
        let mut bytes = Vec::new();
        decode(std::fs::File::open(root.join(self.admit(&root.join(relative))?))?).read_to_end(&mut bytes)?;
        Ok(lossy(bytes))
    }

    pub(super) fn text(&self, relative: &str) -> Option<Rc<FileText>> {
        self.texts
            .borrow_mut()
            .entry(relative.to_owned())
            .or_insert_with(|| self.read(relative).ok().map(Rc::new))
            .clone()
    }

    /// A relative path starts from where the caller is, or else from the root.
    fn pin_one(&self, place: &str, note: &str) -> Result<FilePin> {
        let existing = |path: &str| {
            let bases = [self.outermost.folder(), self.project().root()];
            bases.iter().map(|base| base.join(path)).find(|path| path.exists())
        };
        let (path, lines) = if existing(place).is_some() { (place, None) } else { split_lines(place) };
        let relative = self.admit(&existing(path).ok_or(std::io::Error::from(std::io::ErrorKind::NotFound))?)?;
        self.pin_in(&relative, lines, note)
    }

    /// The path is from the root.
    pub fn pin_in(&self, relative: &str, lines: Option<Lines>, note: &str) -> Result<FilePin> {
        let pin = self.read(relative)?.pin(relative, lines, note)?;
        Ok(FilePin { blob: self.history().blob_of(relative), ..pin })
    }

    fn has_time_for(&self, relative: &str) -> bool {
        let Some(deadline) = self.outermost.deadline() else { return true };
        if self.texts.borrow().contains_key(relative) {
            return true;
        }
        let bytes = self.project().root().join(relative).metadata().map_or(0, |file| file.len());
        if bytes > SMALL_BYTES {
            let total = self.large_bytes_read.get().saturating_add(bytes);
            if total > LARGE_BYTES_IN_HASTE {
                return false;
            }
            self.large_bytes_read.set(total);
        }
        Instant::now() < deadline
    }

    /// Judges the file that was at `path`, and is now at `path_now`.
    pub(super) fn judge_at(
        &self,
        path: &str,
        path_now: String,
        is_intact: impl FnOnce(&FileText) -> bool,
    ) -> Option<FilePremise> {
        if !self.has_time_for(&path_now) {
            return Some(FilePremise::new(path, FileState::Unchecked));
        }
        let state = match self.text(&path_now) {
            Some(text) if is_intact(&text) => FileState::Current,
            Some(_) => FileState::Changed,
            None if self.leaves_out(&path_now) => return None,
            None => return Some(FilePremise::new(path, FileState::Missing)),
        };
        let mut premise = FilePremise::new(path, state);
        premise.moved_to = (path_now != path).then_some(path_now);
        Some(premise)
    }
}

impl CallerFiles for Worktree<'_> {
    fn project(&self) -> &Project {
        self.project.get_or_init(|| project_in_effect(self.context, self.outermost).unwrap_or(self.outermost))
    }

    fn pin(&self, places: &[String], note: &str) -> Result<Vec<FilePin>> {
        places
            .iter()
            .map(|place| self.pin_one(place, note).map_err(|error| error.at(check::preview(place, 200))))
            .collect()
    }

    fn pin_mentions(&self, text: &str, note: &str) -> Vec<FilePin> {
        let words = text.split(|c: char| c.is_whitespace() || "`'\"()[]{}<>,;*|=".contains(c));
        let words = words.map(|word| word.trim_end_matches(['.', ':', '!', '?']));
        let is_path = |word: &&str| {
            (word.contains(['.', '/']) || word.ends_with("file")) && !word.contains("//") && !word.starts_with("\\\\")
        };
        let mut pins: Vec<FilePin> = Vec::new();
        for word in words.filter(is_path).take(MOST_MENTIONS) {
            let (path, lines) = split_lines(word);
            // One line number points at a place; it does not say how far the subject reaches.
            let is_range = lines.is_some_and(|lines| lines.from < lines.to);
            let ranged = if is_range { self.pin_one(word, note).ok() } else { None };
            if let Some(pin) = ranged.or_else(|| self.pin_one(split_lines(path).0, note).ok())
                && !pins.contains(&pin)
                && pins.len() < Statement::MOST_FILES
            {
                pins.push(pin);
            }
        }
        pins
    }

    fn pin_again(&self, pins: &[FilePin], note: &str) -> Vec<FilePin> {
        pins.iter().map(|pin| self.pinned_where_it_stands(pin, note).unwrap_or_else(|| pin.clone())).collect()
    }

    fn follow(&self, pins: &[FilePin]) -> Vec<FilePin> {
        pins.iter().map(|pin| self.where_it_stands(pin, "").unwrap_or_else(|| pin.clone())).collect()
    }

    fn follow_files(&self, pins: &[FilePin]) -> Vec<FilePin> {
        pins.iter().map(|pin| FilePin { path: self.path_now(&pin.path, Some(pin), ""), ..pin.clone() }).collect()
    }

    fn instructions_holding(&self, suspects: &[String]) -> Vec<FilePin> {
        self.project().instructions_holding(suspects)
    }

    fn judge_pins(&self, pins: &[FilePin], note: &str) -> Vec<FilePremise> {
        pins.iter().filter_map(|pin| self.judge_pin(pin, note)).collect()
    }

    fn summarise(&self, evidence: &mut [Evidence]) {
        for item in evidence {
            if let Evidence::Record(item) = item
                && !item.file_premises.is_empty()
            {
                self.explain(&mut item.file_premises, &item.record.file_pins, &item.record.words(), Detail::Summary);
            }
        }
    }

    fn judge_written(&self, files: &[WrittenLines]) -> Vec<FilePremise> {
        Vec::from_iter(self.judge_written_files(files))
    }

    fn judge_passage(&self, path: &str, passage: &str) -> Vec<FilePremise> {
        let root = self.project().root();
        let path = root.join(path);
        let Ok(relative) = path.strip_prefix(root).map(slashed) else { return Vec::new() };
        // A server may be the one that asks, and must learn nothing of what is outside.
        if !is_within(&relative) || (path.exists() && self.admit(&path).is_err()) {
            return Vec::new();
        }
        Vec::from_iter(self.judge_at(&relative, relative.clone(), |text| text.holds(passage)))
    }
}
