//! Engram's vocabulary, as a view of the one model. An observation is a record, a prompt is a source, and a project
//! is a space. Notes of scope `personal` or `global` live with the caller's global notes.
//!
//! These operations are reached by name only, so their types are not part of the library.

mod attribution;
mod change;
mod doctor;
mod observation;
mod passive;
mod place;
mod projects;
mod recall;
mod relations;
mod review;
mod save;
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

const CONTENT_BYTES: usize = 50_000;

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

/// What was taken out of a call's text before it was stored.
struct Cleaning {
    redacted: usize,
    has_dropped_key: bool,
    original_bytes: usize,
}

impl Cleaning {
    fn of(context: &Context) -> Self {
        Self { redacted: context.redacted.spans, has_dropped_key: context.redacted.has_dropped_key, original_bytes: 0 }
    }

    fn content(&mut self, field: &str, text: Option<String>) -> keepsake_model::Result<String> {
        let mut text = label(text).unwrap_or_default();
        keepsake_model::check::text(field, &text, usize::MAX)?;
        self.original_bytes = text.len();
        if text.len() > CONTENT_BYTES {
            text.truncate(text.floor_char_boundary(CONTENT_BYTES));
            text += "... [truncated]";
        }
        Ok(text)
    }

    fn report(&self, envelope: Envelope) -> Envelope {
        let (bytes, truncated) = (self.original_bytes, self.original_bytes > CONTENT_BYTES);
        envelope
            .with(serde_json::json!({"truncation": {"original_bytes": bytes, "limit_bytes": CONTENT_BYTES, "truncated": truncated}}))
            .warn(truncated.then(|| format!("The content had {bytes} bytes and was truncated to {CONTENT_BYTES}. Save the rest separately.")))
            .warn(self.redaction_notice())
            .warn(self.has_dropped_key.then(|| "The topic_key held some, so it was not used.".into()))
    }

    fn redaction_notice(&self) -> Option<String> {
        (self.redacted > 0).then(|| {
            format!(
                "Private text or credentials were redacted ({}). An unclosed private tag hides all after it.",
                self.redacted
            )
        })
    }
}

/// None for text that is blank.
fn label(text: Option<String>) -> Option<String> {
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
