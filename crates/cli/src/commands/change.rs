//! Changing a note that exists.

use clap::Args;
use keepsake_engine::internal::json;
use keepsake_engine::{self as engine, Code, Error, Freshness};

use super::remember::{NoteArgs, warn_of_credential};
use super::share::{document_behind, document_left};
use crate::app::App;
use crate::input::text_or_stdin;
use crate::notes::current;
use crate::output::{CommandResult, shell_word};
use crate::reaffirm::{Reaffirmed, Reaffirming};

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
            let document = document_behind(app, &saved.id);
            format!("Updated {} to version {}.\n{advice}: {next}\n{document}", saved.id, expected_version + 1)
        })
    }
}

#[derive(Args)]
pub struct ReaffirmArgs {
    /// The note's id or key, or doc:NAME
    id: String,
    /// New text, if it needs any; - is standard input
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    /// Pin these lines, in place of the pin that they are meant for
    #[arg(long, value_name = "PATH[:FROM-TO]")]
    file: Vec<String>,
    /// Drop this pin
    #[arg(long, value_name = "PATH[:FROM-TO]")]
    unpin: Vec<String>,
}

impl ReaffirmArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let id = shell_word(&self.id);
        let other_lines = app.command(&format!("reaffirm {id} --file PATH:FROM-TO"));
        let with_commands = |error: Error| match json::value(&error)["place"].as_str() {
            Some(place) if error.code() == Code::PinLost => error.with_next(format!(
                "See what changed: {}\nPin other lines: {other_lines}\nOr drop the pin: {}",
                app.command(&format!("get {id}")),
                app.command(&format!("reaffirm {id} --unpin {}", shell_word(place))),
            )),
            _ => error,
        };
        let got = app.run(engine::Get { id: self.id.clone(), ..Default::default() })?;
        let content = self.text.map(text_or_stdin).transpose()?;
        let reaffirming = Reaffirming { id: self.id, content, files: self.file, unpin: self.unpin };
        let Reaffirmed { reply, mut text } = reaffirming.run(&app.call(), got).map_err(with_commands)?;
        if text.contains("\n>") {
            text += &format!("To pin other lines: {other_lines}\n");
        }
        app.show(&reply.result, |_| text.clone())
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
            let document = document_left(app, &saved.id);
            format!("Retracted {}. Its history is kept.\nTo bring it back: {undo}\n{document}", saved.id)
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
