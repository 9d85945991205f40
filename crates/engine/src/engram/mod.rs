//! Engram's vocabulary, as a view of the one model. An observation is a record, a prompt is a source, and a project
//! is a space. Notes of scope `personal` or `global` live with the caller's global notes.
//!
//! These operations are reached by name only, so their types are not part of the library.

mod attribution;
mod change;
mod doctor;
mod observation;
mod passive;
mod projects;
mod recall;
mod relations;
mod resolve;
mod review;
mod sanitize;
mod save;
mod scope;
mod search;
mod sessions;
mod topic;

pub(crate) use change::{MemDelete, MemPin, MemUnpin, MemUpdate};
pub(crate) use doctor::MemDoctor;
pub use doctor::{Check, Diagnosis, Health};
pub(crate) use passive::MemCapturePassive;
pub(crate) use projects::{MemCurrentProject, MemListProjects, MemMergeProjects, MemStats};
pub(crate) use recall::{MemContext, MemGetObservation, MemTimeline};
pub(crate) use relations::{MemCompare, MemJudge};
pub(crate) use review::MemReview;
pub(crate) use save::MemSave;
pub(crate) use search::MemSearch;
pub(crate) use sessions::{MemSavePrompt, MemSessionEnd, MemSessionStart, MemSessionSummary, StartSession};
pub(crate) use topic::MemSuggestTopicKey;

use keepsake_model::Millis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::core::context::Context;

/// What most of the tools answer.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Envelope {
    project: String,
    project_source: String,
    project_path: String,
    /// For a person or a model to read.
    result: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    #[serde(flatten)]
    more: Map<String, Value>,
}

impl Envelope {
    fn for_all_projects(result: String) -> Self {
        Self { project_source: "all_projects".into(), result, ..Self::default() }
    }

    fn with(mut self, fields: Value) -> Self {
        let Value::Object(fields) = fields else { return self };
        self.more.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
        self
    }

    /// Says it in the result too, which is all that some agents read.
    fn warn(mut self, warning: Option<String>) -> Self {
        if let Some(warning) = warning {
            self.result += &format!("\nWarning: {warning}");
            self.warning = Some(self.warning.map_or_else(|| warning.clone(), |earlier| format!("{earlier} {warning}")));
        }
        self
    }
}

/// None for text that is blank.
fn non_blank(text: Option<String>) -> Option<String> {
    given(&text).map(str::to_owned)
}

/// Models send empty text for what they mean to leave out.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn timestamp(time: Millis) -> String {
    jiff::Timestamp::from_millisecond(time).unwrap_or_default().strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// An id in Engram's form, such as `obs-` and 16 hex digits.
fn sync_id(context: &Context, prefix: &str) -> String {
    format!("{prefix}-{}", keepsake_model::json::fingerprint(&context.engine.new_id(), 8))
}
