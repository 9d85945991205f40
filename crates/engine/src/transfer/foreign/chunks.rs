//! A `.engram` folder: a manifest, and the compressed chunks that a team commits to git.

use std::fs::File;
use std::path::{Path, PathBuf};

use keepsake_model::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::engram::Rows;
use super::{ParsedImport, check_size, read_text, rows, text};
use crate::core::context::Context;
use crate::core::operation::Perform;

pub(super) fn are_in(folder: &Path) -> bool {
    folder.join("manifest.json").is_file()
}

fn object(text: &str) -> Result<Value> {
    serde_json::from_str(text).map(Value::Object).map_err(|_| Error::new(Code::InvalidFile, "it is not a JSON object"))
}

fn listed(folder: &Path) -> Result<Vec<String>> {
    let manifest = File::open(folder.join("manifest.json")).map_err(Error::from).and_then(read_text);
    let manifest = manifest.and_then(|text| object(&text)).map_err(|error| error.at("manifest.json"))?;
    Ok(rows(&manifest["chunks"]).iter().filter_map(|chunk| text(chunk, "id")).map(str::to_owned).collect())
}

pub(super) fn read(folder: &Path) -> Result<ParsedImport> {
    let (mut all, mut bytes) = (Rows::default(), 0);
    for id in listed(folder)? {
        let mut read = || {
            if id.len() > 128 || !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
                return Err(Error::invalid("its id is not a file name"));
            }
            let text = read_text(flate2::read::MultiGzDecoder::new(File::open(
                folder.join(format!("chunks/{id}.jsonl.gz")),
            )?))?;
            bytes += text.len() as u64;
            object(&text)
        };
        match read() {
            Ok(chunk) => {
                all.take(chunk);
                all.parsed.chunks.push(id);
            }
            Err(error) if error.code() == Code::TooLarge => return Err(error),
            Err(error) => all.parsed.cannot_read(format!("chunk {id}"), format!("it cannot be read: {error}")),
        }
        check_size(bytes)?;
    }
    Ok(all.into_haul())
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
            listed(&self.path).map_err(|error| error.at(self.path.display()))?
        } else {
            Vec::new()
        };
        let (transaction, mut pending) = (context.engine.store.read()?, 0);
        for id in &ids {
            pending += usize::from(!transaction.has_imported_chunk(&context.principal, id)?);
        }
        Ok(ChunkStatus { listed: ids.len(), pending })
    }
}
