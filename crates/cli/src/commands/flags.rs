//! Flags that several commands share.

use clap::Args;
use keepsake_engine::Millis;

use crate::app::App;
use crate::input::timestamp;
use crate::output::shell_word;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Only this session
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// Only this author
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
    /// Only notes of this type
    #[arg(long = "type", value_name = "TYPE")]
    pub kind: Option<String>,
    /// Only from this time on, such as 2024-05-31 or 2024-05-31T14:30:00Z
    #[arg(long, value_name = "TIME", value_parser = timestamp)]
    pub since: Option<Millis>,
    /// Only from before this time
    #[arg(long, value_name = "TIME", value_parser = timestamp)]
    pub until: Option<Millis>,
}

#[derive(Args)]
pub struct JournalArgs {
    /// A shared journal's id, in place of your own
    #[arg(long = "journal", id = "journal", value_name = "SPACE")]
    pub id: Option<String>,
}

impl JournalArgs {
    /// A command to suggest, which stays in this journal.
    pub fn command(&self, app: &App, arguments: &str) -> String {
        let flag = self.id.as_ref().map(|id| format!(" --journal {}", shell_word(id))).unwrap_or_default();
        app.command(&format!("{arguments}{flag}"))
    }
}
