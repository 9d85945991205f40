use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Millis;

/// The unit of access, ordering and ranking statistics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Space {
    pub id: String,
    pub owner_id: String,
    pub name: String,
    /// The number of events so far, which is also the newest event's `seq`.
    pub generation: i64,
    /// Counts only the events that can change what retrieval returns.
    pub retrieval_generation: i64,
    pub status: SpaceStatus,
    pub created_at: Millis,
    pub metadata: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SpaceStatus {
    #[default]
    Active,
    Forgotten,
}
