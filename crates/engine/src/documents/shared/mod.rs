//! Notes that have been shared as documents.
//!
//! The document names its note, and the store knows nothing of it. So on a branch without the document, the note stands alone.

mod cleaning;
mod write;

pub(crate) use write::share;
pub use write::{ShareOutcome, SharedNote};

use std::collections::HashMap;
use std::sync::Arc;

use keepsake_model::{Record, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DocTier;
use super::catalog::{Catalog, LoadedDoc};
use crate::core::context::Context;
use crate::core::derived::DocFile;
use crate::core::place::Project;
use cleaning::CleanNote;

const ORIGIN: &str = "origin";
/// Under `origin`: which note it was, and what that said.
const NOTE: &str = "note";
const WORDS: &str = "words";
/// A hook has no time to read more.
const DOCUMENTS_UNDER_DEADLINE: usize = 1000;

/// The document that a note was shared as.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SharedAs {
    /// `get` accepts it.
    pub id: String,
    /// The note has been reworded since, so the document is not given in its place.
    pub is_note_changed: bool,
    pub is_document_changed: bool,
}

/// An id that a person has worded may say too much, and is unique only in its space.
fn link(note: &Record) -> String {
    json::fingerprint(&(&note.space_id, &note.id), 6)
}

fn digest(words: &str) -> String {
    json::fingerprint(&words.split_whitespace().collect::<Vec<_>>(), 6)
}

fn origin<'a>(file: &'a DocFile, key: &str) -> Option<&'a str> {
    file.fields.get(ORIGIN)?.get(key)?.as_str()
}

pub(super) fn is_shared_note(file: &DocFile) -> bool {
    origin(file, NOTE).is_some()
}

/// The project's documents that were once notes.
pub(crate) struct SharedNotes<'a> {
    project: Option<Arc<Project>>,
    documents: Vec<LoadedDoc<'a>>,
    /// By link, and by the digest of their words.
    places: HashMap<String, usize>,
}

impl<'a> SharedNotes<'a> {
    pub(super) fn of(context: &Context, catalog: &'a Catalog) -> Self {
        let most = if context.engine.has_deadline() { DOCUMENTS_UNDER_DEADLINE } else { usize::MAX };
        let own = catalog.entries().iter().filter(|entry| catalog.store(entry).tier == DocTier::Project).take(most);
        let loaded = own.map(|entry| LoadedDoc { entry, file: catalog.load(entry) });
        let documents: Vec<LoadedDoc> =
            loaded.filter(|found| found.file.kind.is_ok() && is_shared_note(&found.file)).collect();
        let mut places = HashMap::new();
        for (at, found) in documents.iter().enumerate() {
            places.extend([NOTE, WORDS].iter().filter_map(|key| Some((origin(&found.file, key)?.to_owned(), at))));
        }
        Self { project: context.project().cloned(), documents, places }
    }

    /// Also that of a note with the same words, which may have been shared from another machine.
    pub(super) fn find(&self, note: &Record) -> Option<(&LoadedDoc<'a>, SharedAs)> {
        if self.documents.is_empty() || note.scope.is_some() {
            return None;
        }
        let own = digest(&note.words());
        let found = &self.documents[*self.places.get(&link(note)).or(self.places.get(&own))?];
        let (then, now) = (origin(&found.file, WORDS).unwrap_or_default(), digest(&found.words()));
        let is_known = |words: &str| words == then || words == now;
        let cleaned = || digest(&CleanNote::of(note, self.project.as_deref()).words());
        let is_note_changed = !is_known(&own) && !is_known(&cleaned());
        Some((found, SharedAs { id: found.id(), is_note_changed, is_document_changed: now != then }))
    }

    pub fn document_of(&self, note: &Record) -> Option<SharedAs> {
        self.find(note).map(|(_, shared)| shared)
    }

    /// Whether its document is given in its place.
    pub fn replaces(&self, note: &Record) -> bool {
        self.document_of(note).is_some_and(|shared| !shared.is_note_changed)
    }
}
