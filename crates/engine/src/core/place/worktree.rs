//! The caller's working tree, when it is on this machine.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Component, Path};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use ignore::IncrementalIgnore;
use keepsake_model::{Code, Error, FilePin, FilePremise, FileState, FileText, Lines, Result, Statement, check};

use super::binding::project_in_effect;
use super::checkout::Checkout;
use super::judge::CallerFiles;
use super::project::Project;
use super::repository::dotfiles_above;
use crate::core::context::Context;
use crate::support::paths::slashed;
use crate::support::text::decode;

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
        if context.caller.is_some() {
            return None;
        }
        let outermost = context.project()?;
        Some(Self {
            context,
            outermost,
            project: OnceCell::new(),
            checkout: Checkout::until(outermost.deadline()),
            ignored: OnceCell::new(),
            texts: RefCell::default(),
            large_bytes_read: Cell::default(),
        })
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
        Ok(FileText::new(&self.contents(relative)?))
    }

    pub fn contents(&self, relative: &str) -> Result<String> {
        // A stored path may have come from another machine.
        if !Path::new(relative).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(unpinnable("it is outside the project"));
        }
        let root = self.project().root();
        let mut bytes = Vec::new();
        decode(std::fs::File::open(root.join(self.admit(&root.join(relative))?))?).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn text(&self, relative: &str) -> Option<Rc<FileText>> {
        self.texts
            .borrow_mut()
            .entry(relative.to_owned())
            .or_insert_with(|| self.read(relative).ok().map(Rc::new))
            .clone()
    }

    /// A relative path starts from where the caller is, or else from the root.
    fn pin_one(&self, place: &str) -> Result<FilePin> {
        let existing = |path: &str| {
            let bases = [self.outermost.folder(), self.project().root()];
            bases.iter().map(|base| base.join(path)).find(|path| path.exists())
        };
        let (path, lines) = if existing(place).is_some() { (place, None) } else { split_lines(place) };
        let relative = self.admit(&existing(path).ok_or(std::io::Error::from(std::io::ErrorKind::NotFound))?)?;
        self.read(&relative)?.pin(&relative, lines)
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

    fn judge(&self, path: &str, is_intact: impl FnOnce(&FileText) -> bool) -> Option<FilePremise> {
        if !self.has_time_for(path) {
            return Some(FilePremise { path: path.to_owned(), state: FileState::Unchecked });
        }
        let state = match self.text(path) {
            Some(text) if is_intact(&text) => FileState::Current,
            Some(_) => FileState::Changed,
            None if self.leaves_out(path) => return None,
            None => FileState::Missing,
        };
        Some(FilePremise { path: path.to_owned(), state })
    }
}

impl CallerFiles for Worktree<'_> {
    fn project(&self) -> &Project {
        self.project.get_or_init(|| project_in_effect(self.context, self.outermost).unwrap_or(self.outermost))
    }

    fn pin(&self, places: &[String]) -> Result<Vec<FilePin>> {
        places.iter().map(|place| self.pin_one(place).map_err(|error| error.at(check::preview(place, 200)))).collect()
    }

    fn pin_mentions(&self, text: &str) -> Vec<FilePin> {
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
            let ranged = if is_range { self.pin_one(word).ok() } else { None };
            if let Some(pin) = ranged.or_else(|| self.pin_one(split_lines(path).0).ok())
                && !pins.contains(&pin)
                && pins.len() < Statement::MOST_FILES
            {
                pins.push(pin);
            }
        }
        pins
    }

    fn pin_again(&self, pins: &[FilePin]) -> Vec<FilePin> {
        let again = |pin: &FilePin| {
            let Some(text) = self.text(&pin.path) else { return self.leaves_out(&pin.path).then(|| pin.clone()) };
            text.find(pin).or_else(|| text.pin(&pin.path, pin.lines).or_else(|_| text.pin(&pin.path, None)).ok())
        };
        pins.iter().filter_map(again).collect()
    }

    fn instructions_holding(&self, suspects: &[String]) -> Vec<FilePin> {
        self.project().instructions_holding(suspects)
    }

    fn judge_pins(&self, pins: &[FilePin]) -> Vec<FilePremise> {
        pins.iter().filter_map(|pin| self.judge(&pin.path, |text| text.find(pin).is_some())).collect()
    }

    fn judge_passage(&self, path: &str, passage: &str) -> Vec<FilePremise> {
        let root = self.project().root();
        let path = root.join(path);
        let Ok(relative) = path.strip_prefix(root) else { return Vec::new() };
        // A server may be the one that asks, and must learn nothing of what is outside.
        let is_inside = relative.components().all(|part| matches!(part, Component::Normal(_)));
        if !is_inside || (path.exists() && self.admit(&path).is_err()) {
            return Vec::new();
        }
        Vec::from_iter(self.judge(&slashed(relative), |text| text.holds(passage)))
    }
}
