//! What a record says, in terms that all hosts share.

use keepsake_model::{Millis, SessionEnding, time};
use serde_json::Value;

use super::boilerplate::{StrippedText, strip_boilerplate};

pub enum TranscriptEntry {
    User(String),
    Assistant(String),
    /// The agent's plan, with which a host opens a new conversation in the user's name: as recorded, and by itself.
    Plan {
        recorded: String,
        plan: String,
    },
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
    /// A call whose outcome the host does not record.
    Attempt {
        name: String,
        arguments: Value,
    },
    Ended(SessionEnding),
    /// Text that Keepsake itself supplied.
    Recalled(String),
    Labels(Value),
}

impl TranscriptEntry {
    /// How the conversation ended, if nothing follows this.
    pub fn ending(&self) -> Option<SessionEnding> {
        match self {
            Self::Ended(ending) => Some(*ending),
            Self::Assistant(_) => Some(SessionEnding::Completed),
            Self::User(_) | Self::Plan { .. } | Self::ToolCall { .. } | Self::Attempt { .. } => {
                Some(SessionEnding::Unfinished)
            }
            Self::ToolResult { .. } | Self::Recalled(_) | Self::Labels(_) => None,
        }
    }
}

/// Whose conversation a record is part of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Voice {
    #[default]
    Own,
    /// A subagent's, in which the user does not speak. Only its edits and commits count.
    Helper,
    /// It was written as a fork was made, so it may be the parent's.
    MaybeCopied,
}

/// What a record says of its conversation.
#[derive(Clone, Debug, Default)]
pub struct About {
    pub session: Option<String>,
    /// If it is not the reader's own.
    pub host: Option<String>,
    pub title: Option<String>,
    pub folder: Option<String>,
    /// What stands for the folder where that is not recorded, as [`Reader::folder_key`](super::Reader) makes it.
    pub folder_key: Option<String>,
    pub branch: Option<String>,
    pub remote: Option<String>,
    pub commit: Option<String>,
    /// The conversations that it is a fork of.
    pub forked_from: Vec<String>,
}

impl About {
    pub fn fill_from(&mut self, later: About) {
        let About { session, host, title, folder, folder_key, branch, remote, commit, forked_from } = later;
        for (own, other) in [
            (&mut self.session, session),
            (&mut self.host, host),
            (&mut self.title, title),
            (&mut self.folder, folder),
            (&mut self.folder_key, folder_key),
            (&mut self.branch, branch),
            (&mut self.remote, remote),
            (&mut self.commit, commit),
        ] {
            *own = own.take().or(other);
        }
        self.forked_from.extend(forked_from);
    }
}

/// One record.
#[derive(Default)]
pub struct ParsedRecord {
    /// None if the record is of no kind that is read.
    pub entries: Option<Vec<TranscriptEntry>>,
    /// The same in every transcript that repeats the record, and in no other.
    pub id: Option<String>,
    pub time: Option<Millis>,
    pub about: About,
    pub voice: Voice,
    /// A later pass must not start here, because the reader needs what came before.
    pub needs_earlier: bool,
    pub is_unreadable: bool,
}

impl ParsedRecord {
    /// With the time that the record gives.
    pub(super) fn at(record: &Value) -> Self {
        let time = ["timestamp", "time", "created_at", "started_at"].iter().find_map(|name| record.get(name));
        Self { time: time.and_then(time_of), is_unreadable: record.is_null(), ..Self::default() }
    }

    /// Marks it as understood, even if nothing is added.
    pub(super) fn entries(&mut self) -> &mut Vec<TranscriptEntry> {
        self.entries.get_or_insert_default()
    }

    pub(super) fn push(&mut self, entry: TranscriptEntry) {
        self.entries().push(entry);
    }

    /// Of any role but the user's and the assistant's, only what Keepsake supplied is noted.
    pub(super) fn say(&mut self, role: &str, words: &str) {
        let StrippedText { own, recalled, is_interruption } = strip_boilerplate(words, role == "assistant");
        self.entries().extend(recalled.into_iter().map(TranscriptEntry::Recalled));
        match role {
            "user" | "human" if is_interruption => self.push(TranscriptEntry::Ended(SessionEnding::Interrupted)),
            _ if own.is_empty() => {}
            "user" | "human" => self.push(match super::boilerplate::plan_in(&own) {
                Some(plan) => TranscriptEntry::Plan { plan: plan.to_owned(), recorded: own },
                None => TranscriptEntry::User(own),
            }),
            "assistant" => self.push(TranscriptEntry::Assistant(own)),
            _ => {}
        }
    }

    /// A question that a tool put to the user. The answer means little without it.
    pub(super) fn answer(&mut self, question: &str, answer: &str) {
        if !answer.trim().is_empty() {
            self.say("assistant", question);
            self.say("user", answer);
        }
    }

    /// `arguments` may be JSON in a string.
    pub(super) fn call(&mut self, id: &str, name: &str, arguments: Value) {
        self.push(TranscriptEntry::ToolCall {
            id: id.to_owned(),
            name: name.to_owned(),
            arguments: unwrapped(arguments),
        });
    }

    pub(super) fn result(&mut self, id: &str, output: String, ok: Option<bool>) {
        self.push(TranscriptEntry::ToolResult { id: id.to_owned(), output, ok });
    }
}

pub(super) fn time_of(time: &Value) -> Option<Millis> {
    time::parse(&time.as_str().map_or_else(|| time.to_string(), Into::into)).ok()
}

/// The first of these fields that is text.
pub(super) fn text(fields: &Value, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| fields[name].as_str().filter(|text| !text.is_empty())).map(str::to_owned)
}

/// Empty if it is no string.
pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty if it is no list.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn take(fields: &mut Value, name: &str) -> Value {
    fields.get_mut(name).map(Value::take).unwrap_or_default()
}

/// A list's items, or else the value alone.
pub(super) fn items(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        other => vec![other],
    }
}

/// The object that a string spells, or else the value itself.
pub(super) fn unwrapped(value: Value) -> Value {
    let parsed = value.as_str().map(|text| super::unicode::parse_mended(text.as_bytes()));
    parsed.filter(Value::is_object).unwrap_or(value)
}

/// Of a string, or of a list of blocks.
pub(super) fn all_text(content: Value) -> String {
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
