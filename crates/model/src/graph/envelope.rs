use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{Edge, Error, Event, Item, Result, new_id};
use crate::{Millis, check, json};

/// An entry for a log. [`replay_envelopes`](super::replay_envelopes) folds those that hold an item or edge command, an
/// event about one, or one's state.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Envelope {
    pub id: String,
    pub namespace: String,
    #[serde(rename = "type")]
    pub name: String,
    /// `YYYY-MM-DDTHH:MM:SS`, up to three digits of fraction, and `Z` or `±HH:MM`.
    pub ts: String,
    pub trace_id: Option<String>,
    pub payload: Value,
}

impl Envelope {
    /// In the namespace `memory`, with a new id.
    pub fn new(name: &str, payload: impl Serialize, now: Millis) -> Self {
        Self {
            id: new_id(now),
            namespace: "memory".into(),
            name: name.into(),
            ts: timestamp(now),
            trace_id: None,
            payload: json::value(&payload),
        }
    }

    pub fn of_event(event: &Event, cause_id: &str, now: Millis) -> Self {
        let mut envelope = Self::new(event.name, event, now);
        envelope.payload["cause_id"] = cause_id.into();
        envelope
    }

    pub fn of_item(item: &Item, cause_id: &str, now: Millis) -> Self {
        Self::new("state.memory", json!({"item": item, "cause_id": cause_id}), now)
    }

    pub fn of_edge(edge: &Edge, cause_id: &str, now: Millis) -> Self {
        Self::new("state.edge", json!({"edge": edge, "cause_id": cause_id}), now)
    }

    pub fn time(&self) -> Result<Millis> {
        instant(&self.ts)
    }
}

/// A time in the form of `ts`.
pub fn timestamp(time: Millis) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(time).unwrap_or_default())
}

pub(super) fn instant(ts: &str) -> Result<Millis> {
    const FORM: &str =
        r"(?-u)^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,3})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$";
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(FORM).ok());
    let has_form = PATTERN.as_ref().is_some_and(|form| form.is_match(ts));
    let time = if has_form { ts.parse::<jiff::Timestamp>().ok() } else { None };
    time.map(jiff::Timestamp::as_millisecond).ok_or_else(|| {
        Error::InvalidTimestamp(format!("ts {:?} is not a time like 2026-01-31T09:30:00.000Z", check::preview(ts, 40)))
    })
}
