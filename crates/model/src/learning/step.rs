//! From a tool event, however odd its fields, to a step.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{json, redact};

/// Each tool's family, by the tool's name.
pub type FamilyMap = BTreeMap<String, String>;

const FAMILIES: [(&str, &str); 6] = [
    ("discover", "search"),
    (
        "inspect",
        "read_document list_sources list_workflows list_flows inspect_flow list_workflow_observations \
         inspect_workflow_observation list_product_surfaces list_connector_types list_tasks list_answers",
    ),
    ("change", "tag_document untag_document create_task"),
    ("approve", "approve_answer"),
    ("execute", "sync_source run_workflow"),
    ("navigate", "navigate"),
];
const PRIVATE_KEYS: [&str; 6] = ["body", "content", "token", "secret", "password", "key"];

pub fn default_families() -> FamilyMap {
    FAMILIES.iter().flat_map(|(family, tools)| tools.split(' ').map(|tool| (tool.into(), (*family).into()))).collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TrajectoryStep {
    pub ordinal: usize,
    pub tool: String,
    pub action_family: String,
    /// Scalars only, without keys that suggest a body or a secret, and without credentials.
    pub arguments: Map<String, Value>,
    pub summary: String,
    /// Null if the event does not say.
    pub ok: Option<bool>,
    pub event_id: String,
    pub parent_id: String,
    pub started_at: Option<f64>,
    pub ended_at: Option<f64>,
    pub duration: f64,
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    pub tokens: u64,
    pub cost: f64,
}

/// Null, false, zero and empty containers have no text.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null | Value::Bool(false) => String::new(),
        Value::Number(number) if number.as_f64() == Some(0.0) => String::new(),
        Value::Array(items) if items.is_empty() => String::new(),
        Value::Object(fields) if fields.is_empty() => String::new(),
        other => json::compact(other),
    }
}

pub(super) fn cut(text: &str, characters: usize) -> String {
    text.chars().take(characters).collect()
}

pub(super) fn integer(value: &Value) -> Option<i64> {
    match value {
        Value::Bool(truth) => Some(i64::from(*truth)),
        Value::Number(number) => number.as_i64().or_else(|| number.as_f64().map(|number| number as i64)),
        Value::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn finite(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

fn plain_name(name: &str, characters: usize) -> String {
    name.chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')).take(characters).collect()
}

fn safe_arguments(arguments: &Value) -> Map<String, Value> {
    arguments.as_object().into_iter().flatten().filter_map(|(key, value)| safe_argument(key, value)).collect()
}

fn safe_argument(key: &str, value: &Value) -> Option<(String, Value)> {
    let key = plain_name(key, 40);
    let lower = key.to_ascii_lowercase();
    let value = match value {
        _ if key.is_empty() || PRIVATE_KEYS.iter().any(|word| lower.contains(word)) => return None,
        Value::Array(_) | Value::Object(_) => return None,
        // Before the cut, which could leave too little of a credential to recognise.
        Value::String(text) => cut(&redact::redacted(text), 160).into(),
        scalar => scalar.clone(),
    };
    Some((key, value))
}

impl TrajectoryStep {
    #[doc(hidden)]
    pub fn of(ordinal: usize, event: &Value, families: &FamilyMap) -> Self {
        let folded = text(&event["name"]).to_uppercase().to_lowercase();
        let mut tool = plain_name(&folded, 60);
        if tool.is_empty() {
            tool = "unknown".into();
        }
        let count = |field: &str| integer(&event[field]).and_then(|count| u64::try_from(count).ok()).unwrap_or(0);
        let input_tokens = count("input_tokens");
        let cached_input_tokens = count("cached_input_tokens");
        let output_tokens = count("output_tokens");
        let started_at = finite(&event["started_at"]);
        let ended_at = finite(&event["ended_at"]);
        let mut event_id = text(&event["event_id"]);
        if event_id.is_empty() {
            event_id = text(&event["id"]);
        }
        Self {
            ordinal,
            action_family: families.get(&tool).map_or("other", String::as_str).to_owned(),
            tool,
            arguments: safe_arguments(&event["args"]),
            summary: cut(&redact::redacted(&text(&event["summary"])), 300),
            ok: event["ok"].as_bool(),
            event_id: cut(&event_id, 160),
            parent_id: cut(&text(&event["parent_id"]), 160),
            started_at,
            ended_at,
            duration: started_at.zip(ended_at).map_or(0.0, |(from, to)| (to - from).clamp(0.0, f64::MAX)),
            input_tokens,
            cached_input_tokens,
            output_tokens,
            tokens: input_tokens.saturating_add(cached_input_tokens).saturating_add(output_tokens),
            cost: finite(&event["cost"]).filter(|cost| *cost > 0.0).unwrap_or(0.0),
        }
    }
}

/// One step for each event. A family map replaces the whole default one.
pub fn steps_of(events: &[Value], families: Option<&FamilyMap>) -> Vec<TrajectoryStep> {
    let default = default_families();
    let families = families.unwrap_or(&default);
    events.iter().enumerate().map(|(ordinal, event)| TrajectoryStep::of(ordinal, event, families)).collect()
}
