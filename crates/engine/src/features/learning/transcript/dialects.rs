//! What a record says, in the dialect of Claude Code, Codex, OpenAI, Anthropic or a plain event.

use keepsake_model::{Millis, time};
use serde_json::Value;

use super::boilerplate::{StrippedText, strip_boilerplate};

pub enum TranscriptEntry {
    User(String),
    Assistant(String),
    ToolCall {
        id: String,
        name: String,
        arguments: Value,
    },
    ToolResult {
        id: String,
        output: String,
        ok: Option<bool>,
    },
    /// Text that Keepsake itself supplied.
    Recalled(String),
    Labels(Value),
}

/// One record.
#[derive(Default)]
pub struct ParsedRecord {
    /// None if the record is of no kind that is read.
    pub entries: Option<Vec<TranscriptEntry>>,
    /// The host's own id, which a resumed conversation repeats.
    pub id: Option<String>,
    pub session: Option<String>,
    pub folder: Option<String>,
    pub time: Option<Millis>,
}

fn text(fields: &Value, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| fields[name].as_str().filter(|text| !text.is_empty())).map(str::to_owned)
}

/// Of a string, or of a list of blocks.
fn all_text(content: Value) -> String {
    match content {
        Value::String(text) => text,
        Value::Array(blocks) => blocks.into_iter().map(all_text).collect::<Vec<_>>().join("\n"),
        Value::Object(mut block) if block.contains_key("text") => {
            block.remove("text").map(all_text).unwrap_or_default()
        }
        Value::Object(block) if block.contains_key("source") => String::new(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn take(fields: &mut Value, name: &str) -> Value {
    fields.get_mut(name).map(Value::take).unwrap_or_default()
}

fn tool_call_entry(id: Option<String>, fields: &mut Value) -> TranscriptEntry {
    let mut given = ["input", "arguments", "args", "action"].into_iter().map(|name| take(fields, name));
    let arguments = given.find(|value| !value.is_null()).unwrap_or_default();
    let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
    let name = text(fields, &["name", "type"]).unwrap_or_default();
    TranscriptEntry::ToolCall { id: id.unwrap_or_default(), name, arguments: parsed.unwrap_or(arguments) }
}

fn tool_result_entry(id: Option<String>, content: Value, ok: Option<bool>) -> TranscriptEntry {
    let output = all_text(content);
    // Some hosts wrap a command's output and its exit code in JSON.
    let wrapped = if output.starts_with('{') { serde_json::from_str(&output).unwrap_or_default() } else { Value::Null };
    let codes =
        [&wrapped["metadata"]["exit_code"], &wrapped["exit_code"], &wrapped["returncode"], &wrapped["exitCode"]];
    let id = id.unwrap_or_default();
    let code = codes.into_iter().find_map(Value::as_i64);
    let streams = ["output", "stdout", "stderr"].into_iter().filter_map(|name| wrapped[name].as_str());
    match code {
        Some(code) => {
            TranscriptEntry::ToolResult { id, output: streams.collect::<Vec<_>>().join("\n"), ok: Some(code == 0) }
        }
        None => TranscriptEntry::ToolResult { id, output, ok },
    }
}

fn push_message_text(role: &str, words: &str, entries: &mut Vec<TranscriptEntry>) {
    let StrippedText { own, recalled } = strip_boilerplate(words, role == "assistant");
    entries.extend(recalled.into_iter().map(TranscriptEntry::Recalled));
    if own.is_empty() {
        return;
    }
    match role {
        "user" | "human" => entries.push(TranscriptEntry::User(own)),
        "assistant" => entries.push(TranscriptEntry::Assistant(own)),
        _ => {}
    }
}

fn message(role: &str, message: &mut Value) -> Vec<TranscriptEntry> {
    let content = take(message, "content");
    if matches!(role, "tool" | "function") {
        return vec![tool_result_entry(text(message, &["tool_call_id"]), content, None)];
    }
    let blocks = if let Value::Array(blocks) = content { blocks } else { vec![content] };
    let mut entries = Vec::new();
    for mut block in blocks {
        match block["type"].as_str().unwrap_or("text") {
            "text" | "input_text" | "output_text" => push_message_text(role, &all_text(block), &mut entries),
            "tool_use" => entries.push(tool_call_entry(text(&block, &["id"]), &mut block)),
            "tool_result" => {
                let ok = Some(block["is_error"] != true);
                entries.push(tool_result_entry(text(&block, &["tool_use_id"]), take(&mut block, "content"), ok));
            }
            _ => {}
        }
    }
    if let Some(Value::Array(tool_calls)) = message.get_mut("tool_calls") {
        for tool_call in tool_calls {
            entries.push(tool_call_entry(text(tool_call, &["id"]), &mut take(tool_call, "function")));
        }
    }
    entries
}

fn entries(record: &mut Value) -> Option<Vec<TranscriptEntry>> {
    let kind = text(record, &["type"]).unwrap_or_default();
    let role = |fields: &Value| text(fields, &["role"]).map(|role| role.trim().to_lowercase());
    match kind.as_str() {
        // A helper's conversation, in which the user does not speak.
        _ if record["isSidechain"] == true => Some(Vec::new()),
        "user" | "assistant" if record["message"].is_object() => {
            let is_hosts = ["isMeta", "isCompactSummary", "isApiErrorMessage"].iter().any(|flag| record[flag] == true);
            Some(message(if is_hosts { "system" } else { &kind }, &mut record["message"]))
        }
        "attachment" | "system" if role(record).is_none() => {
            let content = vec![take(&mut take(record, "attachment"), "content"), take(record, "content")];
            let recalled = strip_boilerplate(&all_text(content.into()), false).recalled;
            Some(recalled.into_iter().map(TranscriptEntry::Recalled).collect())
        }
        "response_item" => entries(record.get_mut("payload")?),
        "function_call" | "custom_tool_call" | "local_shell_call" => {
            Some(vec![tool_call_entry(text(record, &["call_id", "id"]), record)])
        }
        "function_call_output" | "custom_tool_call_output" | "local_shell_call_output" => {
            Some(vec![tool_result_entry(text(record, &["call_id"]), take(record, "output"), None)])
        }
        _ if role(record).is_some() => Some(message(&role(record)?, record)),
        _ if record["labels"].is_object() => Some(vec![TranscriptEntry::Labels(take(record, "labels"))]),
        _ if record["name"].is_string() && ["args", "ok", "summary"].iter().any(|name| record.get(name).is_some()) => {
            let done = tool_result_entry(None, take(record, "summary"), record["ok"].as_bool());
            Some(vec![tool_call_entry(None, record), done])
        }
        _ => None,
    }
}

impl ParsedRecord {
    pub fn of(mut record: Value) -> Self {
        let payload = &record["payload"];
        let when = ["timestamp", "time", "created_at", "started_at"].iter().find_map(|name| record.get(name));
        Self {
            id: text(&record, &["uuid"]),
            session: match record["type"].as_str() {
                Some("session_meta") => text(payload, &["id"]),
                _ => text(&record, &["sessionId", "session_id", "session"]),
            },
            folder: text(&record, &["cwd"]).or_else(|| text(payload, &["cwd"])),
            time: when.and_then(|when| time::parse(&when.as_str().map_or_else(|| when.to_string(), Into::into)).ok()),
            entries: entries(&mut record),
        }
    }
}
