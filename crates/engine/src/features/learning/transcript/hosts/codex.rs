//! Codex: `sessions/YEAR/MONTH/DAY/rollout-….jsonl`, which it may later compress.

use std::collections::VecDeque;
use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};

use keepsake_model::{Millis, Result, SessionEnding};
use serde_json::{Value, json};

use super::super::boilerplate::within_tag;
use super::super::record::{all_text, items, list, string, take, text, unwrapped};
use super::super::{HEADER_RECORDS, OnRecord, ParsedRecord, RecordPosition, Transcript, TranscriptEntry, Voice};
use super::{Machine, Reader, file_name, files_under, messages, side_file};

const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// A fork writes its parent's records again, with new times, within this long of its start.
const COPYING_TIME: Millis = 5000;
const CALLS_REMEMBERED: usize = 64;
/// Their calls are also recorded as items, with their outcome.
const ITEM_TOOLS: [&str; 4] = ["exec_command", "shell", "shell_command", "apply_patch"];
const HOST_PREFIXES: [&str; 6] = [
    "<heartbeat>",
    "<image",
    "</image>",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "Generate a file named AGENTS.md",
];

pub struct Codex;

impl Reader for Codex {
    fn format(&self) -> &'static str {
        "codex"
    }

    fn history(&self, machine: &Machine) -> Vec<PathBuf> {
        let root = machine.folder("CODEX_HOME", ".codex");
        let is_rollout = |path: &Path| [".jsonl", ".jsonl.zst"].iter().any(|ending| file_name(path).ends_with(ending));
        FOLDERS.iter().flat_map(|folder| files_under(&root.join(folder), None, is_rollout)).collect()
    }

    fn recognises(&self, record: &Value) -> bool {
        matches!(string(&record["type"]), "session_meta" | "response_item" | "event_msg" | "turn_context")
            && record["payload"].is_object()
    }

    fn read(&self, transcript: &Transcript, from: &RecordPosition, on_record: OnRecord) -> Result<()> {
        let mut thread = Thread::default();
        if from.line > 1 {
            transcript.each_json(&RecordPosition::default(), &mut |position, record| {
                thread.parse(record);
                Ok(if thread.has_messages || position.record >= HEADER_RECORDS { Break(()) } else { Continue(()) })
            })?;
            thread.is_in_parents_turn = false;
        }
        transcript.each_json(from, &mut |position, record| on_record(position, thread.parse(record)))
    }

    fn title(&self, transcript: &Transcript, session_id: &str) -> Option<String> {
        let root = FOLDERS.iter().find_map(|name| transcript.folder_named(name))?.parent()?;
        let index = side_file(&root.join("session_index.jsonl"))?;
        let entries = index.lines().rev().filter(|line| line.contains(session_id));
        let entries = entries.filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.filter(|entry| entry["id"] == session_id).find_map(|entry| text(&entry, &["thread_name"]))
    }
}

#[derive(Default)]
struct Thread {
    id: Option<String>,
    is_helper: bool,
    has_items: bool,
    /// Events repeat the messages, so they are read only where there are none.
    has_messages: bool,
    is_fork: bool,
    started_at: Option<Millis>,
    is_in_parents_turn: bool,
    /// The latest calls' ids, each with the questions that it put to the user.
    calls: VecDeque<(String, Value)>,
}

/// The time in a version 7 UUID, as text that sorts.
fn time_in(id: &str) -> Option<&str> {
    id.get(..13).filter(|_| id.len() == 36 && id.as_bytes()[14] == b'7')
}

impl Thread {
    fn parse(&mut self, mut record: Value) -> ParsedRecord {
        let mut parsed = ParsedRecord::at(&record);
        let payload = take(&mut record, "payload");
        parsed.about.folder = text(&payload, &["cwd"]).filter(|_| record["type"] != "event_msg");
        if self.is_fork
            && let Some(turn_began) = time_in(string(&payload["turn_id"]))
            && let Some(fork_began) = self.id.as_deref().and_then(time_in)
        {
            self.is_in_parents_turn = turn_began < fork_began;
        }
        match string(&record["type"]) {
            "session_meta" => self.read_meta(&payload, &mut parsed),
            _ if self.is_in_parents_turn => {
                self.has_messages |= payload["type"] == "message";
                parsed.entries();
            }
            "response_item" => self.read_response(payload, &mut parsed),
            "event_msg" => self.read_event(payload, &mut parsed),
            _ => {}
        }
        let is_early = parsed.time.zip(self.started_at).is_none_or(|(time, start)| time - start <= COPYING_TIME);
        if self.is_helper {
            parsed.voice = Voice::Helper;
        } else if self.is_fork && is_early {
            parsed.voice = Voice::MaybeCopied;
        }
        parsed
    }

    fn read_meta(&mut self, meta: &Value, parsed: &mut ParsedRecord) {
        let id = text(meta, &["id"]);
        // A fork copies those of its ancestors.
        if self.id.is_some() {
            parsed.about.forked_from.extend(id.filter(|id| self.is_fork && self.id.as_ref() != Some(id)));
            return;
        }
        let source = &meta["source"];
        self.is_helper = ["subagent", "internal"].iter().any(|kind| source.get(kind).is_some())
            || matches!(string(&meta["thread_source"]), "subagent" | "guardian_review" | "memory_consolidation");
        self.has_items = meta["history_mode"] == "paginated";
        self.is_fork = meta["forked_from_id"].is_string();
        self.started_at = parsed.time;
        self.id.clone_from(&id);

        let root = text(meta, &["session_id"]).filter(|root| Some(root) != id.as_ref());
        let parent = root.or(text(&source["subagent"]["thread_spawn"], &["parent_thread_id"]));
        let about = &mut parsed.about;
        about.forked_from.extend(text(meta, &["forked_from_id"]));
        about.session =
            parent.or(text(meta, &["parent_thread_id", "forked_from_id"])).filter(|_| self.is_helper).or(id);
        about.branch = text(&meta["git"], &["branch"]);
        about.remote = text(&meta["git"], &["repository_url"]);
        about.commit = text(&meta["git"], &["commit_hash"]);
    }

    fn read_response(&mut self, mut item: Value, parsed: &mut ParsedRecord) {
        let call_id = text(&item, &["call_id"]).unwrap_or_default();
        self.has_messages |= item["role"].is_string();
        if item["role"] == "user" {
            let blocks = items(take(&mut item, "content"));
            let kinds = list(&item["internal_chat_message_metadata_passthrough"]["content_item_kinds"]);
            parsed.entries();
            for (at, block) in
                blocks.into_iter().enumerate().filter(|(_, block)| block.is_string() || block["text"].is_string())
            {
                let kind = kinds.get(at).map_or("user.", string);
                match all_text(block) {
                    words if kind.starts_with("user.") => say_as_user(&words, parsed),
                    words => parsed.say("system", &words),
                }
            }
            return;
        }
        if let Some(name) = item["name"].as_str() {
            if self.has_items && ITEM_TOOLS.contains(&name) {
                return;
            }
            let is_question = name == "request_user_input";
            let questions =
                if is_question { take(&mut unwrapped(item["arguments"].clone()), "questions") } else { Value::Null };
            self.calls.truncate(CALLS_REMEMBERED);
            self.calls.push_front((call_id, questions));
        } else if let Some((_, questions)) = self.calls.iter().find(|(id, asked)| *id == call_id && asked.is_array()) {
            let answers = take(&mut unwrapped(all_text(item["output"].clone()).into()), "answers");
            for question in list(questions).iter().filter(|question| question["isSecret"] != true) {
                let given = list(&answers[string(&question["id"])]["answers"]).iter().map(string);
                let given: Vec<&str> = given.map(|answer| answer.trim_start_matches("user_note: ")).collect();
                parsed.answer(string(&question["question"]), &given.join("\n"));
            }
        }
        messages::read_item(item, parsed);
    }

    fn read_event(&mut self, mut event: Value, parsed: &mut ParsedRecord) {
        let mut item = if event["type"] == "item_completed" { take(&mut event, "item") } else { event };
        let id = text(&item, &["call_id", "id"]).unwrap_or_default();
        let is_repeat = self.calls.iter().any(|(call, _)| *call == id);
        let kind = text(&item, &["type"]).unwrap_or_default();
        match kind.as_str() {
            "user_message" | "UserMessage" if !self.has_messages => say_as_user(&words_of(&item), parsed),
            "agent_message" | "AgentMessage" if !self.has_messages => parsed.say("assistant", &words_of(&item)),
            "CommandExecution" | "exec_command_end" if !is_repeat && item["status"] != "declined" => {
                parsed.call(&id, "shell", json!({"command": take(&mut item, "command")}));
                let ok = item["exit_code"].as_i64().map(|code| code == 0);
                parsed.result(&id, all_text(take(&mut item, "aggregated_output")), ok);
            }
            "FileChange" | "patch_apply_end" if !is_repeat => {
                let ok = item["success"] != false && !matches!(string(&item["status"]), "failed" | "declined");
                parsed.call(&id, "apply_patch", json!({"patch": patch_of(&item["changes"])}));
                parsed.result(&id, String::new(), Some(ok));
            }
            "turn_aborted" => parsed.push(TranscriptEntry::Ended(SessionEnding::Interrupted)),
            "error" => parsed.push(TranscriptEntry::Ended(SessionEnding::Failed)),
            "task_complete" if item["error"].is_object() => parsed.push(TranscriptEntry::Ended(SessionEnding::Failed)),
            "thread_name_updated" => parsed.about.title = text(&item, &["thread_name"]),
            _ => {}
        }
    }
}

fn words_of(item: &Value) -> String {
    let texts = list(&item["content"]).iter().map(|part| &part["text"]).chain([&item["message"]]);
    texts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

fn say_as_user(words: &str, parsed: &mut ParsedRecord) {
    let words = words.trim_start();
    if let Some(replies) = within_tag(words, "send_user_message_question_reply").filter(|_| words.starts_with('<')) {
        for reply in items(serde_json::from_str(replies).unwrap_or_default()) {
            parsed.answer(string(&reply["question"]), string(&reply["answer"]));
        }
    } else if let Some((_, goal)) =
        words.split_once("User set the goal: ").filter(|_| words.starts_with("<codex_internal"))
    {
        let goal: String = serde_json::from_str(goal.lines().next().unwrap_or_default()).unwrap_or_default();
        parsed.say("user", &goal);
    } else if !HOST_PREFIXES.iter().any(|prefix| words.starts_with(prefix)) {
        // Editors put the open files before the request.
        let mut headings = ["## My request for Codex:", "## My request:"].into_iter();
        let request = headings.find_map(|heading| words.split_once(heading)).filter(|_| words.starts_with(['#', '<']));
        parsed.say("user", request.map_or(words, |(_, request)| request));
    }
}

/// An item's changes, as the patch that made them.
fn patch_of(changes: &Value) -> String {
    let mut patch = String::new();
    for (path, change) in changes.as_object().into_iter().flatten() {
        patch += &format!("*** Update File: {}\n", change["move_path"].as_str().unwrap_or(path));
        if change["type"] != "delete" {
            patch.extend(string(&change["content"]).lines().map(|line| format!("+{line}\n")));
            patch.extend(
                string(&change["unified_diff"])
                    .lines()
                    .filter(|line| !line.starts_with("+++ "))
                    .map(|line| format!("{line}\n")),
            );
        }
    }
    patch
}
