//! Changing a note that exists.

use clap::Args;
use keepsake_engine::internal::json;
use keepsake_engine::{self as engine, Error, Freshness};

use super::remember::{NoteArgs, warn_of_credential};
use crate::app::App;
use crate::brief::details::places;
use crate::input::text_or_stdin;
use crate::notes::{current, reaffirmation};
use crate::output::CommandResult;

#[derive(Args)]
pub struct ReviseArgs {
    /// The note's id or key
    id: String,
    /// The new text; - is standard input [default: unchanged]
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    /// Fail unless the note is at this version
    #[arg(long, value_name = "N")]
    expected_version: Option<i64>,
    #[command(flatten)]
    fields: NoteArgs,
}

impl ReviseArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let before = current(&app.call(), &self.id)?;
        let content = match self.text.clone() {
            Some(text) => text_or_stdin(text)?,
            None => before.content.clone(),
        };
        let record = self.fields.with(content.clone(), before.valid_time.unwrap_or_default());
        let has_only_content = json::value(&record).as_object().is_some_and(|fields| fields.len() == 1);
        if self.text.is_none() && has_only_content {
            return Err(Error::invalid("there is nothing to change")
                .with_next("Give the new text, or a flag such as --title.")
                .into());
        }
        let expected_version = self.expected_version.unwrap_or(before.version);
        let saved = app.run(engine::Revise { id: before.id, expected_version, record })?;
        warn_of_credential(app, &content, &saved.id);
        let is_stale =
            before.freshness == Freshness::Stale && current(&app.call(), &saved.id)?.freshness == Freshness::Stale;
        app.show(&saved, |saved| {
            let (advice, command) = if is_stale {
                ("It is still stale. If it now holds", "reaffirm")
            } else {
                ("See what changed", "history")
            };
            let next = app.command(&format!("{command} {}", saved.id));
            format!("Updated {} to version {}.\n{advice}: {next}\n", saved.id, expected_version + 1)
        })
    }
}

#[derive(Args)]
pub struct ReaffirmArgs {
    /// The note's id or key
    id: String,
    /// New text, if it needs any; - is standard input
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
}

impl ReaffirmArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let before = current(&app.call(), &self.id)?;
        let request = reaffirmation(&app.call(), &before)?;
        let saved = app.run(engine::Reaffirm { content: self.text.map(text_or_stdin).transpose()?, ..request })?;
        let pins = current(&app.call(), &saved.id)?.file_pins;
        let was_pinned = !before.file_pins.is_empty();
        app.show(&saved, |saved| {
            let mut text = format!("Reaffirmed {}. It is current, at version {}.\n", saved.id, before.version + 1);
            if !pins.is_empty() {
                let elsewhere = app.command(&format!("revise {} --file PATH:FROM-TO", saved.id));
                text += &format!("It is pinned to {}. To pin other lines: {elsewhere}\n", places(&pins));
            } else if was_pinned {
                text += "Its files are gone, so it is pinned to none.\n";
            }
            text
        })
    }
}

#[derive(Args)]
pub struct RetractArgs {
    /// The note's id or key
    id: String,
    /// Why, for the history
    #[arg(long, conflicts_with = "undo")]
    reason: Option<String>,
    /// Bring the note back
    #[arg(long)]
    undo: bool,
}

impl RetractArgs {
    pub fn run(self, app: &App) -> CommandResult {
        if self.undo {
            return app.show(&app.run(engine::Restore { id: self.id })?, |saved| format!("Restored {}.\n", saved.id));
        }
        app.show(&app.run(engine::Retract { id: self.id, reason: self.reason })?, |saved| {
            let undo = app.command(&format!("retract --undo {}", saved.id));
            format!("Retracted {}. Its history is kept.\nTo bring it back: {undo}\n", saved.id)
        })
    }
}

#[derive(Args)]
pub struct PinArgs {
    /// The note's id or key
    id: String,
    /// Stop showing it there
    #[arg(long)]
    undo: bool,
}

impl PinArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let verb = if self.undo { "Unpinned" } else { "Pinned" };
        let saved = app.run(engine::Pin { id: self.id, undo: self.undo })?;
        app.show(&saved, |saved| format!("{verb} {}.\nSee the brief: {}\n", saved.id, app.command("brief")))
    }
}
