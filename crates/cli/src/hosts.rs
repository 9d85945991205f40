//! The programs that run coding agents.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Host {
    #[value(alias = "claude")]
    ClaudeCode,
    Codex,
    Cursor,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
    Vscode,
}

impl Host {
    pub const ALL: [Host; 6] =
        [Host::ClaudeCode, Host::Codex, Host::Cursor, Host::Gemini, Host::Opencode, Host::Vscode];

    /// By what its MCP client calls itself, such as `codex-mcp-client`.
    pub fn of_client(client: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| client.starts_with(host.name()))
    }

    /// By the name of the program that runs it in a terminal.
    pub fn of_program(name: &str) -> Option<Self> {
        match name {
            "claude" => Some(Host::ClaudeCode),
            "cursor-agent" => Some(Host::Cursor),
            name => Self::ALL.into_iter().find(|host| host.name() == name),
        }
    }

    /// Keepsake can read its transcripts, and is told when there is more of them.
    pub fn can_learn(self) -> bool {
        self != Host::Vscode
    }

    pub fn name(self) -> &'static str {
        match self {
            Host::ClaudeCode => "claude-code",
            Host::Codex => "codex",
            Host::Cursor => "cursor",
            Host::Gemini => "gemini",
            Host::Opencode => "opencode",
            Host::Vscode => "vscode",
        }
    }
}
