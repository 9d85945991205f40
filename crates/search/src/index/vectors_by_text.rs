//! Vectors of texts that have no place in a log, each under a digest of its text. The rows are those of a space's file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use keepsake_embed::Quantised;
use keepsake_model::json;
use rustc_hash::FxHashMap;

use super::vector_file::{RowKey, RowReader, encode};

pub(crate) type TextKey = i64;

pub(crate) fn text_key(text: &str) -> TextKey {
    json::hash(text).first_chunk().map_or(0, |bytes| i64::from_le_bytes(*bytes))
}

/// The sound rows, unless they are of another size than the model now gives.
pub(crate) fn read_by_text(path: &Path, background: &Quantised) -> FxHashMap<TextKey, Quantised> {
    let mut vectors = FxHashMap::default();
    if let Some(mut rows) = RowReader::open(path) {
        rows.read(|key, vector| {
            let fits = vector.bytes.len() == background.view().bytes.len();
            if fits {
                vectors.insert(key.token, vector.into());
            }
            fits
        });
    }
    vectors
}

/// Rows are checked when they are read, so a torn write, or two at once, only loses some.
pub(crate) fn write_by_text(
    path: &Path,
    background: &Quantised,
    vectors: &FxHashMap<TextKey, Quantised>,
) -> io::Result<()> {
    let dimensions = background.view().bytes.len() as u32;
    let mut bytes = encode(RowKey { position: 0, token: 0, start: dimensions }, background.view());
    for (key, vector) in vectors {
        bytes.extend(encode(RowKey { position: 0, token: *key, start: 0 }, vector.view()));
    }
    let draft = path.with_extension("new");
    File::create(&draft)?.write_all(&bytes)?;
    fs::rename(draft, path)
}
