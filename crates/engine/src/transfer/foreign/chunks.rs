//! A `.engram` folder: a manifest, and the compressed chunks that a team commits to git.

use std::fs::File;
use std::path::{Path, PathBuf};

use keepsake_model::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::engram::EngramRows;
use super::{ParsedImport, check_size, read_text, rows, text};
use crate::core::context::Context;
use crate::core::operation::Perform;

pub(super) fn are_in(folder: &Path) -> bool {
    folder.join("manifest.json").is_file()
}

fn parse_object(text: &str) -> Result<Value> {
    serde_json::from_str(text).map(Value::Object).map_err(|_| Error::new(Code::InvalidFile, "it is not a JSON object"))
}

fn chunk_ids(folder: &Path) -> Result<Vec<String>> {
    let manifest = File::open(folder.join("manifest.json")).map_err(Error::from).and_then(read_text);
    let manifest = manifest.and_then(|text| parse_object(&text)).map_err(|error| error.at("manifest.json"))?;
    Ok(rows(&manifest["chunks"]).iter().filter_map(|chunk| text(chunk, "id")).map(str::to_owned).collect())
}

pub(super) fn read(folder: &Path) -> Result<ParsedImport> {
    let mut all = EngramRows::default();
    let mut bytes = 0;
    for id in chunk_ids(folder)? {
        match read_chunk(folder, &id, &mut bytes) {
            Ok(chunk) => {
                all.take(chunk);
                all.parsed.chunks.push(id);
            }
            Err(error) if error.code() == Code::TooLarge => return Err(error),
            Err(error) => all.parsed.cannot_read(format!("chunk {id}"), format!("it cannot be read: {error}")),
        }
        check_size(bytes)?;
    }
    Ok(all.into_parsed())
}

/// Adds its size to `bytes`, even if it turns out not to be JSON.
fn read_chunk(folder: &Path, id: &str, bytes: &mut u64) -> Result<Value> {
    if id.len() > 128 || !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return Err(Error::invalid("its id is not a file name"));
    }
    let file = File::open(folder.join(format!("chunks/{id}.jsonl.gz")))?;
    let text = read_text(flate2::read::MultiGzDecoder::new(file))?;
    *bytes += text.len() as u64;
    parse_object(&text)
}

/// Counts the chunks of a `.engram` folder that `import` has not read yet.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SyncStatus {
    /// The folder. One that does not exist has no chunks.
    pub path: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChunkStatus {
    pub listed: usize,
    pub pending: usize,
}

impl Perform for SyncStatus {
    type Output = ChunkStatus;

    fn perform(self, context: &Context) -> Result<ChunkStatus> {
        let ids = if are_in(&self.path) {
            chunk_ids(&self.path).map_err(|error| error.at(self.path.display()))?
        } else {
            Vec::new()
        };
        let transaction = context.engine.store.read()?;
        let mut pending = 0;
        for id in &ids {
            pending += usize::from(!transaction.has_imported_chunk(&context.principal, id)?);
        }
        Ok(ChunkStatus { listed: ids.len(), pending })
    }
}
