//! Reading Keepsake's own export into a space.

mod attachments;
mod histories;
mod records;
mod sources;
mod tombstones;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::File;

use keepsake_model::resolution::Standing;
use keepsake_model::{
    Body, Checkpoint, Code, Error, Result, Session, SpaceMark, StoredRecord, StoredSource, check, json,
};
use keepsake_store::{SpaceReader, SpaceWriter, StoredFile, StoredSpace};

use super::{FORMAT, Imported, Line};
use crate::core::verdicts::settle;
use crate::core::writing::Writing;
use crate::memory::conflicts::settle_key;
use crate::support::text::{each_line, json_fault};
use histories::RecordHistory;
use records::Arrival;
use sources::ListedFile;
use tombstones::Tombstones;

/// JSON can spell one byte of text as six.
pub(super) const LINE_BYTES: usize = 8 * Body::MAX_BYTES;

/// `progress` is given the bytes read.
pub(super) fn restore(writing: &Writing, space: StoredSpace, file: File, progress: impl Fn(u64)) -> Result<Imported> {
    let mut importer = Importer::default();
    let imported = writing.change(space.clone(), |writer| importer.read_all(writer, file, progress))?;
    let origin = SpaceMark::Origin(importer.origin);
    writing.transaction.add_mark(&writing.context.principal, &space, &origin)?;
    Ok(imported)
}

pub(super) fn check_format(format: u32) -> Result<()> {
    if format > FORMAT {
        return Err(Error::new(Code::InvalidFile, "a newer Keepsake wrote this export").with_next("Upgrade Keepsake."));
    }
    Ok(())
}

/// For a space of the same store that has just been emptied. All of it goes in, or this fails. Its records keep their numbers.
pub(super) fn take_over(writer: &mut SpaceWriter, file: File) -> Result<Imported> {
    Importer { is_merge: true, ..Importer::default() }.read_all(writer, file, |_| {})
}

pub(super) fn invalid(message: &str) -> Error {
    Error::new(Code::InvalidFile, message)
        .with_next("Import a whole file that `keepsake export` wrote. Nothing was imported.")
}

/// The parts of an export, in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum ExportPart {
    #[default]
    Tombstones,
    Items,
    Attachments,
}

#[derive(Default)]
pub(super) struct Importer {
    imported: Imported,
    is_merge: bool,
    /// The id of the space that was exported.
    origin: String,
    /// That space and this one have exchanged content before, so an id means the same in both.
    shares_ids: bool,
    /// There is nothing here to reconcile with.
    was_empty: bool,
    lines: u64,
    part: ExportPart,
    has_ended: bool,
    tombstones: Tombstones,
    /// By their number in the export.
    files: BTreeMap<i64, ListedFile>,
    /// The record whose versions are being read.
    reading: Option<RecordHistory>,
    /// Records that wait until all the items have been read.
    waiting: Vec<RecordHistory>,
    /// The ids of all the records, in their order.
    order: Vec<String>,
    /// Items that were here already, and sources of files that were.
    shared: HashSet<String>,
    /// Records here that began as the export's did.
    common_ancestry: HashSet<String>,
    /// The export's copies of our own words.
    skipped_copies: HashSet<String>,
    /// For each record whose history differs, the number here of each version there.
    renumbered: HashMap<String, BTreeMap<i64, i64>>,
    arrived: Vec<Arrival>,
    /// A record that was current there, on one of these, had been reviewed since.
    superseded_there: HashSet<String>,
    keys: BTreeSet<String>,
    standings: Vec<(String, Standing)>,
    checkpoints: Vec<Checkpoint>,
    sessions: Vec<Session>,
    /// Ids that stand for one thing here and another there, which stops a merge.
    clashes: BTreeSet<String>,
}

impl Importer {
    fn read_all(&mut self, writer: &mut SpaceWriter, file: File, progress: impl Fn(u64)) -> Result<Imported> {
        each_line(file, LINE_BYTES, |line, read| {
            progress(read);
            self.read(writer, line)
        })?;
        self.finish(writer)
    }

    pub fn read(&mut self, writer: &mut SpaceWriter, text: &str) -> Result<()> {
        let line = serde_json::from_str(text);
        self.lines += 1;
        match line {
            Ok(Line::KeepsakeExport { format, space_id, marks, .. }) if self.lines == 1 => {
                self.read_header(writer, space_id, &marks)?;
                check_format(format)
            }
            _ if self.lines == 1 => {
                Err(invalid("this is not a Keepsake export").with_next("Use `keepsake add` for other files."))
            }
            Err(error) => Err(invalid(json_fault(&error).message())),
            Ok(Line::End { lines }) if !self.has_ended && lines + 1 == self.lines => {
                self.has_ended = true;
                self.enter(writer, ExportPart::Attachments)
            }
            Ok(Line::End { .. }) => Err(invalid("lines have been added or removed")),
            Ok(line) if self.has_ended || matches!(line, Line::KeepsakeExport { .. }) => {
                Err(invalid("two exports are joined here"))
            }
            Ok(line) => self.take(writer, line),
        }
    }

    fn read_header(&mut self, writer: &SpaceWriter, space_id: String, marks: &[SpaceMark]) -> Result<()> {
        check::text("space_id", &space_id, check::ID_BYTES)?;
        let own_id = &writer.space().id;
        let own_marks = writer.marks(&writer.stamp().actor)?;
        let is_own = space_id == *own_id || marks.contains(&SpaceMark::Origin(own_id.to_owned()));
        self.shares_ids = !self.is_merge && (is_own || own_marks.contains(&SpaceMark::Origin(space_id.to_owned())));
        let usage = writer.stored().usage;
        self.was_empty = usage.sources + usage.versions == 0 && writer.forgotten_under("")?.is_empty();
        self.origin = space_id;
        Ok(())
    }

    /// Finishes the parts before this one.
    fn enter(&mut self, writer: &mut SpaceWriter, part: ExportPart) -> Result<()> {
        let left = std::mem::replace(&mut self.part, part);
        if part < left {
            return Err(invalid("its lines are out of order"));
        }
        if left == ExportPart::Tombstones && part > left && self.shares_ids {
            self.tombstones.plan_erasures(writer)?;
        }
        if part == ExportPart::Attachments && left < part {
            self.end_record(writer)?;
            self.imported.erased += self.tombstones.erase_items(writer)?;
            self.settle_files(writer)?;
            self.take_waiting(writer)?;
        }
        Ok(())
    }

    /// Whether what has this id in the export stays out because it was erased here.
    fn refuses(&self, reader: &SpaceReader, id: &str) -> Result<bool> {
        Ok(!self.is_merge && self.tombstones.is_outlived(reader, id)?)
    }

    fn take(&mut self, writer: &mut SpaceWriter, line: Line) -> Result<()> {
        let part = match line {
            Line::Forgotten(_) => ExportPart::Tombstones,
            Line::File { .. } | Line::Source { .. } | Line::Record { .. } => ExportPart::Items,
            _ => ExportPart::Attachments,
        };
        self.enter(writer, part)?;
        match line {
            Line::KeepsakeStore(_) | Line::KeepsakeExport { .. } | Line::Document(_) | Line::End { .. } => {}
            Line::Forgotten(id) => self.tombstones.count(id)?,
            Line::File { number, path, added_as, hash } => {
                check::text("path", &path, 4096)?;
                let hash = match hash {
                    Some(digits) => Some(hex::FromHex::from_hex(digits).map_err(|_| invalid("a hash is malformed"))?),
                    None => None,
                };
                self.list_file(writer, number, StoredFile { key: 0, path, added_as, hash })?;
            }
            Line::Source {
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
            } => {
                json::check_depth("content", &content)?;
                let body = Body::of_value(content);
                let source = StoredSource {
                    id,
                    seq: 0,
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
                };
                self.end_record(writer)?;
                self.take_source(writer, source)?;
            }
            Line::Record { id, number, version, marks, stale, retraction } => {
                let number = if self.is_merge { number.unwrap_or(0) } else { 0 };
                let marks = marks.unwrap_or_default();
                self.take_version(writer, StoredRecord { id, number, current: *version, marks, stale, retraction })?;
            }
            Line::Standing { record_id, standing } => self.standings.push((record_id, *standing)),
            Line::Edge(edge) => self.take_edge(writer, &edge)?,
            Line::StoreOrder(ids) => writer.reorder_new_records(&ids)?,
            Line::Plan(plan) => self.take_plan(writer, &plan)?,
            Line::Remark(remark) => self.take_remark(writer, &remark)?,
            Line::Proposal(proposal) => self.take_proposal(writer, &proposal)?,
            Line::Session(session) => self.sessions.push(*session),
            Line::Action(action) => {
                writer.add_action(&action)?;
            }
            Line::Checkpoint { name, version, after_source, source_ids, data, updated_at } => {
                check::text("a checkpoint's name", &name, check::NAME_BYTES)?;
                let source_cursor = match after_source {
                    Some(id) => writer.source(&id)?.map_or(0, |source| source.seq),
                    None => 0,
                };
                let version = version.clamp(1, 1 << 53);
                self.checkpoints.push(Checkpoint { name, version, source_cursor, source_ids, data, updated_at });
            }
        }
        Ok(())
    }

    pub fn finish(&mut self, writer: &mut SpaceWriter) -> Result<Imported> {
        if !self.has_ended {
            return Err(invalid(if self.lines == 0 { "the file is empty" } else { "the export is cut short" }));
        }
        if !self.clashes.is_empty() {
            let ids = check::preview(&Vec::from_iter(self.clashes.clone()).join(" "), 400);
            let error =
                Error::new(Code::AlreadyExists, format!("both spaces have these ids, for different things: {ids}"));
            return Err(error.with_next(
                "Nothing was moved. `export` one and `import` it into the other, which keeps both sides of each note.",
            ));
        }
        self.imported.erased += self.tombstones.finish(writer)?;
        self.take_standings(writer)?;
        self.take_working_state(writer)?;
        for key in &self.keys {
            self.imported.conflicts.extend(settle_key(writer, key)?);
        }
        settle(writer)?;
        self.reassess_arrivals(writer)?;
        let space = writer.space();
        Ok(Imported {
            format: "keepsake".into(),
            space_id: space.id.clone(),
            space: space.name.clone(),
            ..std::mem::take(&mut self.imported)
        })
    }
}
