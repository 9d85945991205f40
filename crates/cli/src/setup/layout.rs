//! Where each host keeps its user's settings, and the entries that Keepsake needs there.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::environment::path_variable;
use crate::hosts::Host;
use crate::output::shell_word;

const COMMON_EVENTS: &[&str] = &["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"];

pub struct Layout {
    pub server_file: PathBuf,
    /// The key under which servers are listed.
    pub servers: &'static str,
    pub hooks: Option<(PathBuf, &'static [&'static str])>,
    pub skills: PathBuf,
    pub left_to_do: &'static str,
}

impl Layout {
    pub fn of(host: Host, home: &Path) -> Self {
        match host {
            Host::ClaudeCode => Self::claude_code(home),
            Host::Codex => Self::codex(home),
            Host::Cursor => Self::cursor(home),
            Host::Gemini => Self::gemini(home),
            Host::Opencode => Self::opencode(home),
            Host::Vscode => Self::vscode(home),
        }
    }

    fn claude_code(home: &Path) -> Self {
        let moved = path_variable("CLAUDE_CONFIG_DIR");
        let folder = moved.clone().unwrap_or_else(|| home.join(".claude"));
        Self {
            server_file: moved.as_deref().unwrap_or(home).join(".claude.json"),
            servers: "mcpServers",
            hooks: Some((folder.join("settings.json"), COMMON_EVENTS)),
            skills: folder.join("skills"),
            left_to_do: "Restart Claude Code.",
        }
    }

    fn codex(home: &Path) -> Self {
        let folder = path_variable("CODEX_HOME").unwrap_or_else(|| home.join(".codex"));
        Self {
            server_file: folder.join("config.toml"),
            servers: "mcp_servers",
            hooks: Some((folder.join("hooks.json"), COMMON_EVENTS)),
            skills: home.join(".agents").join("skills"),
            left_to_do: "Restart Codex, then run /hooks and trust Keepsake's hooks. Codex skips them until you do.",
        }
    }

    fn cursor(home: &Path) -> Self {
        const EVENTS: &[&str] =
            &["sessionStart", "beforeSubmitPrompt", "postToolUse", "afterAgentResponse", "preCompact", "sessionEnd"];
        let folder = home.join(".cursor");
        Self {
            server_file: folder.join("mcp.json"),
            servers: "mcpServers",
            hooks: Some((folder.join("hooks.json"), EVENTS)),
            skills: folder.join("skills"),
            left_to_do: "Restart Cursor, and check that keepsake is switched on in its MCP settings.",
        }
    }

    fn gemini(home: &Path) -> Self {
        const EVENTS: &[&str] = &["SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd"];
        let folder = home.join(".gemini");
        Self {
            server_file: folder.join("settings.json"),
            servers: "mcpServers",
            hooks: Some((folder.join("settings.json"), EVENTS)),
            skills: folder.join("skills"),
            left_to_do: "Restart Gemini CLI.",
        }
    }

    fn opencode(home: &Path) -> Self {
        let folder = xdg_config(home).join("opencode");
        let with_comments = folder.join("opencode.jsonc");
        Self {
            server_file: if with_comments.exists() { with_comments } else { folder.join("opencode.json") },
            servers: "mcp",
            hooks: None,
            skills: folder.join("skills"),
            left_to_do: "Restart OpenCode. It has no command hooks, so the agent recalls by calling the tools.",
        }
    }

    fn vscode(home: &Path) -> Self {
        let settings = match std::env::consts::OS {
            "macos" => home.join("Library/Application Support"),
            "windows" => path_variable("APPDATA").unwrap_or_else(|| home.join("AppData").join("Roaming")),
            _ => xdg_config(home),
        };
        Self {
            server_file: settings.join("Code").join("User").join("mcp.json"),
            servers: "servers",
            hooks: None,
            skills: home.join(".copilot").join("skills"),
            left_to_do: "Reload VS Code, and trust the keepsake server when it asks. The agent recalls by calling the tools.",
        }
    }
}

fn xdg_config(home: &Path) -> PathBuf {
    path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"))
}

/// `flags` keep the server and the hooks on the store that `setup` was given.
pub fn server_entry(host: Host, binary: &str, flags: &[String]) -> Value {
    let mut arguments = vec!["mcp"];
    // An editor does not start a user's servers in the folder that it has open.
    if matches!(host, Host::Cursor | Host::Vscode) {
        arguments.extend(["--dir", "${workspaceFolder}"]);
    }
    arguments.extend(flags.iter().map(String::as_str));
    match host {
        Host::Opencode => json!({"type": "local", "command": ([&[binary], &arguments[..]].concat())}),
        Host::Codex | Host::Gemini => json!({"command": binary, "args": arguments}),
        _ => json!({"type": "stdio", "command": binary, "args": arguments}),
    }
}

pub fn hook_entry(host: Host, binary: &str, flags: &[String]) -> Value {
    let mut words = vec![binary, "hook", host.name()];
    words.extend(flags.iter().map(String::as_str));
    let quote = if cfg!(windows) { windows_word } else { shell_word };
    let command = words.into_iter().map(quote).collect::<Vec<_>>().join(" ");
    match host {
        Host::Cursor => json!({"command": command, "timeout": 3}),
        Host::Gemini => json!({"type": "command", "command": command, "timeout": 3000}),
        _ => json!({"type": "command", "command": command, "timeout": 3}),
    }
}

/// Double quotes and forward slashes mean the same to cmd.exe and to Git's bash.
fn windows_word(word: &str) -> String {
    let word = word.replace('\\', "/");
    if word.contains(' ') { format!("\"{word}\"") } else { word }
}
