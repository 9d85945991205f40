//! Running this same binary, as a host or a workflow would, within a time limit.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::settings::Globals;

pub enum Stopped {
    NotStarted(std::io::Error),
    TimedOut,
}

pub struct Finished {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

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

/// `input` must be small enough for a pipe to hold.
pub fn run(mut command: Command, input: &str, limit: Duration) -> Result<Finished, Stopped> {
    let deadline = Instant::now() + limit;
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(Stopped::NotStarted)?;
    if let Some(mut stdin) = child.stdin.take() {
        let _ = stdin.write_all(input.as_bytes());
    }
    let stdout = drain(child.stdout.take());
    let stderr = drain(child.stderr.take());
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait().map_err(Stopped::NotStarted)? {
            return Ok(Finished {
                succeeded: status.success(),
                stdout: stdout.join().unwrap_or_default(),
                stderr: stderr.join().unwrap_or_default(),
            });
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let _ = child.kill();
    let _ = child.wait();
    Err(Stopped::TimedOut)
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> std::thread::JoinHandle<String> {
    std::thread::spawn(move || pipe.and_then(|pipe| std::io::read_to_string(pipe).ok()).unwrap_or_default())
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
