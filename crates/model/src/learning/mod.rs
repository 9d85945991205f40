//! Checks on what is learned from finished work. All are pure, and lengths and offsets count Unicode code points.

mod admission;
mod changeset;
mod evidence;
mod plan;
mod step;
mod trajectory;

pub use admission::{Admission, Disposition, Signals, Thresholds, WriteOrigin, admit_candidate, evaluate_write};
pub use changeset::{Changeset, Document, Edit, EditIssue, EditedDocument, validate_knowledge_changeset};
pub use evidence::{
    Artifact, ArtifactEvidence, ArtifactRef, EvidenceIssue, EvidenceReport, validate_artifact_evidence,
};
pub use plan::{
    MemoryDecision, MemoryOperation, Mutation, MutationPlan, apply_memory_mutations, plan_memory_mutations,
};
#[doc(hidden)]
pub use step::steps_of;
pub use step::{FamilyMap, TrajectoryStep, default_families};
#[doc(hidden)]
pub use trajectory::phases_by_rule;
pub use trajectory::{Phase, TrajectoryAnalysis, parse_trajectory_analysis};
