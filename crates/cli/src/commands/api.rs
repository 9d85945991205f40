use clap::Args;
use keepsake_engine::Request;

use crate::activity::unsaved;
use crate::app::App;
use crate::input::json_object;
use crate::output::{self, CommandResult};

#[derive(Args)]
#[command(after_help = "List the operations:\n  keepsake api '{\"operation\": \"capabilities\"}'")]
pub struct ApiArgs {
    /// {"operation", "input", "id", "space_id", "key"}; - is standard input
    #[arg(value_name = "JSON")]
    request: String,
}

impl ApiArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let request: Request = json_object(self.request)?;
        if request.operation == "forget" {
            unsaved::deliver(app)?;
        }
        let reply = app.call().request(request)?;
        output::print_json(&reply.result)
    }
}
