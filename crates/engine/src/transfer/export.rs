use std::collections::HashSet;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use keepsake_model::{Checkpoint, Code, Error, Item, Marks, Result, SpaceMark, StoredRecord, StoredSource, json};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::whole::{WithDocuments, home_documents, write_spaces};
use super::{FORMAT, Line, Opening, SIGNATURE};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::require_existing;
use crate::support::attachment::read_to_send;

const VERSIONS_AT_ONCE: usize = 64;

/// Writes the whole space, or all of yours, history included, to a file that `import` reads.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Export {
    /// An earlier export there is replaced. Any other file is left alone.
    pub path: PathBuf,
    /// Every space that you own, with its journals, and the documents in your home folder.
    #[serde(default)]
    pub all: bool,
    /// Write here instead.
    #[serde(skip)]
    pub stream: Option<Box<dyn Write + Send>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Exported {
    /// Empty for `all`.
    pub space_id: String,
    pub spaces: usize,
    pub sources: usize,
    pub records: usize,
    pub versions: usize,
    #[serde(default)]
    pub documents: usize,
}

impl Perform for Export {
    type Output = Exported;

    fn perform(self, context: &Context) -> Result<Exported> {
        let write = |out: &mut dyn Write| {
            if self.all { write_with_documents(context, out) } else { write_stored(context, false, out) }
        };
        match self.stream {
            Some(mut stream) => write(&mut stream),
            None => write_file(&self.path, write),
        }
    }
}

fn write_with_documents(context: &Context, out: &mut dyn Write) -> Result<Exported> {
    let files = match home_documents(context) {
        Some(home) => home.carried_files()?,
        None => Vec::new(),
    };
    let documents = files.iter().filter(|file| file.is_document()).count();
    let exported = write_stored(context, true, &mut WithDocuments::new(out, files))?;
    Ok(Exported { documents, ..exported })
}

fn write_stored(context: &Context, all: bool, out: &mut dyn Write) -> Result<Exported> {
    let (exported, sent) = context.at_store(ExportContent { all, out: Some(out) })?;
    out.write_all(sent.as_bytes())?;
    Ok(exported)
}

/// The part of `export` that needs the store.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ExportContent<'a> {
    all: bool,
    /// A server has none, and sends the text in its result.
    #[serde(skip)]
    out: Option<&'a mut dyn Write>,
}

impl Perform for ExportContent<'_> {
    type Output = (Exported, String);

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let write = |out: &mut dyn Write| {
            if self.all {
                return write_spaces(context, out);
            }
            context.read(|reader| {
                require_existing(reader)?;
                write_space(reader, out, false)
            })
        };
        if let Some(out) = self.out {
            return Ok((write(out)?, String::new()));
        }
        let mut file = tempfile::tempfile()?;
        let exported = write(&mut file)?;
        file.rewind()?;
        Ok((exported, read_to_send(file)?))
    }
}

/// The file appears whole or not at all.
fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<Exported>) -> Result<Exported> {
    let at_path = |error: Error| error.at(path.display());
    let mut draft = draft_for(path).map_err(at_path)?;
    let exported = write(&mut draft)?;
    if path.exists() && !Contents::of(draft.path())?.may_replace(path).map_err(at_path)? {
        let error = Error::new(Code::AlreadyExists, "this export holds memory, and what would replace it is empty");
        return Err(at_path(
            error.with_next("To bring its memory here, run `keepsake import` on it. Or choose another path."),
        ));
    }
    let saved = draft.as_file().sync_all().and_then(|()| draft.persist(path).map_err(|failure| failure.error));
    saved.map(|_| exported).map_err(|error| at_path(error.into()))
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Fullness {
    #[default]
    Empty,
    OnlyDocuments,
    OnlyTombstones,
    Memory,
}

#[derive(Default)]
struct Contents {
    fullness: Fullness,
    /// The origin marks of the spaces that it holds, descends from or has forgotten.
    origins: HashSet<SpaceMark>,
}

impl Contents {
    /// Reads only as far as it takes to tell its fullness.
    fn of(export: &Path) -> Result<Self> {
        Self::read(export, |contents| contents.fullness == Fullness::Memory)
    }

    fn read(export: &Path, is_enough: impl Fn(&Self) -> bool) -> Result<Self> {
        let mut contents = Self::default();
        for line in BufReader::new(std::fs::File::open(export)?).split(b'\n') {
            let fullness = match serde_json::from_slice(&line?) {
                Ok(Line::KeepsakeStore(Opening { forgotten, .. })) if !forgotten.is_empty() => {
                    contents.origins.extend(forgotten.iter().map(|id| SpaceMark::Origin(id.to_owned())));
                    Fullness::OnlyTombstones
                }
                Ok(Line::KeepsakeExport { space_id, marks, .. }) => {
                    let origins = marks.into_iter().filter(|mark| !mark.is_repository());
                    contents.origins.extend(origins.chain([SpaceMark::Origin(space_id.to_owned())]));
                    Fullness::Empty
                }
                Ok(Line::KeepsakeStore(_) | Line::Session(_) | Line::End { .. }) => Fullness::Empty,
                Ok(Line::Document(_)) => Fullness::OnlyDocuments,
                Ok(Line::Forgotten(_)) => Fullness::OnlyTombstones,
                _ => Fullness::Memory,
            };
            contents.fullness = contents.fullness.max(fullness);
            if is_enough(&contents) {
                break;
            }
        }
        Ok(contents)
    }

    /// An export that says what was forgotten should replace the one that holds it, but no other.
    fn may_replace(&self, earlier: &Path) -> Result<bool> {
        let is_kin = |other: &Self| !self.origins.is_disjoint(&other.origins);
        Ok(self.fullness >= Self::of(earlier)?.fullness
            || self.fullness == Fullness::OnlyTombstones && is_kin(&Self::read(earlier, is_kin)?))
    }
}

fn draft_for(path: &Path) -> Result<tempfile::NamedTempFile> {
    if path.exists() {
        let mut start = Vec::new();
        if path.is_file() {
            std::fs::File::open(path)?.take(SIGNATURE.len() as u64).read_to_end(&mut start)?;
        }
        if !path.is_file() || !(start.is_empty() || start == SIGNATURE.as_bytes()) {
            return Err(
                Error::new(Code::AlreadyExists, "this exists, and is not an export").with_next("Choose another path.")
            );
        }
    }
    let path = std::path::absolute(path)?;
    Ok(tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?)
}

/// The space in a file with no name, for another space of this store to take over.
pub(super) fn spool(reader: &SpaceReader) -> Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    write_space(reader, &file, true)?;
    file.rewind()?;
    Ok(file)
}

struct Lines<W: Write> {
    stays_in_store: bool,
    out: BufWriter<W>,
    count: u64,
}

impl<W: Write> Lines<W> {
    fn write(&mut self, line: Line) -> Result<()> {
        self.count += 1;
        json::write(&mut self.out, &line)?;
        Ok(self.out.write_all(b"\n")?)
    }

    fn write_record(&mut self, reader: &SpaceReader, record: StoredRecord) -> Result<()> {
        let StoredRecord { id, number, current, marks, stale, retraction } = record;
        let (number, marks) =
            (self.stays_in_store.then_some(number), Some(marks).filter(|marks| *marks != Marks::default()));
        for first in (1..current.version).step_by(VERSIONS_AT_ONCE) {
            let page = reader.past_versions(&id, first + VERSIONS_AT_ONCE as i64, VERSIONS_AT_ONCE)?;
            for version in page.into_iter().rev().filter(|past| past.version >= first) {
                self.write(Line::Record {
                    id: id.clone(),
                    number,
                    marks: None,
                    version: Box::new(version),
                    stale: None,
                    retraction: None,
                })?;
            }
        }
        self.write(Line::Record { id, number, marks, version: Box::new(current), stale, retraction })
    }
}

pub(super) fn write_space(reader: &SpaceReader, out: impl Write, stays_in_store: bool) -> Result<Exported> {
    let space = reader.space();
    let mut lines = Lines { stays_in_store, out: BufWriter::with_capacity(1 << 16, out), count: 0 };
    let mut exported = Exported { space_id: space.id.clone(), spaces: 1, ..Exported::default() };
    let mut marks = reader.marks(&space.owner_id)?;
    marks.retain(|mark| mark.is_repository() || mark.is_descent());
    lines.write(Line::KeepsakeExport {
        format: FORMAT,
        space_id: space.id.clone(),
        name: space.name.clone(),
        marks,
    })?;
    reader.each_forgotten(|id, times| (0..times).try_for_each(|_| lines.write(Line::Forgotten(id.clone()))))?;
    for file in reader.files_starting_with("")? {
        lines.write(Line::File {
            number: file.key,
            path: file.path,
            added_as: file.added_as,
            hash: file.hash.map(hex::encode),
        })?;
    }
    let mut standings = Vec::new();
    reader.each_item(0, space.generation, |_, item| match item {
        Item::Source(source) => {
            exported.sources += 1;
            let StoredSource {
                id,
                body,
                reference,
                session_id,
                author,
                time,
                metadata,
                file,
                is_file,
                state,
                actor,
                created_at,
                ..
            } = *source;
            let content = body.value();
            lines.write(Line::Source {
                id,
                content,
                reference,
                session_id,
                author,
                time,
                metadata,
                file,
                is_file,
                state,
                actor,
                created_at,
            })
        }
        Item::Record(record) => {
            exported.records += 1;
            exported.versions += record.current.version as usize;
            let standing = record.statement().claim.as_ref().map(|_| reader.standing(&record)).transpose()?.flatten();
            standings
                .extend(standing.map(|one| Line::Standing { record_id: record.id.clone(), standing: Box::new(one) }));
            lines.write_record(reader, *record)
        }
    })?;
    standings.into_iter().try_for_each(|line| lines.write(line))?;
    reader.each_edge(|edge| lines.write(Line::Edge(Box::new(edge))))?;
    reader.unusual_store_order()?.into_iter().try_for_each(|ids| lines.write(Line::StoreOrder(ids)))?;
    reader.each_plan(|plan| lines.write(Line::Plan(Box::new(plan))))?;
    reader.each_remark(|remark| lines.write(Line::Remark(Box::new(remark))))?;
    reader.each_proposal(|proposal| lines.write(Line::Proposal(Box::new(proposal))))?;
    for session in reader.sessions(&space.owner_id, usize::MAX)? {
        lines.write(Line::Session(Box::new(if stays_in_store { session } else { session.without_exchange() })))?;
    }
    for (_, Checkpoint { name, version, source_cursor, source_ids, data, updated_at }) in
        reader.checkpoints("", i64::MAX, usize::MAX)?.into_iter().rev()
    {
        let captured = (source_cursor > 0).then(|| reader.events(source_cursor - 1, &[], 1)).transpose()?;
        let after_source = captured.and_then(|mut events| events.pop()?.reference_id);
        lines.write(Line::Checkpoint { name, version, after_source, source_ids, data, updated_at })?;
    }
    lines.write(Line::End { lines: lines.count })?;
    lines.out.flush()?;
    Ok(exported)
}
