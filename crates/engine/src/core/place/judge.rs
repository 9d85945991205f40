//! Pinning notes to the caller's files, and judging one space's evidence against them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use keepsake_model::rules::Lookup;
use keepsake_model::{
    Code, Error, Evidence, FilePin, FilePremise, Result, Statement, StoredRecord, StoredSource, check,
};
use keepsake_search::is_agent;
use keepsake_store::{RecordList, SpaceReader};

use super::pins::{Repinning, WrittenLines};
use super::project::Project;
use super::worktree::Worktree;
use crate::core::context::Context;

/// The files of the caller's project: on this machine, or on that of a server's client.
///
/// `note` is what is said of the code. A pin of a whole file follows the parts that it names.
pub(crate) trait CallerFiles {
    /// The project that paths start from.
    fn project(&self) -> &Project;

    /// Each is `PATH`, `PATH:LINE` or `PATH:FROM-TO`.
    fn pin(&self, places: &[String], note: &str) -> Result<Vec<FilePin>>;

    /// Pins the same code as it is now, wherever it stands. A pin whose code cannot be found stays as it is.
    fn pin_again(&self, pins: &[FilePin], note: &str) -> Vec<FilePin>;

    /// The same pins, with the paths and the lines at which their code stands now.
    fn follow(&self, pins: &[FilePin]) -> Vec<FilePin>;

    /// The same for their paths alone, for which no file that is still there is read.
    fn follow_files(&self, pins: &[FilePin]) -> Vec<FilePin>;

    /// Pins the files that `text` names.
    fn pin_mentions(&self, text: &str, note: &str) -> Vec<FilePin>;

    /// The lines of CLAUDE.md, AGENTS.md and the like that hold any of these commands or paths.
    fn instructions_holding(&self, suspects: &[String]) -> Vec<FilePin>;

    fn judge_pins(&self, pins: &[FilePin], note: &str) -> Vec<FilePremise>;

    /// Gives each note that has been judged a line on what changed. A server leaves that to its client.
    fn summarise(&self, _evidence: &mut [Evidence]) {}

    /// Only the file that has lost most of those lines, if any has.
    fn judge_written(&self, files: &[WrittenLines]) -> Vec<FilePremise>;

    /// A file that is there but may not be read, such as an ignored one, is not judged.
    fn judge_passage(&self, path: &str, passage: &str) -> Vec<FilePremise>;
}

/// None outside a project, and for a token's call from any client but Keepsake's own.
pub(crate) fn caller_files<'a>(context: &'a Context) -> Option<Box<dyn CallerFiles + 'a>> {
    match &context.remote_client {
        Some(client) => Some(Box::new(client.files()?)),
        None => Some(Box::new(Worktree::of(context)?)),
    }
}

/// As [`CallerFiles::pin`], with an error where there are no files to pin.
pub(crate) fn pin_files(context: &Context, places: &[String], note: &str) -> Result<Vec<FilePin>> {
    check::count("files", places, 0..=Statement::MOST_FILES)?;
    if places.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(files) = caller_files(context) {
        return files.pin(places, note);
    }
    if context.caller.is_some() && context.remote_client.is_none() {
        return Err(Error::new(Code::LocalOnly, "the server does not read its own disk for your files")
            .with_next("Leave out files."));
    }
    Err(no_project_to_pin_in())
}

pub(crate) fn no_project_to_pin_in() -> Error {
    Error::new(Code::InvalidProject, "files can be pinned only from inside one project").with_next("Change into it.")
}

/// Gives a keyed update those pins of the note it replaces that `keeps` chooses, as their files are now.
pub(crate) fn carry_pins(
    context: &Context,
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
    pins = FileJudge::new(context, reader).pin_again(&pins, &new.words());
    pins.truncate(Statement::MOST_FILES.saturating_sub(new.file_pins.len()));
    new.file_pins.extend(pins);
    Ok(())
}

/// Judges one space's evidence against the caller's files, unless the space is another project's.
pub(crate) struct FileJudge<'a> {
    context: &'a Context<'a>,
    reader: &'a SpaceReader<'a>,
    files: OnceCell<Option<Box<dyn CallerFiles + 'a>>>,
    has_edits: OnceCell<bool>,
}

impl<'a> FileJudge<'a> {
    pub fn new(context: &'a Context, reader: &'a SpaceReader) -> Self {
        Self { context, reader, files: OnceCell::new(), has_edits: OnceCell::new() }
    }

    /// Whether the caller is in a project that the space may be about.
    pub fn has_files(&self) -> bool {
        self.files().is_some()
    }

    fn files(&self) -> Option<&(dyn CallerFiles + 'a)> {
        let open = || {
            let files = caller_files(self.context)?;
            let marks = self.reader.marks(&self.context.principal).ok()?;
            files.project().suits(&marks).then_some(files)
        };
        self.files.get_or_init(open).as_deref()
    }

    /// With no files to read, or until a client has answered, the pins are as they were.
    fn map_pins(&self, pins: &[FilePin], map: impl FnOnce(&dyn CallerFiles) -> Vec<FilePin>) -> Vec<FilePin> {
        let mapped = if pins.is_empty() { None } else { self.files().map(map) };
        mapped.filter(|mapped| mapped.len() == pins.len()).unwrap_or_else(|| pins.to_vec())
    }

    pub fn pin_again(&self, pins: &[FilePin], note: &str) -> Vec<FilePin> {
        self.map_pins(pins, |files| files.pin_again(pins, note))
    }

    pub fn follow(&self, pins: &[FilePin]) -> Vec<FilePin> {
        self.map_pins(pins, |files| files.follow(pins))
    }

    pub fn repin(&self, pins: &[FilePin], repinning: &Repinning) -> Result<Vec<FilePin>> {
        repinning.apply(self.context, if pins.is_empty() { None } else { self.files() }, pins)
    }

    /// Each note with those of its pins whose path is wanted, or whose file's new one is.
    pub fn notes_pinned_to(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(StoredRecord, Vec<FilePin>)>> {
        let records = self.reader.listed_records(RecordList::WithFiles, usize::MAX)?;
        let all = records.iter().flat_map(|record| &record.statement().file_pins);
        let by_path: BTreeMap<&String, &FilePin> = all.map(|pin| (&pin.path, pin)).collect();
        let samples: Vec<FilePin> = by_path.into_values().cloned().collect();
        let moved = self.map_pins(&samples, |files| files.follow_files(&samples));
        let wanted = samples.iter().zip(moved).filter(|(was, now)| is_wanted(&was.path) || is_wanted(&now.path));
        let paths: BTreeSet<&String> = wanted.map(|(was, _)| &was.path).collect();
        let with_pins = |record: StoredRecord| {
            let pins = record.statement().file_pins.iter().filter(|pin| paths.contains(&pin.path)).cloned().collect();
            (record, pins)
        };
        Ok(records.into_iter().map(with_pins).filter(|(_, pins): &(_, Vec<FilePin>)| !pins.is_empty()).collect())
    }

    pub fn instructions_holding(&self, suspects: &[String]) -> Vec<FilePin> {
        self.files().map(|files| files.instructions_holding(suspects)).unwrap_or_default()
    }

    pub fn statement(&self, statement: &Statement) -> Vec<FilePremise> {
        self.pins(&statement.file_pins, || statement.words())
    }

    /// Most notes have no pins, so their words are not put together until they are needed.
    pub fn pins(&self, pins: &[FilePin], note: impl Fn() -> String) -> Vec<FilePremise> {
        if pins.is_empty() {
            return Vec::new();
        }
        self.files().map(|files| files.judge_pins(pins, &note())).unwrap_or_default()
    }

    /// For a passage of a file that `add` read from this tree, or of a turn.
    pub fn passage(&self, source: &StoredSource, passage: &str) -> Result<Vec<FilePremise>> {
        if !source.is_file {
            return self.turn(source);
        }
        if source.reference.is_some()
            && let Some(key) = source.file
            && let Some(files) = self.files()
            && let Some(file) = self.reader.file_with_key(key)?
        {
            return Ok(files.judge_passage(&file.path, passage));
        }
        Ok(Vec::new())
    }

    /// Edits follow narration, which is never evidence. So a turn answers for all that was written between two requests.
    fn turn(&self, turn: &StoredSource) -> Result<Vec<FilePremise>> {
        // A hook only points to conversations.
        let Some(session_id) = turn.session_id.as_ref().filter(|_| !self.context.engine.has_deadline()) else {
            return Ok(Vec::new());
        };
        if self.has_edits.get().is_none() {
            let _ = self.has_edits.set(self.reader.has_edits()?);
        }
        if self.has_edits.get() != Some(&true) {
            return Ok(Vec::new());
        }
        let edits = self.reader.edits_around(session_id, &turn.id, is_agent)?;
        let files = if edits.is_empty() { None } else { self.files() };
        Ok(files
            .map(|files| files.judge_written(&WrittenLines::by(&edits, files.project().root())))
            .unwrap_or_default())
    }

    /// Only for evidence that goes to the caller and is not kept, since it then quotes the files.
    pub fn summarise(&self, evidence: &mut [Evidence]) {
        if let Some(Some(files)) = self.files.get() {
            files.summarise(evidence);
        }
    }

    /// For evidence whose source is not at hand.
    pub fn flag(&self, evidence: &mut Evidence) -> Result<()> {
        let files = match &*evidence {
            Evidence::Record(item) => self.pins(&item.record.file_pins, || item.record.words()),
            Evidence::Source(item) => match self.reader.source(&item.range.id)? {
                Some(source) => self.passage(&source, &item.range.text)?,
                None => Vec::new(),
            },
        };
        evidence.set_file_premises(files);
        Ok(())
    }
}
