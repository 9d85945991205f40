//! The `import` operation, for Keepsake's exports and for other tools' data.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;

use keepsake_model::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::all_spaces::{check_spaces, home_documents, read_spaces, without_documents};
use super::{foreign, restore};
use crate::core::access::Need;
use crate::core::call::Stage;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::turns::Turns;
use crate::core::writing::Writing;
use crate::documents::CarriedFile;
use crate::support::attachment::{read_to_send, temporary_file};
use crate::support::text::decode;

/// Reads a Keepsake export, or another memory tool's data. Nothing is added twice, and a bad line stops an export before any of it is stored.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Import {
    /// Also an Engram export, `.engram` folder or `engram.db`, a `memory.jsonl`, Claude Code's `memory` folder,
    /// or a MemEX `graph.json`.
    pub path: PathBuf,
    /// Only report what would be imported.
    #[serde(default)]
    pub dry_run: bool,
    /// Leave out global notes, and rows for another repository's space, as when the data came with a repository.
    #[serde(default)]
    pub stay_in_project: bool,
    /// Read this instead, such as a copy of standard input.
    #[serde(skip)]
    pub piped: Option<File>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Imported {
    /// `keepsake`, `engram`, `mcp-memory`, `claude-memory` or `memex`.
    pub format: String,
    pub dry_run: bool,
    /// Empty unless all went to one space.
    pub space_id: String,
    /// The space's name, or the names of all, separated by commas.
    pub space: String,
    pub sources: usize,
    /// Records that were not here.
    pub records: usize,
    /// Versions added, of those and of records that were here.
    pub versions: usize,
    pub sessions: usize,
    pub relations: usize,
    /// Documents of the home folder that were added, changed or deleted.
    #[serde(default)]
    pub documents: usize,
    /// Sources and versions that were here already.
    pub already_present: usize,
    /// Sources and versions left out because they, or what they rest on, were forgotten here.
    pub forgotten: usize,
    /// Items and spaces erased here because they were forgotten there.
    pub erased: usize,
    /// Another tool's notes and relations that were retracted here because they have gone from there.
    #[serde(default)]
    pub retracted: usize,
    /// Records whose history here differs, so that the other side is kept beside each; or that gave up a key which
    /// another record had first. Also checkpoints and documents kept under a new name.
    pub conflicts: BTreeSet<String>,
    /// Private spans and credentials removed from another tool's data.
    pub redacted: usize,
    /// Each row of another tool's data that was not imported.
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LeftOut {
    pub row: String,
    pub reason: String,
}

impl Imported {
    pub(super) fn absorb(&mut self, more: Imported) {
        self.sources += more.sources;
        self.records += more.records;
        self.versions += more.versions;
        self.sessions += more.sessions;
        self.relations += more.relations;
        self.erased += more.erased;
        self.already_present += more.already_present;
        self.forgotten += more.forgotten;
        self.conflicts.extend(more.conflicts);
    }

    fn with_documents(mut self, context: &Context, files: &[CarriedFile]) -> Result<Self> {
        if let Some(documents) = home_documents(context) {
            let received = documents.receive(files, self.dry_run).map_err(|error| {
                error.with_next("The spaces were imported, but not all the documents. Mend this, and import again.")
            })?;
            self.documents = received.changed;
            self.conflicts.extend(received.conflicts);
        }
        Ok(self)
    }
}

enum ImportInput {
    OneSpace(File),
    AllSpaces(File),
    Foreign(Box<foreign::ParsedImport>),
}

impl ImportInput {
    /// Checks a large export whole, after which other writers may have turns while it is stored.
    fn turns(&mut self, context: &Context) -> Result<Turns> {
        let (file, check): (_, fn(&File) -> Result<()>) = match self {
            Self::OneSpace(file) => (file, |file| restore::check_export(file)),
            Self::AllSpaces(file) => (file, |file| check_spaces(file)),
            // It has been read whole, and a row that cannot be stored is only left out.
            Self::Foreign(parsed) => return Turns::for_input(context, parsed.rough_size()),
        };
        let turns = Turns::for_input(context, file.metadata()?.len())?;
        if turns.are_allowed() {
            check(file)?;
            file.rewind()?;
        }
        Ok(turns)
    }
}

impl Perform for Import {
    type Output = Imported;

    fn perform(self, context: &Context) -> Result<Imported> {
        let Self { path, dry_run, stay_in_project, piped } = self;
        let mut documents = Vec::new();
        let local = Some(LocalInput { path, piped, documents: &mut documents });
        let imported = context.at_store(ImportContent { local, text: String::new(), dry_run, stay_in_project })?;
        imported.with_documents(context, &documents)
    }
}

/// The part of `import` that needs the store.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ImportContent<'a> {
    /// A server has none, and reads `text`.
    #[serde(skip)]
    local: Option<LocalInput<'a>>,
    text: String,
    dry_run: bool,
    stay_in_project: bool,
}

struct LocalInput<'a> {
    path: PathBuf,
    piped: Option<File>,
    /// Takes the export's documents, which are not the store's to keep.
    documents: &'a mut Vec<CarriedFile>,
}

impl LocalInput<'_> {
    fn file(&mut self) -> Result<File> {
        match self.piped.take() {
            Some(piped) => Ok(piped),
            None => Ok(File::open(&self.path)?),
        }
    }

    fn open(&mut self) -> Result<ImportInput> {
        let is_piped = self.piped.is_some();
        if !is_piped && self.path.is_dir() {
            return Ok(ImportInput::Foreign(Box::new(foreign::read_folder(&self.path)?)));
        }
        let mut file = self.file()?;
        let mut start = Vec::new();
        decode(&file).take(256).read_to_end(&mut start)?;
        file.rewind()?;
        let start = String::from_utf8_lossy(&start);
        if start.is_empty() {
            Err(Error::new(Code::InvalidFile, "it is empty").with_next("Name a file that holds memory."))
        } else if start.contains("\"keepsake_store\"") {
            Ok(ImportInput::AllSpaces(file))
        } else if start.contains("\"keepsake_export\"") {
            Ok(ImportInput::OneSpace(file))
        } else if !start.starts_with("SQLite format 3") {
            Ok(ImportInput::Foreign(Box::new(foreign::read_json(file, (!is_piped).then_some(&self.path))?)))
        } else if is_piped {
            Err(Error::new(Code::InvalidFile, "a database cannot be read from a pipe")
                .with_next("Name it by its path."))
        } else {
            Ok(ImportInput::Foreign(Box::new(foreign::read_database(&self.path)?)))
        }
    }
}

impl Perform for ImportContent<'_> {
    type Output = Imported;

    fn load_attachments(&mut self) -> Result<()> {
        let Some(mut local) = self.local.take() else { return Ok(()) };
        let export = local.file().and_then(read_to_send).map_err(|error| {
            error
                .at(local.path.display())
                .with_next("Through a server, import one text file of up to 48 MiB. Or use --db.")
        })?;
        let (text, documents) = without_documents(export)?;
        self.text = text;
        *local.documents = documents;
        Ok(())
    }

    fn perform(self, context: &Context) -> Result<Imported> {
        let mut unwanted = Vec::new();
        let mut local = match self.local {
            Some(local) => local,
            None => {
                LocalInput { path: PathBuf::new(), piped: Some(temporary_file(&self.text)?), documents: &mut unwanted }
            }
        };
        let input = local.open();
        let at_path = |error: Error| if error.status() < 500 { error.at(local.path.display()) } else { error };
        let mut input = input.map_err(at_path)?;
        let turns = if self.dry_run { Turns::default() } else { input.turns(context).map_err(at_path)? };
        let write = |writing: &Writing| {
            let imported = match input {
                ImportInput::Foreign(parsed) => foreign::load(writing, &turns, *parsed, self.stay_in_project)?,
                ImportInput::OneSpace(file) => {
                    let space = context.note_space(writing.open(&context.target, Need::Write)?);
                    let total = file.metadata()?.len();
                    let progress = |read| context.report(Stage::Reading, read, total);
                    restore::restore(writing, &turns, space, file, progress).map_err(at_path)?
                }
                ImportInput::AllSpaces(file) => {
                    let total = file.metadata()?.len();
                    let progress = |read| context.report(Stage::Reading, read, total);
                    let (imported, documents) = read_spaces(writing, &turns, file, progress).map_err(at_path)?;
                    *local.documents = documents;
                    imported
                }
            };
            Ok((imported, writing.leave_indexing_to_caller()))
        };
        if self.dry_run {
            let (imported, _) = context.writing_dry_run(write)?;
            return Ok(Imported { dry_run: true, ..imported });
        }
        let (imported, changed) = context.writing(write).map_err(|error| turns.explain(error))?;
        for space_id in changed {
            context.engine.indexes.update(&space_id, &|done, total| context.report(Stage::Indexing, done, total));
        }
        if imported.erased > 0 {
            // The import is committed, so a failure to sweep must not fail it.
            let _ = context.engine.sweep();
        }
        Ok(imported)
    }
}
