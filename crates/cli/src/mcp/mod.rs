//! MCP: the tools, and the `mcp` command that serves them on standard input and output.

mod engram;
mod local;
mod loose;
mod offered;
mod queue;
mod read;
mod remember;
mod schema;
mod server;
mod suggest;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use keepsake_engine::internal::{Connection, close_connection};
use keepsake_engine::{Code, Error, Project, Result};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;

pub use offered::{Answer, Arguments, OfferedTool};
pub use server::{Client, DISABLED, Runner, Server};

use crate::activity::now;
use crate::app::App;
use crate::compat::{self, ProjectFlag};
use crate::environment::{path_variable, variable};
use crate::hosts::Host;
use crate::output::{CommandResult, warn};
use crate::settings::Globals;
use crate::wiring::Layout;
use local::LocalRunner;

const MESSAGE_BYTES: usize = 40 << 20;

#[derive(Args)]
pub struct McpArgs {
    /// Tools and profiles, separated by commas: memory (the default), or Engram's agent, admin and all
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    tools: Vec<String>,
    /// The folder that the agent works in [default: $CLAUDE_PROJECT_DIR, or the working directory]
    #[arg(long, value_name = "PATH")]
    dir: Option<PathBuf>,
    /// The host that starts it, whose store `setup` may have chosen
    #[arg(long, ignore_case = true)]
    host: Option<Host>,
    /// Offer no tools if `setup` has given that host a server of its own
    #[arg(long, requires = "host")]
    plugin: bool,
    #[command(flatten)]
    project: ProjectFlag,
}

pub fn chosen_tools<'a>(names: impl Iterator<Item = &'a str>) -> Result<Vec<OfferedTool>> {
    let mut names: Vec<&str> = names.map(str::trim).filter(|name| !name.is_empty()).collect();
    if names.is_empty() {
        names.push(compat::default_tools());
    }
    let tools: Vec<OfferedTool> =
        OfferedTool::all().filter(|tool| names.iter().any(|name| tool.is_chosen_by(name))).collect();
    let unknown: Vec<&str> = names.into_iter().filter(|name| OfferedTool::named(name).is_empty()).collect();
    let message = format!("there is no tool or profile named {}", unknown.join(", "));
    if tools.is_empty() {
        return Err(Error::invalid(message).with_next("Use memory, agent, admin or all, or names such as mem_save."));
    }
    if !unknown.is_empty() {
        warn(&format!("warning: {message}"));
    }
    Ok(tools)
}

impl McpArgs {
    /// Also says whether Keepsake is turned off in the agent's folder.
    fn open(&self, mut globals: Globals, tools: &[OfferedTool]) -> Result<(App, bool)> {
        if let Some(host) = self.host {
            globals = globals.of_host(host);
        }
        // A host with no folder open passes its placeholder, or nothing.
        let candidates = [self.dir.clone(), path_variable("CLAUDE_PROJECT_DIR")];
        let named = candidates.into_iter().flatten().find(|folder| folder.is_dir());
        let folder = std::path::absolute(named.unwrap_or_else(|| ".".into()))?;
        let speaks_engram = tools.iter().any(|tool| matches!(tool, OfferedTool::Engram(_)));
        if let Some(space) = self.project.space(speaks_engram && globals.space.is_none())? {
            globals.space = Some(space);
        }
        let is_disabled = globals.config()?.disables(&folder);
        let host_session = variable("KEEPSAKE_SESSION_ID").or_else(|| variable("CLAUDE_CODE_SESSION_ID"));
        let options = globals.options()?.long_lived();
        let project = Project::at(&folder);
        Ok((App::new(options, globals, project, Connection::new(folder, host_session)), is_disabled))
    }

    /// Only Claude Code starts both. The others let the configured server replace a plugin's of the same name.
    fn is_second_copy(&self) -> bool {
        self.plugin
            && self.host == Some(Host::ClaudeCode)
            && Layout::of(Host::ClaudeCode).is_ok_and(|layout| layout.own_server().is_some())
    }

    pub fn run(self, globals: Globals) -> CommandResult {
        let tools = chosen_tools(self.tools.iter().map(String::as_str))?;
        let (app, is_disabled) = self.open(globals, &tools)?;
        // The engine blocks as it closes, so its last owner must be outside the runtime.
        let app = Arc::new(app);
        let tools = if self.is_second_copy() {
            Err("")
        } else if is_disabled {
            Err(DISABLED)
        } else {
            Ok(tools)
        };
        if tools.is_ok() {
            repair_index_meanwhile(Arc::clone(&app));
        }
        let server =
            Server { runner: LocalRunner { app: Arc::clone(&app), host: self.host, started_at: now() }, tools };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::from)?;
        let served = runtime.block_on(serve_on_stdio(server));
        // A read of standard input cannot be cancelled, and waiting for it could take for ever.
        runtime.shutdown_timeout(std::time::Duration::from_millis(100));
        if let Err(error) = close_connection(app.call()) {
            tracing::warn!("cannot end the session: {error}");
        }
        Ok(served?)
    }
}

/// Hooks have time for only a share of it.
fn repair_index_meanwhile(app: Arc<App>) {
    let _ = std::thread::Builder::new().spawn(move || app.call().trusting_name().repair_index());
}

async fn serve_on_stdio(server: Server<LocalRunner>) -> Result<()> {
    let (input, output) = rmcp::transport::io::stdio_pipes();
    let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(MESSAGE_BYTES);
    let cause = match server.serve(queue::Queue::new(transport)).await {
        Ok(running) => match running.waiting().await {
            Ok(_) => return Ok(()),
            Err(error) => error.to_string(),
        },
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(_) => "the client did not begin with an initialize request".to_owned(),
    };
    Err(Error::new(Code::InvalidJson, cause).with_next("Start this command from an MCP client."))
}
