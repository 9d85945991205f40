//! Changing which of a file's sources are current, and what that does to the records that cite them.

use std::collections::HashSet;

use keepsake_model::rules::{self, Change, Lookup};
use keepsake_model::{EventKind, Result, json};
use keepsake_store::{SpaceReader, SpaceWriter};

use super::Added;

pub(crate) const FILE_TOMBSTONE: &str = "file:";

/// The id under which a forgotten file is remembered. A path may be as private as the text, so it is a hash.
pub(crate) fn file_tombstone(path: &str) -> String {
    format!("{FILE_TOMBSTONE}{}", json::fingerprint(path, 16))
}

/// The cited sources of a file before it changes, and whether the file had already lost each one's text.
pub(crate) struct CitedSources(Vec<(String, bool)>);

impl CitedSources {
    pub fn of(reader: &SpaceReader, file: i64) -> Result<Self> {
        let mut sources = Vec::new();
        for id in reader.cited_sources_of(file)? {
            let is_outdated = reader.is_outdated_source(&id)?;
            sources.push((id, is_outdated));
        }
        Ok(Self(sources))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds those that have been cited since.
    pub fn add_missing(&mut self, reader: &SpaceReader, file: i64) -> Result<()> {
        let known: HashSet<String> = self.0.iter().map(|(id, _)| id.clone()).collect();
        self.0.extend(Self::of(reader, file)?.0.into_iter().filter(|(id, _)| !known.contains(id)));
        Ok(())
    }

    /// Marks what rests on text that has left the file, and refreshes what rests on text that is back.
    /// Returns how many records went stale.
    pub fn follow(self, writer: &mut SpaceWriter) -> Result<usize> {
        let mut gone_stale = 0;
        for (id, was_outdated) in self.0 {
            // What was reviewed while its file was gone has not seen the file's new text.
            if was_outdated == writer.is_outdated_source(&id)? && writer.successor(&id)?.is_none() {
                continue;
            }
            let changes = rules::follow_source(&**writer, &id)?;
            gone_stale += changes.iter().filter(|one| matches!(one, Change::Record(EventKind::MemoryStale, _))).count();
            writer.apply(changes)?;
        }
        Ok(gone_stale)
    }
}

/// Takes a source out of search.
pub(super) fn retire(writer: &mut SpaceWriter, source_id: &str, added: &mut Added) -> Result<()> {
    added.sources_superseded += 1;
    writer.apply(vec![Change::RetireSource(source_id.to_owned())])
}
