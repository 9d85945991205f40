//! What `retrieve` returns.

use keepsake_model::selection::{Selected, Selection, select};
use keepsake_model::{Evidence, Millis, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::advice::Advice;
use super::{Budget, Requirement, Step};
use crate::core::place::Sibling;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Retrieval {
    pub schema: String,
    pub selection: Selection,
    pub selection_contract: String,
    pub space_id: String,
    pub generation: i64,
    pub retrieval_generation: i64,
    pub vocabulary_version: i64,
    pub valid_at: Millis,
    pub status: RetrievalStatus,
    pub plan: Plan,
    pub evidence: Vec<Evidence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_candidates: Option<Vec<Evidence>>,
    pub coverage: Vec<Coverage>,
    /// Current claims among the candidates that disagree, chosen or not.
    pub known_conflicts: Vec<Conflict>,
    /// Why some or all of the search went by words alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub degraded: Vec<String>,
    pub trace: Vec<Trace>,
    pub budget: Budget,
    /// The size of `evidence` as compact JSON.
    pub bytes: usize,
    pub truncated: bool,
    /// Always `not_assessed`.
    pub answer_sufficiency: String,
    pub diagnostics: Diagnostics,
    pub limitations: Vec<String>,
}

impl Retrieval {
    /// A replayed run has its files judged after its evidence was chosen. It is chosen again if the flags leave it too large.
    pub(crate) fn make_room_for_flags(&mut self) {
        self.bytes = json::size(&self.evidence);
        if self.bytes <= self.budget.max_bytes || self.evidence.iter().all(|item| item.file_premises().is_empty()) {
            return;
        }
        let candidates = self.observed_candidates.as_ref().unwrap_or(&self.evidence);
        let chosen = select(candidates, self.selection, self.budget.max_results, self.budget.max_bytes);
        for Coverage { requirement, covered } in &mut self.coverage {
            *covered = chosen.evidence.iter().any(|item| requirement.is_met_by(item));
        }
        self.diagnostics.partial_sources = partial_sources(&chosen.evidence);
        self.diagnostics.budget_limited = true;
        self.truncated = true;
        self.status = RetrievalStatus::of(&chosen);
        self.evidence = chosen.evidence;
        self.bytes = chosen.bytes;
    }
}

pub(super) fn partial_sources(evidence: &[Evidence]) -> usize {
    evidence
        .iter()
        .filter(|item| matches!(item, Evidence::Source(s) if s.range.text.len() < s.range.total_bytes))
        .count()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RetrievalStatus {
    Evidence,
    /// Something matched, but none of it fits.
    BudgetExhausted,
    Empty,
}

impl RetrievalStatus {
    pub(super) fn of(chosen: &Selected) -> Self {
        match (chosen.evidence.len(), chosen.omitted) {
            (0, 0) => RetrievalStatus::Empty,
            (0, _) => RetrievalStatus::BudgetExhausted,
            _ => RetrievalStatus::Evidence,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Plan {
    pub schema: String,
    pub space_id: String,
    pub generation: i64,
    pub retrieval_generation: i64,
    pub vocabulary_version: i64,
    pub task: String,
    /// `caller`, `deterministic-keywords-v1`, or `relevance-v1`, which ranks everything at once and has no steps.
    pub planner: String,
    pub assumptions: Vec<String>,
    pub steps: Vec<Step>,
    pub budget: DiscoveryBudget,
}

/// What the steps share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DiscoveryBudget {
    pub max_results: usize,
    pub max_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Coverage {
    pub requirement: Requirement,
    pub covered: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Conflict {
    pub subject: String,
    pub predicate: String,
    pub records: Vec<String>,
}

/// One read that was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Trace {
    pub operation: String,
    pub input: Value,
    pub returned: usize,
    pub truncated: bool,
    /// `planned`, `empty_source_search`, `sparse_source_search` or `read_original`.
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostics {
    pub broadened: bool,
    pub discovery_truncated: bool,
    /// A candidate was dropped or cut.
    pub budget_limited: bool,
    /// Records that matched but were stale or not valid at `valid_at`.
    pub filtered_records: usize,
    /// Ranges returned that are shorter than their source.
    pub partial_sources: usize,
    /// Under `relevance`: the days that the question asks about, if nothing that was found is from then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nothing_from: Option<String>,
    #[schemars(with = "Vec<String>")]
    pub next_actions: Vec<Advice>,
    pub searched: Searched,
}

/// Where the search looked, and for what.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Searched {
    /// The space's name.
    pub space: String,
    /// How many notes, turns and passages it holds.
    pub units: usize,
    pub words: Vec<String>,
    /// Where the memory may be, if this is a project's space and it is empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sibling: Option<Sibling>,
}
