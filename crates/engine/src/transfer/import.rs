//! The `import` operation, for Keepsake's exports and for other tools' data.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;

use keepsake_model::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ImportContent, foreign, read_to_send, restore, whole};
use crate::Stage;
use crate::access::Need;
use crate::call::Context;
use crate::documents::CarriedFile;
use crate::files::decode;
use crate::operation::Perform;
use crate::writing::Writing;

/// Reads a Keepsake export, or another memory tool's data, in one transaction. Nothing is added twice.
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
        (self.sources, self.records) = (self.sources + more.sources, self.records + more.records);
        (self.versions, self.sessions) = (self.versions + more.versions, self.sessions + more.sessions);
        (self.relations, self.erased) = (self.relations + more.relations, self.erased + more.erased);
        self.already_present += more.already_present;
        self.forgotten += more.forgotten;
        self.conflicts.extend(more.conflicts);
    }
}

impl Imported {
    fn with_documents(mut self, context: &Context, files: &[CarriedFile]) -> Result<Self> {
        if let Some(documents) = context.home_documents() {
            let received = documents.receive(files, self.dry_run).map_err(|error| {
                error.with_next("The spaces were imported, but not all the documents. Mend this, and import again.")
            })?;
            self.documents = received.changed;
            self.conflicts.extend(received.conflicts);
        }
        Ok(self)
    }
}

enum Input {
    Export(File),
    Store(File),
    Foreign(Box<foreign::Haul>),
}

impl Import {
    fn open(&mut self) -> Result<Input> {
        if self.piped.is_none() && self.path.is_dir() {
            return foreign::read_folder(&self.path).map(Box::new).map(Input::Foreign);
        }
        let is_piped = self.piped.is_some();
        let mut file = self.piped.take().map_or_else(|| File::open(&self.path), Ok)?;
        let mut start = Vec::new();
        decode(&file).take(256).read_to_end(&mut start)?;
        file.rewind()?;
        if start.is_empty() {
            return Err(Error::new(Code::InvalidFile, "it is empty").with_next("Name a file that holds memory."));
        } else if String::from_utf8_lossy(&start).contains("\"keepsake_store\"") {
            return Ok(Input::Store(file));
        } else if String::from_utf8_lossy(&start).contains("\"keepsake_export\"") {
            return Ok(Input::Export(file));
        }
        let haul = match start.starts_with(b"SQLite format 3") {
            true if is_piped => Err(Error::new(Code::InvalidFile, "a database cannot be read from a pipe")
                .with_next("Name it by its path.")),
            true => foreign::read_database(&self.path),
            false => foreign::read_json(file, (!is_piped).then_some(&self.path)),
        };
        haul.map(Box::new).map(Input::Foreign)
    }
}

impl Perform for Import {
    type Output = Imported;

    fn perform(mut self, context: &Context) -> Result<Imported> {
        if context.engine.remote.is_some() {
            let content =
                self.piped.map_or_else(|| File::open(&self.path), Ok).map_err(Error::from).and_then(read_to_send);
            let content = content.map_err(|error| {
                error
                    .at(self.path.display())
                    .with_next("Through a server, import one text file of up to 48 MiB. Or use --db.")
            })?;
            let (content, files) = whole::without_documents(content)?;
            let request = ImportContent { content, dry_run: self.dry_run, stay_in_project: self.stay_in_project };
            return context.run(request)?.with_documents(context, &files);
        }
        let input = self.open();
        let named = |error: Error| if error.status() < 500 { error.at(self.path.display()) } else { error };
        let input = input.map_err(named)?;
        let write = |writing: &Writing| {
            let (imported, files) = match input {
                Input::Foreign(haul) => (foreign::load(writing, *haul, self.stay_in_project)?, Vec::new()),
                Input::Export(file) => {
                    let (space, total) =
                        (context.note(writing.open(&context.target, Need::Write)?), file.metadata()?.len());
                    let progress = |read| context.report(Stage::Reading, read, total);
                    (restore::restore(writing, space, file, progress).map_err(named)?, Vec::new())
                }
                Input::Store(file) => {
                    let total = file.metadata()?.len();
                    whole::read_all(writing, file, |read| context.report(Stage::Reading, read, total)).map_err(named)?
                }
            };
            Ok((imported, files, writing.leave_indexing_to_caller()))
        };
        if self.dry_run {
            let (imported, files, _) = context.rehearsing(write)?;
            return Imported { dry_run: true, ..imported }.with_documents(context, &files);
        }
        let (imported, files, changed) = context.writing(write)?;
        for space_id in changed {
            context.engine.indexes.update(&space_id, &|done, total| context.report(Stage::Indexing, done, total));
        }
        if imported.erased > 0 {
            drop(context.engine.sweep());
        }
        imported.with_documents(context, &files)
    }
}
