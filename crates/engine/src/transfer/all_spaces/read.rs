//! Reading an export of every space, each into its counterpart here.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;

use keepsake_model::compat::JOURNAL_PREFIX;
use keepsake_model::{Result, SpaceMark, check};
use keepsake_store::{SpaceWriter, StoredSpace};

use super::counterpart::{counterpart, open_twin, open_unless_forgotten};
use crate::core::access::Need;
use crate::core::place::Target;
use crate::core::turns::Turns;
use crate::core::writing::Writing;
use crate::documents::CarriedFile;
use crate::memory::forget::erase_space;
use crate::support::text::{each_line, json_fault};
use crate::transfer::merge::{check_mergeable, merge};
use crate::transfer::restore::{ExportLines, Importer, LINE_BYTES, check_format, invalid};
use crate::transfer::{Imported, Line, StoreHeader};

/// Reads the spaces one after another. Also returns the documents, which are not the store's to keep.
pub fn read_spaces(
    writing: &Writing,
    turns: &Turns,
    file: File,
    progress: impl Fn(u64),
) -> Result<(Imported, Vec<CarriedFile>)> {
    writing.transaction.lock_principal(&writing.context.principal)?;
    let mut importer = StoreImporter::new(writing, turns);
    each_line(file, LINE_BYTES, |text, read| {
        progress(read);
        importer.read(text)
    })?;
    importer.finish()
}

/// Makes the checks that need no store.
pub fn check_spaces(bytes: impl Read) -> Result<()> {
    let mut outline = Outline::default();
    let mut space: Option<ExportLines> = None;
    each_line(bytes, LINE_BYTES, |text, _| {
        if space.is_none() && matches!(outline.read(text)?, Line::KeepsakeExport { .. }) {
            space = Some(ExportLines::default());
        }
        if let Some(lines) = &mut space {
            lines.read(text)?;
        }
        space.take_if(|_| is_end(text));
        Ok(())
    })?;
    outline.finish(space.is_some())
}

/// The lines outside the spaces' own exports, and the first of each.
#[derive(Default)]
struct Outline {
    /// How many spaces and documents are still to come. None until the header has been read.
    left: Option<(usize, usize)>,
}

impl Outline {
    fn read(&mut self, text: &str) -> Result<Line> {
        let line = serde_json::from_str(text).map_err(|error| invalid(json_fault(&error).message()))?;
        self.left = Some(match (&line, self.left) {
            (Line::KeepsakeStore(header), None) => {
                check_format(header.format)?;
                (header.spaces, header.documents)
            }
            (Line::Document(file), Some((spaces, documents @ 1..))) => {
                file.split_path()?;
                (spaces, documents - 1)
            }
            (Line::KeepsakeExport { name, .. }, Some((spaces @ 1.., documents))) => {
                check::text("a space's name", name, check::NAME_BYTES)?;
                (spaces - 1, documents)
            }
            _ => return Err(invalid("lines have been added or removed")),
        });
        Ok(line)
    }

    fn finish(&self, is_within_space: bool) -> Result<()> {
        if is_within_space || self.left != Some((0, 0)) { Err(invalid("the export is cut short")) } else { Ok(()) }
    }
}

struct StoreImporter<'a> {
    writing: &'a Writing<'a>,
    turns: &'a Turns,
    header: StoreHeader,
    outline: Outline,
    /// None between two spaces.
    section: Option<SpaceSection<'a>>,
    /// For each space of the export so far, the id of its counterpart.
    local_ids: HashMap<String, String>,
    space_names: Vec<String>,
    documents: Vec<CarriedFile>,
    total: Imported,
}

/// What becomes of one space's lines.
enum SpaceSection<'a> {
    /// The space was forgotten here.
    Skipped,
    Open(Box<OpenSpace<'a>>),
}

struct OpenSpace<'a> {
    importer: Importer<'a>,
    before: StoredSpace,
    writer: SpaceWriter<'a>,
    /// A journal names its corpus, and itself, by the ids that they had there. Each is paired with its id here.
    renames: Vec<(String, String)>,
}

impl OpenSpace<'_> {
    fn read(&mut self, text: &str) -> Result<()> {
        let mut line = Cow::Borrowed(text);
        if !text.contains("\"keepsake_export\":") {
            for (old, new) in &self.renames {
                line = line.replace(old, new).into();
            }
        }
        self.importer.read(&mut self.writer, &line)
    }
}

impl<'a> StoreImporter<'a> {
    fn new(writing: &'a Writing<'a>, turns: &'a Turns) -> Self {
        Self {
            writing,
            turns,
            header: StoreHeader::default(),
            outline: Outline::default(),
            section: None,
            local_ids: HashMap::new(),
            space_names: Vec::new(),
            documents: Vec::new(),
            total: Imported { format: "keepsake".into(), ..Imported::default() },
        }
    }

    fn read(&mut self, text: &str) -> Result<()> {
        if self.section.is_none() {
            match self.outline.read(text)? {
                Line::KeepsakeStore(header) => self.read_header(header)?,
                Line::Document(file) => self.documents.push(file),
                // This is also the first line of the space's own export.
                Line::KeepsakeExport { space_id, name, marks, .. } => {
                    self.section = Some(self.begin_space(space_id, name, marks)?);
                }
                _ => {}
            }
        }
        if let Some(SpaceSection::Open(space)) = &mut self.section {
            space.read(text)?;
        }
        if is_end(text) {
            self.end_space()?;
        }
        Ok(())
    }

    /// Erases here the spaces that were erased there.
    fn read_header(&mut self, header: StoreHeader) -> Result<()> {
        for id in &header.forgotten {
            if let Some(space) = open_twin(self.writing, id)? {
                erase_space(self.writing, space)?;
                self.total.erased += 1;
            }
        }
        self.header = header;
        Ok(())
    }

    fn begin_space(&mut self, id: String, mut name: String, marks: Vec<SpaceMark>) -> Result<SpaceSection<'a>> {
        let writing = self.writing;
        let mut renames = Vec::new();
        if let Some(corpus) = name.strip_prefix(JOURNAL_PREFIX)
            && let Some(local_corpus) = self.local_ids.get(corpus)
        {
            renames.push((corpus.to_owned(), local_corpus.clone()));
            name = format!("{JOURNAL_PREFIX}{local_corpus}");
        }

        let Some(here) = open_unless_forgotten(writing, counterpart(writing, &id, &name, &marks)?)? else {
            return Ok(SpaceSection::Skipped);
        };
        let is_fresh = here.space.generation == 1;
        let here = self.repeat_merges(&id, here)?;
        self.add_marks(&here, &id, marks, is_fresh || here.space.name == name)?;
        if !renames.is_empty() {
            renames.push((id.clone(), here.space.id.clone()));
        }
        self.local_ids.insert(id, here.space.id.clone());

        let writer = writing.transaction.writer(here.clone(), writing.context.stamp());
        Ok(SpaceSection::Open(Box::new(OpenSpace {
            importer: Importer::new(writing, self.turns),
            before: here,
            writer,
            renames,
        })))
    }

    /// Repeats the merges that made the export's space with this id, so that what it has since erased goes here too.
    fn repeat_merges(&self, id: &str, mut into: StoredSpace) -> Result<StoredSpace> {
        let writing = self.writing;
        for (merged, successor) in &self.header.merged {
            if successor == id
                && let Some(from) = open_twin(writing, merged)?
                && check_mergeable(writing, &from, &into).is_ok()
            {
                merge(writing, &from, &into)?;
                into = writing.open(&Target::Existing(into.space.id), Need::Own)?;
            }
        }
        Ok(into)
    }

    /// Notes where the space came from, so that the next import finds it.
    fn add_marks(&self, here: &StoredSpace, id: &str, marks: Vec<SpaceMark>, may_be_twin: bool) -> Result<()> {
        let transaction = &self.writing.transaction;
        let principal = &self.writing.context.principal;
        let twin = SpaceMark::Twin(id.to_owned());
        let has_twin = !transaction.spaces_marked(principal, &twin)?.is_empty();
        for mark in marks {
            if mark.is_repository() && mark.to_string().len() <= check::INDEXED_BYTES {
                transaction.add_mark(principal, here, &mark)?;
            }
        }
        transaction.add_mark(principal, here, &SpaceMark::Origin(id.to_owned()))?;
        if may_be_twin && !has_twin {
            transaction.add_mark(principal, here, &twin)?;
        }
        Ok(())
    }

    fn end_space(&mut self) -> Result<()> {
        let Some(SpaceSection::Open(mut space)) = self.section.take() else { return Ok(()) };
        let imported = space.importer.finish(&mut space.writer)?;
        self.writing.finish(&space.before, space.writer)?;
        if !imported.space.starts_with(JOURNAL_PREFIX) {
            self.space_names.push(imported.space.clone());
        }
        self.total.absorb(imported);
        Ok(())
    }

    fn finish(self) -> Result<(Imported, Vec<CarriedFile>)> {
        self.outline.finish(self.section.is_some())?;
        Ok((Imported { space: self.space_names.join(", "), ..self.total }, self.documents))
    }
}

/// Only a short line can be the last of a space, which spares parsing the others twice.
fn is_end(text: &str) -> bool {
    text.len() < 64 && matches!(serde_json::from_str(text), Ok(Line::End { .. }))
}
