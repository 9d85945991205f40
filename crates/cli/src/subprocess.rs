//! Running this same binary, as a host or a workflow would.

use std::process::Command;

use serde_json::{Value, json};

use crate::settings::Globals;

/// The store is named in the environment, because a URL may hold a password.
pub fn own_command(globals: &Globals, arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap_or_default());
    let settings = [
        ("KEEPSAKE_HOME", &globals.home),
        ("KEEPSAKE_DB", &globals.db),
        ("KEEPSAKE_URL", &globals.url),
        ("KEEPSAKE_SPACE", &globals.space),
    ];
    for (name, value) in settings {
        command.env(name, value.as_deref().unwrap_or_default());
    }
    if let Some(file) = &globals.credentials {
        command.arg("--credentials").arg(file);
    }
    command.args(arguments);
    command
}

/// An MCP client's opening, then a call to each tool.
pub fn mcp_input(calls: &[(&str, Value)]) -> String {
    let client = json!({"name": "keepsake", "version": "1"});
    let hello = json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client});
    let mut messages = vec![json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})];
    if !calls.is_empty() {
        messages.push(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    }
    for (id, (name, arguments)) in (1..).zip(calls) {
        let params = json!({"name": name, "arguments": arguments});
        messages.push(json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
    }
    messages.iter().map(|message| format!("{message}\n")).collect()
}
