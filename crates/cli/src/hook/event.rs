//! Each host's dialect: reading its events, and answering in its form.

use std::io::Read;
use std::path::PathBuf;

use keepsake_engine::internal::{decode, json};
use keepsake_engine::{Code, Error, Result};
use serde_json::{Map, Value, json};

use crate::hosts::Host;

const MAX_BYTES: u64 = 40 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HookEventKind {
    Start,
    /// The conversation goes on, with its earlier context summarised.
    Compacted,
    /// It is about to be, and nothing can be said now.
    Compacting,
    /// Gemini CLI reports each automatic attempt, though most compress nothing.
    MaybeCompacting,
    Prompt(String),
    Reply(String),
    /// Of no interest, except as a chance to add context.
    ToolUsed,
    End,
    Other,
}

impl HookEventKind {
    fn of(name: &str, fields: &Value) -> Self {
        let is_from_subagent = !first_text(fields, &["agent_id"]).is_empty();
        if is_from_subagent {
            return Self::Other;
        }
        match name.to_lowercase().as_str() {
            "sessionstart" if fields["source"] == "compact" || fields["source"] == "compress" => Self::Compacted,
            "sessionstart" => Self::Start,
            "precompress" if fields["trigger"] == "auto" => Self::MaybeCompacting,
            "precompact" | "precompress" => Self::Compacting,
            "userpromptsubmit" | "beforesubmitprompt" | "beforeagent" => Self::Prompt(first_text(fields, &["prompt"])),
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
    /// The file to learn from, if the hook is to.
    pub transcript: Option<PathBuf>,
}

impl HookEvent {
    /// Reads one object, and does not wait for the input to close.
    pub fn read(host: Host, learns: bool, input: impl Read) -> Result<Self> {
        let mut objects =
            serde_json::Deserializer::from_reader(decode(input.take(MAX_BYTES))).into_iter::<Map<String, Value>>();
        let Some(Ok(fields)) = objects.next() else {
            return Err(Error::new(Code::InvalidJson, "the event is not a JSON object")
                .with_next("Run `keepsake setup` again for this host."));
        };
        let fields = Value::Object(fields);
        // Cursor also runs the hooks in Claude Code's settings.
        let host = if fields.get("cursor_version").is_some() { Host::Cursor } else { host };
        let name = first_text(&fields, &["hook_event_name", "hookEventName"]);
        let kind = HookEventKind::of(&name, &fields);
        let folder = working_folder(host, &fields);
        let mut conversation = first_text(&fields, &["conversation_id", "session_id", "sessionId"]);
        if conversation.is_empty() {
            conversation = format!("{}-{}", host.name(), fingerprint(&folder));
        }
        // A turn is whole once it is answered. Other hosts' transcripts are in formats that are not read.
        let is_due = matches!(kind, HookEventKind::Reply(_) | HookEventKind::End)
            && matches!(host, Host::ClaudeCode | Host::Codex);
        let path = PathBuf::from(first_text(&fields, &["transcript_path"]));
        let transcript = (learns && is_due && path.is_file()).then_some(path);
        Ok(Self { host, name, kind, conversation, folder: folder.into(), transcript })
    }

    /// Whether the host would pass on what this event's hook prints.
    pub fn accepts_context(&self) -> bool {
        match self.kind {
            HookEventKind::Start | HookEventKind::Compacted | HookEventKind::ToolUsed => true,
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

pub fn fingerprint(value: &impl serde::Serialize) -> String {
    json::fingerprint(value, 8)
}
