//! A space's tantivy index on disk. It is derived from the event log, and may be deleted at any time.

mod schema;
mod segment;
pub(crate) mod vector_file;
pub(crate) mod vectors_by_text;
mod writer;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use keepsake_model::{Code, Error, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tantivy::{Index, SegmentReader, TantivyError};

use crate::Corpus;
pub(crate) use schema::LocationColumns;
pub(crate) use segment::{Posting, Segment};
pub use writer::IndexLock;

/// Raise this whenever text analysis or the schema changes; older indexes are then rebuilt.
const FORMAT: u32 = 2;

/// What an index covers. It is committed together with the units.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watermark {
    format: u32,
    store: String,
    pub seq: i64,
    pub token: i64,
    /// The number of live units, as a check on the list of segments.
    units: u64,
    /// Forgotten text may remain in segments that have yet to be rewritten.
    erasing: bool,
}

/// An index file as it was when its checksum was verified.
#[derive(Clone, PartialEq)]
pub(crate) struct VerifiedFile {
    path: PathBuf,
    length: u64,
    modified: Option<SystemTime>,
}

impl VerifiedFile {
    fn stat(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self { path: path.to_owned(), length: metadata.len(), modified: metadata.modified().ok() })
    }

    /// A file that was deleted is still whole for those who have it mapped.
    pub fn was_overwritten(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|now| now.len() != self.length || now.modified().ok() != self.modified)
    }
}

pub(crate) struct OpenIndex {
    index: Index,
    pub watermark: Watermark,
    /// In order of position; no two overlap.
    pub readers: Vec<SegmentReader>,
    /// The files that searching reads.
    pub files: Vec<VerifiedFile>,
}

pub struct IndexFolder {
    path: PathBuf,
    verified: Mutex<Vec<VerifiedFile>>,
}

impl IndexFolder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, verified: Mutex::default() }
    }

    /// An empty corpus if there is no index yet, and None if there is one that cannot be trusted.
    pub fn read(&self) -> Option<Corpus> {
        if !self.path.exists() {
            return Some(Corpus::default());
        }
        self.open().and_then(Corpus::load).inspect_err(|error| tracing::debug!(%error, "cannot read the index")).ok()
    }

    /// The store that it was made from, if it says.
    pub fn store_id(&self) -> Option<String> {
        let meta = Index::open_in_dir(&self.path).ok()?.load_metas().ok()?;
        serde_json::from_str::<Watermark>(&meta.payload?).ok().map(|watermark| watermark.store)
    }

    /// Waits for the right to change the index.
    pub fn lock(&self) -> Result<IndexLock<'_>> {
        let file = self.lock_file()?;
        file.lock().map_err(failed)?;
        Ok(IndexLock { folder: self, _file: file })
    }

    /// None if another process or thread is changing the index.
    pub fn try_lock(&self) -> Result<Option<IndexLock<'_>>> {
        let file = self.lock_file()?;
        match file.try_lock() {
            Ok(()) => Ok(Some(IndexLock { folder: self, _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    /// It lies beside the folder, which a rebuild deletes.
    fn lock_file(&self) -> Result<File> {
        let mut parent = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut parent, 0o700);
        if let Some(path) = self.path.parent() {
            parent.recursive(true).create(path).map_err(failed)?;
        }
        File::options().create(true).truncate(false).write(true).open(self.path.with_extension("lock")).map_err(failed)
    }

    /// Verifies every file first, because tantivy trusts what it reads.
    fn open(&self) -> tantivy::Result<OpenIndex> {
        let unusable = |cause: &str| Err(TantivyError::InternalError(cause.to_owned()));
        let index = Index::open_in_dir(&self.path)?;
        let meta = index.load_metas()?;
        let watermark: Watermark = serde_json::from_str(meta.payload.as_deref().unwrap_or_default())?;
        if watermark.format != FORMAT || meta.schema != schema::IndexFields::build().0 {
            return unusable("it has another format");
        }

        let mut verified = self.verified.lock();
        let mut files = Vec::new();
        for name in meta.list_segment_files() {
            let Some(file) = VerifiedFile::stat(&self.path.join(&name)) else { continue };
            if !verified.contains(&file) && !index.directory().validate_checksum(&name)? {
                return unusable("a checksum is wrong");
            }
            files.push(file);
        }
        verified.clone_from(&files);
        files
            .retain(|file| file.path.extension().is_some_and(|kind| kind == "idx" || kind == "term" || kind == "fast"));

        let mut readers = Vec::new();
        for segment in &meta.segments {
            if segment.num_deleted_docs() > segment.max_doc() {
                return unusable("a segment's size is wrong");
            }
            let reader = SegmentReader::open(&index.segment(segment.clone()))?;
            readers.push((schema::positions(&reader)?, reader));
        }
        readers.sort_by_key(|(positions, _)| (*positions.start(), *positions.end()));
        let in_order = readers.is_sorted_by(|a, b| a.0.end() <= b.0.start());
        if !in_order || readers.iter().map(|(_, reader)| u64::from(reader.num_docs())).sum::<u64>() != watermark.units {
            return unusable("its segments do not add up");
        }
        Ok(OpenIndex { index, watermark, readers: readers.into_iter().map(|(_, reader)| reader).collect(), files })
    }
}

pub(crate) fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(Code::StorageFailed, format!("cannot use the search index: {error}"))
        .with_next("Check the free space and permissions of the index folder. It is safe to delete.")
}
