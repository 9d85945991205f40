//! Where each host keeps its user's settings.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use keepsake_engine::{Error, Result};
use serde_json::Value;

use crate::environment::path_variable;
use crate::hosts::Host;

const COMMON_EVENTS: &[&str] = &["SessionStart", "UserPromptSubmit", "SubagentStart", "Stop", "SessionEnd"];

pub struct Layout {
    pub host: Host,
    /// The host makes it when it first runs.
    pub folder: PathBuf,
    /// The names of its programs.
    pub(super) programs: &'static [&'static str],
    pub server_file: PathBuf,
    /// The key under which servers are listed.
    pub servers: &'static str,
    pub hooks: Hooks,
    pub skill: PathBuf,
    pub left_to_do: &'static str,
    /// Read once, since the server's file may hold megabytes of the host's own state.
    pub(super) server: OnceCell<Option<Value>>,
}

pub enum Hooks {
    /// Commands in this file, for these events.
    Commands(PathBuf, &'static [&'static str]),
    /// A module that the host loads, and that runs the command.
    Module(PathBuf),
    Absent,
}

fn skill_in(folder: &Path) -> PathBuf {
    folder.join("skills").join("keepsake").join("SKILL.md")
}

impl Layout {
    pub fn of(host: Host) -> Result<Self> {
        let home =
            std::env::home_dir().ok_or_else(|| Error::invalid("there is no home folder").with_next("Set HOME."))?;
        Ok(match host {
            Host::ClaudeCode => Self::claude_code(&home),
            Host::Codex => Self::codex(&home),
            Host::Cursor => Self::cursor(&home),
            Host::Gemini => Self::gemini(&home),
            Host::Opencode => Self::opencode(&home),
            Host::Vscode => Self::vscode(&home),
        })
    }

    fn claude_code(home: &Path) -> Self {
        let moved = path_variable("CLAUDE_CONFIG_DIR");
        let folder = moved.clone().unwrap_or_else(|| home.join(".claude"));
        Self {
            host: Host::ClaudeCode,
            programs: &["claude"],
            server_file: moved.as_deref().unwrap_or(home).join(".claude.json"),
            servers: "mcpServers",
            hooks: Hooks::Commands(folder.join("settings.json"), COMMON_EVENTS),
            skill: skill_in(&folder),
            left_to_do: "Restart Claude Code.",
            folder,
            server: OnceCell::new(),
        }
    }

    fn codex(home: &Path) -> Self {
        let folder = path_variable("CODEX_HOME").unwrap_or_else(|| home.join(".codex"));
        Self {
            host: Host::Codex,
            programs: &["codex"],
            server_file: folder.join("config.toml"),
            servers: "mcp_servers",
            hooks: Hooks::Commands(folder.join("hooks.json"), COMMON_EVENTS),
            skill: skill_in(&home.join(".agents")),
            left_to_do: "Restart Codex.",
            folder,
            server: OnceCell::new(),
        }
    }

    fn cursor(home: &Path) -> Self {
        const EVENTS: &[&str] =
            &["sessionStart", "beforeSubmitPrompt", "postToolUse", "afterAgentResponse", "preCompact", "sessionEnd"];
        let folder = home.join(".cursor");
        Self {
            host: Host::Cursor,
            programs: &["cursor", "cursor-agent"],
            server_file: folder.join("mcp.json"),
            servers: "mcpServers",
            hooks: Hooks::Commands(folder.join("hooks.json"), EVENTS),
            skill: skill_in(&folder),
            left_to_do: "Restart Cursor. In its MCP settings, check that keepsake is on, and allow the tools that you want.",
            folder,
            server: OnceCell::new(),
        }
    }

    fn gemini(home: &Path) -> Self {
        const EVENTS: &[&str] = &["SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd"];
        let folder = path_variable("GEMINI_CLI_HOME").as_deref().unwrap_or(home).join(".gemini");
        Self {
            host: Host::Gemini,
            programs: &["gemini"],
            server_file: folder.join("settings.json"),
            servers: "mcpServers",
            hooks: Hooks::Commands(folder.join("settings.json"), EVENTS),
            skill: skill_in(&folder),
            left_to_do: "Restart Gemini CLI.",
            folder,
            server: OnceCell::new(),
        }
    }

    fn opencode(home: &Path) -> Self {
        let folder = xdg_config(home).join("opencode");
        let with_comments = folder.join("opencode.jsonc");
        Self {
            host: Host::Opencode,
            programs: &["opencode"],
            server_file: if with_comments.exists() { with_comments } else { folder.join("opencode.json") },
            servers: "mcp",
            hooks: Hooks::Module(folder.join("plugins").join("keepsake.js")),
            skill: skill_in(&folder),
            left_to_do: "Restart OpenCode.",
            folder,
            server: OnceCell::new(),
        }
    }

    fn vscode(home: &Path) -> Self {
        let settings = match std::env::consts::OS {
            "macos" => home.join("Library/Application Support"),
            "windows" => path_variable("APPDATA").unwrap_or_else(|| home.join("AppData").join("Roaming")),
            _ => xdg_config(home),
        };
        let folder = settings.join("Code").join("User");
        Self {
            host: Host::Vscode,
            programs: &["code"],
            server_file: folder.join("mcp.json"),
            servers: "servers",
            hooks: Hooks::Absent,
            skill: skill_in(&home.join(".copilot")),
            left_to_do: "Reload VS Code, and trust the keepsake server when it asks. The agent recalls by calling the tools.",
            folder,
            server: OnceCell::new(),
        }
    }
}

fn xdg_config(home: &Path) -> PathBuf {
    path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"))
}
