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
    globals.credentials.iter().for_each(|file| _ = command.arg("--credentials").arg(file));
    command.args(arguments).envs(settings.map(|(name, value)| (name, value.clone().unwrap_or_default())));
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
    child.stdin.take().into_iter().for_each(|mut stdin| drop(stdin.write_all(input.as_bytes())));
    let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait().map_err(Stopped::NotStarted)? {
            let [stdout, stderr] = [stdout, stderr].map(|reader| reader.join().unwrap_or_default());
            return Ok(Finished { succeeded: status.success(), stdout, stderr });
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    drop((child.kill(), child.wait()));
    Err(Stopped::TimedOut)
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> std::thread::JoinHandle<String> {
    std::thread::spawn(move || pipe.and_then(|pipe| std::io::read_to_string(pipe).ok()).unwrap_or_default())
}

/// An MCP client's opening, then a call to each tool.
pub fn mcp_input(calls: &[(&str, Value)]) -> String {
    let hello = json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "keepsake", "version": "1"}});
    let opening = [
        Some(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})),
        (!calls.is_empty()).then(|| json!({"jsonrpc": "2.0", "method": "notifications/initialized"})),
    ];
    let calls = (1..).zip(calls).map(|(id, (name, arguments))| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}}));
    opening.into_iter().flatten().chain(calls).map(|message| format!("{message}\n")).collect()
}
