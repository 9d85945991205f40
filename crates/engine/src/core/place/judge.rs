//! Pinning notes to the caller's files, and judging one space's evidence against them.

use std::cell::OnceCell;

use keepsake_model::rules::Lookup;
use keepsake_model::{Code, Error, Evidence, FilePin, FilePremise, Result, Statement, StoredSource, check};
use keepsake_store::SpaceReader;

use super::project::Project;
use super::worktree::Worktree;
use crate::core::context::Context;

/// The files of the caller's project: on this machine, or on that of a server's client.
pub(crate) trait CallerFiles {
    /// The project that paths start from.
    fn project(&self) -> &Project;

    /// Each is `PATH`, `PATH:LINE` or `PATH:FROM-TO`.
    fn pin(&self, places: &[String]) -> Result<Vec<FilePin>>;

    /// Pins the same text where it now is, or else the same lines. A pin whose file is missing is dropped.
    fn pin_again(&self, pins: &[FilePin]) -> Vec<FilePin>;

    /// Pins the files that `text` names.
    fn pin_mentions(&self, text: &str) -> Vec<FilePin>;

    /// The lines of CLAUDE.md, AGENTS.md and the like that hold any of these commands or paths.
    fn instructions_holding(&self, suspects: &[String]) -> Vec<FilePin>;

    fn judge_pins(&self, pins: &[FilePin]) -> Vec<FilePremise>;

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
pub(crate) fn pin_files(context: &Context, places: &[String]) -> Result<Vec<FilePin>> {
    check::count("files", places, 0..=Statement::MOST_FILES)?;
    if places.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(files) = caller_files(context) {
        return files.pin(places);
    }
    if context.caller.is_some() && context.remote_client.is_none() {
        return Err(Error::new(Code::LocalOnly, "the server does not read its own disk for your files")
            .with_next("Leave out files."));
    }
    Err(Error::new(Code::InvalidProject, "files can be pinned only from inside one project")
        .with_next("Change into it."))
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
    pins = FileJudge::new(context, reader).pin_again(&pins).unwrap_or(pins);
    pins.truncate(Statement::MOST_FILES.saturating_sub(new.file_pins.len()));
    new.file_pins.extend(pins);
    Ok(())
}

/// Judges one space's evidence against the caller's files, unless the space is another project's.
pub(crate) struct FileJudge<'a> {
    context: &'a Context<'a>,
    reader: &'a SpaceReader<'a>,
    files: OnceCell<Option<Box<dyn CallerFiles + 'a>>>,
}

impl<'a> FileJudge<'a> {
    pub fn new(context: &'a Context, reader: &'a SpaceReader) -> Self {
        Self { context, reader, files: OnceCell::new() }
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

    /// None if there is nothing to pin, or no files to pin it to.
    pub fn pin_again(&self, pins: &[FilePin]) -> Option<Vec<FilePin>> {
        if pins.is_empty() {
            return None;
        }
        Some(self.files()?.pin_again(pins))
    }

    pub fn instructions_holding(&self, suspects: &[String]) -> Vec<FilePin> {
        self.files().map(|files| files.instructions_holding(suspects)).unwrap_or_default()
    }

    pub fn pins(&self, pins: &[FilePin]) -> Vec<FilePremise> {
        if pins.is_empty() {
            return Vec::new();
        }
        self.files().map(|files| files.judge_pins(pins)).unwrap_or_default()
    }

    /// For a passage of a file that `add` read from this tree.
    pub fn passage(&self, source: &StoredSource, passage: &str) -> Result<Vec<FilePremise>> {
        if source.is_file
            && source.reference.is_some()
            && let Some(key) = source.file
            && let Some(files) = self.files()
            && let Some(file) = self.reader.file_with_key(key)?
        {
            return Ok(files.judge_passage(&file.path, passage));
        }
        Ok(Vec::new())
    }

    /// For evidence whose source is not at hand.
    pub fn flag(&self, evidence: &mut Evidence) -> Result<()> {
        let files = match &*evidence {
            Evidence::Record(item) => self.pins(&item.record.file_pins),
            Evidence::Source(item) => match self.reader.source(&item.range.id)? {
                Some(source) => self.passage(&source, &item.range.text)?,
                None => Vec::new(),
            },
        };
        evidence.set_file_premises(files);
        Ok(())
    }
}
