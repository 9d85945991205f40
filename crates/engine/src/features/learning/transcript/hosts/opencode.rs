//! OpenCode: `opencode.db` in the schemas of 1.x and 2.x, the older `storage` folder, and exports.
//!
//! Each is read into the shape of an export: a session's `info`, then its messages.

use std::collections::HashSet;
use std::ops::ControlFlow::{self, Continue};
use std::path::{Path, PathBuf};

use keepsake_model::{Millis, Result, SessionEnding};
use keepsake_store::{ForeignDatabase, Rows};
use serde_json::{Value, json};

use super::super::record::{all_text, items, list, string, take, text, unwrapped};
use super::super::{
    DatabaseEntry, OnRecord, ParsedRecord, RecordPosition, Transcript, TranscriptEntry, Voice, has_extension,
};
use super::{Machine, Reader, file_name, files_under, numbered, side_json};

/// The tables of sessions and of their messages. 2.x copies the sessions of 1.x, and leaves its tables.
const SCHEMAS: [(&str, &str); 2] = [("session_v2", "session_message"), ("session", "message")];
const REFUSAL: &str = "The user rejected permission to use this specific tool call with the following feedback: ";

pub struct OpenCode;

impl Reader for OpenCode {
    fn format(&self) -> &'static str {
        "opencode"
    }

    fn history(&self, machine: &Machine) -> Vec<PathBuf> {
        let root = machine.folder("XDG_DATA_HOME", ".local/share").join("opencode");
        let is_database = |path: &Path| file_name(path).starts_with("opencode") && has_extension(path, &["db"]);
        let mut files = files_under(&root, Some(1), is_database);
        files.extend((machine.variable)("OPENCODE_DB").map(|path| root.join(path)).filter(|path| path.is_file()));
        files.extend(files_under(&root.join("storage").join("session"), Some(2), |path| storage_of(path).is_some()));
        files
    }

    fn recognises_file(&self, transcript: &Transcript) -> bool {
        storage_of(&transcript.path).is_some()
    }

    fn recognises(&self, record: &Value) -> bool {
        string(&record["info"]["id"]).starts_with("ses_")
    }

    fn conversations_in(
        &self,
        database: &ForeignDatabase,
        _: &Path,
        only: Option<&str>,
    ) -> Result<Option<Vec<DatabaseEntry>>> {
        let mut entries = None;
        let mut ids = HashSet::new();
        for (sessions, messages) in SCHEMAS {
            if !database.has_table(sessions)? || !database.has_table(messages)? {
                continue;
            }
            let entries: &mut Vec<DatabaseEntry> = entries.get_or_insert_default();
            for session in database.rows(sessions, &["id", "parent_id", "directory", "time_updated"], Rows::All)? {
                let id = string(&session["id"]).to_owned();
                if only.is_some_and(|wanted| id != wanted && session["parent_id"] != wanted) {
                    continue;
                }
                // A message may change later than its session does.
                let changes = database.rows(messages, &["time_updated"], Rows::With("session_id", &id))?;
                let times = changes.iter().chain([&session]).filter_map(|row| row["time_updated"].as_i64());
                let updated_at = times.max().unwrap_or_default();
                if ids.insert(id.clone()) {
                    entries.push(DatabaseEntry { id, folder: text(&session, &["directory"]), updated_at });
                }
            }
        }
        Ok(entries)
    }

    fn read(&self, transcript: &Transcript, _: &RecordPosition, on_record: OnRecord) -> Result<()> {
        let mut session = SessionReader { on_record, started_at: None, voice: Voice::Own, messages: 0 };
        if let Some(entry) = transcript.database_entry() {
            return session.read_database(&ForeignDatabase::open(&transcript.path)?, &entry.id);
        }
        if let Some(storage) = storage_of(&transcript.path) {
            return session.read_storage(storage, &side_json(&transcript.path));
        }
        transcript.each_json(&RecordPosition::default(), &mut |position, record| match position.record {
            0 => session.open(&record["info"]),
            _ => session.read_message(record),
        })
    }
}

/// For `storage/session/PROJECT/ses_….json`.
fn storage_of(path: &Path) -> Option<&Path> {
    let sessions = path.parent()?.parent().filter(|folder| folder.ends_with("session"))?;
    sessions.parent().filter(|_| file_name(path).starts_with("ses_") && has_extension(path, &["json"]))
}

/// A row's `data`, with the row's own id and type.
fn data_of(mut row: Value) -> Value {
    let Value::Object(mut data) = unwrapped(take(&mut row, "data")) else { return Value::Null };
    for column in ["id", "type"] {
        if let Some(value) = row.get(column) {
            data.insert(column.into(), value.clone());
        }
    }
    data.into()
}

struct SessionReader<'a> {
    on_record: OnRecord<'a>,
    started_at: Option<Millis>,
    voice: Voice,
    messages: u64,
}

impl SessionReader<'_> {
    fn read_database(&mut self, database: &ForeignDatabase, id: &str) -> Result<()> {
        for (sessions, messages) in SCHEMAS {
            if !database.has_table(sessions)? {
                continue;
            }
            let columns = ["id", "parent_id AS parentID", "directory", "title", "time_created"];
            let Some(mut info) = database.rows(sessions, &columns, Rows::With("id", id))?.pop() else { continue };
            info["time"] = json!({"created": info["time_created"]});
            let has_parts = messages == "message";
            let order = if has_parts { "time_created AS seq" } else { "seq" };
            let mut listed = database.rows(messages, &["id", order], Rows::With("session_id", id))?;
            listed.sort_by_key(|message| (message["seq"].as_i64(), text(message, &["id"])));
            let mut flow = self.open(&info)?;
            for id in listed.iter().map(|message| string(&message["id"])) {
                if flow.is_break() {
                    break;
                }
                let mut message =
                    data_of(database.rows(messages, &["*"], Rows::With("id", id))?.pop().unwrap_or_default());
                if has_parts {
                    let mut parts = database.rows("part", &["id", "data"], Rows::With("message_id", id))?;
                    parts.sort_by_key(|part| text(part, &["id"]));
                    message = json!({"info": message, "parts": parts.into_iter().map(data_of).collect::<Value>()});
                }
                flow = self.read_message(message)?;
            }
            break;
        }
        Ok(())
    }

    fn read_storage(&mut self, storage: &Path, info: &Value) -> Result<()> {
        let children = |kind: &str, parent: &Value| -> Vec<Value> {
            // An id is a folder's name, and must not lead elsewhere.
            let id = string(&parent["id"]).replace(['/', '\\', '.', ':'], "_");
            let files = files_under(&storage.join(kind).join(id), Some(1), |path| has_extension(path, &["json"]));
            files.iter().map(|path| side_json(path)).collect()
        };
        let mut messages = children("message", info);
        messages.sort_by_key(|message| message["time"]["created"].as_i64());
        let mut flow = self.open(info)?;
        for message in messages {
            if flow.is_continue() {
                flow = self.read_message(json!({"parts": children("part", &message), "info": message}))?;
            }
        }
        Ok(())
    }

    fn open(&mut self, info: &Value) -> Result<ControlFlow<()>> {
        let parent = text(info, &["parentID"]);
        self.voice = if parent.is_some() { Voice::Helper } else { Voice::Own };
        self.started_at = info["time"]["created"].as_i64();
        let mut parsed = ParsedRecord { time: self.started_at, voice: self.voice, ..ParsedRecord::default() };
        parsed.about.session = parent.or(text(info, &["id"]));
        parsed.about.folder = text(info, &["directory"]).or(text(&info["location"], &["directory"]));
        parsed.about.title = text(info, &["title"]).filter(|title| !title.starts_with("New session - "));
        (self.on_record)(numbered(0), parsed)
    }

    /// `{info, parts}` in 1.x, and one flat object in 2.x.
    fn read_message(&mut self, mut message: Value) -> Result<ControlFlow<()>> {
        self.messages += 1;
        let mut parts = items(take(&mut message, "parts"));
        let mut info = if message["info"].is_object() { take(&mut message, "info") } else { message };
        parts.extend(items(take(&mut info, "content")));
        let time = info["time"]["created"].as_i64();
        // A fork repeats its parent's messages, with their own times.
        if time.zip(self.started_at).is_some_and(|(time, start)| time < start) {
            return Ok(Continue(()));
        }
        let mut parsed = ParsedRecord { id: text(&info, &["id"]), time, voice: self.voice, ..ParsedRecord::default() };
        let role = text(&info, &["role", "type"]).filter(|_| info["summary"] != true).unwrap_or_default();
        // A row changes in place while the model writes.
        let is_streaming = |part: &Value| part["time"]["start"].is_number() && part["time"]["end"].is_null();
        if let Some(words) = info["text"].as_str() {
            parsed.say(&role, words.split("\n\n<file name=").next().unwrap_or_default());
        }
        for part in parts {
            let words = string(&part["text"]);
            match string(&part["type"]) {
                "text" if part["synthetic"] == true => {
                    let comment = words.strip_prefix("The user made the following comment regarding ");
                    parsed.say(&role, comment.and_then(|rest| rest.split_once(": ")).unwrap_or_default().1);
                }
                "text" if part["ignored"] == true || is_streaming(&part) => {}
                "text" if role == "user" => parsed.say(&role, &unquoted(words)),
                "text" => parsed.say(&role, words),
                "tool" => read_tool(part, &mut parsed),
                _ => {}
            }
        }
        if info["error"]["name"] == "MessageAbortedError" || info["outcome"] == "interrupted" {
            parsed.push(TranscriptEntry::Ended(SessionEnding::Interrupted));
        } else if info["error"].is_object() || info["outcome"] == "failed" {
            parsed.push(TranscriptEntry::Ended(SessionEnding::Failed));
        }
        (self.on_record)(numbered(self.messages), parsed)
    }
}

/// `opencode run` puts quotes around a prompt that has spaces, and a backslash before those within it.
fn unquoted(prompt: &str) -> String {
    match prompt.trim_end().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if !inner.replace("\\\"", "").contains('"') => inner.replace("\\\"", "\""),
        _ => prompt.to_owned(),
    }
}

fn read_tool(mut part: Value, parsed: &mut ParsedRecord) {
    let id = text(&part, &["callID", "id"]).unwrap_or_default();
    let name = text(&part, &["tool", "name"]).unwrap_or_default();
    let mut state = take(&mut part, "state");
    let input = take(&mut state, "input");
    for (question, answers) in list(&input["questions"]).iter().zip(list(&state["metadata"]["answers"])) {
        parsed.answer(string(&question["question"]), &list(answers).iter().map(string).collect::<Vec<_>>().join("\n"));
    }
    parsed.call(&id, &name, input);
    let error = state["error"].as_str().unwrap_or(string(&state["error"]["message"])).to_owned();
    match string(&state["status"]) {
        "completed" => {
            let ok =
                state["metadata"]["exit"].as_i64().map_or(state["metadata"].get("exit").is_none(), |code| code == 0);
            let output = text(&state, &["output"]).unwrap_or_else(|| all_text(take(&mut state, "content")));
            parsed.result(&id, output, Some(ok));
        }
        // The message is the user's reason, unless a rule refused.
        "error" if state["error"]["type"] == "permission.rejected" && !error.starts_with("Permission denied") => {
            parsed.say("user", &error);
        }
        "error" => match error.strip_prefix(REFUSAL) {
            Some(reason) => parsed.say("user", reason),
            None => parsed.result(&id, error, Some(false)),
        },
        _ => {}
    }
}
