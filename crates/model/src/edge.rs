//! Edges: typed links between two records of one space.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::check::{self, ID_BYTES, NAME_BYTES};
use crate::{Error, Millis, Result};

/// What the first record is to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Related,
    Compatible,
    Scoped,
    ConflictsWith,
    Supersedes,
    NotConflict,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub id: String,
    pub from: String,
    pub to: String,
    /// None until someone has judged the pair.
    pub relation: Option<Relation>,
    pub reason: Option<String>,
    pub evidence: Option<String>,
    /// From 0 to 1.
    pub confidence: Option<f64>,
    pub actor: String,
    pub model: Option<String>,
    pub session_id: Option<String>,
    pub created_at: Millis,
    pub updated_at: Millis,
}

impl Edge {
    pub fn check(&self) -> Result<()> {
        [&self.id, &self.from, &self.to].iter().try_for_each(|id| check::text("an edge's id", id, ID_BYTES))?;
        check::optional_text("reason", &self.reason, 4096)?;
        check::optional_text("evidence", &self.evidence, 8192)?;
        check::optional_text("model", &self.model, NAME_BYTES)?;
        if self.from == self.to {
            return Err(Error::invalid("a record cannot be related to itself"));
        }
        if self.confidence.is_some_and(|confidence| !(0.0..=1.0).contains(&confidence)) {
            return Err(Error::invalid("confidence must be from 0 to 1"));
        }
        Ok(())
    }

    pub fn other_end(&self, id: &str) -> &str {
        if self.from == id { &self.to } else { &self.from }
    }
}
