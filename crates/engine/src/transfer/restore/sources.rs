//! Taking in sources, and deciding which of a file's are current when both sides have read it.

use std::collections::{BTreeMap, HashMap, HashSet};

use keepsake_model::rules::{self, Change, Lookup};
use keepsake_model::{Result, SourceState, StoredSource};
use keepsake_store::{SpaceWriter, StoredFile};

use super::Importer;
use crate::memory::files::{CitedSources, file_tombstone};

type Hash = [u8; 32];

/// With sources from two places no hash is right, and this one makes the next `add` sort them out.
const MIXED: Hash = [0; 32];

/// A file that the export lists.
pub(super) struct ListedFile {
    /// As it is there, with its key here, or 0 until it has one.
    file: StoredFile,
    /// It was forgotten here, and has not been added since.
    is_refused: bool,
    /// Only if it was here before.
    overlap: Option<Overlap>,
}

struct Overlap {
    cited: CitedSources,
    has_changed: bool,
    /// The export's sources of it, and the texts of those that are current.
    there: HashMap<String, (SourceState, Hash)>,
    arrived: HashSet<String>,
}

/// Stands in for a file's hash while an import that commits in parts is storing its sources.
fn while_importing(hash: Option<Hash>) -> Option<Hash> {
    hash.map(|mut hash| {
        hash[..16].fill(0);
        hash[24..].fill(0);
        hash
    })
}

/// Equal for two sources that were read from the same text.
fn text_identity(source: &StoredSource) -> Hash {
    if source.is_file { source.body.text_hash } else { source.fingerprint() }
}

impl Importer<'_> {
    pub(super) fn list_file(&mut self, writer: &SpaceWriter, number: i64, mut file: StoredFile) -> Result<()> {
        let mut overlap = None;
        let mut is_refused = false;
        if let Some(here) = writer.file(&file.path)? {
            // What an interrupted run of this import left has nothing to be reconciled with.
            let is_our_own = self.turns.is_some() && here.hash != file.hash && here.hash == while_importing(file.hash);
            if !is_our_own {
                let cited = CitedSources::of(writer, here.key)?;
                overlap = Some(Overlap { cited, has_changed: false, there: HashMap::new(), arrived: HashSet::new() });
            }
            file.key = here.key;
        } else {
            is_refused = self.refuses(writer, &file_tombstone(&file.path))?;
        }
        self.files.insert(number, ListedFile { file, is_refused, overlap });
        Ok(())
    }

    pub(super) fn take_source(&mut self, writer: &mut SpaceWriter, mut source: StoredSource) -> Result<()> {
        self.tombstones.cancel_erasure(&source.id);
        let state_here = writer.source_state(&source.id)?;
        let is_outlived = self.refuses(writer, &source.id)?;
        let mut listed = source.file.and_then(|number| self.files.get_mut(&number));
        if state_here.is_none() && (is_outlived || listed.as_ref().is_some_and(|listed| listed.is_refused)) {
            self.imported.forgotten += 1;
            self.tombstones.refused.insert(source.id, vec![source.body.text]);
            return Ok(());
        }
        let is_retired = state_here == Some(SourceState::Current) && source.state == SourceState::Superseded;
        let overlap = listed.as_mut().and_then(|listed| listed.overlap.as_mut());
        let is_followed_later = overlap.is_some();
        if let Some(overlap) = overlap {
            overlap.there.insert(source.id.clone(), (source.state, text_identity(&source)));
            if state_here.is_none() {
                overlap.arrived.insert(source.id.clone());
            }
            overlap.has_changed |= state_here.is_none() || is_retired;
            self.has_changed_files |= overlap.has_changed;
            self.shared.insert(source.id.clone());
        } else if source.state == SourceState::Superseded {
            self.superseded_there.insert(source.id.clone());
        }

        if state_here.is_some() {
            self.imported.already_present += 1;
            if self.is_merge && writer.source(&source.id)?.is_some_and(|here| here.body != source.body) {
                self.clashes.insert(source.id.clone());
            }
            if is_retired {
                writer.apply(vec![Change::RetireSource(source.id.clone())])?;
            }
            if is_retired && !is_followed_later {
                writer.apply(rules::follow_source(&**writer, &source.id)?)?;
            }
            self.shared.insert(source.id);
            return Ok(());
        }
        if let Some(ListedFile { file, .. }) = listed {
            if file.key == 0 {
                let hash = if self.turns.is_some() { while_importing(file.hash) } else { file.hash };
                file.key = match writer.file(&file.path)? {
                    Some(added_meanwhile) => added_meanwhile.key,
                    None => writer.put_file(&file.path, &file.added_as, hash)?,
                };
            }
            source.file = Some(file.key);
        }
        self.imported.sources += 1;
        writer.capture(&source)?;
        Ok(())
    }

    pub(super) fn settle_files(&mut self, writer: &mut SpaceWriter) -> Result<()> {
        self.has_changed_files = false;
        for ListedFile { file, overlap, .. } in std::mem::take(&mut self.files).into_values() {
            let Some(overlap) = overlap else {
                if self.turns.is_some()
                    && let Some(here) = writer.file_with_key(file.key)?
                {
                    let hash = if here.hash == while_importing(file.hash) { file.hash } else { Some(MIXED) };
                    writer.put_file(&here.path, &here.added_as, hash)?;
                }
                continue;
            };
            let current_there = overlap.there.values().filter(|(state, _)| *state == SourceState::Current);
            let current_there: HashSet<Hash> = current_there.map(|(_, text)| *text).collect();
            let outdated = overlap.there.iter().filter(|(_, (_, text))| !current_there.contains(text));
            self.superseded_there.extend(outdated.map(|(id, _)| id.clone()));
            // An erasure may have taken it since.
            let Some(here) = writer.file_with_key(file.key)? else { continue };
            if !overlap.has_changed {
                continue;
            }
            let current = drop_repeats(writer, file.key, &overlap)?;
            let hash = if current == current_there || here.hash == file.hash { file.hash } else { Some(MIXED) };
            writer.put_file(&here.path, &here.added_as, hash)?;
            overlap.cited.follow(writer)?;
        }
        Ok(())
    }
}

/// Retires what both sides read apart from each other, as the other side will. Returns the texts that stay current.
fn drop_repeats(writer: &mut SpaceWriter, file: i64, overlap: &Overlap) -> Result<HashSet<Hash>> {
    let mut current = BTreeMap::<Hash, Vec<String>>::new();
    let mut replaced = HashSet::new();
    let mut is_whole = true;
    writer.each_source_of(file, |source| {
        if source.state == SourceState::Current {
            is_whole &= source.is_file;
            current.entry(text_identity(&source)).or_default().push(source.id);
        } else {
            replaced.insert(text_identity(&source));
        }
        Ok(())
    })?;
    let mut repeats = Vec::new();
    // One side still has a text that the other has seen replaced.
    if is_whole && current.keys().any(|text| !replaced.contains(text)) {
        repeats.extend(current.extract_if(.., |text, _| replaced.contains(text)).flat_map(|(_, ids)| ids));
    }
    for ids in current.values_mut() {
        ids.sort();
        // A file may hold one line several times.
        let there = ids.iter().filter(|id| overlap.there.contains_key(*id)).count();
        let here = ids.iter().filter(|id| !overlap.arrived.contains(*id)).count();
        repeats.extend(ids.split_off(if is_whole { 1 } else { there.max(here) }));
    }
    writer.apply(repeats.into_iter().map(Change::RetireSource).collect())?;
    Ok(current.into_keys().collect())
}
