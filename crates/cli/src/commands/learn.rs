//! `learn`.

use std::path::PathBuf;

use clap::Args;
use keepsake_engine::internal::resolve;
use keepsake_engine::{self as engine, Learned, Result};

use crate::app::App;
use crate::config::PROPOSAL_KINDS;
use crate::environment::machine;
use crate::headless;
use crate::input::{json_object_or_file, spool_stdin, take_stdin};
use crate::output::{CommandError, CommandResult, warn};

#[derive(Args, Default)]
pub struct LearnArgs {
    /// Transcripts, or folders of them; - is standard input [default: every host's history on this machine]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Labels for one transcript's tool calls, from which its procedure is proposed
    #[arg(long, value_name = "JSON|FILE")]
    labels: Option<String>,
    /// Ask none of the models that config.toml names
    #[arg(long)]
    no_model: bool,
    /// Say how much of the conversations a model would be sent; store and send nothing
    #[arg(long, conflicts_with_all = ["no_model", "labels"])]
    dry_run: bool,
    /// Kinds to approve without review: fix, correction, learning, procedure, decision, cause, preference, dead_end, fact [default: those in config.toml]
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    #[arg(ignore_case = true, hide_possible_values = true, value_parser = PROPOSAL_KINDS)]
    approve: Option<Vec<String>>,
}

/// What `learn --no-model` does.
pub fn everything(app: &App) -> Result<Learned> {
    LearnArgs { no_model: true, ..LearnArgs::default() }.learn(app)
}

impl LearnArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let report = if self.dry_run { super::learned::estimate } else { super::learned::report };
        let learned = self.learn(app)?;
        app.show(&learned, |learned| report(app, learned))?;
        if learned.failed.is_empty() { Ok(()) } else { Err(CommandError::Partial) }
    }

    /// Warns of each transcript that it could not read.
    fn learn(mut self, app: &App) -> Result<Learned> {
        let config = app.globals.config()?;
        let machine = machine().filter(|_| self.paths.is_empty());
        let models_folder = app.globals.home().and_then(|home| resolve(&headless::folder(&home))).ok();
        let reads_stdin = take_stdin(&mut self.paths);
        let mut learned = app.run(engine::Learn {
            machine,
            paths: self.paths,
            by_project: app.globals.space.is_none(),
            labels: self.labels.map(json_object_or_file).transpose()?,
            piped: if reads_stdin { Some(spool_stdin()?) } else { None },
            labeller: if self.no_model { None } else { config.learn.labeller()? },
            distil: !self.no_model && !self.dry_run && app.globals.distiller()?.is_some(),
            dry_run: self.dry_run,
            except_folders: config.disabled_folders().into_iter().chain(models_folder).collect(),
            approve: self.approve.unwrap_or(config.learn.approve),
            conversation: None,
            deadline: None,
        })?;
        merge_strays(app, &mut learned);
        for path in &learned.absent {
            warn(&format!("warning: {path} does not exist"));
        }
        for file in &learned.failed {
            warn(&format!("error[{}]: {}: {}\n{}", file.code, file.path, file.message, file.next));
        }
        for transcript in &learned.transcripts {
            for text in &transcript.warnings {
                warn(&format!("warning: {}: {text}", transcript.transcript));
            }
        }
        Ok(learned)
    }
}

/// Afterwards the report names only the spaces that were merged.
fn merge_strays(app: &App, learned: &mut Learned) {
    learned.strays.retain(|stray| {
        let merged = app.run_in(Some(stray.belongs_in.clone()), engine::MergeSpace { from: stray.id.clone() });
        merged
            .inspect_err(|error| {
                warn(&format!("warning: the space {} was not merged: {}", stray.name, error.message()))
            })
            .is_ok()
    });
    for kept in learned.transcripts.iter_mut().map(|one| &mut one.kept).chain(&mut learned.tidied) {
        if let Some(stray) = learned.strays.iter().find(|stray| stray.id == kept.space_id) {
            kept.space_id.clone_from(&stray.belongs_in);
        }
    }
}
