//! `share`, and what other commands say of a note that has been shared.

use clap::Args;
use keepsake_engine::{self as engine, ShareOutcome, Shared, SharedNote};

use crate::app::App;
use crate::brief::changes;
use crate::notes::shared_as;
use crate::output::{CommandResult, count, shell_word};

#[derive(Args)]
pub struct ShareArgs {
    /// The notes' ids or keys
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

impl ShareArgs {
    pub fn run(self, app: &App) -> CommandResult {
        app.show(&app.run(engine::Share { ids: self.ids })?, |shared| describe(app, shared))
    }
}

fn describe(app: &App, shared: &Shared) -> String {
    let mut text: String = shared.documents.iter().map(|document| describe_one(app, document)).collect();
    if shared.documents.iter().any(|document| document.is_ignored) {
        text += "Git ignores that folder, so your team will not get them. Take it out of the ignore rules.\n";
    } else if shared.documents.iter().any(|document| document.outcome != ShareOutcome::Unchanged) {
        text += "Read them over, and commit them.\n";
    }
    text
}

fn describe_one(app: &App, document: &SharedNote) -> String {
    let SharedNote { note_id, id, path, .. } = document;
    let mut text = match document.outcome {
        ShareOutcome::Created => format!("Shared {note_id} as {id}, in {path}\n"),
        ShareOutcome::Updated => format!("Updated {id} from {note_id}, in {path}\n"),
        _ => return format!("{note_id} is shared already, as {id}\n"),
    };
    if document.removed > 0 {
        text += &format!(
            "  Private text, credentials or local paths were left out in {}.\n",
            count(document.removed, "place")
        );
    }
    if let Some(flag) = changes::flag(&document.file_premises) {
        text +=
            &format!("  {flag}. If it still holds: {}\n", app.command(&format!("reaffirm {}", shell_word(note_id))));
    }
    text
}

/// For a note that has just been reworded.
pub(super) fn document_behind(app: &App, id: &str) -> String {
    match shared_as(&app.call(), id).filter(|document| document.is_note_changed) {
        Some(document) if document.is_document_changed => {
            format!("Its document {} says something else.\n", document.id)
        }
        Some(document) => {
            let share = app.command(&format!("share {}", shell_word(id)));
            format!("Its document {} does not have this change. To update it: {share}\n", document.id)
        }
        None => String::new(),
    }
}

/// For a note that is retracted or erased.
pub(super) fn document_left(app: &App, id: &str) -> String {
    let Some(document) = shared_as(&app.call(), id) else { return String::new() };
    let delete = app.command(&format!("docs delete {}", shell_word(&document.id)));
    format!("It was shared as {}, which stays in the repository. To remove that: {delete}\n", document.id)
}
