//! What is known of a record beside what it says. Marks change without a new version.

use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Millis;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    /// It is shown at the start of every conversation.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// How many times the same was saved again.
    pub repeats: Option<u32>,
    /// Absent while it is the newest version's time.
    pub first_saved_at: Option<Millis>,
    /// In place of the time that follows from its type and its newest version.
    pub review_after: Option<Millis>,
    /// When its newest version was last saved again.
    pub saved_again_at: Option<Millis>,
    /// It has lost a verdict, and what rests on it was marked for that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_defeated: bool,
    /// These three count changes that make no version. They tell the later of two stores' copies, as clocks cannot.
    pub unpinnings: Option<u32>,
    pub restorations: Option<u32>,
    pub rescorings: Option<u32>,
}

impl Marks {
    /// How often it has been pinned or unpinned.
    pub fn pin_changes(&self) -> u64 {
        2 * u64::from(self.unpinnings.unwrap_or(0)) + u64::from(self.pinned)
    }

    pub fn with_pin(self, pinned: bool) -> Self {
        let unpinnings = if self.pinned && !pinned { incremented(self.unpinnings) } else { self.unpinnings };
        Self { pinned, unpinnings, ..self }
    }

    /// The same note was saved once more.
    pub fn repeated(self, at: Millis) -> Self {
        Self { repeats: incremented(self.repeats), saved_again_at: Some(at), ..self }
    }
}

pub(crate) fn incremented(count: Option<u32>) -> Option<u32> {
    Some(count.unwrap_or(0).saturating_add(1))
}

/// When a record of this type, last looked at then, should be looked at again.
pub fn next_review(kind: &str, after: Millis) -> Option<Millis> {
    let months = match kind {
        "preference" => 3,
        "decision" => 6,
        "policy" => 12,
        _ => return None,
    };
    let then = Offset::UTC.to_datetime(jiff::Timestamp::from_millisecond(after).ok()?);
    Some(Offset::UTC.to_timestamp(then.checked_add(jiff::Span::new().months(months)).ok()?).ok()?.as_millisecond())
}
