//! The caller's working tree: pinning notes to its files, and judging those pins later.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Component, Path};
use std::rc::Rc;
use std::sync::Arc;

use ignore::IncrementalIgnore;
use keepsake_model::rules::Lookup;
use keepsake_model::{
    Code, Error, Evidence, FilePin, FilePremise, FileState, FileText, Lines, Result, Statement, StoredSource, check,
};
use keepsake_store::SpaceReader;

use super::checkout::Checkout;
use super::decode;
use super::walk::slashed;
use crate::call::Context;
use crate::engram::FileQuestion;
use crate::spaces::dotfiles_above;
use crate::{Project, Target};

const MOST_BYTES: u64 = keepsake_model::Body::MAX_BYTES as u64;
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
}

impl Context<'_> {
    /// None for a remote caller, whose paths mean nothing on this machine.
    pub(crate) fn worktree(&self) -> Option<Worktree<'_>> {
        let project = if let Target::Project(project) = &self.target { project } else { self.here.as_ref()? };
        self.caller.is_none().then(|| Worktree {
            context: self,
            outermost: project,
            project: OnceCell::new(),
            checkout: Checkout::until(project.deadline()),
            ignored: OnceCell::new(),
            texts: RefCell::default(),
        })
    }

    /// Gives a keyed update those pins of the note it replaces that `keeps` chooses, as their files are now.
    pub(crate) fn carry_pins(
        &self,
        reader: &SpaceReader,
        new: &mut Statement,
        keeps: impl Fn(&Statement, &FilePin) -> bool,
    ) -> Result<()> {
        let Some(holder) = reader.holder_of_key(new)?.filter(|holder| holder.retraction.is_none()) else {
            return Ok(());
        };
        let old = holder.statement();
        let mut pins = old.file_pins.clone();
        pins.retain(|pin| keeps(old, pin) && !new.file_pins.iter().any(|named| named.path == pin.path));
        if !pins.is_empty() {
            let pins = FileJudge::new(self, reader).tree().map(|tree| tree.pin_again(&pins)).unwrap_or(pins);
            new.file_pins.extend(pins.into_iter().take(Statement::MOST_FILES - new.file_pins.len()));
        }
        Ok(())
    }

    /// Each is `PATH`, `PATH:LINE` or `PATH:FROM-TO`.
    pub(crate) fn pin_files(&self, places: &[String]) -> Result<Vec<FilePin>> {
        check::count("files", places, 0..=Statement::MOST_FILES)?;
        let tree = self.worktree();
        let pin = |place: &String| match &tree {
            Some(tree) => tree.pin(place).map_err(|error| error.at(check::preview(place, 200))),
            None if self.caller.is_some() => {
                Err(Error::new(Code::LocalOnly, "the server does not read its own disk for your files")
                    .with_next("Leave out files."))
            }
            None => Err(Error::new(Code::InvalidProject, "files can be pinned only from inside one project")
                .with_next("Change into it.")),
        };
        places.iter().map(pin).collect()
    }
}

fn unpinnable(cause: &str) -> Error {
    Error::new(Code::InvalidFile, cause).with_next("Pin a regular file of this repository that git does not ignore.")
}

fn split_lines(place: &str) -> (&str, Option<Lines>) {
    let ranged = place.rsplit_once([':', '#']).and_then(|(path, range)| {
        let (from, to) = range.split_once('-').unwrap_or((range, range));
        let [from, to] = [from, to].map(|number| number.trim().trim_start_matches('L').parse().ok());
        Some((path, Some(Lines { from: from?, to: to? })))
    });
    ranged.unwrap_or((place, None))
}

impl Worktree<'_> {
    /// Where the caller is.
    pub fn folder(&self) -> &Path {
        self.outermost.folder()
    }

    fn project(&self) -> &Project {
        self.project.get_or_init(|| self.context.in_effect(self.outermost).unwrap_or(self.outermost))
    }

    /// A file that this checkout does without is neither missing nor changed.
    fn leaves_out(&self, relative: &str) -> bool {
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
        let rules = || {
            let (root, is_repository) = (self.project().root(), self.project().is_repository());
            let inherits = is_repository || dotfiles_above(root).is_none();
            let mut rules = ignore::WalkBuilder::new(root);
            rules.hidden(false).ignore(false).require_git(is_repository).parents(inherits).build_matchers().into()
        };
        let mut ignored = self.ignored.get_or_init(rules).borrow_mut();
        if relative.iter().any(|part| part.eq_ignore_ascii_case(".git"))
            || (ignored.iter_mut().any(|rules| rules.matched(relative, false).is_ignore())
                && !self.checkout.tracks_ignored(&real))
        {
            return Err(unpinnable("git ignores it"));
        }
        Ok(slashed(relative))
    }

    fn read(&self, relative: &str) -> Result<FileText> {
        // A stored path may have come from another machine.
        if !Path::new(relative).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(unpinnable("it is outside the project"));
        }
        let root = self.project().root();
        let mut bytes = Vec::new();
        decode(std::fs::File::open(root.join(self.admit(&root.join(relative))?))?).read_to_end(&mut bytes)?;
        Ok(FileText::new(&String::from_utf8_lossy(&bytes)))
    }

    fn text(&self, relative: &str) -> Option<Rc<FileText>> {
        self.texts
            .borrow_mut()
            .entry(relative.to_owned())
            .or_insert_with(|| self.read(relative).ok().map(Rc::new))
            .clone()
    }

    /// A relative path starts from where the caller is, or else from the root.
    fn pin(&self, place: &str) -> Result<FilePin> {
        let existing = |path: &str| {
            [self.folder(), self.project().root()].map(|base| base.join(path)).into_iter().find(|path| path.exists())
        };
        let (path, lines) = if existing(place).is_some() { (place, None) } else { split_lines(place) };
        let relative = self.admit(&existing(path).ok_or(std::io::Error::from(std::io::ErrorKind::NotFound))?)?;
        self.read(&relative)?.pin(&relative, lines)
    }

    /// Pins the files that `text` names.
    pub fn pin_mentions(&self, text: &str) -> Vec<FilePin> {
        let words = text.split(|c: char| c.is_whitespace() || "`'\"()[]{}<>,;*|=".contains(c));
        let words = words.map(|word| word.trim_end_matches(['.', ':', '!', '?']));
        let is_path = |word: &&str| {
            (word.contains(['.', '/']) || word.ends_with("file")) && !word.contains("//") && !word.starts_with("\\\\")
        };
        let mut pins: Vec<FilePin> = Vec::new();
        for word in words.filter(is_path).take(MOST_MENTIONS) {
            let (path, lines) = split_lines(word);
            // One line number points at a place; it does not say how far the subject reaches.
            let ranged = lines.filter(|lines| lines.from < lines.to).and_then(|_| self.pin(word).ok());
            let pin = ranged.or_else(|| self.pin(split_lines(path).0).ok());
            pins.extend(pin.filter(|pin| !pins.contains(pin) && pins.len() < Statement::MOST_FILES));
        }
        pins
    }

    /// Pins the same text where it now is, or else the same lines. A pin whose file is missing is dropped.
    pub fn pin_again(&self, pins: &[FilePin]) -> Vec<FilePin> {
        let again = |pin: &FilePin| {
            let Some(text) = self.text(&pin.path) else { return self.leaves_out(&pin.path).then(|| pin.clone()) };
            text.find(pin).or_else(|| text.pin(&pin.path, pin.lines).or_else(|_| text.pin(&pin.path, None)).ok())
        };
        pins.iter().filter_map(again).collect()
    }

    pub fn judge_pins(&self, pins: &[FilePin]) -> Vec<FilePremise> {
        pins.iter().filter_map(|pin| self.judge(&pin.path, |text| text.find(pin).is_some())).collect()
    }

    /// A file that is there but may not be read, such as an ignored one, is not judged.
    pub fn judge_passage(&self, path: &Path, passage: &str) -> Vec<FilePremise> {
        let path = Some(self.project().root().join(path)).filter(|path| !path.exists() || self.admit(path).is_ok());
        let relative = path.as_ref().and_then(|path| path.strip_prefix(self.project().root()).ok()).map(slashed);
        relative.iter().filter_map(|relative| self.judge(relative, |text| text.holds(passage))).collect()
    }

    fn judge(&self, path: &str, is_intact: impl FnOnce(&FileText) -> bool) -> Option<FilePremise> {
        let state = match self.text(path).map(|text| is_intact(&text)) {
            Some(true) => FileState::Current,
            Some(false) => FileState::Changed,
            None if self.leaves_out(path) => return None,
            None => FileState::Missing,
        };
        Some(FilePremise { path: path.to_owned(), state })
    }
}

/// Judges one space's evidence against the caller's working tree, unless the space is another project's.
pub(crate) struct FileJudge<'a> {
    context: &'a Context<'a>,
    reader: &'a SpaceReader<'a>,
    tree: OnceCell<Option<Worktree<'a>>>,
}

impl<'a> FileJudge<'a> {
    pub fn new(context: &'a Context, reader: &'a SpaceReader) -> Self {
        Self { context, reader, tree: OnceCell::new() }
    }

    pub fn tree(&self) -> Option<&Worktree<'a>> {
        self.tree.get_or_init(|| self.context.worktree().filter(|tree| self.suits(tree.project()))).as_ref()
    }

    fn suits(&self, project: &Project) -> bool {
        self.reader.marks(&self.context.principal).is_ok_and(|marks| project.suits(&marks))
    }

    pub fn pins(&self, pins: &[FilePin]) -> Vec<FilePremise> {
        if !pins.is_empty()
            && self.context.has_visitor()
            && self.context.here.as_ref().is_some_and(|here| self.suits(here))
        {
            return self.context.ask_visitor(FileQuestion::Judge(pins.to_vec())).unwrap_or_default();
        }
        (!pins.is_empty()).then(|| self.tree()).flatten().map(|tree| tree.judge_pins(pins)).unwrap_or_default()
    }

    /// For a passage of a file that `add` read from this tree.
    pub fn passage(&self, source: &StoredSource, passage: &str) -> Result<Vec<FilePremise>> {
        let Some((key, tree)) = source
            .file
            .filter(|_| source.is_file && source.reference.is_some())
            .and_then(|key| Some((key, self.tree()?)))
        else {
            return Ok(Vec::new());
        };
        Ok(self
            .reader
            .file_with_key(key)?
            .map(|file| tree.judge_passage(file.path.as_ref(), passage))
            .unwrap_or_default())
    }

    /// For evidence whose source is not at hand.
    pub fn flag(&self, evidence: &mut Evidence) -> Result<()> {
        let files = match &*evidence {
            Evidence::Record(item) => self.pins(&item.record.file_pins),
            Evidence::Source(item) => {
                let source = self.reader.source(&item.range.id)?;
                source.map_or(Ok(Vec::new()), |source| self.passage(&source, &item.range.text))?
            }
        };
        evidence.set_file_premises(files);
        Ok(())
    }
}
