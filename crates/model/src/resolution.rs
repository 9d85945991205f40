//! Claims that compete, and how a resolution settles them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Millis, Statement, Validity};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// The latest write wins, and the others stop holding.
    #[default]
    LastWriterWins,
    /// The one with the most independent sources wins.
    EvidenceWeighted,
    /// Nothing changes until one is reaffirmed, which then wins.
    AwaitConfirmation,
    /// All stand, each noting the others.
    KeepBoth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResolutionStatus {
    Applied,
    Pending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    Winner,
    Superseded,
    Peer,
    Pending,
}

/// A resolution, as it bears on one of its records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub id: String,
    pub policy: Policy,
    pub status: ResolutionStatus,
    pub role: Outcome,
    pub rationale: String,
    pub deadline: Option<Millis>,
    pub created_at: Millis,
}

/// Same subject and predicate, different objects, and a time at which both hold.
pub fn disagree(a: &Statement, b: &Statement) -> bool {
    let Some((one, other)) = a.claim.as_ref().zip(b.claim.as_ref()) else { return false };
    (&one.subject, &one.predicate) == (&other.subject, &other.predicate)
        && one.object != other.object
        && a.validity().overlap(b.validity()).is_some()
}

/// Whether two records that disagree have been dealt with.
pub fn are_settled(a: Option<&Standing>, b: Option<&Standing>) -> bool {
    let has_lost = |standing: Option<&Standing>| standing.is_some_and(|standing| standing.role == Outcome::Superseded);
    has_lost(a) || has_lost(b) || a.zip(b).is_some_and(|(a, b)| a.id == b.id && a.status == ResolutionStatus::Applied)
}

/// A loser's validity, ended at `end`. It never grows, and never becomes empty.
pub fn close(validity: Validity, end: Millis) -> Validity {
    let end = validity.from.map_or(end, |from| end.max(from.saturating_add(1)));
    Validity { until: Some(validity.until.map_or(end, |until| until.min(end))), ..validity }
}
