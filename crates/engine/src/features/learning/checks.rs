//! The pure checks, as operations. None reads or writes the store.

use std::collections::BTreeMap;

use keepsake_model::learning::{
    self, Admission, Artifact, ArtifactEvidence, ArtifactRef, Changeset, Edit, EvidenceReport, FamilyMap,
    MemoryDecision, MutationPlan, Signals, Thresholds, TrajectoryAnalysis, WriteOrigin, admit_candidate,
    apply_memory_mutations, evaluate_write, parse_trajectory_analysis, plan_memory_mutations,
    validate_artifact_evidence, validate_knowledge_changeset,
};
use keepsake_model::{Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::core::context::Context;
use crate::core::operation::Perform;

/// Each citation or edit is looked for in a whole text.
const MOST_LOOKUPS: usize = 1000;

/// Checks labels for a run of tool calls against the calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnParse {
    /// Each is `{name, args, summary, ok}`.
    pub events: Vec<Value>,
    /// `{workflow, activity, category, intent, rework, phases: [{name, family, start, end, substate}]}`.
    #[serde(alias = "labels")]
    pub model_output: Value,
    /// Each tool's family, in place of the default table.
    pub family_map: Option<FamilyMap>,
}

impl Perform for LearnParse {
    type Output = TrajectoryAnalysis;

    fn perform(self, _: &Context) -> Result<TrajectoryAnalysis> {
        parse_trajectory_analysis(&self.events, &self.model_output, self.family_map.as_ref())
    }
}

/// Plans adds, updates, deletes and no-ops against a map of memories.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnPlan {
    #[serde(default)]
    pub existing: BTreeMap<String, Value>,
    pub candidates: BTreeMap<String, Value>,
    /// One for each candidate.
    pub decisions: BTreeMap<String, MemoryDecision>,
}

impl Perform for LearnPlan {
    type Output = MutationPlan;

    fn perform(self, _: &Context) -> Result<MutationPlan> {
        plan_memory_mutations(&self.existing, &self.candidates, &self.decisions)
    }
}

/// Applies a plan to a map of memories, and returns the changed map.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnApply {
    #[serde(default)]
    pub existing: BTreeMap<String, Value>,
    pub plan: MutationPlan,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AppliedPlan {
    pub memories: BTreeMap<String, Value>,
}

impl Perform for LearnApply {
    type Output = AppliedPlan;

    fn perform(self, _: &Context) -> Result<AppliedPlan> {
        Ok(AppliedPlan { memories: apply_memory_mutations(&self.existing, &self.plan)? })
    }
}

/// Checks quotes and spans against the texts that they cite.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnCheckEvidence {
    /// Up to 1,000.
    pub evidence: Vec<ArtifactEvidence>,
    pub artifacts: Vec<Artifact>,
    /// The only artifacts that may be cited.
    pub visible: Option<Vec<ArtifactRef>>,
}

impl Perform for LearnCheckEvidence {
    type Output = EvidenceReport;

    fn perform(self, _: &Context) -> Result<EvidenceReport> {
        check::count("evidence", &self.evidence, 0..=MOST_LOOKUPS)?;
        validate_artifact_evidence(&self.evidence, &self.artifacts, self.visible.as_deref())
    }
}

/// Decides whether to accept, defer, reject or quarantine a candidate.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnAdmit {
    pub signals: Signals,
    #[serde(default)]
    pub thresholds: Thresholds,
}

impl Perform for LearnAdmit {
    type Output = Admission;

    fn perform(self, _: &Context) -> Result<Admission> {
        admit_candidate(self.signals, self.thresholds)
    }
}

/// Decides on a write by its provenance, taints and trust.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnEvaluateWrite {
    #[serde(flatten)]
    pub write: WriteOrigin,
}

impl Perform for LearnEvaluateWrite {
    type Output = Admission;

    fn perform(self, _: &Context) -> Result<Admission> {
        Ok(evaluate_write(&self.write))
    }
}

/// Checks edits against the documents that they change, and previews each document.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnCheckChangeset {
    /// By id.
    pub documents: BTreeMap<String, learning::Document>,
    /// Up to 1,000.
    pub edits: Vec<Edit>,
}

impl Perform for LearnCheckChangeset {
    type Output = Changeset;

    fn perform(self, _: &Context) -> Result<Changeset> {
        check::count("edits", &self.edits, 0..=MOST_LOOKUPS)?;
        Ok(validate_knowledge_changeset(&self.documents, &self.edits))
    }
}
