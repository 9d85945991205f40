//! The checks on an export's lines that need no store, so that a large one can be checked before any of it is written.

use std::collections::HashSet;
use std::io::Read;

use keepsake_model::{Body, Code, Error, Remark, Result, StoredSource, check, json};
use keepsake_store::EDGE_TOMBSTONE;

use crate::features::learning::check_proposal;
use crate::support::text::{each_line, json_fault};
use crate::transfer::{FORMAT, Line};

/// JSON can spell one byte of text as six.
pub(in crate::transfer) const LINE_BYTES: usize = 8 * Body::MAX_BYTES;

pub(in crate::transfer) fn invalid(message: &str) -> Error {
    Error::new(Code::InvalidFile, message)
        .with_next("Import a whole file that `keepsake export` wrote. Nothing was imported.")
}

pub(in crate::transfer) fn check_format(format: u32) -> Result<()> {
    if format > FORMAT {
        return Err(Error::new(Code::InvalidFile, "a newer Keepsake wrote this export").with_next("Upgrade Keepsake."));
    }
    Ok(())
}

pub(in crate::transfer) fn check_export(bytes: impl Read) -> Result<()> {
    let mut lines = ExportLines::default();
    each_line(bytes, LINE_BYTES, |text, _| lines.read(text).map(drop))?;
    lines.finish()
}

pub(super) fn file_hash(digits: Option<&String>) -> Result<Option<[u8; 32]>> {
    digits.map(|digits| hex::FromHex::from_hex(digits).map_err(|_| invalid("a hash is malformed"))).transpose()
}

/// The parts of an export, in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ExportPart {
    #[default]
    Tombstones,
    Items,
    Attachments,
}

pub(in crate::transfer) enum CheckedLine {
    Source(StoredSource),
    Other(Line),
}

/// One space's lines so far.
#[derive(Default)]
pub(in crate::transfer) struct ExportLines {
    count: u64,
    pub(super) part: ExportPart,
    has_ended: bool,
    files: HashSet<i64>,
    /// The id and version on the last line, if that was a record's.
    last_version: Option<(String, i64)>,
}

impl ExportLines {
    pub fn read(&mut self, text: &str) -> Result<CheckedLine> {
        self.count += 1;
        let line = match serde_json::from_str(text) {
            Ok(line @ Line::KeepsakeExport { .. }) if self.count == 1 => line,
            _ if self.count == 1 => {
                return Err(invalid("this is not a Keepsake export").with_next("Use `keepsake add` for other files."));
            }
            Err(error) => return Err(invalid(json_fault(&error).message())),
            Ok(Line::End { lines }) if self.has_ended || lines.checked_add(1) != Some(self.count) => {
                return Err(invalid("lines have been added or removed"));
            }
            Ok(line) if self.has_ended || matches!(line, Line::KeepsakeExport { .. }) => {
                return Err(invalid("two exports are joined here"));
            }
            Ok(line) => line,
        };
        let part = match line {
            Line::KeepsakeExport { .. } | Line::Forgotten(_) => ExportPart::Tombstones,
            Line::File { .. } | Line::Source { .. } | Line::Record { .. } => ExportPart::Items,
            _ => ExportPart::Attachments,
        };
        if part < std::mem::replace(&mut self.part, part) {
            return Err(invalid("its lines are out of order"));
        }
        self.check(&line)?;
        let Line::Source {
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
        } = line
        else {
            return Ok(CheckedLine::Other(line));
        };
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
        source.check()?;
        Ok(CheckedLine::Source(source))
    }

    fn check(&mut self, line: &Line) -> Result<()> {
        match line {
            Line::KeepsakeExport { format, space_id, .. } => {
                check::text("space_id", space_id, check::ID_BYTES)?;
                check_format(*format)?;
            }
            Line::Forgotten(id) => check::text("id", id.strip_prefix(EDGE_TOMBSTONE).unwrap_or(id), check::ID_BYTES)?,
            Line::File { number, path, hash, .. } => {
                check::text("path", path, 4096)?;
                file_hash(hash.as_ref())?;
                self.files.insert(*number);
            }
            Line::Source { content, file, .. } => {
                json::check_depth("content", content)?;
                if file.is_some_and(|number| !self.files.contains(&number)) {
                    return Err(invalid("a source names a file that is not listed"));
                }
                self.last_version = None;
            }
            Line::Record { id, version, .. } => {
                check::text("id", id, check::ID_BYTES)?;
                version.statement.check()?;
                let last = self.last_version.replace((id.clone(), version.version));
                if version.version != last.filter(|(last, _)| last == id).map_or(1, |(_, number)| number + 1) {
                    return Err(invalid("a record's versions are out of order"));
                }
            }
            Line::Edge(edge) => edge.check()?,
            Line::Plan(plan) => plan.check()?,
            Line::Session(session) => session.check()?,
            Line::Action(action) => action.check()?,
            Line::Remark(remark) => {
                check::text("id", &remark.id, check::ID_BYTES)?;
                Remark::check(&remark.by)?;
            }
            Line::Proposal(proposal) => {
                check::text("id", &proposal.id, check::ID_BYTES)?;
                check_proposal(proposal)?;
            }
            Line::Checkpoint { name, .. } => check::text("a checkpoint's name", name, check::NAME_BYTES)?,
            Line::End { .. } => self.has_ended = true,
            Line::KeepsakeStore(_) | Line::Document(_) | Line::Standing { .. } | Line::StoreOrder(_) => {}
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        if self.has_ended {
            return Ok(());
        }
        Err(invalid(if self.count == 0 { "the file is empty" } else { "the export is cut short" }))
    }
}
