//! The `mem_` tools. Each is the operation of its name, and answers in one block of text, as Engram does.

use keepsake_engine::internal::json;
use keepsake_engine::{Call, Code, Descriptor, Error, Request, Result, Scope};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::schema::flat;
use super::{Answer, Arguments};
use crate::output::describe;

pub fn definition(row: &Descriptor) -> Tool {
    let mut schema = flat(row.input_schema).as_object().cloned().unwrap_or_default();
    schema.shift_remove("description");
    schema.entry("properties").or_insert(json!({}));
    let annotations = ToolAnnotations::new().read_only(row.scope == Some(Scope::Read)).open_world(false);
    Tool::new(row.name, row.summary(), schema)
        .with_annotations(annotations.destructive(matches!(row.name, "mem_delete" | "mem_merge_projects")))
}

pub fn call(row: &Descriptor, call: Call, mut arguments: Arguments) -> Result<Answer> {
    if arguments.values().any(|value| value.is_f64() || value.as_str().is_some_and(|text| text.len() < 24)) {
        let schema = flat(row.input_schema);
        arguments.iter_mut().for_each(|(name, value)| coerce(value, &schema["properties"][name]["type"]));
    }
    let result =
        call.request(Request { operation: row.name.into(), input: Some(arguments), ..Request::default() })?.result;
    Ok(Answer { text: result.as_str().map_or_else(|| json::compact(&result), str::to_owned), structured: None })
}

/// Models send `"#12"` or `12.0` for 12, and `"true"` for true.
fn coerce(value: &mut Value, kind: &Value) {
    if kind != "string"
        && let Some(parsed) = value.as_str().and_then(|text| serde_json::from_str(text.trim_start_matches('#')).ok())
    {
        *value = parsed;
    }
    if let Some(number) = value.as_f64().filter(|number| kind == "integer" && value.is_f64() && number.fract() == 0.0) {
        *value = (number as i64).into();
    }
}

/// Faults of project and session are JSON, so that a workflow can recover from them.
pub fn failure(error: &Error) -> Answer {
    let is_recoverable = matches!(
        error.code(),
        Code::AmbiguousProject
            | Code::UnknownProject
            | Code::InvalidProject
            | Code::InvalidProjectConfig
            | Code::InvalidProjectChoice
            | Code::MissingRecoveryToken
            | Code::InvalidRecoveryToken
            | Code::ProjectMismatch
            | Code::UnknownSession
            | Code::SessionAlreadyEnded
            | Code::SessionProjectMismatch
    );
    let mut fields = json!({"error_code": error.code().as_str(), "message": error.message(), "available_projects": null, "hint": error.next()});
    error.details().for_each(|(field, value)| fields[field] = value.clone());
    Answer { text: if is_recoverable { json::compact(&fields) } else { describe(error) }, structured: None }
}
