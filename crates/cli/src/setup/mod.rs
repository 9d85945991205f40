//! `setup`, which connects a host to Keepsake.

mod edit;
mod layout;
mod register;

use std::time::Duration;

use clap::Args;
use keepsake_engine::{Code, Engine, Error, Result, Spaces, Target};
use serde_json::json;

use crate::compat;
use crate::hosts::Host;
use crate::mcp::chosen_tools;
use crate::output::{self, CommandResult, printable};
use crate::settings::{Globals, StoreLocation};
use crate::subprocess::{self, mcp_input, own_command};
pub use edit::{FileEdit, unexpected};
use layout::{Layout, hook_entry, server_entry};

const SKILL: &str = include_str!("SKILL.md");

#[derive(Args)]
pub struct SetupArgs {
    #[arg(ignore_case = true)]
    host: Host,
    /// The tools to offer, as for `mcp`: memory,agent adds Engram's [default: those offered so far, or memory]
    #[arg(long, value_name = "LIST")]
    tools: Option<String>,
    /// Have the hooks learn from each conversation as it goes (Claude Code and Codex) [default: as set up so far]
    #[arg(long)]
    learn: bool,
    /// Have them stop
    #[arg(long, conflicts_with = "learn")]
    no_learn: bool,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Take out what setup put in. Stored memory is kept
    #[arg(long)]
    remove: bool,
}

impl SetupArgs {
    pub fn run(self, globals: &Globals) -> CommandResult {
        let home =
            std::env::home_dir().ok_or_else(|| Error::invalid("there is no home folder").with_next("Set HOME."))?;
        if self.learn && !matches!(self.host, Host::ClaudeCode | Host::Codex) {
            let error = Error::invalid(format!("Keepsake cannot read the transcripts of {}", self.host.name()));
            return Err(error.with_next("Leave out --learn.").into());
        }
        if let Some(list) = &self.tools {
            chosen_tools(list.split(','))?;
        }
        let layout = Layout::of(self.host, &home);
        // Every file is read, and the binary tried, before any is written.
        let flags = if self.remove { Vec::new() } else { store_flags(globals)? };
        let mut edits = self.plan(&layout, &flags)?;
        let hooks_are_off =
            edits.iter().filter_map(FileEdit::settings).any(|settings| settings["disableAllHooks"] == true);
        edits.retain(FileEdit::has_changes);
        let connects = !self.remove && !self.dry_run;
        if connects {
            round_trip(globals, self.host)?;
        }
        if !self.dry_run {
            for edit in &edits {
                edit.apply()?;
            }
        }

        let first = if hooks_are_off { "Take disableAllHooks out of the settings, or no hook will run. " } else { "" };
        let left_to_do = connects.then(|| format!("{first}{}", layout.left_to_do));
        if globals.json { self.report_as_json(&edits, left_to_do) } else { self.report(&edits, left_to_do) }
    }

    fn report_as_json(&self, edits: &[FileEdit], left_to_do: Option<String>) -> CommandResult {
        let changes: Vec<_> =
            edits.iter().map(|edit| json!({"path": edit.path.to_string_lossy(), "diff": edit.diff()})).collect();
        let report =
            json!({"host": self.host.name(), "dry_run": self.dry_run, "changes": changes, "left_to_do": left_to_do});
        output::print(&format!("{report}\n"))
    }

    fn report(&self, edits: &[FileEdit], left_to_do: Option<String>) -> CommandResult {
        let mut text: String = edits.iter().map(|edit| self.describe(edit)).collect();
        if edits.is_empty() {
            text += "There was nothing to change.\n";
        } else if self.dry_run {
            text += "Nothing was changed. Run it again without --dry-run.\n";
        }
        if let Some(step) = left_to_do {
            text += "Round trip: a note saved over MCP, in a scratch store, came back in a search and in a brief.\n";
            text += &format!("Left to do: {step}\n");
        }
        output::print(&printable(&text))
    }

    fn describe(&self, edit: &FileEdit) -> String {
        let (done, planned) = match (&edit.before, &edit.after) {
            (None, _) => ("Created", "Would create"),
            (_, None) => ("Removed", "Would remove"),
            _ => ("Changed", "Would change"),
        };
        let verb = if self.dry_run { planned } else { done };
        let detail = if edit.path.ends_with("SKILL.md") {
            "  (a skill that teaches the workflow)\n".into()
        } else {
            edit.diff()
        };
        format!("{verb} {}\n{detail}", edit.path.display())
    }

    fn plan(&self, layout: &Layout, flags: &[String]) -> Result<Vec<FileEdit>> {
        let binary = std::env::current_exe()?.to_string_lossy().into_owned();
        let mut server_file = FileEdit::of(layout.server_file.clone())?;
        self.edit_server(&mut server_file, layout.servers, &binary, flags)?;
        let mut edits = vec![server_file];
        if let Some((path, events)) = &layout.hooks {
            // Gemini CLI keeps both in one file.
            if *path != layout.server_file {
                edits.push(FileEdit::of(path.clone())?);
            }
            let last = edits.len() - 1;
            self.edit_hooks(&mut edits[last], events, &binary, flags)?;
        }
        let mut skill = FileEdit::of(layout.skills.join("keepsake").join("SKILL.md"))?;
        skill.after = if self.remove { None } else { Some(SKILL.into()) };
        edits.push(skill);
        Ok(edits)
    }

    fn edit_server(&self, file: &mut FileEdit, servers: &str, binary: &str, flags: &[String]) -> Result<()> {
        let tools =
            self.tools.clone().or_else(|| register::tools_offered(file, servers)).or_else(compat::tools_to_register);
        let mut flags = flags.to_vec();
        if let Some(list) = tools {
            flags.insert(0, format!("--tools={list}"));
        }
        let entry = if self.remove { None } else { Some(server_entry(self.host, binary, &flags)) };
        match self.host {
            Host::Codex => file.toml(|document| register::server_in_toml(document, servers, entry.as_ref())),
            _ => file.json(|root| register::server_in_json(root, servers, entry.as_ref())),
        }
    }

    fn edit_hooks(&self, file: &mut FileEdit, events: &[&str], binary: &str, flags: &[String]) -> Result<()> {
        let learning_hook = format!(" hook {} --learn", self.host.name());
        let learned_so_far =
            file.settings().is_some_and(|settings| settings["hooks"].to_string().contains(&learning_hook));
        let mut flags = flags.to_vec();
        if self.learn || (learned_so_far && !self.no_learn) {
            flags.insert(0, "--learn".into());
        }
        let entry = hook_entry(self.host, binary, &flags);
        file.json(|root| register::hooks(root, self.host, events, &entry, !self.remove))
    }
}

/// Hosts pass on few variables, so a store that one of them names is written out as a flag.
fn store_flags(globals: &Globals) -> Result<Vec<String>> {
    if globals.space.is_some() {
        return Err(Error::invalid("a host is set up for every project, and each has its own space")
            .with_next("Leave out --space and KEEPSAKE_SPACE. `keepsake spaces link` gives a project another space."));
    }
    let mut flags = Vec::new();
    if globals.home.is_some() {
        flags.extend(["--home".into(), globals.home()?.display().to_string()]);
    }
    if let (Some(url), None) = (&globals.url, &globals.db) {
        let file = globals.credentials_file()?.ok_or_else(|| {
            Error::invalid("a token is not written into a host's settings")
                .with_next("Name its file with --credentials.")
        })?;
        flags.extend(["--url".into(), url.clone(), "--credentials".into(), file.display().to_string()]);
    } else if let Some(file) = globals.credentials_file()?
        && globals.credentials.is_some()
    {
        flags.extend(["--credentials".into(), file.display().to_string()]);
    }
    if globals.db.is_none() {
        return Ok(flags);
    }
    match globals.store()? {
        StoreLocation::File(path) => flags.extend(["--db".into(), path.display().to_string()]),
        StoreLocation::Postgres(_) => {
            let next = format!(
                "Put db = \"URL\" in {}, and run this without --db or KEEPSAKE_DB.",
                globals.config_file()?.display()
            );
            return Err(Error::invalid(
                "a database's URL may hold a password, so it is not written into a host's settings",
            )
            .with_next(next));
        }
        StoreLocation::Server(_) => {}
    }
    Ok(flags)
}

/// Checks that the real store opens, and that this binary saves and recalls in a scratch one.
fn round_trip(globals: &Globals, host: Host) -> Result<()> {
    const NOTE: &str = "The round trip reached the lighthouse";
    Engine::open(globals.options()?).call(Target::None).run(Spaces::default())?;
    let scratch = tempfile::tempdir()?;
    let scratch = Globals {
        home: Some(scratch.path().display().to_string()),
        db: Some(scratch.path().join("check.db").display().to_string()),
        space: Some("check".into()),
        ..Globals::default()
    };
    let calls = mcp_input(&[
        ("memory_remember", json!({ "content": NOTE })),
        ("memory_retrieve", json!({"task": "lighthouse"})),
    ]);
    let start = json!({"hook_event_name": "SessionStart", "session_id": "check"}).to_string();
    for (arguments, input) in [(&["mcp"][..], calls), (&["hook", host.name()], start)] {
        let cause = match subprocess::run(own_command(&scratch, arguments), &input, Duration::from_secs(20)) {
            Ok(finished) if finished.stdout.contains(NOTE) => continue,
            Ok(finished) => finished.stderr,
            Err(_) => "it did not finish".into(),
        };
        let message = format!("`keepsake {}` failed its round trip: {}", arguments[0], cause.trim());
        return Err(Error::new(Code::Internal, message));
    }
    Ok(())
}
