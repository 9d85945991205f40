//! Reading files and committing them: small ones in batches, JSON Lines one file to a transaction.

use std::fs::File;
use std::io::{BufRead, Read, Seek};

use keepsake_model::{Body, Code, Error, Result, StoredSource, redact};
use keepsake_store::{SpaceWriter, StoredFile};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::text::{decode, not_utf8};
use super::turns::Turns;
use super::versions::{Cited, file_tombstone, retire};
use super::walk::{Naming, Walked};
use super::{AddContent, Added, Failure, Format};
use crate::call::Context;
use crate::{Capture, Stage};

/// Starts the stored path of piped content, which is its hash, so that piping it again adds nothing.
pub(crate) const PIPED: &str = "<stdin>";
/// A batch holds the store's write lock, so it stays small enough for other writers not to notice.
const BATCH_BYTES: usize = 4 << 20;
const BATCH_FILES: usize = 500;
const SNIFF_BYTES: u64 = 8192;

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
        added.skipped.forgotten.extend(stays.then(|| self.shown()));
        Ok(stays)
    }

    fn shown(&self) -> String {
        self.cited.clone().unwrap_or_else(|| "standard input".into())
    }
}

pub(super) struct Intake<'a> {
    context: &'a Context<'a>,
    format: Option<Format>,
    /// Text files, and None for those that no longer hold any text.
    batch: Vec<(Name, Option<StoredSource>)>,
    batch_bytes: usize,
    bytes_done: u64,
    bytes_total: u64,
    added: Added,
}

impl<'a> Intake<'a> {
    pub fn new(context: &'a Context, format: Option<Format>, bytes_total: u64, added: Added) -> Self {
        Self { context, format, batch: Vec::new(), batch_bytes: 0, bytes_done: 0, bytes_total, added }
    }

    /// A bad file fails the operation if it was all that was asked for. Otherwise it is reported.
    pub fn take_file(&mut self, file: &Walked, naming: &Naming, root: &str, is_alone: bool) -> Result<()> {
        let added_as = file.added_as.clone().unwrap_or_else(|| root.to_owned());
        let (stored, cited) = (naming.stored(&file.path), Some(naming.cited(&file.path)));
        // One that was once added by name counts as named ever after.
        let name = Name { is_in_folder: !file.is_named && !file.was_named, stored, cited, added_as };
        let extension = file.path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = self.format.unwrap_or(if extension == "jsonl" || extension == "ndjson" {
            Format::Jsonl
        } else {
            Format::Text
        });
        let taken = File::open(&file.path).map_err(Error::from).and_then(|opened| self.take(&name, opened, format));
        self.bytes_done += file.bytes;
        self.context.report(Stage::Reading, self.bytes_done, self.bytes_total);
        match taken {
            Err(error) if !file.is_named && format == Format::Text && error.status() < 500 => {
                self.added.skipped.unreadable.push(Failure::new(name.shown(), &error))
            }
            taken => self.settle(&name, taken, is_alone && file.is_named)?,
        }
        self.commit_if_full()
    }

    pub fn take_piped(&mut self, mut piped: File, is_alone: bool) -> Result<()> {
        let stored = format!("{PIPED}{}", hex::encode(&hash_of(&mut piped)?[..16]));
        let name = Name { stored, cited: None, added_as: PIPED.into(), is_in_folder: false };
        // An object that opens and goes on in the same line; indented JSON is text.
        let first_line = decode(piped.by_ref().take(SNIFF_BYTES))
            .split(b'\n')
            .map_while(|line| line.ok())
            .find(|line| !line.trim_ascii().is_empty());
        let is_jsonl = first_line.is_some_and(|line| matches!(line.trim_ascii(), [b'{', _, ..]));
        piped.rewind()?;
        let taken = self.take(&name, piped, self.format.unwrap_or(if is_jsonl { Format::Jsonl } else { Format::Text }));
        self.settle(&name, taken, is_alone)
    }

    fn settle(&mut self, name: &Name, taken: Result<()>, is_fatal: bool) -> Result<()> {
        let Err(error) = taken else { return Ok(()) };
        match error.code() {
            Code::InvalidFile | Code::InvalidInput | Code::TooLarge | Code::FileNotFound if is_fatal => {
                Err(error.at(name.shown()))
            }
            Code::InvalidFile | Code::InvalidInput | Code::TooLarge | Code::FileNotFound => {
                self.added.failed.push(Failure::new(name.shown(), &error));
                Ok(())
            }
            _ => Err(error),
        }
    }

    fn take(&mut self, name: &Name, file: File, format: Format) -> Result<()> {
        if format == Format::Jsonl {
            return self.take_turns(name, file);
        }
        let mut text = self.read_text(file)?;
        if text.take_if(|text| name.is_in_folder && redact::is_credentials_file(&name.stored, text)).is_some() {
            self.added.skipped.credentials.push(name.shown());
        }
        self.take_text(name.clone(), text)
    }

    pub fn take_text(&mut self, name: Name, text: Option<String>) -> Result<()> {
        self.batch_bytes += text.as_ref().map_or(0, String::len);
        let capture =
            text.map(|text| Capture { content: text.into(), reference: name.cited.clone(), ..Capture::default() });
        let source = capture.map(|capture| capture.into_source(self.context)).transpose()?;
        self.batch.push((name, source.map(|source| StoredSource { is_file: true, ..source })));
        Ok(())
    }

    /// A failure here is the whole batch's, so it must never pass for one file's.
    fn commit_if_full(&mut self) -> Result<()> {
        if self.batch_bytes >= BATCH_BYTES || self.batch.len() >= BATCH_FILES { self.commit_batch() } else { Ok(()) }
    }

    fn read_text(&mut self, file: File) -> Result<Option<String>> {
        let (mut reader, mut bytes) = (decode(file), Vec::new());
        reader.by_ref().take(SNIFF_BYTES).read_to_end(&mut bytes)?;
        if bytes.contains(&0) {
            self.added.skipped.binary += 1;
            return Ok(None);
        }
        reader.take(Body::MAX_BYTES as u64).read_to_end(&mut bytes)?;
        if bytes.len() > Body::MAX_BYTES {
            return Err(Error::new(Code::TooLarge, "it is over the limit of 32 MiB for one text"));
        }
        let text = String::from_utf8(bytes).map_err(|_| not_utf8())?;
        if text.trim().is_empty() {
            self.added.skipped.empty += 1;
            return Ok(None);
        }
        Ok(Some(text))
    }

    fn send(&mut self, content: AddContent) -> Result<()> {
        self.added = self.context.unkeyed().run(AddContent { added: self.added.clone(), ..content })?;
        Ok(())
    }

    /// Runs one transaction. Its counts are kept only if it commits.
    fn commit(&mut self, write: impl FnOnce(&mut SpaceWriter, &mut Added) -> Result<()>) -> Result<()> {
        let mut added = self.added.clone();
        self.context.write_in_bulk(|writer| {
            (added.space_id, added.space) = (writer.space().id.clone(), writer.space().name.clone());
            write(writer, &mut added)
        })?;
        self.added = added;
        Ok(())
    }

    fn commit_batch(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        if self.context.engine.remote.is_some() {
            let texts = batch.into_iter().map(|(name, source)| (name, source.map(|source| source.body.text)));
            return self.send(AddContent { texts: texts.collect(), ..AddContent::default() });
        }
        self.commit(|writer, added| {
            batch.into_iter().try_for_each(|(name, source)| store_text(writer, &name, source, added))
        })
    }

    pub fn take_turns(&mut self, name: &Name, mut file: File) -> Result<()> {
        if self.context.engine.remote.is_some() {
            let turns = Some((name.clone(), crate::transfer::read_to_send(file)?));
            return self.send(AddContent { turns, ..AddContent::default() });
        }
        let hash = hash_of(&mut file)?;
        let (context, done, total) = (self.context, self.bytes_done, self.bytes_total);
        self.commit(|writer, added| {
            if name.stays_forgotten(writer, added)? {
                return Ok(());
            }
            let before = writer.file(&name.stored)?;
            let Some(key) = register(writer, name, before.as_ref(), hash, added)? else { return Ok(()) };
            let progress = &|read| context.report(Stage::Reading, done + read, total);
            let turns = Turns {
                context,
                file: key,
                is_piped: name.cited.is_none(),
                was_added_before: before.is_some(),
                progress,
            };
            let has_credential = turns.store(writer, file, added)?;
            added.with_credentials.extend(has_credential.then(|| name.shown()));
            Ok(())
        })
    }

    pub fn remove<'f>(&mut self, mut files: impl Iterator<Item = &'f Name>) -> Result<()> {
        files.try_for_each(|name| self.take_text(name.clone(), None).and_then(|()| self.commit_if_full()))
    }

    pub fn finish(mut self) -> Result<Added> {
        if !self.batch.is_empty() {
            self.commit_batch()?;
        }
        self.added.skipped.forgotten.sort();
        Ok(self.added)
    }
}

/// Of the raw bytes, which no text's hash equals, so that adding a file in another format is a change.
fn hash_of(file: &mut File) -> Result<[u8; 32]> {
    file.rewind()?;
    let (mut hasher, mut block) = (Sha256::new_with_prefix([0xff]), vec![0; 1 << 16]);
    while let length @ 1.. = file.read(&mut block)? {
        hasher.update(&block[..length]);
    }
    file.rewind()?;
    Ok(hasher.finalize().into())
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
    let current = before.as_ref().map_or(Ok(Vec::new()), |file| writer.current_sources_of(file.key))?;
    // The sources say what is stored. An import or an erasure may have left the file's own hash behind.
    if let Some(file) = before.as_mut().filter(|file| file.hash.is_some() && name.cited.is_some()) {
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
    let cited = Cited::of(writer, key)?;
    // Two stores that meet may each bring a current version, and the one that is on disk stays.
    let kept = source.as_ref().and_then(|source| current.iter().position(|(_, hash)| *hash == source.body.text_hash));
    for (_, (id, _)) in current.iter().enumerate().filter(|(place, _)| Some(*place) != kept) {
        retire(writer, id, added)?;
    }
    if let Some(source) = source.filter(|_| kept.is_none()) {
        added.with_credentials.extend(redact::has_credential(&source.body.text).then(|| name.shown()));
        added.sources_added += 1;
        writer.capture(&StoredSource { file: Some(key), ..source })?;
    }
    added.records_stale += cited.follow(writer)?;
    Ok(())
}
