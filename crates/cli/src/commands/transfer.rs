//! `export` and `import`.

use std::path::PathBuf;

use clap::Args;
use keepsake_engine::internal::preview;
use keepsake_engine::{self as engine, Imported};

use crate::app::App;
use crate::input::spool_stdin;
use crate::output::{Outcome, count, joined, shell_word};

#[derive(Args)]
pub struct Export {
    /// Where to write; - is standard output
    file: PathBuf,
    /// Every space of yours, with its tasks, and your documents, for another machine
    #[arg(long)]
    all: bool,
}

impl Export {
    pub fn run(self, app: &App) -> Outcome {
        if self.file.as_os_str() == "-" {
            return Ok(app
                .run(engine::Export { path: self.file, all: self.all, stream: Some(Box::new(std::io::stdout())) })
                .map(drop)?);
        }
        let path = self.file.display().to_string();
        app.show(&app.run(engine::Export { path: self.file, all: self.all, stream: None })?, |done| {
            let (notes, versions, sources) =
                (count(done.records, "note"), count(done.versions, "version"), count(done.sources, "source"));
            let spaces = if self.all { format!(" in {}", count(done.spaces, "space")) } else { String::new() };
            let documents = if done.documents > 0 { format!(", with {},", count(done.documents, "document")) } else { String::new() };
format!(
"Exported {notes} ({versions}) and {sources}{spaces}{documents} to {path}.\nRead it elsewhere: keepsake import {}\n",
                shell_word(&path)
            )
        })
    }
}

#[derive(Args)]
pub struct Import {
    /// A Keepsake or Engram export, a .engram folder, an engram.db, a memory.jsonl, Claude Code's memory folder, or a MemEX graph.json; - is standard input
    path: PathBuf,
    /// Only show what would be imported
    #[arg(long)]
    dry_run: bool,
}

impl Import {
    pub fn run(self, app: &App) -> Outcome {
        let piped = (self.path.as_os_str() == "-").then(spool_stdin).transpose()?;
        let done = app.run(engine::Import { path: self.path, piped, dry_run: self.dry_run, stay_in_project: false })?;
        app.show(&done, |done| describe(app, done, if done.dry_run { "Would import" } else { "Imported" }))
    }
}

pub fn describe(app: &App, done: &Imported, verb: &str) -> String {
    const NAMED_ROWS: usize = 5;
    let (notes, versions, sources) =
        (count(done.records, "note"), count(done.versions, "version"), count(done.sources, "source"));
    let into = if done.space.is_empty() { String::new() } else { format!(" into {}", done.space) };
    let conflicts = joined(done.conflicts.iter().take(20).cloned().map(Some), " ");
    let sentences = [
        Some(format!("{verb} {notes} ({versions}) and {sources}{into}.")),
        (done.sessions + done.relations > 0).then(|| {
            format!("With them: {} and {}.", count(done.sessions, "session"), count(done.relations, "relation"))
        }),
        (done.documents > 0).then(|| format!("In the home folder: {}.", count(done.documents, "document"))),
        (done.already_present > 0).then(|| format!("Already there: {}.", done.already_present)),
        (done.forgotten > 0).then(|| format!("Left out because they were forgotten here: {}.", done.forgotten)),
        (done.erased > 0).then(|| format!("Erased here because they were forgotten there: {}.", done.erased)),
        (done.retracted > 0).then(|| format!("Retracted here because they are gone from there: {}.", done.retracted)),
        (done.redacted > 0)
            .then(|| format!("Private text and credentials were redacted in {}.", count(done.redacted, "place"))),
        (!conflicts.is_empty())
            .then(|| format!("Both sides are kept where they differ, so review these: {conflicts}.")),
    ];
    let mut by_reason = std::collections::BTreeMap::<&str, Vec<&str>>::new();
    done.left_out.iter().for_each(|one| by_reason.entry(&one.reason).or_default().push(&one.row));
    let left_out = by_reason.into_iter().map(|(reason, rows)| {
        let more =
            (rows.len() > NAMED_ROWS).then(|| format!("and {} more, which --json lists", rows.len() - NAMED_ROWS));
        let named = joined(rows.iter().take(NAMED_ROWS).map(|row| Some(preview(row, 80))).chain([more]), ", ");
        format!("Left out {} ({}): {named}\n", rows.len(), preview(reason, 200))
    });
    let is_here = app.run(engine::GetSpace::default()).is_ok_and(|here| here.space.id == done.space_id);
    let next = match done.dry_run {
        true => "Nothing was changed. Run it again without --dry-run.".to_owned(),
        false => format!("See them: {}", app.command(if is_here { "list" } else { "spaces" })),
    };
    format!("{}\n{}{next}\n", joined(sentences, " "), left_out.collect::<String>())
}
