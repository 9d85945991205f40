//! The `keepsake` binary: the command line and the MCP server, both thin layers over the engine.

mod app;
mod args;
mod brief;
mod commands;
mod mcp;
mod output;
mod progress;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let args::Cli { globals, command } = args::Cli::parse();
    let level = std::env::var("KEEPSAKE_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(tracing::Level::WARN);
    output::log_to_stderr(level);
    let as_json = globals.json || matches!(command, args::Command::Api(_));
    match app::App::open(globals, command.is_long_lived()).and_then(|app| command.run(app)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(as_json),
    }
}
