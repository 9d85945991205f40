//! Each host's dialect: reading its events, and answering in its form.

use std::io::Read;
use std::path::PathBuf;

use keepsake_engine::internal::{Utterance, decode};
use keepsake_engine::{Code, Error, Result};
use serde_json::{Map, Value, json};

use crate::activity::fingerprint;
use crate::environment::variable;
use crate::hosts::Host;

const MAX_BYTES: u64 = 40 << 20;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub enum HookEventKind {
    Start,
    /// The conversation is taken up again, with what it was told.
    Resumed,
    /// A new conversation, with all that another was told.
    Forked,
    /// A new conversation, in the window of the last.
    Cleared,
    /// With the subagent's id.
    Subagent(String),
    /// The conversation goes on, with its earlier context summarised.
    Compacted,
    /// It is about to be, and nothing can be said now.
    Compacting,
    /// Gemini CLI reports each automatic attempt, though most compress nothing.
    MaybeCompacting,
    Prompt(Utterance),
    Reply(String),
    /// Of no interest, except as a chance to add context.
    ToolUsed,
    End,
    Other,
}

impl HookEventKind {
    fn of(host: Host, name: &str, fields: &Value) -> Self {
        let subagent = first_text(fields, &["agent_id"]);
        match name.to_lowercase().as_str() {
            "subagentstart" if host != Host::Cursor => Self::Subagent(subagent),
            _ if !subagent.is_empty() => Self::Other,
            "sessionstart" => match fields["source"].as_str().unwrap_or_default() {
                "compact" | "compress" => Self::Compacted,
                "clear" => Self::Cleared,
                "resume" => Self::Resumed,
                "fork" => Self::Forked,
                _ => Self::Start,
            },
            "precompress" if fields["trigger"] == "auto" => Self::MaybeCompacting,
            "precompact" | "precompress" => Self::Compacting,
            "userpromptsubmit" | "beforesubmitprompt" | "beforeagent" => {
                Self::Prompt(Utterance::of(&first_text(fields, &["prompt"])))
            }
            "stop" | "afteragentresponse" | "afteragent" => {
                Self::Reply(first_text(fields, &["last_assistant_message", "text", "prompt_response"]))
            }
            "posttooluse" | "aftertool" => Self::ToolUsed,
            "sessionend" => Self::End,
            _ => Self::Other,
        }
    }
}

#[derive(Clone)]
pub struct HookEvent {
    pub host: Host,
    name: String,
    pub kind: HookEventKind,
    pub conversation: String,
    pub folder: PathBuf,
    /// Empty if the host names none.
    pub transcript: PathBuf,
}

impl HookEvent {
    /// Reads one object, and does not wait for the input to close.
    pub fn read(host: Host, input: impl Read) -> Result<Self> {
        let mut objects =
            serde_json::Deserializer::from_reader(decode(input.take(MAX_BYTES))).into_iter::<Map<String, Value>>();
        let Some(Ok(fields)) = objects.next() else {
            return Err(Error::new(Code::InvalidJson, "the event is not a JSON object")
                .with_next("Run `keepsake setup` again for this host."));
        };
        let fields = Value::Object(fields);
        let host = sender(host, &fields);
        let name = first_text(&fields, &["hook_event_name", "hookEventName"]);
        let kind = HookEventKind::of(host, &name, &fields);
        let folder = working_folder(host, &fields);
        let mut conversation = first_text(&fields, &["conversation_id", "session_id", "sessionId"]);
        if conversation.is_empty() {
            conversation = format!("{}-{}", host.name(), fingerprint(&folder));
        }
        let transcript = PathBuf::from(first_text(&fields, &["transcript_path"]));
        Ok(Self { host, name, kind, conversation, folder: folder.into(), transcript })
    }

    /// Whether the host would pass on what this event's hook prints.
    pub fn accepts_context(&self) -> bool {
        match self.kind {
            HookEventKind::Start | HookEventKind::Compacted | HookEventKind::Subagent(_) | HookEventKind::ToolUsed => {
                true
            }
            HookEventKind::Resumed | HookEventKind::Cleared => self.host != Host::Gemini,
            HookEventKind::Prompt(_) => self.host != Host::Cursor,
            _ => false,
        }
    }

    pub fn answer(&self, context: &str) -> String {
        let answer = match self.host {
            Host::Cursor if matches!(self.kind, HookEventKind::Prompt(_)) => json!({"continue": true}),
            Host::Cursor | Host::Gemini if context.is_empty() => json!({}),
            _ if context.is_empty() => return String::new(),
            Host::Cursor => json!({ "additional_context": context }),
            _ => json!({"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": context}}),
        };
        format!("{answer}\n")
    }
}

/// Cursor also runs the hooks in Claude Code's settings, and Gemini CLI shares the plugin's file of hooks with it.
fn sender(named: Host, fields: &Value) -> Host {
    if fields.get("cursor_version").is_some() {
        Host::Cursor
    } else if variable("GEMINI_SESSION_ID").is_some_and(|id| fields["session_id"] == id) {
        Host::Gemini
    } else {
        named
    }
}

/// The first of these fields that holds any text, since each host has its own name for it.
fn first_text(fields: &Value, names: &[&str]) -> String {
    let mut texts = names.iter().filter_map(|name| fields[name].as_str());
    texts.find(|text| !text.is_empty()).unwrap_or_default().to_owned()
}

fn working_folder(host: Host, fields: &Value) -> String {
    let folder = match fields["workspace_roots"][0].as_str() {
        Some(root) if host == Host::Cursor => match root.strip_prefix('/') {
            // Cursor writes a Windows root as /c:/code.
            Some(rest) if cfg!(windows) && rest.get(1..2) == Some(":") => rest,
            _ => root,
        },
        _ => fields["cwd"].as_str().unwrap_or_default(),
    };
    if folder.is_empty() { ".".into() } else { folder.to_owned() }
}
