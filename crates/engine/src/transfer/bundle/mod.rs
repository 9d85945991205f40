//! Bundles: a small space as one JSON value, which a remote client can carry.

mod pack;
mod unpack;

use keepsake_model::resolution::Standing;
use keepsake_model::{Code, Edge, Error, Marks, Millis, Result, Retraction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::snapshot::WholeSource;
pub use pack::ExportBundle;
pub use unpack::{BundleImported, ImportBundle};

const EXCLUDED: [&str; 5] = ["credentials", "grants", "receipts", "indexes", "cached_results"];
const MOST_BYTES: usize = 3 << 19;
const MOST_ENTRIES: usize = 2000;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Bundle {
    pub schema: String,
    /// Of `payload` as compact JSON with its keys sorted.
    pub sha256: String,
    pub payload: Value,
    #[serde(default)]
    pub excluded: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Payload {
    origin_space: String,
    sources: Vec<BundledSource>,
    records: Vec<BundledRecord>,
    #[serde(default)]
    vocabularies: Vec<Value>,
    #[serde(default)]
    checkpoints: Vec<BundledCheckpoint>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    edges: Vec<Edge>,
}

#[derive(Serialize, Deserialize)]
struct BundledSource {
    #[serde(flatten)]
    source: WholeSource,
    body_sha256: String,
}

#[derive(Serialize, Deserialize)]
struct BundledRecord {
    id: String,
    version: i64,
    created_at: Millis,
    stale: u8,
    /// JSON text.
    stale_reason: Option<String>,
    versions: Vec<BundledVersion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retracted: Option<Retraction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    marks: Option<Marks>,
    /// Its part in a resolution.
    #[serde(skip_serializing_if = "Option::is_none")]
    standing: Option<Standing>,
}

#[derive(Serialize, Deserialize)]
struct BundledVersion {
    record: Value,
    #[serde(default)]
    attributes: Value,
    /// The fields of the stored statement that `record` does not give back as they were.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    exact: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct BundledCheckpoint {
    name: String,
    version: i64,
    source_cursor: i64,
    /// JSON text.
    data: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    source_ids: Vec<String>,
    updated_at: Millis,
}

fn check_capacity(bytes: usize, lists: [usize; 3]) -> Result<()> {
    if bytes > MOST_BYTES || lists.iter().any(|entries| *entries > MOST_ENTRIES) {
        return Err(Error::new(Code::BundleCapacity, "a bundle holds at most 1.5 MiB, and 2,000 entries in each list"));
    }
    Ok(())
}
