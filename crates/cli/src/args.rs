//! The command line's shape. Each command's own flags sit beside its code.

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::app::App;
use crate::commands::{add, api, browse, change, forget, remember, retrieve, spaces, transfer};
use crate::output::{self, Outcome};

/// Memory for AI agents: keeps what it is given, and answers questions with cited evidence.
#[derive(Parser)]
#[command(name = "keepsake", version, max_term_width = 110)]
#[command(
    after_help = "Try it:\n  keepsake remember \"Staging listens on port 8443\"\n  keepsake retrieve \"which port is staging on?\""
)]
pub struct Cli {
    #[command(flatten)]
    pub globals: Globals,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub struct Globals {
    /// The store [default: keepsake.db in $KEEPSAKE_HOME, or in ~/.keepsake]
    #[arg(long, global = true, env = "KEEPSAKE_DB", hide_env_values = true, value_name = "PATH")]
    pub db: Option<String>,
    /// A space's name or id [default: the project of the working directory]
    #[arg(long, global = true, env = "KEEPSAKE_SPACE", hide_env_values = true, value_name = "NAME")]
    pub space: Option<String>,
    /// Print the operation's result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Store files, folders or JSON Lines; adding them again stores only what changed
    Add(add::Add),
    /// Save a note
    Remember(remember::Remember),
    /// Answer a question with cited evidence
    Retrieve(Box<retrieve::Retrieve>),
    /// List notes and sources, newest first
    List(browse::List),
    /// Read a note or a source
    Get(browse::Get),
    /// Show the versions of a note or a file, with diffs
    History(browse::History),
    /// Write a new version of a note
    Revise(change::Revise),
    /// Confirm that a stale note still holds
    Reaffirm(change::Reaffirm),
    /// Hide a note and keep its history, or undo that
    Retract(change::Retract),
    /// Erase notes, sources or files for good, with everything that rests on them
    Forget(forget::Forget),
    /// List, create or forget spaces
    Spaces(spaces::Spaces),
    /// Write the whole space, history included, to a file
    Export(transfer::Export),
    /// Read an export into the space
    Import(transfer::Import),
    /// Run any operation, with JSON in and out
    Api(api::Api),
    /// Serve the memory tools to an agent, over MCP on standard input and output
    Mcp(crate::mcp::Mcp),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn is_long_lived(&self) -> bool {
        matches!(self, Command::Mcp(_))
    }

    pub fn run(self, app: App) -> Outcome {
        match self {
            Command::Add(command) => command.run(&app),
            Command::Remember(command) => command.run(&app),
            Command::Retrieve(command) => command.run(&app),
            Command::List(command) => command.run(&app),
            Command::Get(command) => command.run(&app),
            Command::History(command) => command.run(&app),
            Command::Revise(command) => command.run(&app),
            Command::Reaffirm(command) => command.run(&app),
            Command::Retract(command) => command.run(&app),
            Command::Forget(command) => command.run(&app),
            Command::Spaces(command) => command.run(&app),
            Command::Export(command) => command.run(&app),
            Command::Import(command) => command.run(&app),
            Command::Api(command) => command.run(&app),
            Command::Mcp(command) => command.run(app),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "keepsake", &mut script);
                output::print(&String::from_utf8_lossy(&script))
            }
        }
    }
}
