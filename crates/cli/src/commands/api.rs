use clap::Args;
use keepsake_engine::internal::{json, parse};
use keepsake_engine::{Code, Error};

use super::input::text_or_stdin;
use crate::app::App;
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
        let request = serde_json::from_str::<serde_json::Map<_, _>>(&text_or_stdin(self.request)?);
        let request = request
            .map_err(|error| Error::new(Code::InvalidJson, format!("the request is not a JSON object: {error}")))?;
        output::print(&(json::compact(&app.request(parse(request.into())?)?.result) + "\n"))
    }
}
