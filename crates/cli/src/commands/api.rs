use clap::Args;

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
        let reply = app.call().request(json_object(self.request)?)?;
        output::print_json(&reply.result)
    }
}
