//! `sync`, with Engram's flags and in its words.

use clap::Args;
use keepsake_engine::{self as engine, Error, Imported};

use super::transfer::describe;
use crate::app::App;
use crate::compat;
use crate::output::CommandResult;

#[derive(Args)]
pub struct SyncArgs {
    /// Count the chunks that have not been imported
    #[arg(long, conflicts_with = "import")]
    status: bool,
    /// Import them, leaving out personal and global notes, and other repositories' projects
    #[arg(long)]
    import: bool,
    /// With --import: leave nothing out
    #[arg(long)]
    all: bool,
}

impl SyncArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let path = compat::chunks_folder(app.project.as_ref().ok().map(|project| project.root()));
        let status = app.run(engine::SyncStatus { path: path.clone() })?;
        if self.status {
            return app.show(&status, |status| describe_status(app, status.listed, status.pending));
        }
        if !self.import {
            return Err(Error::invalid("Keepsake reads Engram's chunks, and does not write them")
                .with_next("Use --status or --import. To share a space, use `keepsake export`, or a server.")
                .into());
        }
        if status.pending == 0 && (!self.all || status.listed == 0) {
            return app.show(&Imported::default(), |_| "There are no new chunks to import.\n".into());
        }
        let imported = app.run(engine::Import { path, stay_in_project: !self.all, ..Default::default() })?;
        app.show(&imported, |imported| describe(app, imported, "Imported"))
    }
}

fn describe_status(app: &App, listed: usize, pending: usize) -> String {
    let local = listed - pending;
    let mut text =
        format!("Sync status:\n  Local chunks: {local}\n  Remote chunks: {listed}\n  Pending import: {pending}\n");
    if pending > 0 {
        text += &format!("Next: {}\n", app.command("sync --import"));
    }
    text
}
