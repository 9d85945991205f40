//! Claude Code: `projects/FOLDER/SESSION.jsonl`, with subagents' files beneath.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::ControlFlow::Continue;
use std::path::{Path, PathBuf};

use keepsake_model::time::DAY;
use keepsake_model::{Millis, Result, SessionEnding};
use serde_json::Value;

use super::super::record::{all_text, list, string, take, text};
use super::super::{OnRecord, ParsedRecord, RecordPosition, Transcript, TranscriptEntry, Voice, has_extension};
use super::{Machine, Reader, files_under, messages};

/// A message that has been queued for this long will never be sent.
const LONGEST_QUEUED: Millis = DAY / 4;
const MOST_QUEUED: usize = 100;

pub struct ClaudeCode;

impl Reader for ClaudeCode {
    fn format(&self) -> &'static str {
        "claude-code"
    }

    fn history(&self, machine: &Machine) -> Vec<PathBuf> {
        let roots = [
            machine.folder("CLAUDE_CONFIG_DIR", ".claude"),
            machine.folder("XDG_CONFIG_HOME", ".config").join("claude"),
        ];
        let transcripts =
            |root: &PathBuf| files_under(&root.join("projects"), None, |path| has_extension(path, &["jsonl"]));
        roots.iter().flat_map(transcripts).collect()
    }

    fn helpers_of(&self, path: &Path) -> Vec<PathBuf> {
        files_under(&path.with_extension("").join("subagents"), None, |path| has_extension(path, &["jsonl"]))
    }

    fn recognises(&self, record: &Value) -> bool {
        match string(&record["type"]) {
            "user" | "assistant" => record["message"].is_object(),
            kind => kind == "queue-operation" || record.get("isSidechain").is_some(),
        }
    }

    fn read(&self, transcript: &Transcript, from: &RecordPosition, on_record: OnRecord) -> Result<()> {
        let mut state = State::default();
        let mut flow = Continue(());
        transcript.each_json(from, &mut |position, record| {
            if position.record > 0 {
                let needs_earlier = !state.queue.is_empty() || !state.removed.is_empty();
                let parsed = state.parse(&position, record);
                flow = on_record(position, ParsedRecord { needs_earlier, ..parsed })?;
            }
            Ok(flow)
        })?;
        for queued in state.queue {
            let is_abandoned = queued.time.is_some_and(|time| transcript.read_at.saturating_sub(time) > LONGEST_QUEUED);
            if flow.is_continue() && is_abandoned {
                let mut parsed = ParsedRecord { time: queued.time, needs_earlier: true, ..ParsedRecord::default() };
                queued.say(&mut parsed);
                flow = on_record(queued.position, parsed)?;
            }
        }
        Ok(())
    }
}

/// What the user typed while the agent worked.
struct Queued {
    position: RecordPosition,
    session: String,
    time: Option<Millis>,
    text: String,
    is_attached: bool,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Queued>,
    /// Those that the agent has taken in since the last request, and whose attachments may follow.
    removed: VecDeque<Queued>,
    /// By the record that each sums up. A file also gets the summaries of other conversations.
    summaries: HashMap<String, String>,
    records: HashSet<String>,
    has_users_title: bool,
}

impl Queued {
    /// It may be recorded as it leaves the queue, and again as an attachment. Both get one id.
    fn say(&self, parsed: &mut ParsedRecord) {
        parsed.id = Some(format!("{} queued {:?}", self.session, self.time));
        // The host queues its own notices too, as JSON.
        parsed.say(if self.text.starts_with("{\"task_id\"") { "system" } else { "user" }, &self.text);
    }
}

impl State {
    fn parse(&mut self, position: &RecordPosition, mut record: Value) -> ParsedRecord {
        let mut parsed = messages::labelled(&record);
        parsed.about.branch = text(&record, &["gitBranch"]).filter(|branch| branch != "HEAD");
        parsed.about.title = self.title(&record);
        parsed.about.forked_from.extend(text(&record["forkedFrom"], &["sessionId"]));
        if record["isSidechain"] == true {
            parsed.voice = Voice::Helper;
        }
        match string(&record["type"]) {
            "user" | "assistant" if record["message"].is_object() => {
                if let Some(words) = record["message"]["content"].as_str() {
                    unqueue(&mut self.queue, words);
                    self.removed.clear();
                }
                self.queue.retain(|queued| !queued.is_attached || record["type"] != "assistant");
                read_turn(record, &mut parsed);
            }
            "progress" if record["data"]["type"] == "agent_progress" => {
                parsed.voice = Voice::Helper;
                read_turn(take(&mut record["data"], "message"), &mut parsed);
            }
            "queue-operation" => self.read_queue(position, record, &mut parsed),
            "attachment" if record["attachment"]["type"] == "queued_command" => {
                self.read_attachment(take(&mut record, "attachment"), &mut parsed);
            }
            "attachment" | "system" if record["role"].is_null() => {
                let content = vec![take(&mut take(&mut record, "attachment"), "content"), take(&mut record, "content")];
                parsed.say("system", &all_text(content.into()));
            }
            _ => messages::read_item(record, &mut parsed),
        }
        parsed
    }

    fn title(&mut self, record: &Value) -> Option<String> {
        if let Some(title) = text(record, &["customTitle"]) {
            self.has_users_title = true;
            return Some(title);
        }
        let title = match (text(record, &["uuid"]), text(record, &["leafUuid"]).zip(text(record, &["summary"]))) {
            (_, Some((leaf, summary))) if self.records.contains(&leaf) => Some(summary),
            (_, Some((leaf, summary))) => {
                self.summaries.insert(leaf, summary);
                None
            }
            (Some(id), None) => {
                let summary = self.summaries.remove(&id);
                self.records.insert(id);
                summary
            }
            (None, None) => None,
        };
        text(record, &["aiTitle"]).or(title).filter(|_| !self.has_users_title)
    }

    fn read_attachment(&mut self, mut attachment: Value, parsed: &mut ParsedRecord) {
        let words = all_text(take(&mut attachment, "prompt"));
        let is_typed = attachment["commandMode"].as_str().is_none_or(|mode| mode == "prompt")
            && attachment["origin"]["kind"].as_str().is_none_or(|kind| kind == "human")
            && attachment["isMeta"] != true;
        let waiting = self.queue.iter().position(|queued| queued.text == words && !queued.is_attached);
        match (unqueue(&mut self.removed, &words), waiting) {
            (Some(queued), _) => queued.say(parsed),
            (None, Some(at)) if is_typed => {
                self.queue[at].is_attached = true;
                self.queue[at].say(parsed);
            }
            (None, Some(at)) => self.queue[at].text.clear(),
            (None, None) => parsed.say(if is_typed { "user" } else { "system" }, &words),
        }
    }

    fn read_queue(&mut self, position: &RecordPosition, mut record: Value, parsed: &mut ParsedRecord) {
        let words = all_text(take(&mut record, "content"));
        match string(&record["operation"]) {
            "enqueue" => {
                let session = string(&record["sessionId"]).to_owned();
                self.queue.truncate(MOST_QUEUED);
                self.queue.push_back(Queued {
                    position: position.clone(),
                    session,
                    time: parsed.time,
                    text: words,
                    is_attached: false,
                });
            }
            // The agent takes it in as it works, and there may be no other record of it.
            "remove" => {
                let queued = if words.is_empty() { self.queue.pop_front() } else { unqueue(&mut self.queue, &words) };
                if let Some(queued) = queued.filter(|queued| !queued.is_attached) {
                    queued.say(parsed);
                    self.removed.truncate(MOST_QUEUED);
                    self.removed.push_back(queued);
                }
            }
            // An ordinary message follows.
            "dequeue" => {
                self.queue.pop_front();
            }
            // The user takes them back.
            "popAll" => self.queue.clear(),
            _ => {}
        }
    }
}

fn unqueue(queue: &mut VecDeque<Queued>, words: &str) -> Option<Queued> {
    let at = queue.iter().position(|queued| queued.text == words)?;
    queue.remove(at)
}

fn read_turn(mut record: Value, parsed: &mut ParsedRecord) {
    let message = take(&mut record, "message");
    let is_error = record["isApiErrorMessage"] == true;
    let is_hosts = is_error
        || message["model"] == "<synthetic>"
        || ["isMeta", "isCompactSummary"].iter().any(|flag| record[flag] == true);
    messages::read_message(if is_hosts { "system" } else { string(&record["type"]) }, message, parsed);
    if is_error {
        parsed.push(TranscriptEntry::Ended(SessionEnding::Failed));
    }
    let result = &record["toolUseResult"];
    for (question, answer) in result["answers"].as_object().into_iter().flatten() {
        let chosen = list(answer).iter().chain([answer, &result["annotations"][question]["notes"]]);
        parsed.answer(question, &chosen.filter_map(Value::as_str).collect::<Vec<_>>().join("\n"));
    }
}
