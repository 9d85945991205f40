//! The entries that Keepsake needs in a host's settings.

use serde_json::{Value, json};

use crate::compat;
use crate::hosts::Host;
use crate::output::shell_word;

const OPENCODE_MODULE: &str = include_str!("opencode.js");
const OPENCODE_COMMAND: &str = r#"["keepsake", "hook", "opencode"]"#;
/// All that decides which store and space a process uses.
const STORE_VARIABLES: [&str; 5] = ["KEEPSAKE_HOME", "KEEPSAKE_DB", "KEEPSAKE_URL", "KEEPSAKE_TOKEN", "KEEPSAKE_SPACE"];

/// How a host is to run this binary.
pub struct Invocation {
    pub host: Host,
    pub binary: String,
    /// Keepsake's folder, unless it is the usual one. Every other choice is in its `config.toml`.
    pub home: Option<String>,
}

impl Invocation {
    fn home_flag(&self) -> impl Iterator<Item = &str> {
        self.home.iter().flat_map(|home| ["--home", home])
    }

    /// Hooks get the host's whole environment, so the server must get as much of it as names a store.
    pub fn server(&self, tools: Option<&str>) -> Value {
        let Self { host, binary, .. } = self;
        let mut arguments = vec!["mcp", "--host", host.name()];
        // An editor does not start a user's servers in the folder that it has open.
        if matches!(host, Host::Cursor | Host::Vscode) {
            arguments.extend(["--dir", "${workspaceFolder}"]);
        }
        let tools = tools.map(|list| format!("--tools={list}"));
        arguments.extend(tools.as_deref().into_iter().chain(self.home_flag()));
        let variables = STORE_VARIABLES.into_iter().chain(compat::STORE_VARIABLES);
        match host {
            Host::ClaudeCode => json!({"type": "stdio", "command": binary, "args": arguments, "alwaysLoad": true}),
            Host::Codex => json!({"command": binary, "args": arguments, "env_vars": variables.collect::<Value>()}),
            Host::Gemini => {
                // It withholds the variables that are named like secrets.
                let tokens = variables.filter(|name| name.ends_with("TOKEN"));
                let env: Value = tokens.map(|name| (name, format!("${{{name}:-}}"))).collect();
                json!({"command": binary, "args": arguments, "env": env})
            }
            Host::Opencode => json!({"type": "local", "command": ([&[binary.as_str()], &arguments[..]].concat())}),
            Host::Cursor | Host::Vscode => json!({"type": "stdio", "command": binary, "args": arguments}),
        }
    }

    fn hook_words(&self) -> impl Iterator<Item = &str> {
        [&self.binary, "hook", self.host.name()].into_iter().chain(self.home_flag())
    }

    pub fn hook(&self) -> Value {
        let quote = if cfg!(windows) { windows_word } else { shell_word };
        let command = self.hook_words().map(quote).collect::<Vec<_>>().join(" ");
        match self.host {
            Host::Cursor => json!({"command": command, "timeout": 3}),
            Host::Gemini => json!({"type": "command", "command": command, "timeout": 3000}),
            _ => json!({"type": "command", "command": command, "timeout": 3}),
        }
    }

    pub fn module(&self) -> String {
        OPENCODE_MODULE.replace(OPENCODE_COMMAND, &self.hook_words().collect::<Value>().to_string())
    }
}

/// Double quotes and forward slashes mean the same to cmd.exe and to Git's bash.
fn windows_word(word: &str) -> String {
    let word = word.replace('\\', "/");
    if word.contains(' ') { format!("\"{word}\"") } else { word }
}
