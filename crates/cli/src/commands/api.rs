use clap::Args;

use crate::app::App;
use crate::input::json_object;
use crate::output::{self, Outcome};

#[derive(Args)]
#[command(after_help = "List the operations:\n  keepsake api '{\"operation\": \"capabilities\"}'")]
pub struct Api {
    /// {"operation", "input", "id", "space_id", "key"}; - is standard input
    #[arg(value_name = "JSON")]
    request: String,
}

impl Api {
    pub fn run(self, app: &App) -> Outcome {
        let reply = app.call().request(json_object(self.request)?)?;
        output::print_json(&reply.result)
    }
}
