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
