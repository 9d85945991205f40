//! Each host's dialect: reading its events, and answering in its form.

use std::io::Read;
use std::path::PathBuf;

use keepsake_engine::internal::{decode, json};
use keepsake_engine::{Code, Error, Result};
use serde_json::{Map, Value, json};

use crate::hosts::Host;

const MOST_BYTES: u64 = 40 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    /// The conversation goes on, with its earlier context summarised.
    Compacted,
    /// It is about to be, and nothing can be said now.
    Compacting,
    /// Gemini CLI reports each automatic attempt, though most compress nothing.
    MaybeCompacting,
    Prompt(String),
    Reply(String),
    /// Of no interest, except as a chance to speak.
    ToolUsed,
    End,
    Other,
}

#[derive(Clone)]
pub struct Event {
    pub host: Host,
    name: String,
    pub moment: Moment,
    pub conversation: String,
    pub folder: PathBuf,
    /// The file to learn from, if the hook is to.
    pub transcript: Option<PathBuf>,
}

impl Event {
    /// Reads one object, and does not wait for the input to close.
    pub fn read(host: Host, learns: bool, input: impl Read) -> Result<Self> {
        let first = serde_json::Deserializer::from_reader(decode(input.take(MOST_BYTES)))
            .into_iter::<Map<String, Value>>()
            .next();
        let fields = first.and_then(std::result::Result::ok).map(Value::Object).ok_or_else(|| {
            Error::new(Code::InvalidJson, "the event is not a JSON object")
                .with_next("Run `keepsake setup` again for this host.")
        })?;
        let text = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| fields[name].as_str().filter(|text| !text.is_empty()))
                .unwrap_or_default()
                .to_owned()
        };
        // Cursor also runs the hooks in Claude Code's settings.
        let host = if fields.get("cursor_version").is_some() { Host::Cursor } else { host };
        let name = text(&["hook_event_name", "hookEventName"]);
        let moment = match name.to_lowercase().as_str() {
            _ if !text(&["agent_id"]).is_empty() => Moment::Other,
            "sessionstart" if ["compact", "compress"].contains(&text(&["source"]).as_str()) => Moment::Compacted,
            "sessionstart" => Moment::Start,
            "precompress" if fields["trigger"] == "auto" => Moment::MaybeCompacting,
            "precompact" | "precompress" => Moment::Compacting,
            "userpromptsubmit" | "beforesubmitprompt" | "beforeagent" => Moment::Prompt(text(&["prompt"])),
            "stop" | "afteragentresponse" | "afteragent" => {
                Moment::Reply(text(&["last_assistant_message", "text", "prompt_response"]))
            }
            "posttooluse" | "aftertool" => Moment::ToolUsed,
            "sessionend" => Moment::End,
            _ => Moment::Other,
        };
        let root = fields["workspace_roots"][0].as_str().filter(|_| host == Host::Cursor);
        // Cursor writes a Windows root as /c:/code.
        let root = root.map(|root| {
            root.strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":")).unwrap_or(root)
        });
        let folder = root
            .map(str::to_owned)
            .or(Some(text(&["cwd"])))
            .filter(|folder| !folder.is_empty())
            .unwrap_or_else(|| ".".into());
        let conversation = Some(text(&["conversation_id", "session_id", "sessionId"])).filter(|id| !id.is_empty());
        let conversation = conversation.unwrap_or_else(|| format!("{}-{}", host.name(), fingerprint(&folder)));
        // A turn is whole once it is answered. Other hosts' transcripts are in formats that are not read.
        let is_due = matches!(moment, Moment::Reply(_) | Moment::End) && matches!(host, Host::ClaudeCode | Host::Codex);
        let transcript =
            Some(PathBuf::from(text(&["transcript_path"]))).filter(|path| learns && is_due && path.is_file());
        Ok(Self { host, name, moment, conversation, folder: folder.into(), transcript })
    }

    /// Whether the host would pass on what this event's hook prints.
    pub fn can_speak(&self) -> bool {
        match self.moment {
            Moment::Start | Moment::Compacted | Moment::ToolUsed => true,
            Moment::Prompt(_) => self.host != Host::Cursor,
            _ => false,
        }
    }

    pub fn answer(&self, context: &str) -> String {
        let answer = match self.host {
            Host::Cursor if matches!(self.moment, Moment::Prompt(_)) => json!({"continue": true}),
            Host::Cursor | Host::Gemini if context.is_empty() => json!({}),
            _ if context.is_empty() => return String::new(),
            Host::Cursor => json!({ "additional_context": context }),
            _ => json!({"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": context}}),
        };
        format!("{answer}\n")
    }
}

pub fn fingerprint(value: &impl serde::Serialize) -> String {
    json::fingerprint(value, 8)
}
