//! GitHub Copilot CLI: `session-state/SESSION/events.jsonl`.

use std::ops::ControlFlow::Break;
use std::path::{Path, PathBuf};

use keepsake_model::{Millis, Result, SessionEnding};
use serde::Deserialize;
use serde_json::Value;

use super::super::record::{string, take, text};
use super::super::{OnRecord, ParsedRecord, RecordPosition, Transcript, TranscriptEntry, Voice, has_extension};
use super::{Machine, Reader, file_name, files_under, last_parts, side_file};

pub struct Copilot;

#[derive(Deserialize)]
struct Workspace {
    name: Option<String>,
    summary: Option<String>,
}

impl Reader for Copilot {
    fn format(&self) -> &'static str {
        "copilot"
    }

    fn history(&self, machine: &Machine) -> Vec<PathBuf> {
        let folder = machine.folder("COPILOT_HOME", ".copilot").join("session-state");
        let is_flat = |path: &Path| path.parent() == Some(&folder) && has_extension(path, &["jsonl"]);
        files_under(&folder, Some(2), |path| file_name(path) == "events.jsonl" || is_flat(path))
    }

    fn recognises(&self, record: &Value) -> bool {
        matches!(string(&record["type"]), "session.start" | "user.message") && record["data"].is_object()
    }

    fn read(&self, transcript: &Transcript, from: &RecordPosition, on_record: OnRecord) -> Result<()> {
        let mut events = Events::default();
        transcript.each_json(&RecordPosition::default(), &mut |_, first| {
            events.started_at = ParsedRecord::at(&first).time.filter(|_| first["type"] == "session.start");
            Ok(Break(()))
        })?;
        transcript.each_json(from, &mut |position, event| on_record(position, events.parse(event)))
    }

    /// Every session's file has the same name.
    fn cited_name<'a>(&self, name: &'a str) -> &'a str {
        last_parts(name, if name.ends_with("/events.jsonl") { 2 } else { 1 })
    }

    fn title(&self, transcript: &Transcript, _: &str) -> Option<String> {
        let workspace = side_file(&transcript.path.with_file_name("workspace.yaml"))?;
        let Workspace { name, summary } = serde_saphyr::from_str(&workspace).ok()?;
        name.or(summary)
    }
}

#[derive(Default)]
struct Events {
    started_at: Option<Millis>,
    /// The last that `ask_user` put, after its call's id.
    question: (String, String),
}

impl Events {
    fn parse(&mut self, mut event: Value) -> ParsedRecord {
        let mut parsed = ParsedRecord::at(&event);
        // A fork repeats its parent's events, with their own times.
        if parsed.time.zip(self.started_at).is_some_and(|(time, start)| time < start) {
            return ParsedRecord::default();
        }
        parsed.id = text(&event, &["id"]).map(|id| format!("{id} {}", event["timestamp"]));
        let mut data = take(&mut event, "data");
        if event["agentId"].is_string() || data["parentToolCallId"].is_string() {
            parsed.voice = Voice::Helper;
        }
        let call_id = text(&data, &["toolCallId"]).unwrap_or_default();
        match string(&event["type"]) {
            "session.start" | "session.resume" => {
                let (about, context) = (&mut parsed.about, &data["context"]);
                about.session = text(&data, &["sessionId"]);
                about.folder = text(context, &["cwd"]);
                about.branch = text(context, &["branch"]);
                about.commit = text(context, &["headCommit"]);
                let address = text(context, &["repositoryHost"]).zip(text(context, &["repository"]));
                about.remote = address.map(|(host, path)| format!("https://{host}/{path}"));
            }
            "user.message" => {
                let words = string(&data["content"]);
                let is_typed = data["source"].as_str().is_none_or(|source| source == "user")
                    && data["isAutopilotContinuation"] != true
                    && !words.starts_with("You have not yet marked the task as complete");
                parsed.say(if is_typed { "user" } else { "system" }, words.trim_start_matches("[[PLAN]] "));
            }
            "assistant.message" => parsed.say("assistant", string(&data["content"])),
            "session.task_complete" => parsed.say("assistant", string(&data["summary"])),
            "session.compaction_complete" => parsed.say("user", string(&data["customInstructions"])),
            "tool.execution_start" => {
                let arguments = take(&mut data, "arguments");
                if data["toolName"] == "ask_user" {
                    self.question = (call_id.clone(), string(&arguments["question"]).to_owned());
                }
                parsed.call(&call_id, string(&data["toolName"]), arguments);
            }
            "tool.execution_complete" => self.read_result(&call_id, &data, &mut parsed),
            "abort" => parsed.push(TranscriptEntry::Ended(SessionEnding::Interrupted)),
            "session.error" => parsed.push(TranscriptEntry::Ended(SessionEnding::Failed)),
            _ => {}
        }
        parsed
    }

    fn read_result(&self, call_id: &str, data: &Value, parsed: &mut ParsedRecord) {
        let error = string(&data["error"]["message"]);
        let output = data["result"]["content"].as_str().unwrap_or(error);
        // `success` only says that the command was started.
        let last_line = output.trim_end().lines().next_back().unwrap_or_default();
        let code = last_line.strip_prefix('<').and_then(|line| line.strip_suffix('>')?.split_once("with exit code "));
        let ok = code.map(|(_, code)| code == "0").or(data["success"].as_bool());
        parsed.result(call_id, output.to_owned(), ok);
        if let Some(reason) = error.strip_prefix("The user rejected this tool call. User feedback: ") {
            parsed.say("user", reason);
        }
        let (asked_by, question) = &self.question;
        if let Some(answer) = output.strip_prefix("User responded: ").or(output.strip_prefix("User selected: "))
            && asked_by == call_id
        {
            parsed.answer(question, answer);
        }
    }
}
