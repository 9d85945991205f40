//! Flags that several commands share.

use std::ops::Range;

use clap::Args;
use keepsake_engine::internal::time;
use keepsake_engine::{Millis, Result};

use crate::app::App;
use crate::input::{STARTED, time_span};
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
    #[command(flatten)]
    pub times: TimeArgs,
}

#[derive(Args)]
pub struct TimeArgs {
    /// Only from this local time on, such as 2024-05-31, yesterday, "last week" or 3d
    #[arg(long, value_name = "TIME", value_parser = time_span)]
    since: Option<Range<Millis>>,
    /// Only from before this time
    #[arg(long, value_name = "TIME", value_parser = time_span)]
    until: Option<Range<Millis>>,
}

impl TimeArgs {
    /// Where `--since` and `--until` start.
    pub fn bounds(&self) -> Result<[Option<Millis>; 2]> {
        if let (Some(since), Some(until)) = (&self.since, &self.until) {
            time::check_bounds(since, until, STARTED.time_zone())?;
        }
        Ok([&self.since, &self.until].map(|span| span.as_ref().map(|span| span.start)))
    }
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
