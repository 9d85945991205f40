//! Where each host keeps its user's settings, and the entries that Keepsake needs there.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::environment::path_variable;
use crate::hosts::Host;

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
        const COMMON_EVENTS: &[&str] = &["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"];
        let xdg = path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        match host {
            Host::ClaudeCode => {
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
            Host::Codex => {
                let folder = path_variable("CODEX_HOME").unwrap_or_else(|| home.join(".codex"));
                Self {
                    server_file: folder.join("config.toml"),
                    servers: "mcp_servers",
                    hooks: Some((folder.join("hooks.json"), COMMON_EVENTS)),
                    skills: home.join(".agents").join("skills"),
                    left_to_do: "Restart Codex, then run /hooks and trust Keepsake's hooks. Codex skips them until you do.",
                }
            }
            Host::Cursor => {
                const EVENTS: &[&str] = &[
                    "sessionStart",
                    "beforeSubmitPrompt",
                    "postToolUse",
                    "afterAgentResponse",
                    "preCompact",
                    "sessionEnd",
                ];
                let folder = home.join(".cursor");
                Self {
                    server_file: folder.join("mcp.json"),
                    servers: "mcpServers",
                    hooks: Some((folder.join("hooks.json"), EVENTS)),
                    skills: folder.join("skills"),
                    left_to_do: "Restart Cursor, and check that keepsake is switched on in its MCP settings.",
                }
            }
            Host::Gemini => {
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
            Host::Opencode => {
                let folder = xdg.join("opencode");
                Self {
                    server_file: Some(folder.join("opencode.jsonc"))
                        .filter(|file| file.exists())
                        .unwrap_or_else(|| folder.join("opencode.json")),
                    servers: "mcp",
                    hooks: None,
                    skills: folder.join("skills"),
                    left_to_do: "Restart OpenCode. It has no command hooks, so the agent recalls by calling the tools.",
                }
            }
            Host::Vscode => {
                let settings = match std::env::consts::OS {
                    "macos" => home.join("Library/Application Support"),
                    "windows" => path_variable("APPDATA").unwrap_or_else(|| home.join("AppData").join("Roaming")),
                    _ => xdg,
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
    }
}

/// `flags` keep the server and the hooks on the store that `setup` was given.
pub fn server_entry(host: Host, binary: &str, flags: &[String]) -> Value {
    // An editor does not start a user's servers in the folder that it has open.
    let folder: &[&str] =
        if matches!(host, Host::Cursor | Host::Vscode) { &["--dir", "${workspaceFolder}"] } else { &[] };
    let arguments: Vec<&str> =
        ["mcp"].into_iter().chain(folder.iter().copied()).chain(flags.iter().map(String::as_str)).collect();
    match host {
        Host::Opencode => json!({"type": "local", "command": ([&[binary], &arguments[..]].concat())}),
        Host::Codex | Host::Gemini => json!({"command": binary, "args": arguments}),
        _ => json!({"type": "stdio", "command": binary, "args": arguments}),
    }
}

pub fn hook_entry(host: Host, binary: &str, flags: &[String]) -> Value {
    // Double quotes and forward slashes mean the same to cmd.exe and to Git's bash.
    let for_windows =
        |word: &str| if word.contains(' ') { format!("\"{word}\"") } else { word.to_owned() }.replace('\\', "/");
    let words = [binary, "hook", host.name()].into_iter().chain(flags.iter().map(String::as_str));
    let command = words
        .map(|word| if cfg!(windows) { for_windows(word) } else { crate::output::shell_word(word) })
        .collect::<Vec<_>>()
        .join(" ");
    match host {
        Host::Cursor => json!({"command": command, "timeout": 3}),
        Host::Gemini => json!({"type": "command", "command": command, "timeout": 3000}),
        _ => json!({"type": "command", "command": command, "timeout": 3}),
    }
}
