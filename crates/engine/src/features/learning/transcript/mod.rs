//! Transcripts: where they are, and what their records say, whichever host wrote them.

mod boilerplate;
mod document;
mod hosts;
mod json_lines;
mod machine;
mod record;
mod unicode;

pub(crate) use boilerplate::strip_boilerplate;
use hosts::Reader;
pub(super) use hosts::{PLAIN_FORMAT, READERS, files_under, is_kept_in_project};
pub use machine::Machine;
pub(super) use record::{About, ParsedRecord, TranscriptEntry, Voice};

use std::fs::File;
use std::io::{BufRead, Read, Seek};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};

use keepsake_model::{Code, Error, Millis, Result, check};
use keepsake_store::ForeignDatabase;
use serde_json::Value;

use crate::memory::working_state::COMPRESSED;
use crate::support::paths::slashed;
use crate::support::text::decode;

/// How far into a transcript its format, its session and its folder are looked for.
const HEADER_RECORDS: u64 = 200;

/// Where a record is.
#[derive(Clone, Debug, Default)]
pub(super) struct RecordPosition {
    /// From 1, or 0 in a document or a database.
    pub line: u64,
    /// Counts the records from 1, so blank lines and line ends do not change it. A document's own fields have 0.
    pub record: u64,
    /// How much of the text has been read.
    pub bytes: u64,
    /// Of the line's first record, in JSON Lines.
    pub digest: String,
}

/// A record that cannot be read is given as null.
type OnJson<'a> = &'a mut dyn FnMut(RecordPosition, Value) -> Result<ControlFlow<()>>;
pub(super) type OnRecord<'a> = &'a mut dyn FnMut(RecordPosition, ParsedRecord) -> Result<ControlFlow<()>>;

/// One conversation, as a host has kept it.
pub(super) struct Transcript {
    /// Empty unless its content is on disk.
    pub path: PathBuf,
    content: Content,
    pub bytes: u64,
    pub modified: Option<Millis>,
    read_at: Millis,
}

enum Content {
    File,
    Piped(File),
    Records(Vec<Value>),
    InDatabase(&'static dyn Reader, DatabaseEntry),
}

/// One of the conversations in a host's database.
pub(super) struct DatabaseEntry {
    id: String,
    folder: Option<String>,
    updated_at: Millis,
}

/// What a transcript's first records say of it.
pub(super) struct Header {
    pub reader: &'static dyn Reader,
    pub about: About,
    pub is_helpers: bool,
    pub started_at: Option<Millis>,
}

impl Header {
    pub fn host(&self) -> Option<String> {
        self.about.host.clone().or(self.reader.host().map(str::to_owned))
    }
}

fn no_transcript() -> Error {
    Error::new(Code::InvalidFile, "it holds no messages or tool events")
        .with_next("Name an agent's transcript, or a JSON list of messages or events.")
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

fn is_database(path: &Path) -> bool {
    has_extension(path, &["db", "vscdb"])
}

/// Whether a file in a folder is worth opening.
pub(super) fn may_be_transcript(path: &Path) -> bool {
    is_database(path) || has_extension(path, &["jsonl", "json", "ndjson", "zst", "md"])
}

impl Transcript {
    /// The one that a file is, or those that a database holds. Of those, `only` may name the one that is wanted.
    pub fn all_in(path: &Path, only: Option<&str>, read_at: Millis) -> Result<Vec<Self>> {
        let metadata = path.metadata()?;
        if !is_database(path) {
            let modified = metadata.modified().ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
            let modified = modified.map(jiff::Timestamp::as_millisecond);
            return Ok(vec![Self {
                path: path.to_owned(),
                content: Content::File,
                bytes: metadata.len(),
                modified,
                read_at,
            }]);
        }
        let database = ForeignDatabase::open(path)?;
        for reader in READERS {
            if let Some(entries) = reader.conversations_in(&database, path, only)? {
                let transcript = |entry: DatabaseEntry| Self {
                    path: path.to_owned(),
                    // Its size changes with every other conversation's.
                    bytes: 100_000,
                    modified: Some(entry.updated_at),
                    content: Content::InDatabase(*reader, entry),
                    read_at,
                };
                return Ok(entries.into_iter().map(transcript).collect());
            }
        }
        Err(no_transcript())
    }

    /// The latest first. A file that cannot be read is passed over.
    pub fn changed_since(paths: &[PathBuf], since: Millis, read_at: Millis) -> Vec<Self> {
        let mut all: Vec<Self> = paths.iter().flat_map(|path| Self::all_in(path, None, read_at)).flatten().collect();
        all.retain(|transcript| transcript.modified > Some(since));
        all.sort_by_key(|transcript| std::cmp::Reverse(transcript.modified));
        all
    }

    pub fn piped(file: File, read_at: Millis) -> Self {
        Self { path: PathBuf::new(), content: Content::Piped(file), bytes: 0, modified: None, read_at }
    }

    pub fn of_records(records: Vec<Value>, read_at: Millis) -> Self {
        Self { path: PathBuf::new(), content: Content::Records(records), bytes: 0, modified: None, read_at }
    }

    /// What the store knows it by. It stays the same when the host compresses it. None unless it is on disk.
    pub fn name(&self) -> Option<String> {
        let path = slashed(&self.path);
        match &self.content {
            Content::File => Some(path.strip_suffix(COMPRESSED).unwrap_or(&path).to_owned()),
            Content::InDatabase(_, entry) => Some(format!("{path}/{}", entry.id)),
            Content::Piped(_) | Content::Records(_) => None,
        }
    }

    /// The id of its conversation.
    pub fn session_id(&self, header: &Header) -> String {
        let stem = self.name().and_then(|name| Some(Path::new(&name).file_stem()?.to_string_lossy().into_owned()));
        check::preview(&header.about.session.clone().or(stem).unwrap_or_else(|| "piped".into()), 60)
    }

    /// Where the file system keeps it.
    pub fn created(&self) -> Option<std::time::SystemTime> {
        self.path.metadata().ok()?.created().ok()
    }

    fn database_entry(&self) -> Option<&DatabaseEntry> {
        if let Content::InDatabase(_, entry) = &self.content { Some(entry) } else { None }
    }

    /// The folder above the file that has this name.
    fn folder_named(&self, name: &str) -> Option<&Path> {
        self.path.ancestors().skip(1).find(|folder| folder.ends_with(name))
    }

    fn text(&self) -> Result<impl BufRead + '_> {
        let bytes: Box<dyn Read> = match &self.content {
            Content::File if has_extension(&self.path, &["zst"]) => {
                Box::new(zstd::Decoder::new(File::open(&self.path)?)?)
            }
            Content::File => Box::new(File::open(&self.path)?),
            Content::Piped(file) => {
                let mut file = file;
                file.rewind()?;
                Box::new(file)
            }
            Content::Records(_) | Content::InDatabase(..) => Box::new(std::io::empty()),
        };
        Ok(decode(bytes))
    }

    /// Streams its records, whether it is JSON Lines or one JSON document.
    ///
    /// Lines before `from.line` are passed over unread, and that line is record `from.record`.
    pub fn each_json(&self, from: &RecordPosition, on_record: OnJson) -> Result<()> {
        if let Content::Records(records) = &self.content {
            for (record, value) in (1..).zip(records) {
                if on_record(RecordPosition { record, ..RecordPosition::default() }, value.clone())?.is_break() {
                    break;
                }
            }
            return Ok(());
        }
        let is_named_lines = self.name().is_some_and(|name| has_extension(name.as_ref(), &["jsonl"]));
        if json_lines::is_json_lines(self.text()?, is_named_lines)? {
            json_lines::read(self.text()?, from, on_record)
        } else {
            document::read(self.text()?, on_record)
        }
    }

    fn reader(&self) -> Result<&'static dyn Reader> {
        if let Content::InDatabase(reader, _) = self.content {
            return Ok(reader);
        }
        let mut found = READERS.iter().find(|reader| reader.recognises_file(self));
        if found.is_none() && !has_extension(&self.path, &["md"]) {
            self.each_json(&RecordPosition::default(), &mut |_, record| {
                found = READERS.iter().find(|reader| reader.recognises(&record));
                Ok(if found.is_some() { Break(()) } else { Continue(()) })
            })?;
        }
        found.copied().ok_or_else(no_transcript)
    }

    /// Fails if it has no message or event.
    pub fn header(&self) -> Result<Header> {
        let reader = self.reader()?;
        let mut header = Header { reader, about: About::default(), is_helpers: false, started_at: None };
        let mut has_entries = false;
        reader.read(self, &RecordPosition::default(), &mut |position, record| {
            header.about.fill_from(record.about);
            header.started_at = header.started_at.or(record.time);
            if !has_entries && record.entries.is_some() {
                has_entries = true;
                header.is_helpers = record.voice == Voice::Helper;
            }
            let is_done = has_entries && (header.about.folder.is_some() || position.record >= HEADER_RECORDS);
            Ok(if is_done { Break(()) } else { Continue(()) })
        })?;
        if has_entries { Ok(header) } else { Err(no_transcript()) }
    }
}
