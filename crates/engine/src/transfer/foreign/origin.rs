//! What a file or folder held when it was last imported, so that what has gone from it is retracted here.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use keepsake_model::graph::Kind;
use keepsake_model::rules::{self, Lookup};
use keepsake_model::{Result, StoredRecord, json};
use keepsake_store::{EDGE_TOMBSTONE, SpaceReader, SpaceWriter};

use super::notes::is_as_imported;
use super::{ParsedImport, claude_memory, mcp_memory};

/// The reason of a retraction that is undone if the note returns.
pub(super) const GONE: &str = "gone from where it was imported";

/// Where an import was read from.
pub(super) struct ImportPath {
    path: String,
    /// An unrelated export may be written to the same path.
    is_export: bool,
    /// The name that the ids of a Claude Code folder are derived from.
    slug: Option<String>,
}

impl ImportPath {
    pub fn of(path: &Path, is_export: bool) -> Option<Self> {
        Some(Self { path: dunce::canonicalize(path).ok()?.to_string_lossy().into_owned(), is_export, slug: None })
    }

    pub fn named(self, slug: &str) -> Self {
        Self { slug: Some(slug.into()), ..self }
    }
}

pub(super) struct ImportOrigin {
    pub id: String,
    location: ImportPath,
    format: &'static str,
    /// The ids of all that it holds now, for whichever space.
    held: HashSet<String>,
    /// A row that could not be read may be any of those that seem to have gone.
    is_partial: bool,
}

/// Edges have ids of their own, which a record may share.
pub(super) fn edge_entry(id: &str) -> String {
    format!("{EDGE_TOMBSTONE}{id}")
}

impl ImportOrigin {
    pub fn of(parsed: &mut ParsedImport, principal: &str) -> Option<Self> {
        let location = parsed.location.take()?;
        let format = parsed.format;
        let notes = parsed.notes.iter().flat_map(|note| [Some(note.id.clone()), note.former_id.clone()]).flatten();
        let graph = parsed
            .graph
            .iter()
            .map(|row| if row.kind() == Kind::Edge { edge_entry(row.id()) } else { row.id().into() });
        let held = notes.chain(graph).chain(parsed.edges.iter().map(|edge| edge_entry(&edge.id))).collect();
        let id = json::fingerprint(&(principal, format, &location.path), 16);
        Some(Self { id, location, format, held, is_partial: parsed.is_partial })
    }

    /// Whether a space that gets no rows this time has lost any.
    pub fn has_lost_rows(&self, reader: &SpaceReader, principal: &str) -> Result<bool> {
        let may_retract = !self.is_partial && !self.location.is_export;
        Ok(may_retract && self.imported_before(reader, principal)?.iter().any(|id| !self.held.contains(id)))
    }

    fn imported_before(&self, reader: &SpaceReader, principal: &str) -> Result<Vec<String>> {
        let before = reader.imported_from(&self.id)?;
        if before.is_empty() { self.recognise(reader, principal) } else { Ok(before) }
    }

    /// Returns how many notes and edges it took back.
    pub fn retract_what_has_gone(&self, writer: &mut SpaceWriter, principal: &str) -> Result<usize> {
        let mut before = writer.imported_from(&self.id)?;
        if before.is_empty() {
            before = self.recognise(writer, principal)?;
            for id in &before {
                writer.add_origin(&self.id, id)?;
            }
        }
        let (kept, gone): (Vec<_>, Vec<_>) = before.into_iter().partition(|id| self.held.contains(id));
        let is_unrelated = self.location.is_export && kept.is_empty();
        if self.is_partial && !is_unrelated {
            return Ok(0);
        }
        let mut count = 0;
        for id in gone {
            writer.remove_origin(&self.id, &id)?;
            if !is_unrelated && !writer.has_origin(&id)? {
                count += usize::from(self.retract(writer, &id)?);
            }
        }
        Ok(count)
    }

    fn retract(&self, writer: &mut SpaceWriter, id: &str) -> Result<bool> {
        if let Some(record) = writer.record(id)? {
            let is_due =
                record.retraction.is_none() && is_as_imported(&record) && record.marks.saved_again_at.is_none();
            if is_due {
                writer.apply(rules::retract(&**writer, record, Some(GONE.into()), writer.stamp())?)?;
            }
            return Ok(is_due);
        }
        // Removal is for good, so an edge that only went with one of its notes stays for when that returns.
        if let Some(edge_id) = id.strip_prefix(EDGE_TOMBSTONE)
            && let Some(edge) = writer.edge(edge_id)?
            && edge.changes.is_none()
            && self.held.contains(&edge.from)
            && self.held.contains(&edge.to)
        {
            writer.remove_edge(&edge.id)?;
            return Ok(true);
        }
        Ok(false)
    }

    /// The notes that came from here before origins were kept, as far as they show it.
    fn recognise(&self, reader: &SpaceReader, principal: &str) -> Result<Vec<String>> {
        // What arrived in a Keepsake export may have been read from another machine's disk.
        if reader.marks(principal)?.iter().any(|mark| mark.is_descent()) {
            return Ok(Vec::new());
        }

        if let Some(slug) = &self.location.slug {
            let notes = notes_without_origin(reader, principal, claude_memory::ID_PREFIX)?.into_iter();
            return Ok(notes.filter(|note| claude_memory::is_from(slug, note)).map(|note| note.id).collect());
        } else if self.format != mcp_memory::FORMAT {
            return Ok(Vec::new());
        }
        // The notes of one import share its time. It was of this file if half of them are still here.
        let mut imports = HashMap::<_, Vec<String>>::new();
        for note in notes_without_origin(reader, principal, mcp_memory::ID_PREFIX)? {
            imports.entry(note.first_saved_at()).or_default().push(note.id);
        }
        let is_ours = |ids: &Vec<String>| 2 * ids.iter().filter(|id| self.held.contains(*id)).count() >= ids.len();
        Ok(imports.into_values().filter(is_ours).flatten().collect())
    }
}

fn notes_without_origin(reader: &SpaceReader, principal: &str, id_prefix: &str) -> Result<Vec<StoredRecord>> {
    let mut notes = Vec::new();
    for record in reader.records_starting_with(&format!("{id_prefix}-"))? {
        if record.current.actor == principal && record.marks.restorations.is_none() && !reader.has_origin(&record.id)? {
            notes.push(record);
        }
    }
    Ok(notes)
}
