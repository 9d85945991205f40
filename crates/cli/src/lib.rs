//! What the `keepsake` binary runs: the command line, the MCP server and the HTTP service, all thin layers over the engine.
//!
//! The modules are listed in layers, the lowest first. Each uses only those of earlier layers.

// Foundations, which know nothing of each other.
mod blocking;
mod child;
mod environment;
mod help;
mod hosts;
mod input;
mod output;
mod progress;

// Other programs' names, and other programs as models.
mod compat;
mod headless;

// The configuration file, hosts' files, and what both servers need of HTTP.
mod config;
mod web;
mod wiring;

// The flags, the environment and that file, taken together.
mod settings;

// An engine and a space, in this process or in a child.
mod app;
mod subprocess;

// What the interfaces share: the files that hooks keep, results as people and agents read them, and how notes stand.
mod activity;
mod brief;
mod notes;

// A change that commands and tools make, and word, alike, and how the memory stands as a whole.
mod reaffirm;
mod status;

// The interfaces that stand alone.
mod console;
mod hook;
mod mcp;

// The service, which offers the console and the tools, and the set-up that registers the tools.
mod http;
mod setup;

// The other commands.
mod commands;

// The command line as a whole.
mod args;

use std::process::ExitCode;

use clap::CommandFactory;
use tracing::Level;

use args::{Cli, CliCommand, StoreCommand};

/// The exit code that clap gives too.
const BAD_USAGE: u8 = 2;

pub fn main() -> ExitCode {
    let Cli { globals, command } = match Cli::from_arguments() {
        Ok(cli) => cli,
        Err(error) if must_not_fail() => {
            let _ = error.print();
            return ExitCode::SUCCESS;
        }
        Err(error) => error.exit(),
    };
    let Some(command) = command else {
        output::warn(Cli::definition().render_help().to_string().trim_end());
        return ExitCode::from(BAD_USAGE);
    };
    output::log_to_stderr(log_level(&command));
    let as_json = globals.json || matches!(command, CliCommand::Store(StoreCommand::Api(_)));
    let globals = globals.without_blanks();
    globals.restrict_home_permissions();
    match command.run(globals) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(as_json),
    }
}

fn log_level(command: &CliCommand) -> Level {
    let default = if matches!(command, CliCommand::Serve(_)) { Level::INFO } else { Level::WARN };
    std::env::var("KEEPSAKE_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(default)
}

/// A host takes a hook's exit code 2, which is also that of bad usage, as an order to block the prompt.
fn must_not_fail() -> bool {
    let cli = Cli::command();
    let command = std::env::args_os().skip(1).find(|word| cli.find_subcommand(word).is_some());
    command.is_some_and(|command| command == "hook" || command == "probe")
}
