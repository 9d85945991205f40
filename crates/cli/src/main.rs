//! The `keepsake` binary: the command line, the MCP server and the HTTP service, all thin layers over the engine.

mod app;
mod args;
mod blocking;
mod brief;
mod commands;
mod http;
mod mcp;
mod output;
mod progress;
mod settings;

use std::process::ExitCode;

use clap::Parser;
use tracing::Level;

use args::{Action, Cli, Command};

fn main() -> ExitCode {
    let Cli { globals, command } = Cli::parse();
    let usual_level = if matches!(command, Command::Serve(_)) { Level::INFO } else { Level::WARN };
    output::log_to_stderr(
        std::env::var("KEEPSAKE_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(usual_level),
    );
    let as_json = globals.json || matches!(command, Command::Action(Action::Api(_)));
    command.run(globals).map_or_else(|failure| failure.report(as_json), |()| ExitCode::SUCCESS)
}
