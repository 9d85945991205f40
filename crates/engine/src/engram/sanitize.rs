//! Cutting a call's text to size, and telling the caller what was left out.

use keepsake_model::{Result, check};
use serde_json::json;

use super::{Envelope, non_blank};
use crate::core::context::Context;

const CONTENT_BYTES: usize = 50_000;

/// What was taken out of a call's text before it was stored.
pub(super) struct Sanitizer {
    pub redacted: usize,
    has_dropped_key: bool,
    original_bytes: usize,
}

impl Sanitizer {
    pub fn of(context: &Context) -> Self {
        Self { redacted: context.redacted.spans, has_dropped_key: context.redacted.has_dropped_key, original_bytes: 0 }
    }

    pub fn content(&mut self, field: &str, text: Option<String>) -> Result<String> {
        let mut text = non_blank(text).unwrap_or_default();
        check::text(field, &text, usize::MAX)?;
        self.original_bytes = text.len();
        if text.len() > CONTENT_BYTES {
            text.truncate(text.floor_char_boundary(CONTENT_BYTES));
            text += "... [truncated]";
        }
        Ok(text)
    }

    pub fn report(&self, envelope: Envelope) -> Envelope {
        let bytes = self.original_bytes;
        let truncated = bytes > CONTENT_BYTES;
        let truncation = json!({"original_bytes": bytes, "limit_bytes": CONTENT_BYTES, "truncated": truncated});
        let truncation_notice = truncated.then(|| {
            format!("The content had {bytes} bytes and was truncated to {CONTENT_BYTES}. Save the rest separately.")
        });
        let key_notice = self.has_dropped_key.then(|| "The topic_key held some, so it was not used.".into());
        envelope
            .with(json!({"truncation": truncation}))
            .warn(truncation_notice)
            .warn(self.redaction_notice())
            .warn(key_notice)
    }

    pub fn redaction_notice(&self) -> Option<String> {
        (self.redacted > 0).then(|| {
            format!(
                "Private text or credentials were redacted ({}). An unclosed private tag hides all after it.",
                self.redacted
            )
        })
    }
}
