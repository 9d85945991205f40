//! What each side has erased. An id can be used again, so a tombstone counts the holders that it has outlived.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use keepsake_model::graph::Kind;
use keepsake_model::rules::{Lookup, Premise};
use keepsake_model::{Result, StoredRecord};
use keepsake_store::{EDGE_TOMBSTONE, SpaceReader, SpaceWriter};

use crate::memory::conflicts::RIVAL_EDGE;
use crate::memory::files::{FILE_TOMBSTONE, file_tombstone};
use crate::memory::forget::{Erasure, Targets, TombstoneMatch, is_relied_on};

#[derive(Default)]
pub(super) struct Tombstones {
    /// How often the export has seen each id erased.
    there: BTreeMap<String, i64>,
    /// Erased there, and to be erased here unless the export still has the very same thing.
    to_erase: BTreeSet<String>,
    /// The items left out, each with its texts, which nothing that comes in may quote.
    pub refused: HashMap<String, Vec<String>>,
}

impl Tombstones {
    pub fn count(&mut self, id: String) {
        *self.there.entry(id).or_default() += 1;
    }

    /// For a space in which an id means what it means in the export. Call it once all are counted.
    pub fn plan_erasures(&mut self, reader: &SpaceReader) -> Result<()> {
        for (id, times) in &self.there {
            if *times > reader.times_forgotten(id)? {
                self.to_erase.insert(id.clone());
            }
        }
        if self.to_erase.iter().any(|id| id.starts_with(FILE_TOMBSTONE)) {
            for file in reader.files_starting_with("")? {
                if self.to_erase.contains(&file_tombstone(&file.path)) {
                    self.to_erase.extend(reader.source_ids_of(file.key)?.into_iter().map(|(id, _)| id));
                }
            }
        }
        Ok(())
    }

    pub fn will_erase(&self, id: &str) -> bool {
        self.to_erase.contains(id)
    }

    /// Calls off its erasure. Returns whether one was pending.
    pub fn cancel_erasure(&mut self, id: &str) -> bool {
        self.to_erase.remove(id)
    }

    /// Whether what has this id in the export was erased here.
    pub fn is_outlived(&self, reader: &SpaceReader, id: &str) -> Result<bool> {
        Ok(reader.times_forgotten(id)? > self.there.get(id).copied().unwrap_or(0))
    }

    /// Whether something that names this item must be left out with it.
    pub fn excludes(&self, reader: &SpaceReader, id: &str) -> Result<bool> {
        if self.refused.contains_key(id) {
            return Ok(true);
        }
        Ok(self.is_outlived(reader, id)? && reader.record(id)?.is_none() && reader.source_state(id)?.is_none())
    }

    /// Whether the export's tombstone for its id is for this record, and not for one that it has outgrown or never was.
    fn is_meant(&self, reader: &SpaceReader, record: &StoredRecord) -> Result<bool> {
        let under = |prefix: &str| {
            let from = self.there.range(prefix.to_owned()..).map(|(id, _)| id);
            Ok(from.take_while(|id| id.starts_with(prefix)).cloned().collect())
        };
        Ok(match TombstoneMatch::of(&record.id, &reader.versions(record)?, under)? {
            TombstoneMatch::Forgotten => true,
            TombstoneMatch::Moved => !is_relied_on(reader, &record.id)?,
            // Once the two have met, they are one note to the user.
            TombstoneMatch::Namesake => reader.edges_of(&record.id)?.iter().any(|edge| edge.id.ends_with(RIVAL_EDGE)),
            TombstoneMatch::Overtaken => false,
        })
    }

    /// Returns how many items were erased.
    pub fn erase_items(&mut self, writer: &mut SpaceWriter) -> Result<usize> {
        let mut targets = Targets::default();
        let mut done = HashSet::new();
        for id in &self.to_erase {
            if writer.source_state(id)?.is_some() {
                targets.items.push(Premise::Source(id.clone()));
            } else if let Some(record) = writer.record(id)? {
                if self.is_meant(writer, &record)? {
                    targets.items.push(Premise::Record(record.id));
                }
            } else {
                continue;
            }
            done.insert(id.clone());
        }
        self.to_erase.retain(|id| !done.contains(id));
        erase(writer, targets)
    }

    /// Removes the edges and erases the plans whose erasure is still pending, then takes on the export's counts.
    pub fn finish(&mut self, writer: &mut SpaceWriter) -> Result<usize> {
        let mut targets = Targets::default();
        for id in std::mem::take(&mut self.to_erase) {
            if let Some(edge_id) = id.strip_prefix(EDGE_TOMBSTONE)
                && let Some(edge) = writer.edge(edge_id)?
            {
                writer.remove_edge(&edge.id)?;
            } else if writer.plan(Kind::Intent, &id)?.or(writer.plan(Kind::Task, &id)?).is_some() {
                targets.plan_ids.push(id);
            }
        }
        let erased = erase(writer, targets)?;
        for (id, times) in &self.there {
            writer.know_forgotten(id, *times)?;
        }
        Ok(erased)
    }
}

fn erase(writer: &mut SpaceWriter, targets: Targets) -> Result<usize> {
    if targets.items.is_empty() && targets.plan_ids.is_empty() {
        return Ok(0);
    }
    let erasure = Erasure::of(writer, targets, &writer.stamp().actor)?;
    let erased = erasure.items.len() + erasure.plan_ids.len();
    erasure.apply(writer)?;
    Ok(erased)
}
