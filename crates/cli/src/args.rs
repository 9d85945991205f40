//! The command line's shape. Each command's own flags sit beside its code.

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use keepsake_engine::{Code, Error};

use crate::app::App;
use crate::commands::{
    access, add, api, browse, change, copy, docs, doctor, embeddings, forget, graph, learn, probe, recipes, remember,
    retrieve, spaces, sync, tasks, transfer, watches,
};
use crate::help;
use crate::output::{self, Outcome};
use crate::settings::{Globals, Store};

/// Memory for AI agents: keeps what it is given, and answers with cited evidence.
#[derive(Parser)]
#[command(name = "keepsake", version, max_term_width = 110)]
pub struct Cli {
    #[command(flatten)]
    pub globals: Globals,
    #[command(subcommand)]
    pub command: Option<Command>,
}

impl Cli {
    /// The derived definition, with the overview as its help.
    pub fn definition() -> clap::Command {
        let cli = Self::command();
        let overview = help::overview(&cli);
        cli.override_help(overview)
    }

    pub fn from_arguments() -> Result<Self, clap::Error> {
        Self::from_arg_matches_mut(&mut Self::definition().try_get_matches()?)
    }
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Action(Action),
    /// Serve the memory tools over MCP, on standard input and output
    Mcp(crate::mcp::Mcp),
    /// Serve HTTP and MCP to holders of a token
    Serve(crate::http::Serve),
    /// Open the console, to see and review what is remembered
    Ui(crate::console::Ui),
    /// Connect a coding agent: add the MCP server, hooks and a skill
    Setup(crate::setup::Setup),
    /// Turn hooks and tools off for this repository
    Disable,
    /// Turn them on again
    Enable,
    /// Answer one of a host's events, given on standard input; always exits 0
    Hook(crate::hook::Hook),
    /// Say quickly whether memory can be trusted now
    #[command(after_help = "It writes nothing, and always exits 0.")]
    Probe,
    /// Print an id for the store
    InstanceId,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// The commands that do one thing in the store, and exit.
#[derive(Subcommand)]
pub enum Action {
    /// Store files, folders or JSON Lines, or what has changed in them
    Add(add::Add),
    /// Save a note
    Remember(remember::Remember),
    /// Answer a question with cited evidence
    #[command(visible_alias = "search")]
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
    /// Show a note at the start of every conversation, or undo that
    Pin(change::Pin),
    /// Erase notes, sources or files for good, and what rests on them
    Forget(forget::Forget),
    /// List, create, rename, merge, link or forget spaces
    Spaces(spaces::Spaces),
    /// Write the space, or every space, to a file, history included
    Export(transfer::Export),
    /// Read an export, or another memory tool's data
    Import(transfer::Import),
    /// Copy the store into a new file, while others go on writing
    Backup(copy::Backup),
    /// Copy the store into an empty database, and verify the copy
    Migrate(copy::Migrate),
    /// Count or import the chunks in the repository's .engram folder
    Sync(sync::Sync),
    /// Work with documents: Markdown that people edit and git carries
    Docs(Box<docs::Docs>),
    /// Work with the belief graph: items, edges, intents and tasks
    #[command(subcommand)]
    Graph(graph::Command),
    /// Search by meaning too, with a small local model
    #[command(subcommand)]
    Embeddings(embeddings::Command),
    /// Show what a new conversation here is told
    Brief,
    /// Check the store, the sessions and each host's hooks
    Doctor(doctor::Doctor),
    /// Run any operation, with JSON in and out
    Api(api::Api),
    #[command(flatten)]
    Learning(learn::Command),
    #[command(flatten)]
    Tasks(tasks::Command),
    #[command(flatten)]
    Recipes(recipes::Command),
    #[command(flatten)]
    Watches(watches::Command),
    #[command(flatten)]
    Access(access::Command),
}

impl Command {
    pub fn run(self, globals: Globals) -> Outcome {
        match self {
            // Its --credentials is the file to write, not a token for a server.
            Command::Action(Action::Access(access::Command::Init(_)))
                if matches!(globals.store()?, Store::Server(_)) =>
            {
                let error = Error::new(Code::LocalOnly, "a token is issued on the store itself, not through a server");
                Err(error.with_next("Name the store with --db.").into())
            }
            Command::Action(action) => action.run(&App::open(globals)?),
            Command::Mcp(command) => command.run(globals),
            Command::Ui(command) => command.run(globals),
            Command::Setup(command) => command.run(&globals),
            Command::Disable => crate::commands::switch::run(&globals, false),
            Command::Enable => crate::commands::switch::run(&globals, true),
            Command::Hook(command) => command.run(globals),
            Command::Probe => probe::run(&globals),
            Command::InstanceId => output::print(&(globals.instance_id()? + "\n")),
            Command::Serve(command) => command.run(&globals),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "keepsake", &mut script);
                output::print(&String::from_utf8_lossy(&script))
            }
        }
    }
}

impl Action {
    fn run(self, app: &App) -> Outcome {
        match self {
            Action::Add(command) => command.run(app),
            Action::Remember(command) => command.run(app),
            Action::Retrieve(command) => command.run(app),
            Action::List(command) => command.run(app),
            Action::Get(command) => command.run(app),
            Action::History(command) => command.run(app),
            Action::Revise(command) => command.run(app),
            Action::Reaffirm(command) => command.run(app),
            Action::Retract(command) => command.run(app),
            Action::Forget(command) => command.run(app),
            Action::Spaces(command) => command.run(app),
            Action::Export(command) => command.run(app),
            Action::Import(command) => command.run(app),
            Action::Backup(command) => command.run(app),
            Action::Migrate(command) => command.run(app),
            Action::Pin(command) => command.run(app),
            Action::Sync(command) => command.run(app),
            Action::Graph(command) => command.run(app),
            Action::Docs(command) => command.run(app),
            Action::Embeddings(command) => command.run(app),
            Action::Brief => browse::brief(app),
            Action::Doctor(command) => command.run(app),
            Action::Api(command) => command.run(app),
            Action::Learning(command) => command.run(app),
            Action::Tasks(command) => command.run(app),
            Action::Recipes(command) => command.run(app),
            Action::Watches(command) => command.run(app),
            Action::Access(command) => command.run(app),
        }
    }
}
