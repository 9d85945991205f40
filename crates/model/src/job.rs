//! Assistance jobs: one worker's bounded, leased right to read one space.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Millis, Reference};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HelperRole {
    #[default]
    Librarian,
    Reflector,
    Evaluator,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    #[default]
    Pending,
    Running,
    Answered,
    Abstained,
    Cancelled,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub id: String,
    pub space_id: String,
    /// The space's owner, or the worker that delegated it.
    pub requester_id: String,
    pub worker_id: String,
    pub role: HelperRole,
    pub parent_id: Option<String>,
    pub root_id: String,
    pub depth: usize,
    pub state: JobState,
    /// It can still be claimed or worked on.
    pub work_open: bool,
    pub version: i64,
    pub lease_until: Option<Millis>,
    pub deadline: Millis,
    /// Of the budget that its whole tree shares.
    pub remaining_operations: usize,
    pub input_source_id: String,
    pub result_record_id: Option<String>,
    pub created_at: Millis,
}

/// `work_open`, and a delegated job's `remaining_operations`, are worked out on reading.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StoredJob {
    pub job: Job,
    /// The token with which the owner asked. The work ends with it.
    pub credential_id: Option<String>,
    pub lease_token: Option<String>,
    /// What was read under the present claim.
    pub reads: Vec<Reference>,
    pub completion: Option<Completion>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Completion {
    /// From 1 to 64 citations of what was read under this claim.
    Answered {
        answer: String,
        citations: Vec<Quotation>,
    },
    Abstained {
        reason: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Quotation {
    Record { space_id: String, id: String, version: i64, quote: String },
    Source { space_id: String, id: String, text_hash: String, start: usize, end: usize, quote: String },
}
