//! `sessions` and `why`: what was done, and which conversation did it.

use clap::Args;
use keepsake_engine::{self as engine, SessionList};

use super::flags::TimeArgs;
use crate::app::App;
use crate::brief::{Reader, conversation, story};
use crate::output::CommandResult;

#[derive(Args)]
pub struct SessionsArgs {
    #[command(flatten)]
    times: TimeArgs,
    /// Only those that edited this file, or one in this folder
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Only this host: claude-code, codex, gemini, opencode, copilot or cursor
    #[arg(long, value_name = "HOST")]
    host: Option<String>,
    /// From 1 to 1000 [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Leave out the first N
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
}

impl SessionsArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let [since, until] = self.times.bounds()?;
        let Self { file, host, limit, offset, .. } = self;
        let is_filtered = since.or(until).is_some() || file.is_some() || host.is_some();
        let list = app.run(engine::Sessions { query: None, since, until, file, host, limit, offset })?;
        app.show(&list, |SessionList { sessions, next_offset, .. }| {
            let closing = match next_offset {
                Some(offset) => format!("For more, repeat this command with --offset {offset}\n"),
                None if !sessions.is_empty() => format!("Read one: {}\n", app.command("get ID")),
                None if is_filtered => format!("No conversation matches. See them all: {}\n", app.command("sessions")),
                None => format!("No conversations yet. To read in your agents' history: {}\n", app.command("learn")),
            };
            sessions.iter().map(conversation::summary).chain([closing]).collect::<Vec<_>>().join("\n")
        })
    }
}

#[derive(Args)]
pub struct WhyArgs {
    /// A file, or lines of it, such as src/auth.rs:40-52
    #[arg(value_name = "PATH[:LINE[-LINE]]")]
    path: String,
    /// The most conversations to show, from 1 to 100 [default: 5]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl WhyArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let found = app.run(engine::WhyCode { path: self.path, limit: self.limit })?;
        // A file's story has many conversations, and is read at a glance.
        let excerpt_bytes = if found.lines.is_some() { 700 } else { 280 };
        app.show(&found, |found| story::render(found, &Reader::person(app), excerpt_bytes))
    }
}
