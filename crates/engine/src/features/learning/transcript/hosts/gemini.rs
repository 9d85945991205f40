//! Gemini CLI: `tmp/PROJECT/chats/session-….jsonl`, or one document in `.json`.
//!
//! The host replays a file into what its model should see. Here it is read as what was said, so rewinds and
//! compressions take nothing away.

use std::collections::HashSet;
use std::ops::ControlFlow::{self, Continue};
use std::path::{Path, PathBuf};

use keepsake_model::{Result, SessionEnding, json};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::super::boilerplate::within_tag;
use super::super::record::{items, list, string, take, text, unwrapped};
use super::super::{OnRecord, ParsedRecord, RecordPosition, Transcript, TranscriptEntry, Voice, has_extension};
use super::{Machine, Reader, file_name, files_under, side_file, side_json};

const HOST_PREFIXES: [&str; 9] = [
    "System: ",
    "[System: ",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "Background execution update:",
    "I ran the following shell command:",
    "User hints:",
    "Got it. Thanks for the additional context!",
    "[The previous response was interrupted",
];
const ATTACHED_FILES: &str = "--- Content from referenced ";

pub struct Gemini;

impl Reader for Gemini {
    fn format(&self) -> &'static str {
        "gemini"
    }

    fn history(&self, machine: &Machine) -> Vec<PathBuf> {
        let projects = machine.folder("GEMINI_CLI_HOME", "").join(".gemini").join("tmp");
        let is_chat = |path: &Path| {
            path.strip_prefix(&projects).is_ok_and(|rest| rest.iter().nth(1).is_some_and(|name| name == "chats"))
        };
        files_under(&projects, Some(4), |path| is_chat(path) && has_extension(path, &["json", "jsonl"]))
    }

    fn recognises(&self, record: &Value) -> bool {
        record["projectHash"].is_string() || record["type"] == "gemini"
    }

    fn read(&self, transcript: &Transcript, _: &RecordPosition, on_record: OnRecord) -> Result<()> {
        let mut chat = Chat { on_record, is_helper: false, held: None, said: HashSet::new(), is_repeating: false };
        let mut folder = project_root(transcript);
        let mut flow = Continue(());
        transcript.each_json(&RecordPosition::default(), &mut |position, mut record| {
            if record["type"].is_string() {
                flow = chat.hold(position, record)?;
                return Ok(flow);
            }
            let mut fields = if record["$set"].is_object() { take(&mut record, "$set") } else { record };
            chat.is_helper |= fields["kind"] == "subagent";
            let mut parsed = ParsedRecord { is_unreadable: fields.is_null(), ..ParsedRecord::default() };
            parsed.about.folder = folder.take();
            // A file that was copied out of the host's folder is meant for wherever it is learned.
            parsed.about.folder_key = transcript.folder_named("chats").and(text(&fields, &["projectHash"]));
            parsed.about.title = text(&fields, &["summary"]);
            parsed.about.session = parent_session(transcript).or(text(&fields, &["sessionId"]));
            flow = (chat.on_record)(position.clone(), parsed)?;
            // Later lists repeat what has been said, under new ids.
            if chat.held.is_none() {
                for message in items(take(&mut fields, "messages")) {
                    if flow.is_continue() {
                        flow = chat.hold(position.clone(), message)?;
                    }
                }
            }
            Ok(flow)
        })?;
        if flow.is_continue() {
            let _ = chat.release()?;
        }
        Ok(())
    }

    fn folder_key(&self, folder: &Path) -> Option<String> {
        Some(hex::encode(Sha256::digest(folder.to_str()?)))
    }
}

fn project_root(transcript: &Transcript) -> Option<String> {
    let project = transcript.folder_named("chats")?.parent()?;
    let marked = side_file(&project.join(".project_root")).map(|root| root.trim().to_owned());
    marked.filter(|root| !root.is_empty()).or_else(|| {
        let registry = side_json(&project.parent()?.with_file_name("projects.json"));
        let mut projects = registry["projects"].as_object()?.iter();
        projects.find(|(_, slug)| *slug == file_name(project)).map(|(root, _)| root.clone())
    })
}

/// A subagent's file is in a folder that has its parent's id.
fn parent_session(transcript: &Transcript) -> Option<String> {
    let folder = transcript.path.parent()?;
    folder.parent()?.ends_with("chats").then(|| file_name(folder).to_owned())
}

struct Chat<'a> {
    on_record: OnRecord<'a>,
    is_helper: bool,
    /// The latest message, which is written again each time that it grows.
    held: Option<(RecordPosition, Value)>,
    said: HashSet<[u8; 32]>,
    /// After a compression, the turns that are kept are written again.
    is_repeating: bool,
}

impl Chat<'_> {
    fn hold(&mut self, position: RecordPosition, message: Value) -> Result<ControlFlow<()>> {
        if let Some((_, held)) =
            self.held.as_mut().filter(|(_, held)| held["id"].is_string() && held["id"] == message["id"])
        {
            *held = message;
            return Ok(Continue(()));
        }
        let flow = self.release()?;
        self.held = Some((position, message));
        Ok(flow)
    }

    fn release(&mut self) -> Result<ControlFlow<()>> {
        let Some((position, mut message)) = self.held.take() else { return Ok(Continue(())) };
        let mut parsed = ParsedRecord::at(&message);
        parsed.id = text(&message, &["id"]).map(|id| format!("{id} {}", message["timestamp"]));
        if self.is_helper {
            parsed.voice = Voice::Helper;
        }
        let content = if message["displayContent"].is_null() { "content" } else { "displayContent" };
        let words = words_of(take(&mut message, content));
        match string(&message["type"]) {
            "user" => self.say("user", &words, &mut parsed),
            "gemini" => self.say("assistant", &words, &mut parsed),
            "error" => parsed.push(TranscriptEntry::Ended(SessionEnding::Failed)),
            _ if words.starts_with("Request cancelled") => {
                parsed.push(TranscriptEntry::Ended(SessionEnding::Interrupted))
            }
            _ => {}
        }
        for call in items(take(&mut message, "toolCalls")) {
            read_call(call, &mut parsed);
        }
        (self.on_record)(position, parsed)
    }

    fn say(&mut self, role: &str, words: &str, parsed: &mut ParsedRecord) {
        parsed.entries();
        if words.contains("<state_snapshot>") && role == "user" {
            self.is_repeating = true;
            return;
        }
        let words = words.trim();
        if words.is_empty()
            || words == "Please continue."
            || HOST_PREFIXES.iter().any(|prefix| words.starts_with(prefix))
        {
            return;
        }
        let steering = within_tag(words, "user_input").filter(|_| words.starts_with("User steering update:"));
        let words = steering.unwrap_or(words);
        self.is_repeating &= !self.said.insert(json::hash(words));
        if !self.is_repeating {
            parsed.say(role, words);
        }
    }
}

fn words_of(content: Value) -> String {
    let parts = items(content);
    let texts =
        parts.iter().filter(|part| part["thought"] != true).filter_map(|part| part.as_str().or(part["text"].as_str()));
    let words = texts.collect::<Vec<_>>().join("\n");
    words.split(ATTACHED_FILES).next().unwrap_or_default().to_owned()
}

fn read_call(mut call: Value, parsed: &mut ParsedRecord) {
    let arguments = take(&mut call, "args");
    let (id, name) = (string(&call["id"]), string(&call["name"]));
    let mut responses = list(&call["result"]).iter().map(|part| &part["functionResponse"]);
    let own = responses.clone().find(|response| response["id"] == id).or(responses.next());
    let response = own.map_or(&Value::Null, |own| &own["response"]);
    let output = text(response, &["output", "error"]).unwrap_or_default();
    if name == "ask_user" {
        let answers = take(&mut unwrapped(output.as_str().into()), "answers");
        for (number, question) in list(&arguments["questions"]).iter().enumerate() {
            parsed.answer(string(&question["question"]), string(&answers[number.to_string()]));
        }
    }
    if let Some(feedback) = output.strip_prefix("Plan rejected. User feedback: ").filter(|_| name == "exit_plan_mode") {
        parsed.say("user", feedback.split("The plan is stored at:").next().unwrap_or_default());
    }
    // A command's output comes among fields, of which `Error: (none)` would pass for a failure.
    let lines = output.lines().filter(|line| !line.ends_with(": (none)") && !line.starts_with("Command: "));
    let output = lines.map(|line| line.trim_start_matches("Output: ")).collect::<Vec<_>>().join("\n");
    parsed.call(id, name, arguments);
    match string(&call["status"]) {
        "success" => parsed.result(id, output, Some(true)),
        "error" => parsed.result(id, output, Some(false)),
        _ => {}
    }
}
