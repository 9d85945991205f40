//! The tools: what agents are told about each, and how its arguments become an operation.

use std::sync::LazyLock;

use keepsake_engine::internal::{json, parse, time};
use keepsake_engine::{
    Call, Descriptor, Error, GivenBy, Remember, Reply, Request, Result, Retrieve, Target, operations, workflow_actions,
};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

use super::loose::{coerce_all, drop_blanks, numbers_to_text};
use super::read::Read;
use super::schema::{flat, properties};
use super::{Answer, Arguments};
use crate::activity::given_now;
use crate::brief::note::redaction_notice;
use crate::brief::{self, Reader, RetrievalBrief, task};
use crate::compat;
use crate::output::{self, printable};

impl Answer {
    pub fn new(text: String, reply: Reply) -> Self {
        let structured = Some(json!({"ok": true, "space_id": reply.space_id, "result": reply.result}));
        Self { text, structured, given: None }
    }
}

pub fn failure(error: &Error) -> Answer {
    let mut failure = json!({"ok": false, "error": error});
    if let Some(wait) = error.retry_after() {
        failure["error"]["retry_after_ms"] = (wait.as_millis() as u64).into();
    }
    Answer { text: output::describe(error), structured: Some(failure), given: None }
}

pub struct MemoryTool {
    pub name: &'static str,
    /// Accepted in a call, but not listed.
    pub alias: Option<&'static str>,
    /// Its schema is generated once, since every call reads it.
    spec: LazyLock<ToolSpec>,
    call: fn(Call, Arguments) -> Result<Answer>,
}

/// What agents are told about a tool.
#[derive(Clone)]
struct ToolSpec {
    description: &'static str,
    fields: Arguments,
    required: &'static [&'static str],
    annotations: ToolAnnotations,
}

/// They are offered as text, and also take milliseconds.
const TIME_FIELDS: [&str; 3] = ["since", "until", "valid_at"];

pub const REMEMBER: &str = "memory_remember";

pub static TOOLS: [MemoryTool; 5] = [
    MemoryTool { name: "memory_retrieve", alias: None, spec: LazyLock::new(describe_retrieve), call: retrieve },
    MemoryTool { name: "memory_read", alias: None, spec: LazyLock::new(describe_read), call: read },
    MemoryTool { name: REMEMBER, alias: None, spec: LazyLock::new(describe_remember), call: remember },
    MemoryTool { name: "memory_workflow", alias: None, spec: LazyLock::new(describe_workflow), call: workflow },
    MemoryTool {
        name: "memory_service",
        alias: Some(compat::SERVICE_TOOL_ALIAS),
        spec: LazyLock::new(describe_service),
        call: service,
    },
];

impl MemoryTool {
    pub fn definition(&self) -> Tool {
        let ToolSpec { description, mut fields, required, annotations } = ToolSpec::clone(&self.spec);
        fields.insert(
            "space_id".into(),
            json!({"type": "string", "description": "Another space's id or name. Default: this project's."}),
        );
        let schema = Map::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), fields.into()),
            ("required".into(), json!(required)),
        ]);
        Tool::new(self.name, description, schema).with_annotations(annotations.open_world(false))
    }

    pub fn only_reads(&self, arguments: &Arguments) -> bool {
        match operation_named(arguments).filter(|_| self.spec.fields.contains_key("input")) {
            Some(row) => {
                let input = arguments.get("input").and_then(Value::as_object);
                let action = input.filter(|_| row.name == "workflow").and_then(operation_named);
                !action.unwrap_or(row).may_write()
            }
            None => self.spec.annotations.read_only_hint == Some(true),
        }
    }

    pub fn run(&self, call: Call, arguments: Arguments) -> Result<Answer> {
        (self.call)(call, self.coerced(arguments))
    }

    /// As the schema has them, whatever the model made of it.
    pub fn coerced(&self, mut arguments: Arguments) -> Arguments {
        let mut properties = Value::Object(self.spec.fields.clone());
        properties["space_id"] = json!({"type": "string"});
        coerce_all(&mut arguments, &properties);
        numbers_to_text(&mut arguments, &properties, &TIME_FIELDS);
        drop_blanks(&mut arguments, &properties, self.spec.required);
        if let Some(row) = operation_named(&arguments)
            && let Some(Value::Object(input)) = arguments.get_mut("input")
        {
            let properties = &flat(row.input_schema)["properties"];
            coerce_all(input, properties);
            // An operation may give an empty text or list a meaning, but never in the place of another type.
            input.retain(|name, value| value != "" || properties[name]["type"] == "string");
        }
        arguments
    }
}

/// The one that a call to `memory_service` or `memory_workflow` asks for.
fn operation_named(arguments: &Arguments) -> Option<&'static Descriptor> {
    let named = |field: &str, rows: &'static [Descriptor]| {
        let name = arguments.get(field)?;
        rows.iter().find(|row| name == row.name)
    };
    named("operation", operations()).or_else(|| named("action", workflow_actions()))
}

/// The call, in the space that the arguments name.
pub fn in_space<'a>(call: Call<'a>, arguments: &mut Arguments) -> Result<Call<'a>> {
    Ok(match take_text(arguments, "space_id")? {
        Some(space) => call.to(Target::Existing(space)),
        None => call,
    })
}

fn take_text(arguments: &mut Arguments, name: &str) -> Result<Option<String>> {
    parse(arguments.shift_remove(name).unwrap_or_default()).map_err(|error| error.at(name))
}

fn take_input(arguments: &mut Arguments) -> Result<Option<Arguments>> {
    parse(arguments.shift_remove("input").unwrap_or_default()).map_err(|error| error.at("input"))
}

fn describe_retrieve() -> ToolSpec {
    let description = "Search this project's long-term memory with a plain question. Returns the best notes and \
        passages, quoted, each with an id. Stale and expired notes are left out. Use it before you ask the user \
        something that they may have said before, or work out again what an earlier conversation found.";
    let mut fields = properties::<Retrieve>(&[
        "task",
        "max_results",
        "max_bytes",
        "source_bytes",
        "session_id",
        "file",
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
    fields["valid_at"] = json!({"type": "string", "description": "When notes must hold. Default now."});
    fields["since"] =
        json!({"type": "string", "description": "Only from this time on, such as 2024-05-31 or last week."});
    fields["until"] = json!({"type": "string", "description": "Only from before this time."});
    let annotations = ToolAnnotations::new().read_only(true);
    ToolSpec { description, fields, required: &["task"], annotations }
}

fn retrieve(call: Call, mut arguments: Arguments) -> Result<Answer> {
    let call = in_space(call, &mut arguments)?;
    read_times(&mut arguments)?;
    let request = brief::request(parse(arguments.into())?);
    let brief = RetrievalBrief::new(&call.run(request)?, &Reader::Agent);
    let given = given_now(GivenBy::Tool, brief.space_id(), brief.ids());
    Ok(Answer { text: brief.to_text(), structured: Some(brief.to_structured()), given: Some(given) })
}

fn describe_read() -> ToolSpec {
    let description = "Read memory in full. With id: a note, source, document, task or past conversation. With why: the \
        notes on some code, and the conversation that wrote it; ask before you change code whose reason is unclear. \
        With neither: past conversations, newest first.";
    let field = |kind: &str, description: &str| json!({"type": kind, "description": description});
    let fields = [
        ("id", field("string", "Any id or citation.")),
        ("around", field("integer", "For a turn: this many turns on either side.")),
        ("start", field("integer", "Where the last reply ended.")),
        ("why", field("string", "PATH, PATH:LINE or PATH:FROM-TO.")),
        ("notes", json!({"type": "string", "enum": ["stale", "pinned"], "description": "List these notes."})),
        ("file", field("string", "Only conversations that edited it.")),
        ("since", field("string", "Such as 2024-05-31 or last week.")),
        ("until", json!({"type": "string"})),
        ("host", json!({"type": "string"})),
        ("limit", json!({"type": "integer"})),
        ("max_bytes", field("integer", "Default 8192.")),
    ];
    let fields = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    ToolSpec { description, fields, required: &[], annotations: ToolAnnotations::new().read_only(true) }
}

fn read(call: Call, mut arguments: Arguments) -> Result<Answer> {
    let call = in_space(call, &mut arguments)?;
    read_times(&mut arguments)?;
    parse::<Read>(arguments.into())?.answer(&call)
}

/// Turns the times that are given as text, which are local and may be relative, into milliseconds.
fn read_times(arguments: &mut Arguments) -> Result<()> {
    let now = jiff::ZonedDateTime::now();
    let mut read = |field: &str| -> Result<_> {
        let Some(Value::String(text)) = arguments.get(field) else { return Ok(None) };
        let span = time::parse_argument(text, &now).map_err(|error| error.at(field))?;
        arguments[field] = span.start.into();
        Ok(Some(span))
    };
    read("valid_at")?;
    match (read("since")?, read("until")?) {
        (Some(since), Some(until)) => time::check_bounds(&since, &until, now.time_zone()),
        _ => Ok(()),
    }
}

fn describe_remember() -> ToolSpec {
    let description = "Save one fact, decision or lesson for later conversations, written to stand alone. Give a key \
        to anything that may change: saving that key again updates the note and keeps its history. The reply names \
        very similar notes. <private> spans and credentials are removed.";
    let mut fields = properties::<Remember>(&[
        "content",
        "title",
        "type",
        "key",
        "files",
        "global",
        "source_ids",
        "depends_on",
        "corrects",
    ]);
    let reaffirm = "The id of a flagged note or document that you have checked, and that still holds.";
    fields.insert("reaffirm".into(), json!({"type": "string", "description": reaffirm}));
    let unpin = "With reaffirm: files that it no longer describes.";
    fields.insert("unpin".into(), json!({"type": "array", "items": {"type": "string"}, "description": unpin}));
    let quote = "Only to propose it for the user's review: this conversation's exact words that prove it.";
    fields.insert("quote".into(), json!({"type": "string", "description": quote}));
    let annotations = ToolAnnotations::new().read_only(false).destructive(false);
    ToolSpec { description, fields, required: &[], annotations }
}

fn remember(call: Call, mut arguments: Arguments) -> Result<Answer> {
    super::remember::answer(&in_space(call, &mut arguments)?, arguments)
}

fn describe_workflow() -> ToolSpec {
    let description = "Keep a task for a later conversation or another agent. start saves a goal; run records its \
        evidence; finish saves how it ended and what comes next; resume says which evidence has changed since; tasks \
        lists them. watch, poll and ack follow corrections. help explains the rest.";
    let actions: Vec<&str> = workflow_actions().iter().map(|action| action.name).collect();
    let fields = [
        ("action", json!({"type": "string", "enum": actions})),
        ("task_id", json!({"type": "string"})),
        ("goal", json!({"type": "string"})),
        ("expected_version", json!({"type": "integer", "description": "The version in the last reply."})),
        ("status", json!({"type": "string", "enum": ["completed", "interrupted", "failed"]})),
        ("next_action", json!({"type": "string", "description": "What whoever resumes it should do."})),
        ("name", json!({"type": "string", "description": "A watch's name."})),
        ("journal_space_id", json!({"type": "string", "description": "Only for a shared journal."})),
        ("key", json!({"type": "string", "description": "The idempotency key."})),
        ("input", json!({"type": "object", "description": "The action's other fields, such as {\"retrieve\": true}."})),
    ];
    let fields = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let annotations = ToolAnnotations::new().read_only(false).destructive(false);
    ToolSpec { description, fields, required: &["action"], annotations }
}

fn workflow(call: Call, mut arguments: Arguments) -> Result<Answer> {
    let space_id = take_text(&mut arguments, "space_id")?;
    let key = take_text(&mut arguments, "key")?;
    let mut input = take_input(&mut arguments)?.unwrap_or_default();
    input.extend(arguments);
    let action = input.get("action").cloned().unwrap_or_default();
    let elsewhere = space_id.as_ref().map(|id| format!(", each with space_id {id}")).unwrap_or_default();
    let reply = call.request(Request { operation: "workflow".into(), space_id, id: None, input: Some(input), key })?;
    let result = || reply.result.clone();
    let mut text = match action.as_str() {
        Some("start" | "finish" | "import_episode") => task::handle(&parse(result())?),
        Some("run") => task::ran(&parse(result())?, &Reader::Agent),
        Some("resume") => task::resumed(&parse(result())?, &Reader::Agent),
        _ => return Ok(Answer::new(json::compact(&reply.result), reply)),
    };
    text += &redaction_notice(reply.result["redacted"].as_u64().unwrap_or(0) as usize);
    text += &format!("Next calls to memory_workflow{elsewhere}:\n");
    for next in reply.result["next_calls"].as_array().into_iter().flatten() {
        text += &(json::compact(&next["input"]) + "\n");
    }
    Ok(Answer::new(printable(&text).into_owned(), reply))
}

fn describe_service() -> ToolSpec {
    let description = "Run any memory operation, such as list, history, revise, reaffirm, retract, restore, \
        forget or pin. history, retract, restore and pin need only id. Those that start with graph_ weigh trust, \
        provenance and contradictions. capabilities lists the others, and with \
        input {\"operation\": NAME} gives the input of any one.";
    let fields = properties::<Request>(&["operation", "id", "input", "key"]);
    let annotations = ToolAnnotations::new().read_only(false).destructive(true);
    ToolSpec { description, fields, required: &["operation"], annotations }
}

fn service(call: Call, mut arguments: Arguments) -> Result<Answer> {
    let input = take_input(&mut arguments)?;
    let reply = call.request(Request { input, ..parse(arguments.into())? })?;
    Ok(Answer::new(json::compact(&reply.result), reply))
}
