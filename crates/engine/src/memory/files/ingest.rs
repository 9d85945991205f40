//! Reading files where the caller is, and handing them to the store.

use std::fs::File;
use std::io::{BufRead, Read, Seek};

use keepsake_model::{Body, Code, Error, Result, redact};

use super::generated::{is_build_output, is_lock_file, is_pdf};
use super::store::{AddTexts, AddTurns, Name, UpdateIndex, hash_of};
use super::turns::is_foreign;
use super::walk::{FileNaming, WalkedFile};
use super::{Added, Failure, Format};
use crate::core::call::Stage;
use crate::core::context::Context;
use crate::support::attachment::Attachment;
use crate::support::text::{decode, not_utf8};

/// Starts the stored path of piped content, which is its hash, so that piping it again adds nothing.
pub(crate) const PIPED: &str = "<stdin>";
/// A batch holds the store's write lock, so it stays small enough for other writers not to notice.
const BATCH_BYTES: usize = 4 << 20;
const BATCH_FILES: usize = 500;
const SNIFF_BYTES: u64 = 8192;

pub(super) struct Ingest<'a> {
    context: &'a Context<'a>,
    format: Option<Format>,
    /// Text files, and None for those that no longer hold any text.
    batch: Vec<(Name, Option<String>)>,
    batch_bytes: usize,
    bytes_done: u64,
    bytes_total: u64,
    added: Added,
}

impl<'a> Ingest<'a> {
    pub fn new(context: &'a Context, format: Option<Format>, bytes_total: u64, added: Added) -> Self {
        Self { context, format, batch: Vec::new(), batch_bytes: 0, bytes_done: 0, bytes_total, added }
    }

    /// A bad file fails the operation if it was all that was asked for. Otherwise it is reported.
    pub fn take_file(&mut self, file: &WalkedFile, naming: &FileNaming, root: &str, is_alone: bool) -> Result<()> {
        let added_as = file.added_as.clone().unwrap_or_else(|| root.to_owned());
        let stored = naming.stored(&file.path);
        let cited = Some(naming.cited(&file.path));
        // One that was once added by name counts as named ever after.
        let name = Name { is_in_folder: !file.is_named && !file.was_named, stored, cited, added_as };
        let (format, is_foreign) = self.format_of(file);
        let mut taken = File::open(&file.path)
            .map_err(Error::from)
            .and_then(|opened| self.take(&name, opened, format, file.is_named));
        if is_foreign && format == Format::Jsonl {
            taken = taken.map_err(suggest_text);
        } else if is_foreign && taken.is_ok() {
            self.added.files_read_as_text += 1;
        }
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

    /// Also says whether it is someone else's JSON Lines. Such a file is text unless it is named: whoever names it
    /// may have meant it as turns, and should hear what is wrong with it.
    fn format_of(&self, file: &WalkedFile) -> (Format, bool) {
        let extension = file.path.extension().unwrap_or_default().to_ascii_lowercase();
        if self.format.is_some() || (extension != "jsonl" && extension != "ndjson") {
            return (self.format.unwrap_or(Format::Text), false);
        }
        // One that cannot be read fails when it is taken.
        let is_foreign = File::open(&file.path).is_ok_and(|opened| is_foreign(opened).unwrap_or(false));
        (if is_foreign && !file.is_named { Format::Text } else { Format::Jsonl }, is_foreign)
    }

    pub fn take_piped(&mut self, mut piped: File, is_alone: bool) -> Result<()> {
        let stored = format!("{PIPED}{}", hex::encode(&hash_of(&mut piped)?.0[..16]));
        let name = Name { stored, cited: None, added_as: PIPED.into(), is_in_folder: false };
        // An object that opens and goes on in the same line; indented JSON is text.
        let first_line = decode(piped.by_ref().take(SNIFF_BYTES))
            .split(b'\n')
            .map_while(|line| line.ok())
            .find(|line| !line.trim_ascii().is_empty());
        let is_jsonl = first_line.is_some_and(|line| matches!(line.trim_ascii(), [b'{', _, ..]));
        piped.rewind()?;
        let format = self.format.unwrap_or(if is_jsonl { Format::Jsonl } else { Format::Text });
        let taken = self.take(&name, piped, format, true);
        self.settle(&name, taken, is_alone)
    }

    fn settle(&mut self, name: &Name, taken: Result<()>, is_fatal: bool) -> Result<()> {
        let Err(error) = taken else { return Ok(()) };
        if !matches!(error.code(), Code::InvalidFile | Code::InvalidInput | Code::TooLarge | Code::FileNotFound) {
            return Err(error);
        }
        if is_fatal {
            return Err(error.at(name.shown()));
        }
        self.added.failed.push(Failure::new(name.shown(), &error));
        Ok(())
    }

    fn take(&mut self, name: &Name, file: File, format: Format, is_named: bool) -> Result<()> {
        if format == Format::Jsonl {
            return self.take_turns(name, file);
        }
        if name.is_in_folder && is_lock_file(&name.stored) {
            self.added.skipped.generated += 1;
            self.take_text(name.clone(), None);
            return Ok(());
        }
        let mut text = self.read_text(name, file, is_named)?;
        if text.take_if(|text| name.is_in_folder && is_build_output(&name.stored, text)).is_some() {
            self.added.skipped.generated += 1;
        }
        if name.is_in_folder && text.as_ref().is_some_and(|text| redact::is_credentials_file(&name.stored, text)) {
            text = None;
            self.added.skipped.credentials.push(name.shown());
        }
        self.take_text(name.clone(), text);
        Ok(())
    }

    fn take_text(&mut self, name: Name, text: Option<String>) {
        self.batch_bytes += text.as_ref().map_or(0, String::len);
        self.batch.push((name, text));
    }

    /// A failure here is the whole batch's, so it must never pass for one file's.
    fn commit_if_full(&mut self) -> Result<()> {
        if self.batch_bytes >= BATCH_BYTES || self.batch.len() >= BATCH_FILES { self.commit_batch() } else { Ok(()) }
    }

    fn read_text(&mut self, name: &Name, file: File, is_named: bool) -> Result<Option<String>> {
        let mut reader = decode(file);
        let mut bytes = Vec::new();
        reader.by_ref().take(SNIFF_BYTES).read_to_end(&mut bytes)?;
        if is_pdf(&name.stored, &bytes) {
            if is_named {
                return Err(Error::new(Code::InvalidFile, "it is a PDF, whose text Keepsake does not extract")
                    .with_next("Convert it, as with `pdftotext FILE.pdf`, and add the text file."));
            }
            self.added.skipped.pdf += 1;
            return Ok(None);
        }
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

    fn commit_batch(&mut self) -> Result<()> {
        let texts = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        self.added = self.context.at_store(AddTexts { texts, added: self.added.clone() })?;
        Ok(())
    }

    fn take_turns(&mut self, name: &Name, file: File) -> Result<()> {
        self.added = self.context.at_store(AddTurns {
            name: name.clone(),
            lines: Attachment::new(file),
            added: self.added.clone(),
            bytes_done: self.bytes_done,
            bytes_total: self.bytes_total,
        })?;
        Ok(())
    }

    pub fn remove(&mut self, file: &Name) -> Result<()> {
        self.take_text(file.clone(), None);
        self.commit_if_full()
    }

    /// `taken` is how reading the files went. What was stored before a failure is indexed all the same.
    pub fn finish(mut self, mut taken: Result<()>) -> Result<Added> {
        if taken.is_ok() && !self.batch.is_empty() {
            taken = self.commit_batch();
        }
        let has_stored = !self.added.space_id.is_empty();
        if has_stored && let Err(error) = self.context.at_store(UpdateIndex {}) {
            tracing::warn!("cannot index what was added: {error}");
        }
        taken?;
        self.added.skipped.forgotten.sort();
        Ok(self.added)
    }
}

fn suggest_text(error: Error) -> Error {
    if !matches!(error.code(), Code::InvalidFile | Code::InvalidInput) {
        return error;
    }
    let next = format!("{} To store it as one text, use --format text.", error.next());
    error.with_next(next)
}
