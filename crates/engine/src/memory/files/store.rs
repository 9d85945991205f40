//! The parts of `add` that need the store: text files in batches, and JSON Lines a file at a time.

use std::fs::File;
use std::io::{Read, Seek};

use keepsake_model::{Code, Result, StoredSource, check, redact};
use keepsake_store::{SpaceWriter, StoredFile};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Added;
use super::turns::{TurnWriter, check_lines};
use super::versions::{CitedSources, file_tombstone, retire};
use crate::core::access::Need;
use crate::core::call::Stage;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::turns::Turns;
use crate::core::writing::Writing;
use crate::memory::sources::Capture;
use crate::support::attachment::Attachment;

/// Stores a batch of text files.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct AddTexts {
    /// None for a file that no longer holds any text.
    pub(super) texts: Vec<(Name, Option<String>)>,
    /// The counts so far, which the result carries on.
    pub(super) added: Added,
}

impl Perform for AddTexts {
    type Output = Added;

    fn perform(self, context: &Context) -> Result<Added> {
        check::count("texts", &self.texts, 0..=1000)?;
        let mut batch = Vec::new();
        for (name, text) in self.texts {
            name.check(context)?;
            let mut source = None;
            if let Some(text) = text {
                let capture = Capture { content: text.into(), reference: name.cited.clone(), ..Capture::default() };
                source = Some(StoredSource { is_file: true, ..capture.into_source(context)? });
            }
            batch.push((name, source));
        }
        commit(context, self.added, |_, writer, added| {
            for (name, source) in batch {
                store_text(writer, &name, source, added)?;
            }
            Ok(())
        })
    }
}

/// Stores one file of JSON Lines.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct AddTurns {
    pub(super) name: Name,
    pub(super) lines: Attachment,
    /// The counts so far, which the result carries on.
    pub(super) added: Added,
    /// Of the whole `add`, for its progress.
    pub(super) bytes_done: u64,
    pub(super) bytes_total: u64,
}

impl Perform for AddTurns {
    type Output = Added;

    fn load_attachments(&mut self) -> Result<()> {
        self.lines.load()
    }

    fn perform(self, context: &Context) -> Result<Added> {
        let Self { name, lines, added, bytes_done, bytes_total } = self;
        name.check(context)?;
        let mut file = lines.into_file()?;
        // A file that grows meanwhile has lines past `size`, which were neither hashed nor checked.
        let (hash, size) = hash_of(&mut file)?;
        let turns = Turns::for_input(context, size)?;
        let is_unchanged = || {
            let stored = context.read(|reader| reader.file(&name.stored));
            stored.is_ok_and(|stored| stored.is_some_and(|stored| stored.hash == Some(hash)))
        };
        let turns = if turns.are_allowed() && !is_unchanged() {
            check_lines(context, (&file).take(size))?;
            file.rewind()?;
            turns
        } else {
            Turns::default()
        };
        let stored = commit(context, added, |writing, writer, added| {
            if name.stays_forgotten(writer, added)? {
                return Ok(());
            }
            let before = writer.file(&name.stored)?;
            let Some(key) = register(writer, &name, before.as_ref(), hash, added)? else { return Ok(()) };
            let progress = &|read| context.report(Stage::Reading, bytes_done.saturating_add(read), bytes_total);
            let lines = TurnWriter { writing, turns: &turns, name: &name, file: key, hash, before, progress };
            if lines.store(writer, file.take(size), added)? {
                added.with_credentials.push(name.shown());
            }
            Ok(())
        });
        stored.map_err(|error| turns.explain(error))
    }
}

/// Runs one write, and returns the counts as it leaves them.
fn commit(
    context: &Context,
    mut added: Added,
    write: impl FnOnce(&Writing, &mut SpaceWriter, &mut Added) -> Result<()>,
) -> Result<Added> {
    context.write_in_bulk(Need::Write, |writing, writer| {
        added.space_id.clone_from(&writer.space().id);
        added.space.clone_from(&writer.space().name);
        write(writing, writer, &mut added)
    })?;
    Ok(added)
}

/// Indexes all that the batches have stored.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct UpdateIndex {}

impl Perform for UpdateIndex {
    type Output = ();

    fn perform(self, context: &Context) -> Result<()> {
        context.note_space(context.find_space(&context.engine.store.read()?, &context.target, Need::Write)?);
        context.index_now();
        Ok(())
    }
}

/// Lists the files that were added from under a path and are still there, each with the path that led to it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct AddedFiles {
    pub(super) prefix: String,
}

impl Perform for AddedFiles {
    type Output = Vec<(String, String)>;

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let files = match context.read(|reader| reader.files_starting_with(&self.prefix)) {
            Err(error) if error.code() == Code::SpaceNotFound => Vec::new(),
            files => files?,
        };
        Ok(files.into_iter().filter(|file| file.hash.is_some()).map(|file| (file.path, file.added_as)).collect())
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Name {
    pub stored: String,
    /// None for piped content.
    pub cited: Option<String>,
    pub added_as: String,
    /// The caller named only a folder above it.
    #[serde(default)]
    pub is_in_folder: bool,
}

impl Name {
    /// Whether it was forgotten and has not been named since, in which case it is reported.
    fn stays_forgotten(&self, writer: &SpaceWriter, added: &mut Added) -> Result<bool> {
        let stays = self.is_in_folder
            && writer.was_forgotten(&file_tombstone(&self.stored))?
            && writer.file(&self.stored)?.is_none();
        if stays {
            added.skipped.forgotten.push(self.shown());
        }
        Ok(stays)
    }

    fn check(&self, context: &Context) -> Result<()> {
        // A path from this machine's own disk is short enough.
        if context.caller.is_some() {
            check::text("a file's path", &self.stored, check::INDEXED_BYTES)?;
        }
        Ok(())
    }

    pub fn shown(&self) -> String {
        self.cited.clone().unwrap_or_else(|| "standard input".into())
    }
}

/// Of the raw bytes, which no text's hash equals, so that adding a file in another format is a change.
/// Also returns how many there were.
pub(super) fn hash_of(file: &mut File) -> Result<([u8; 32], u64)> {
    file.rewind()?;
    let mut hasher = Sha256::new_with_prefix([0xff]);
    let mut block = vec![0; 1 << 16];
    while let length @ 1.. = file.read(&mut block)? {
        hasher.update(&block[..length]);
    }
    let size = file.stream_position()?;
    file.rewind()?;
    Ok((hasher.finalize().into(), size))
}

/// Notes the file's new hash and returns its key, or None if it has not changed.
fn register(
    writer: &SpaceWriter,
    name: &Name,
    before: Option<&StoredFile>,
    hash: [u8; 32],
    added: &mut Added,
) -> Result<Option<i64>> {
    match before.and_then(|file| file.hash) {
        Some(earlier) if earlier == hash => {
            added.files_unchanged += 1;
            return Ok(None);
        }
        Some(_) => added.files_changed += 1,
        None => added.files_added += 1,
    }
    writer.put_file(&name.stored, &name.added_as, Some(hash)).map(Some)
}

fn store_text(writer: &mut SpaceWriter, name: &Name, source: Option<StoredSource>, added: &mut Added) -> Result<()> {
    if source.is_some() && name.stays_forgotten(writer, added)? {
        return Ok(());
    }
    let mut before = writer.file(&name.stored)?;
    let current = match &before {
        Some(file) => writer.current_sources_of(file.key)?,
        None => Vec::new(),
    };
    // The sources say what is stored. An import or an erasure may have left the file's own hash behind.
    if let Some(file) = &mut before
        && file.hash.is_some()
        && name.cited.is_some()
    {
        file.hash = Some(if let [(_, hash)] = current[..] { hash } else { [0; 32] });
    }
    let key = match (&source, before.as_ref().filter(|file| file.hash.is_some())) {
        (Some(source), _) => register(writer, name, before.as_ref(), source.body.text_hash, added)?,
        (None, Some(file)) => {
            added.files_removed += 1;
            Some(writer.put_file(&file.path, &file.added_as, None)?)
        }
        (None, None) => None,
    };
    let Some(key) = key else { return Ok(()) };
    let cited = CitedSources::of(writer, key)?;
    // Two stores that meet may each bring a current version, and the one that is on disk stays.
    let kept = source.as_ref().and_then(|source| current.iter().position(|(_, hash)| *hash == source.body.text_hash));
    for (at, (id, _)) in current.iter().enumerate() {
        if Some(at) != kept {
            retire(writer, id, added)?;
        }
    }
    if let Some(source) = source
        && kept.is_none()
    {
        if redact::has_credential(&source.body.text) {
            added.with_credentials.push(name.shown());
        }
        added.sources_added += 1;
        writer.capture(&StoredSource { file: Some(key), ..source })?;
    }
    added.records_stale += cited.follow(writer)?;
    Ok(())
}
