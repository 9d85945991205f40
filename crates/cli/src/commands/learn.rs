//! `learn`, and the review of what it proposes.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use keepsake_engine::internal::preview;
use keepsake_engine::{self as engine, Learned, ProposalList, ProposalState, ProposalView, Result, Reviewal};

use crate::app::App;
use crate::config::PROPOSAL_KINDS;
use crate::environment::machine;
use crate::input::{choice, json_object_or_file, spool_stdin, take_stdin};
use crate::output::{CommandError, CommandResult, joined, json_name, warn};

#[derive(Subcommand)]
pub enum LearnCommand {
    /// Read in your agents' history, and propose what its events prove
    Learn(LearnArgs),
    /// Show what waits for review, each as a diff beside its evidence
    Proposals {
        /// proposed, quarantined, approved or rejected [default: the first two]
        #[arg(long, value_parser = choice::<ProposalState>)]
        state: Option<ProposalState>,
        /// From 1 to 1000 [default: 100]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// Go on after this proposal
        #[arg(long, value_name = "ID")]
        cursor: Option<String>,
    },
    /// Make a proposal's changes
    Approve {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Approve it although it is quarantined
        #[arg(long)]
        force: bool,
    },
    /// Turn a proposal down, for good
    Reject {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

#[derive(Args, Default)]
pub struct LearnArgs {
    /// Transcripts, or folders of them; - is standard input [default: every host's history on this machine]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Labels for one transcript's tool calls, from which its procedure is proposed
    #[arg(long, value_name = "JSON|FILE")]
    labels: Option<String>,
    /// Do not ask the model that config.toml names for labels
    #[arg(long)]
    no_model: bool,
    /// Kinds to approve without review: fix, correction, learning, procedure [default: those in config.toml]
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    #[arg(ignore_case = true, hide_possible_values = true, value_parser = PROPOSAL_KINDS)]
    approve: Option<Vec<String>>,
}

impl LearnCommand {
    pub fn run(self, app: &App) -> CommandResult {
        match self {
            Self::Learn(command) => command.run(app),
            Self::Proposals { state, limit, cursor } => {
                app.show(&app.run(engine::Proposals { state, limit, cursor })?, |list| listing(app, list, state))
            }
            Self::Approve { ids, force } => {
                for id in ids {
                    app.show(&app.run(engine::Approve { id, force })?, describe_review)?;
                }
                Ok(())
            }
            Self::Reject { ids } => {
                for id in ids {
                    app.show(&app.run(engine::Reject { id })?, describe_review)?;
                }
                Ok(())
            }
        }
    }
}

/// What `learn` does with no arguments.
pub fn everything(app: &App) -> Result<Learned> {
    LearnArgs::default().learn(app)
}

impl LearnArgs {
    fn run(self, app: &App) -> CommandResult {
        let learned = self.learn(app)?;
        app.show(&learned, |learned| super::learned::report(app, learned))?;
        if learned.failed.is_empty() { Ok(()) } else { Err(CommandError::Partial) }
    }

    /// Warns of each transcript that it could not read.
    fn learn(mut self, app: &App) -> Result<Learned> {
        let config = app.globals.config()?;
        let machine = machine().filter(|_| self.paths.is_empty());
        let reads_stdin = take_stdin(&mut self.paths);
        let mut learned = app.run(engine::Learn {
            machine,
            paths: self.paths,
            by_project: app.globals.space.is_none(),
            labels: self.labels.map(json_object_or_file).transpose()?,
            piped: if reads_stdin { Some(spool_stdin()?) } else { None },
            labeller: if self.no_model { None } else { config.learn.labeller()? },
            except_folders: config.disabled_folders(),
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
    for kept in learned.transcripts.iter_mut().map(|one| &mut one.kept) {
        if let Some(stray) = learned.strays.iter().find(|stray| stray.id == kept.space_id) {
            kept.space_id.clone_from(&stray.belongs_in);
        }
    }
}

fn describe(ProposalView { proposal, diffs, outdated, .. }: &ProposalView) -> String {
    let labels = [
        Some(preview(&proposal.kind, 40)),
        (!proposal.is_waiting()).then(|| proposal.state.as_str().to_owned()),
        (proposal.state == ProposalState::Quarantined)
            .then(|| format!("QUARANTINED: {}", proposal.quarantine_reasons.join(", "))),
        outdated.then(|| "OUTDATED: a note has changed since".into()),
    ];
    let mut text = format!("[{}] {}\n{}\n", proposal.id, joined(labels, ", "), preview(&proposal.reason, 400));
    for (change, diff) in proposal.changes.iter().zip(diffs) {
        if let Some(id) = &change.target_id {
            text += &format!("{} {}\n", json_name(&change.operation), preview(id, 128));
        }
        text.extend(diff.split_inclusive('\n').filter(|line| !line.starts_with("@@")));
        text.extend(change.file_pins.iter().map(|pin| format!("  pinned to {}\n", preview(&pin.path, 200))));
    }
    for citation in &proposal.citations {
        let place = preview(citation.reference.as_deref().unwrap_or_default(), 200);
        text += &format!("  [{}] {place}\n  > {}\n", citation.source_id, citation.quote);
    }
    text + "\n"
}

fn listing(app: &App, list: &ProposalList, state: Option<ProposalState>) -> String {
    let mut text: String = list.proposals.iter().map(describe).collect();
    if let Some(id) = &list.next_cursor {
        let flag = state.map(|state| format!(" --state {}", state.as_str())).unwrap_or_default();
        text += &format!("More: {}\n", app.command(&format!("proposals{flag} --cursor {id}")));
    }
    let next = match list.waiting {
        0 => format!("Nothing waits for review. To find more: {}\n", app.command("learn")),
        waiting => {
            format!("Waiting: {waiting}. Next: {}, or {}\n", app.command("approve ID"), app.command("reject ID"))
        }
    };
    text + &next
}

fn describe_review(Reviewal { id, state, record_ids, .. }: &Reviewal) -> String {
    match state {
        ProposalState::Approved => format!("Approved {id}, which wrote {}.\n", record_ids.join(", ")),
        _ => format!("Rejected {id}. It will not be proposed again.\n"),
    }
}
