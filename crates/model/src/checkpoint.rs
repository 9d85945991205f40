use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Millis;

/// Named state in a space, changed by compare-and-swap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    pub name: String,
    pub version: i64,
    /// The `seq` of the last source that it accounts for, or 0.
    pub source_cursor: i64,
    /// The sources that it was saved with. It is erased with any of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub source_ids: Vec<String>,
    pub data: Map<String, Value>,
    pub updated_at: Millis,
}
