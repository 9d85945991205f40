//! What a record says, in the dialect of Claude Code, Codex, OpenAI, Anthropic or a plain event.

use keepsake_model::{Millis, time};
use serde_json::Value;

use super::boilerplate::{Sifted, sift};

pub enum Entry {
    User(String),
    Assistant(String),
    Call {
        id: String,
        name: String,
        arguments: Value,
    },
    Outcome {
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
pub struct Reading {
    /// None if the record is of no kind that is read.
    pub entries: Option<Vec<Entry>>,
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

fn call(id: Option<String>, fields: &mut Value) -> Entry {
    let given = ["input", "arguments", "args", "action"].into_iter().map(|name| take(fields, name));
    let arguments = given.into_iter().find(|value| !value.is_null()).unwrap_or_default();
    let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
    let name = text(fields, &["name", "type"]).unwrap_or_default();
    Entry::Call { id: id.unwrap_or_default(), name, arguments: parsed.unwrap_or(arguments) }
}

fn outcome(id: Option<String>, content: Value, ok: Option<bool>) -> Entry {
    let output = all_text(content);
    // Some hosts wrap a command's output and its exit code in JSON.
    let wrapped = output.starts_with('{').then(|| serde_json::from_str::<Value>(&output).ok()).flatten();
    let wrapped = wrapped.unwrap_or_default();
    let codes =
        [&wrapped["metadata"]["exit_code"], &wrapped["exit_code"], &wrapped["returncode"], &wrapped["exitCode"]];
    let (id, code) = (id.unwrap_or_default(), codes.into_iter().find_map(Value::as_i64));
    let streams = ["output", "stdout", "stderr"].into_iter().filter_map(|name| wrapped[name].as_str());
    match code {
        Some(code) => Entry::Outcome { id, output: streams.collect::<Vec<_>>().join("\n"), ok: Some(code == 0) },
        None => Entry::Outcome { id, output, ok },
    }
}

fn spoken(role: &str, words: &str, entries: &mut Vec<Entry>) {
    let Sifted { own, recalled } = sift(words, role == "assistant");
    entries.extend(recalled.into_iter().map(Entry::Recalled));
    match role {
        _ if own.is_empty() => {}
        "user" | "human" => entries.push(Entry::User(own)),
        "assistant" => entries.push(Entry::Assistant(own)),
        _ => {}
    }
}

fn message(role: &str, message: &mut Value) -> Vec<Entry> {
    let (mut entries, content) = (Vec::new(), take(message, "content"));
    if matches!(role, "tool" | "function") {
        return vec![outcome(text(message, &["tool_call_id"]), content, None)];
    }
    for mut block in if let Value::Array(blocks) = content { blocks } else { vec![content] } {
        match block["type"].as_str().unwrap_or("text") {
            "text" | "input_text" | "output_text" => spoken(role, &all_text(block), &mut entries),
            "tool_use" => entries.push(call(text(&block, &["id"]), &mut block)),
            "tool_result" => {
                let ok = Some(block["is_error"] != true);
                entries.push(outcome(text(&block, &["tool_use_id"]), take(&mut block, "content"), ok));
            }
            _ => {}
        }
    }
    for one in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        entries.push(call(text(one, &["id"]), &mut take(one, "function")));
    }
    entries
}

fn entries(record: &mut Value) -> Option<Vec<Entry>> {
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
            let content = [take(&mut take(record, "attachment"), "content"), take(record, "content")];
            Some(sift(&all_text(content.to_vec().into()), false).recalled.into_iter().map(Entry::Recalled).collect())
        }
        "response_item" => entries(record.get_mut("payload")?),
        "function_call" | "custom_tool_call" | "local_shell_call" => {
            Some(vec![call(text(record, &["call_id", "id"]), record)])
        }
        "function_call_output" | "custom_tool_call_output" | "local_shell_call_output" => {
            Some(vec![outcome(text(record, &["call_id"]), take(record, "output"), None)])
        }
        _ if role(record).is_some() => Some(message(&role(record)?, record)),
        _ if record["labels"].is_object() => Some(vec![Entry::Labels(take(record, "labels"))]),
        _ if record["name"].is_string() && ["args", "ok", "summary"].iter().any(|name| record.get(name).is_some()) => {
            let done = outcome(None, take(record, "summary"), record["ok"].as_bool());
            Some(vec![call(None, record), done])
        }
        _ => None,
    }
}

impl Reading {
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
