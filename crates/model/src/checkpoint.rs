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
    pub data: Map<String, Value>,
    pub updated_at: Millis,
}
