//! The tools: what agents are told about each, and how its arguments become an operation.

use keepsake_engine::internal::{json, parse, time};
use keepsake_engine::{Remember, Remembered, Request, Result, Retrieve, operations};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

use super::schema::properties;
use crate::app::App;
use crate::brief::{self, Brief, Reader};
use crate::commands::remember::describe;

type Arguments = Map<String, Value>;

/// Hosts show the model one form or the other, so each is complete alone.
pub struct Answer {
    pub text: String,
    pub structured: Value,
}

pub struct MemoryTool {
    pub name: &'static str,
    describe: fn() -> (String, Arguments, &'static [&'static str], ToolAnnotations),
    pub call: fn(&App, Arguments) -> Result<Answer>,
}

pub const TOOLS: &[MemoryTool] = &[
    MemoryTool { name: "memory_retrieve", describe: describe_retrieve, call: retrieve },
    MemoryTool { name: "memory_remember", describe: describe_remember, call: remember },
    MemoryTool { name: "memory_service", describe: describe_service, call: service },
];

impl MemoryTool {
    pub fn definition(&self) -> Tool {
        let (description, mut properties, required, annotations) = (self.describe)();
        properties.insert(
            "space_id".into(),
            json!({"type": "string", "description": "Another space's id or name. Default: this project's."}),
        );
        let schema = Map::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.into()),
            ("required".into(), json!(required)),
        ]);
        Tool::new(self.name, description, schema).with_annotations(annotations.open_world(false))
    }
}

fn take_space(arguments: &mut Arguments) -> Result<Option<String>> {
    parse::<Option<String>>(arguments.shift_remove("space_id").unwrap_or_default())
        .map_err(|error| error.at("space_id"))
}

fn describe_retrieve() -> (String, Arguments, &'static [&'static str], ToolAnnotations) {
    let description = "Search this project's long-term memory with a plain question. Returns the best notes and \
        passages, quoted, each with an id. Stale and expired notes are left out. Use it before you ask the user \
        something that they may have said before, or work out again what an earlier conversation found.";
    let mut fields = properties::<Retrieve>(&[
        "task",
        "max_results",
        "max_bytes",
        "source_bytes",
        "session_id",
        "author",
        "type",
        "since",
        "until",
        "valid_at",
        "selection",
        "expansion",
        "requirements",
        "broaden",
    ]);
    fields["max_bytes"]["description"] = "The size of the whole reply, from 256 to 65536. Default 8192.".into();
    fields["selection"]["description"] = "Default relevance.".into();
    fields["valid_at"]["description"] = "When notes must hold, in epoch milliseconds. Default now.".into();
    fields["since"] = json!({"type": "string", "description": "Only from this time on, such as 2024-05-31."});
    fields["until"] = json!({"type": "string", "description": "Only from before this time."});
    (description.into(), fields, &["task"], ToolAnnotations::new().read_only(true))
}

fn retrieve(app: &App, mut arguments: Arguments) -> Result<Answer> {
    let space = take_space(&mut arguments)?;
    for field in ["since", "until", "valid_at"] {
        if let Some(Value::String(text)) = arguments.get(field) {
            arguments[field] = time::parse(text).map_err(|error| error.at(field))?.into();
        }
    }
    let brief = Brief::new(&app.run_in(space, brief::request(parse(arguments.into())?))?, &Reader::Agent);
    Ok(Answer { text: brief.to_text(), structured: brief.to_structured() })
}

fn describe_remember() -> (String, Arguments, &'static [&'static str], ToolAnnotations) {
    let description = "Save one fact, decision or lesson for later conversations, written to stand alone. Give a key \
        to anything that may change: saving that key again updates the note and keeps its history. The reply names \
        very similar notes; retract one that you have just corrected. <private> spans and credentials are removed.";
    let fields = properties::<Remember>(&["content", "title", "type", "key", "source_ids", "depends_on"]);
    (description.into(), fields, &["content"], ToolAnnotations::new().read_only(false).destructive(false))
}

fn remember(app: &App, mut arguments: Arguments) -> Result<Answer> {
    let space_id = take_space(&mut arguments)?;
    arguments.extend([("redact".into(), true.into()), ("find_similar".into(), true.into())]);
    let mut reply =
        app.request(Request { operation: "remember".into(), space_id, input: Some(arguments), ..Request::default() })?;
    let saved: Remembered = parse(reply.result.clone())?;
    let mut text = describe(&saved);
    if !saved.similar.is_empty() {
        let advice =
            "If the new note corrects a similar one, call memory_service with operation retract and the old id.";
        reply.result["next"] = advice.into();
        text += advice;
    }
    Ok(Answer { text, structured: json!({"ok": true, "space_id": reply.space_id, "result": reply.result}) })
}

fn describe_service() -> (String, Arguments, &'static [&'static str], ToolAnnotations) {
    let names: Vec<&str> = operations().iter().map(|operation| operation.name).collect();
    let description = format!(
        "Run any memory operation: {}. get, history, retract and restore need only id. For the input of another, run \
         capabilities with input {{\"operation\": NAME}}.",
        names.join(", ")
    );
    (
        description,
        properties::<Request>(&["operation", "id", "input", "key"]),
        &["operation"],
        ToolAnnotations::new().read_only(false).destructive(true),
    )
}

fn service(app: &App, mut arguments: Arguments) -> Result<Answer> {
    // Some models send an object as a string of JSON.
    if let Some(input @ Value::Object(_)) =
        arguments.get("input").and_then(Value::as_str).and_then(|text| serde_json::from_str(text).ok())
    {
        arguments["input"] = input;
    }
    let reply = app.request(parse(arguments.into())?)?;
    Ok(Answer {
        text: json::compact(&reply.result),
        structured: json!({"ok": true, "space_id": reply.space_id, "result": reply.result}),
    })
}
