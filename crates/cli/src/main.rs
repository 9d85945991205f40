//! The `keepsake` binary: the command line, the MCP server and the HTTP service, all thin layers over the engine.

mod app;
mod args;
mod blocking;
mod brief;
mod commands;
mod config;
mod console;
mod hook;
mod hosts;
mod http;
mod mcp;
mod output;
mod progress;
mod settings;
mod setup;
mod subprocess;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tracing::Level;

use args::{Action, Cli, Command};

fn main() -> ExitCode {
    let Cli { globals, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if must_not_fail() => {
            drop(error.print());
            return ExitCode::SUCCESS;
        }
        Err(error) => error.exit(),
    };
    let usual_level = if matches!(command, Command::Serve(_)) { Level::INFO } else { Level::WARN };
    output::log_to_stderr(
        std::env::var("KEEPSAKE_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(usual_level),
    );
    let as_json = globals.json || matches!(command, Command::Action(Action::Api(_)));
    let globals = globals.without_blanks();
    globals.guard_home();
    command.run(globals).map_or_else(|failure| failure.report(as_json), |()| ExitCode::SUCCESS)
}

/// A host takes a hook's exit code 2, which is also that of bad usage, as an order to block the prompt.
fn must_not_fail() -> bool {
    let cli = Cli::command();
    let command = std::env::args_os().skip(1).find(|word| cli.find_subcommand(word).is_some());
    command.is_some_and(|command| command == "hook" || command == "probe")
}
