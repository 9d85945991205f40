//! `export` and `import`.

use std::path::PathBuf;

use clap::Args;
use keepsake_engine as engine;

use super::input::spool_stdin;
use crate::app::App;
use crate::output::{Outcome, count, joined, shell_word};

#[derive(Args)]
pub struct Export {
    /// Where to write; - is standard output
    file: PathBuf,
}

impl Export {
    pub fn run(self, app: &App) -> Outcome {
        if self.file.as_os_str() == "-" {
            return Ok(app
                .run(engine::Export { path: self.file, stream: Some(Box::new(std::io::stdout())) })
                .map(drop)?);
        }
        let path = self.file.display().to_string();
        app.show(&app.run(engine::Export { path: self.file, stream: None })?, |done| {
            let (notes, versions, sources) =
                (count(done.records, "note"), count(done.versions, "version"), count(done.sources, "source"));
            format!(
                "Exported {notes} ({versions}) and {sources} to {path}.\nRead it elsewhere: keepsake import {}\n",
                shell_word(&path)
            )
        })
    }
}

#[derive(Args)]
pub struct Import {
    /// A file that `keepsake export` wrote; - is standard input
    path: PathBuf,
}

impl Import {
    pub fn run(self, app: &App) -> Outcome {
        let piped = (self.path.as_os_str() == "-").then(spool_stdin).transpose()?;
        app.show(&app.run(engine::Import { path: self.path, piped })?, |done| {
            let (notes, versions, sources) =
                (count(done.records, "note"), count(done.versions, "version"), count(done.sources, "source"));
            let conflicts = joined(done.conflicts.iter().take(20).cloned().map(Some), " ");
            let sentences = [
                Some(format!("Imported {notes} ({versions}) and {sources} into {}.", done.space)),
                (done.already_present > 0).then(|| format!("Already there: {}.", done.already_present)),
                (done.forgotten > 0).then(|| format!("Left out because they were forgotten here: {}.", done.forgotten)),
                (!conflicts.is_empty()).then(|| {
                    format!("These notes differ here, or share a key with one here, so review them: {conflicts}.")
                }),
            ];
            format!("{}\nSee them: {}\n", joined(sentences, " "), app.command("list"))
        })
    }
}
