//! Edges: typed links between two records of one space.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::check::{self, ID_BYTES, NAME_BYTES};
use crate::graph::{self, Object};
use crate::{Error, Millis, Result, json};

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

impl Relation {
    const ALL: [Self; 6] =
        [Self::Related, Self::Compatible, Self::Scoped, Self::ConflictsWith, Self::Supersedes, Self::NotConflict];

    /// The kind of edge that it is.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Related => "RELATED",
            Self::Compatible => "COMPATIBLE",
            Self::Scoped => "SCOPED",
            Self::ConflictsWith => graph::Edge::CONTRADICTS,
            Self::Supersedes => graph::Edge::SUPERSEDES,
            Self::NotConflict => "NOT_CONFLICT",
        }
    }
}

/// What an edge does to ordinary retrieval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeEffect {
    Hides = 1,
    Contradicts = 2,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub id: String,
    pub from: String,
    pub to: String,
    /// None until someone has judged the pair.
    pub kind: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_inactive: bool,
    /// The resolution that left it. Its loser is hidden by validity, not by this edge.
    pub resolution: Option<String>,
    pub reason: Option<String>,
    pub evidence: Option<String>,
    /// From 0 to 1. The graph calls it authority.
    pub confidence: Option<f64>,
    pub weight: Option<f64>,
    pub meta: Option<Object>,
    pub author: Option<String>,
    pub source_kind: Option<String>,
    pub actor: String,
    pub model: Option<String>,
    pub session_id: Option<String>,
    pub created_at: Millis,
    pub updated_at: Millis,
    /// How often it has been changed, which tells the later of two stores' copies.
    pub changes: Option<u32>,
}

impl Edge {
    pub fn check(&self) -> Result<()> {
        for id in [&self.id, &self.from, &self.to] {
            check::text("an edge's id", id, ID_BYTES)?;
        }
        check::optional_text("reason", &self.reason, 4096)?;
        check::optional_text("evidence", &self.evidence, 8192)?;
        check::optional_text("model", &self.model, NAME_BYTES)?;
        for label in [&self.kind, &self.author, &self.source_kind] {
            check::optional_text("an edge's kind or author", label, 1024)?;
        }
        check::number("the size of meta", self.meta.as_ref().map(json::size), 0..=16_384, 0)?;
        check::nesting("meta", self.meta.as_ref())?;
        if self.confidence.is_some_and(|confidence| !(0.0..=1.0).contains(&confidence)) {
            return Err(Error::invalid("confidence must be from 0 to 1"));
        }
        Ok(())
    }

    /// None if it is pending or inactive, or of a kind that is no judgment.
    pub fn relation(&self) -> Option<Relation> {
        Relation::ALL.into_iter().find(|relation| !self.is_inactive && self.kind.as_deref() == Some(relation.kind()))
    }

    pub fn is_pending(&self) -> bool {
        self.kind.is_none()
    }

    /// It says that one record replaces another.
    pub fn is_verdict(&self) -> bool {
        self.relation() == Some(Relation::Supersedes) && self.from != self.to
    }

    pub fn effect(&self) -> Option<EdgeEffect> {
        if self.from == self.to {
            return None;
        }
        match self.relation()? {
            Relation::Supersedes if self.resolution.is_none() => Some(EdgeEffect::Hides),
            Relation::ConflictsWith => Some(EdgeEffect::Contradicts),
            _ => None,
        }
    }

    pub fn other_end(&self, id: &str) -> &str {
        if self.from == id { &self.to } else { &self.from }
    }
}
