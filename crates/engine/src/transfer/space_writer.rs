//! Writing one space as the lines of an export.

use std::io::{BufWriter, Seek, Write};

use keepsake_model::{Checkpoint, Item, Marks, Millis, Result, StoredRecord, StoredSource, json};
use keepsake_store::SpaceReader;

use super::{Exported, FORMAT, Line};

const VERSIONS_AT_ONCE: usize = 64;

/// The space in a file with no name, for another space of this store to take over.
pub(super) fn spool(reader: &SpaceReader) -> Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    write_space(reader, &file, true)?;
    file.rewind()?;
    Ok(file)
}

struct LineWriter<W: Write> {
    stays_in_store: bool,
    out: BufWriter<W>,
    count: u64,
}

impl<W: Write> LineWriter<W> {
    fn write(&mut self, line: Line) -> Result<()> {
        self.count += 1;
        json::write(&mut self.out, &line)?;
        Ok(self.out.write_all(b"\n")?)
    }

    fn write_record(&mut self, reader: &SpaceReader, record: StoredRecord) -> Result<()> {
        let StoredRecord { id, number, current, marks, stale, retraction } = record;
        let number = self.stays_in_store.then_some(number);
        let marks = (marks != Marks::default()).then_some(marks);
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

    /// All that goes with the sources and records.
    fn write_attachments(&mut self, reader: &SpaceReader) -> Result<()> {
        reader.each_edge(|edge| self.write(Line::Edge(Box::new(edge))))?;
        if let Some(ids) = reader.unusual_store_order()? {
            self.write(Line::StoreOrder(ids))?;
        }
        reader.each_plan(|plan| self.write(Line::Plan(Box::new(plan))))?;
        reader.each_remark(|remark| self.write(Line::Remark(Box::new(remark))))?;
        reader.each_proposal(|proposal| self.write(Line::Proposal(Box::new(proposal))))?;
        reader.each_action(|action| self.write(Line::Action(Box::new(action))))?;
        let owner = &reader.space().owner_id;

        for id in reader.visible_session_ids(owner, Millis::MIN)? {
            let Some(session) = reader.visible_session(owner, &id)? else { continue };
            let session = if self.stays_in_store { session } else { session.without_exchange() };
            self.write(Line::Session(Box::new(session)))?;
        }
        for (_, checkpoint) in reader.checkpoints("", i64::MAX, usize::MAX)?.into_iter().rev() {
            let Checkpoint { name, version, source_cursor, source_ids, data, updated_at } = checkpoint;
            let after_source = if source_cursor > 0 {
                reader.events(source_cursor - 1, &[], 1)?.pop().and_then(|event| event.reference_id)
            } else {
                None
            };
            self.write(Line::Checkpoint { name, version, after_source, source_ids, data, updated_at })?;
        }
        Ok(())
    }
}

pub(super) fn write_space(reader: &SpaceReader, out: impl Write, stays_in_store: bool) -> Result<Exported> {
    let space = reader.space();
    let mut lines = LineWriter { stays_in_store, out: BufWriter::with_capacity(1 << 16, out), count: 0 };
    let mut exported = Exported { space_id: space.id.clone(), spaces: 1, ..Exported::default() };
    let mut marks = reader.marks(&space.owner_id)?;
    marks.retain(|mark| mark.is_repository() || mark.is_descent());
    lines.write(Line::KeepsakeExport {
        format: FORMAT,
        space_id: space.id.clone(),
        name: space.name.clone(),
        marks,
    })?;
    reader.each_forgotten(|id, times| {
        for _ in 0..times {
            lines.write(Line::Forgotten(id.clone()))?;
        }
        Ok(())
    })?;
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
            lines.write(source_line(*source))
        }
        Item::Record(record) => {
            exported.records += 1;
            exported.versions += record.current.version as usize;
            if record.statement().claim.is_some()
                && let Some(standing) = reader.standing(&record)?
            {
                standings.push(Line::Standing { record_id: record.id.clone(), standing: Box::new(standing) });
            }
            lines.write_record(reader, *record)
        }
    })?;
    for line in standings {
        lines.write(line)?;
    }
    lines.write_attachments(reader)?;
    lines.write(Line::End { lines: lines.count })?;
    lines.out.flush()?;
    Ok(exported)
}

fn source_line(source: StoredSource) -> Line {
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
    } = source;
    let content = body.value();
    Line::Source { id, content, reference, session_id, author, time, metadata, file, is_file, state, actor, created_at }
}
