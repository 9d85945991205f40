//! MCP: the tools, and the `mcp` command that serves them on standard input and output.

mod schema;
mod sequential;
mod server;
mod tools;

use std::sync::Arc;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser};
use keepsake_engine::{Code, Error, Result};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;

pub use server::{Runner, Server};
pub use tools::{Answer, Arguments, MemoryTool, TOOLS};

use crate::app::App;
use crate::blocking;
use crate::output::Outcome;

const MESSAGE_BYTES: usize = 40 << 20;

#[derive(Args)]
pub struct Mcp {
    /// Offer only these tools, separated by commas [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = PossibleValuesParser::new(TOOLS.iter().map(|tool| PossibleValue::new(tool.name).aliases(tool.alias))))]
    tools: Vec<String>,
}

impl Mcp {
    pub fn run(self, app: App) -> Outcome {
        let is_offered =
            |tool: &&MemoryTool| self.tools.is_empty() || self.tools.iter().any(|name| tool.answers_to(name));
        // The engine blocks as it closes, so its last owner must be outside the runtime.
        let app = Arc::new(app);
        let server = Server { runner: Arc::clone(&app), tools: TOOLS.iter().filter(is_offered).collect() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::from)?;
        let served = runtime.block_on(async {
            let (input, output) = rmcp::transport::io::stdio_pipes();
            let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(MESSAGE_BYTES);
            match server.serve(sequential::Sequential::new(transport)).await {
                Ok(running) => running.waiting().await.map(drop).map_err(|error| error.to_string()),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(_) => Err("the client did not begin with an initialize request".to_owned()),
            }
        });
        // A read of standard input cannot be cancelled, and waiting for it could take for ever.
        runtime.shutdown_timeout(std::time::Duration::from_millis(100));
        Ok(served.map_err(|cause| {
            Error::new(Code::InvalidJson, cause).with_next("Start this command from an MCP client.")
        })?)
    }
}

impl Runner for Arc<App> {
    async fn run(&self, tool: &'static MemoryTool, arguments: Arguments) -> Result<Answer> {
        let app = Arc::clone(self);
        blocking::run(move || (tool.call)(app.call(), arguments)).await
    }
}
