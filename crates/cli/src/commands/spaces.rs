use clap::{Args, Subcommand};
use keepsake_engine::internal::preview;
use keepsake_engine::{self as engine, Code, Error, GetSpace, SpaceSummary};

use super::forget::{pending_note, working_state};
use crate::activity::unsaved;
use crate::app::App;
use crate::output::{CommandResult, count, shell_word};

#[derive(Args)]
pub struct SpacesArgs {
    #[command(subcommand)]
    action: Option<SpacesCommand>,
}

#[derive(Subcommand)]
enum SpacesCommand {
    /// List the spaces (the default)
    List,
    /// Create an empty space
    Create { name: String },
    /// Give a space another name
    Rename {
        /// The space's name or id
        name: String,
        new_name: String,
    },
    /// Move all that one space holds into another, and remove the first
    Merge { from: String, into: String },
    /// Make a space the one for the project of the working directory
    Link {
        /// The space's name or id
        name: String,
    },
    /// Erase a whole space for good
    Forget {
        /// The space's name or id
        name: String,
        /// Really erase it. Without this, only show what it holds
        #[arg(long)]
        yes: bool,
    },
}

fn contents(summary: &SpaceSummary) -> String {
    format!("{}, {}", count(summary.records.unwrap_or(0), "note"), count(summary.sources.unwrap_or(0), "source"))
}

impl SpacesArgs {
    pub fn run(self, app: &App) -> CommandResult {
        match self.action.unwrap_or(SpacesCommand::List) {
            SpacesCommand::List => list(app),
            SpacesCommand::Create { name } => create(app, name),
            SpacesCommand::Rename { name, new_name } => {
                let receipt = app.run_in(Some(name), engine::RenameSpace { name: new_name.clone() })?;
                app.show(&receipt, |receipt| format!("Renamed {} to {}.\n", receipt.id, new_name.trim()))
            }
            SpacesCommand::Merge { from, into } => app
                .show(&app.run_in(Some(into), engine::MergeSpace { from })?, |merged| {
                    super::transfer::describe(app, merged, "Moved")
                }),
            SpacesCommand::Link { name } => link(app, name),
            SpacesCommand::Forget { name, yes } => forget(app, name, yes),
        }
    }
}

fn list(app: &App) -> CommandResult {
    app.show(&app.run(engine::Spaces { counts: true })?, |list| {
        if list.spaces.is_empty() {
            return format!("There are no spaces yet. The first write makes one: {}\n", app.command("remember TEXT"));
        }
        let here = app.run(GetSpace::default()).map(|here| here.space.id).ok();
        let mut text = String::new();
        for one in &list.spaces {
            let mark = if Some(&one.space.id) == here.as_ref() { '*' } else { ' ' };
            text += &format!("{mark} {}  {}  ({})\n", one.space.id, preview(&one.space.name, 256), contents(one));
        }
        text + "Use one with --space NAME. A * marks the one in use here.\n"
    })
}

fn create(app: &App, name: String) -> CommandResult {
    // The operation lets names repeat, but here a repeat would only make --space ambiguous.
    if app.run_in(Some(name.clone()), GetSpace::default()).is_ok() {
        return Err(Error::new(Code::AlreadyExists, format!("a space named {name} exists"))
            .with_next("Use it with --space.")
            .into());
    }
    let receipt = app.run(engine::CreateSpace { name: name.clone() })?;
    app.show(&receipt, |receipt| format!("Created {}. Use it with --space {}\n", receipt.id, shell_word(&name)))
}

fn link(app: &App, name: String) -> CommandResult {
    let project = app.project.clone()?;
    // A submodule leaves its superproject's space, which stays in use.
    let project = project.submodules().first().unwrap_or(&project).clone();
    let before = app.call().to(engine::Target::Project(project)).run(GetSpace::default()).ok();
    app.show(&app.run_in(Some(name.clone()), engine::LinkSpace {})?, |linked| {
        let mut text = format!("This project now uses {name}.\n");
        if let Some(before) = before
            && before.space.id != linked.id
        {
            let merge = app.command(&format!("spaces merge {} {}", before.space.id, linked.id));
            text += &format!("What it saved so far is still in {}. To bring that along: {merge}\n", before.space.name);
        }
        text
    })
}

fn forget(app: &App, name: String, confirmed: bool) -> CommandResult {
    unsaved::deliver(app)?;
    let summary = app.run_in(Some(name), GetSpace { counts: true })?;
    let space = &summary.space;
    let request = engine::Forget {
        all: true,
        expected_generation: Some(space.generation),
        dry_run: !confirmed,
        ..Default::default()
    };
    app.show(&app.run_in(Some(space.id.clone()), request)?, |forgotten| {
        let what = format!("{} ({}).\n{}", space.name, contents(&summary), working_state(forgotten));
        if confirmed {
            format!("Erased {what}{}", pending_note(forgotten))
        } else {
            let command = app.command(&format!("spaces forget {} --yes", space.id));
            format!("Would erase {what}To erase it for good: {command}\n")
        }
    })
}
