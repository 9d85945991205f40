//! OpenAI- and Anthropic-style messages, and plain `{name, args, summary, ok}` events. Hosts' records wrap the same.

use std::ops::ControlFlow::Continue;

use keepsake_model::Result;
use serde_json::Value;

use super::super::boilerplate::reason_for_refusal;
use super::super::record::{all_text, items, string, take, text};
use super::super::{OnRecord, ParsedRecord, RecordPosition, Transcript, TranscriptEntry};
use super::Reader;

/// Also the format of a transcript that a client has read by its own means.
pub const PLAIN_FORMAT: &str = "messages";

pub struct Messages;

impl Reader for Messages {
    fn format(&self) -> &'static str {
        PLAIN_FORMAT
    }

    fn host(&self) -> Option<&'static str> {
        None
    }

    fn recognises(&self, record: &Value) -> bool {
        parse(record.clone()).entries.is_some()
    }

    fn read(&self, transcript: &Transcript, from: &RecordPosition, on_record: OnRecord) -> Result<()> {
        transcript.each_json(from, &mut |position, record| match position.record {
            0 => Ok(Continue(())),
            _ => on_record(position, parse(record)),
        })
    }
}

pub(super) fn parse(record: Value) -> ParsedRecord {
    let mut parsed = labelled(&record);
    read_item(record, &mut parsed);
    parsed
}

/// With the record's id, time, session and folder.
pub(super) fn labelled(record: &Value) -> ParsedRecord {
    let mut parsed = ParsedRecord { id: text(record, &["uuid"]), ..ParsedRecord::at(record) };
    parsed.about.session = text(record, &["sessionId", "session_id", "session"]);
    parsed.about.folder = text(record, &["cwd"]);
    parsed
}

pub(super) fn read_item(mut item: Value, parsed: &mut ParsedRecord) {
    let role = text(&item, &["role"]).map(|role| role.trim().to_lowercase());
    match (string(&item["type"]), role) {
        ("function_call" | "custom_tool_call" | "local_shell_call", _) => {
            read_call(text(&item, &["call_id", "id"]), &mut item, parsed);
        }
        ("function_call_output" | "custom_tool_call_output" | "local_shell_call_output", _) => {
            read_result(text(&item, &["call_id"]), take(&mut item, "output"), None, parsed);
        }
        (_, Some(role)) => read_message(&role, item, parsed),
        _ if item["labels"].is_object() => parsed.push(TranscriptEntry::Labels(take(&mut item, "labels"))),
        _ if item["name"].is_string() && ["args", "ok", "summary"].iter().any(|name| item.get(name).is_some()) => {
            read_call(None, &mut item, parsed);
            read_result(None, take(&mut item, "summary"), item["ok"].as_bool(), parsed);
        }
        _ => {}
    }
}

pub(super) fn read_message(role: &str, mut message: Value, parsed: &mut ParsedRecord) {
    parsed.entries();
    let content = take(&mut message, "content");
    if matches!(role, "tool" | "function") {
        return read_result(text(&message, &["tool_call_id"]), content, None, parsed);
    }
    for mut block in items(content) {
        match block["type"].as_str().unwrap_or("text") {
            "text" | "input_text" | "output_text" if block["type"].is_string() && block["text"].is_null() => {}
            "text" | "input_text" | "output_text" => parsed.say(role, &all_text(block)),
            "tool_use" => read_call(text(&block, &["id"]), &mut block, parsed),
            "tool_result" => {
                let ok = Some(block["is_error"] != true);
                read_result(text(&block, &["tool_use_id"]), take(&mut block, "content"), ok, parsed);
            }
            _ => {}
        }
    }
    for mut call in items(take(&mut message, "tool_calls")) {
        read_call(text(&call, &["id"]), &mut take(&mut call, "function"), parsed);
    }
}

fn read_call(id: Option<String>, call: &mut Value, parsed: &mut ParsedRecord) {
    let mut given = ["input", "arguments", "args", "action"].into_iter().map(|name| take(call, name));
    let arguments = given.find(|value| !value.is_null()).unwrap_or_default();
    parsed.call(&id.unwrap_or_default(), &text(call, &["name", "type"]).unwrap_or_default(), arguments);
}

fn read_result(id: Option<String>, content: Value, ok: Option<bool>, parsed: &mut ParsedRecord) {
    let id = id.unwrap_or_default();
    let output = all_text(content);
    // A file that a tool has read may quote a refusal, but is then no error.
    let reason = reason_for_refusal(&output).filter(|_| ok == Some(false)).map(str::to_owned);
    // Some hosts wrap a command's output and its exit code in JSON.
    let wrapped = if output.starts_with('{') { serde_json::from_str(&output).unwrap_or_default() } else { Value::Null };
    let codes =
        [&wrapped["metadata"]["exit_code"], &wrapped["exit_code"], &wrapped["returncode"], &wrapped["exitCode"]];
    let streams = ["output", "stdout", "stderr"].into_iter().filter_map(|name| wrapped[name].as_str());
    match codes.into_iter().find_map(Value::as_i64) {
        Some(code) => parsed.result(&id, streams.collect::<Vec<_>>().join("\n"), Some(code == 0)),
        None => parsed.result(&id, output, ok),
    }
    if let Some(reason) = reason {
        parsed.say("user", &reason);
    }
}
