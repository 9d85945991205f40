//! Reading Keepsake's own export into a space.

mod attachments;
mod histories;
mod lines;
mod records;
mod sources;
mod tombstones;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::File;

use keepsake_model::resolution::Standing;
use keepsake_model::{Checkpoint, Code, Error, Result, Session, SpaceMark, StoredRecord, check};
use keepsake_store::{SpaceReader, SpaceWriter, StoredFile, StoredSpace};

use super::{Imported, Line};
use crate::core::turns::Turns;
use crate::core::verdicts::settle;
use crate::core::writing::Writing;
use crate::memory::conflicts::settle_key;
use crate::support::text::each_line;
use histories::RecordHistory;
use lines::{CheckedLine, ExportPart, file_hash};
pub(super) use lines::{ExportLines, LINE_BYTES, check_export, check_format, invalid};
use records::Arrival;
use sources::ListedFile;
use tombstones::Tombstones;

/// `progress` is given the bytes read.
pub(super) fn restore(
    writing: &Writing,
    turns: &Turns,
    space: StoredSpace,
    file: File,
    progress: impl Fn(u64),
) -> Result<Imported> {
    let mut importer = Importer::new(writing, turns);
    let imported = writing.change(space.clone(), |writer| {
        each_line(file, LINE_BYTES, |line, read| {
            progress(read);
            importer.read(writer, line)
        })?;
        importer.finish(writer)
    })?;
    let origin = SpaceMark::Origin(importer.origin);
    writing.transaction.add_mark(&writing.context.principal, &space, &origin)?;
    Ok(imported)
}

/// For a space of the same store that has just been emptied. All of it goes in, or this fails. Its records keep their numbers.
pub(super) fn take_over(writer: &mut SpaceWriter, file: File) -> Result<Imported> {
    let mut importer = Importer { is_merge: true, ..Importer::default() };
    each_line(file, LINE_BYTES, |line, _| importer.read(writer, line))?;
    importer.finish(writer)
}

#[derive(Default)]
pub(super) struct Importer<'a> {
    imported: Imported,
    is_merge: bool,
    /// The id of the space that was exported.
    origin: String,
    /// That space and this one have exchanged content before, so an id means the same in both.
    shares_ids: bool,
    /// There is nothing here to reconcile with.
    was_empty: bool,
    /// Set if it may commit in parts.
    turns: Option<(&'a Writing<'a>, &'a Turns)>,
    lines: ExportLines,
    tombstones: Tombstones,
    /// By their number in the export.
    files: BTreeMap<i64, ListedFile>,
    /// A file that both sides have read has got new sources, which are still to be sorted out.
    has_changed_files: bool,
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
    /// Those that may now have two holders.
    keys: BTreeSet<String>,
    standings: Vec<(String, Standing)>,
    checkpoints: Vec<Checkpoint>,
    sessions: Vec<Session>,
    /// Ids that stand for one thing here and another there, which stops a merge.
    clashes: BTreeSet<String>,
}

impl<'a> Importer<'a> {
    pub fn new(writing: &'a Writing<'a>, turns: &'a Turns) -> Self {
        Self { turns: turns.are_allowed().then_some((writing, turns)), ..Self::default() }
    }

    pub fn read(&mut self, writer: &mut SpaceWriter, text: &str) -> Result<()> {
        let left = self.lines.part;
        let line = self.lines.read(text)?;
        self.finish_parts(writer, left)?;
        match line {
            CheckedLine::Source(source) => {
                self.end_record(writer)?;
                self.take_source(writer, source)?;
            }
            CheckedLine::Other(line) => self.take(writer, line)?,
        }
        self.give_way_if_due(writer)
    }

    /// Only while nothing is left to do that a second run, which would find these lines stored, would not do.
    fn give_way_if_due(&mut self, writer: &mut SpaceWriter) -> Result<()> {
        // A plain copy brings each verdict's outcome with it.
        let owes_verdicts = !self.was_empty && writer.has_unsettled();
        if let Some((writing, turns)) = self.turns
            && !self.has_changed_files
            && !owes_verdicts
            && self.keys.is_empty()
            && turns.is_due()
        {
            self.reassess_arrivals(writer)?;
            let changed = turns.give_way(writing, writer)?;
            self.was_empty &= changed.is_empty();
            self.shared.extend(changed);
        }
        Ok(())
    }

    fn read_header(&mut self, writer: &SpaceWriter, space_id: String, marks: &[SpaceMark]) -> Result<()> {
        let own_id = &writer.space().id;
        let own_marks = writer.marks(&writer.stamp().actor)?;
        let is_own = space_id == *own_id || marks.contains(&SpaceMark::Origin(own_id.to_owned()));
        self.shares_ids = !self.is_merge && (is_own || own_marks.contains(&SpaceMark::Origin(space_id.to_owned())));
        let usage = writer.stored().usage;
        self.was_empty = usage.sources + usage.versions == 0 && writer.forgotten_under("")?.is_empty();
        self.origin = space_id;
        Ok(())
    }

    /// Finishes the parts from `left` up to that of the line just read.
    fn finish_parts(&mut self, writer: &mut SpaceWriter, left: ExportPart) -> Result<()> {
        let part = self.lines.part;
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
        match line {
            Line::KeepsakeStore(_) | Line::Source { .. } | Line::Document(_) | Line::End { .. } => {}
            Line::KeepsakeExport { space_id, marks, .. } => self.read_header(writer, space_id, &marks)?,
            Line::Forgotten(id) => self.tombstones.count(id),
            Line::File { number, path, added_as, hash } => {
                let hash = file_hash(hash.as_ref())?;
                self.list_file(writer, number, StoredFile { key: 0, path, added_as, hash })?;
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
        self.lines.finish()?;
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
