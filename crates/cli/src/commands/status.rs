//! `status`: one screen on this project's memory, the hosts, what waits, and what memory did lately.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use keepsake_engine::internal::{GLOBAL_SPACE, KEPT_DAYS, preview, time};
use keepsake_engine::{
    Brief, Briefing, Entry, GetSpace, LearnCheckInstructions, Millis, MissingPath, Result, Review, ReviewKind,
    Sessions, Target,
};
use serde::Serialize;

use super::host_health::HostHealth;
use crate::activity::now;
use crate::app::App;
use crate::notes;
use crate::output::{CommandResult, count, joined};

const NOTES_NAMED: usize = 3;
const PATHS_NAMED: usize = 5;
const PAGE: usize = 1000;

#[derive(Default, Serialize)]
struct Status {
    space: String,
    /// None until something is stored.
    space_id: Option<String>,
    is_disabled: bool,
    notes: usize,
    pinned: usize,
    sources: usize,
    documents: usize,
    conversations: usize,
    hosts: Vec<HostHealth>,
    attention: Attention,
    lately: Lately,
}

#[derive(Default, Serialize)]
struct Attention {
    proposals: usize,
    /// The ids of the notes that are stale, and of the notes and documents whose files have changed.
    out_of_date: BTreeSet<String>,
    /// Each of these two is counted up to its brief's or its page's limit.
    competing: usize,
    unfinished_tasks: usize,
    /// Those that CLAUDE.md, AGENTS.md and the like name, and that are no longer there.
    missing_paths: Vec<MissingPath>,
}

#[derive(Default, Serialize)]
struct Lately {
    days: u64,
    /// How many were given anything.
    conversations: usize,
    /// The most given first.
    given: Vec<NoteUse>,
    /// The oldest first, which has had the most chances.
    never_given: Vec<NoteUse>,
}

#[derive(Serialize)]
struct NoteUse {
    id: String,
    preview: String,
    conversations: usize,
}

pub fn run(app: &App) -> CommandResult {
    app.show(&Status::gather(app)?, |status| status.to_text(app))
}

fn count_conversations(app: &App) -> Result<usize> {
    let mut total = 0;
    loop {
        let page = app.run(Sessions { limit: Some(PAGE), offset: Some(total), ..Sessions::default() })?;
        total += page.sessions.len();
        if page.next_offset.is_none() {
            return Ok(total);
        }
    }
}

impl Status {
    fn gather(app: &App) -> Result<Self> {
        let briefing = app.run(Brief::default())?;
        let status = Self {
            space: briefing.space.clone(),
            is_disabled: app.globals.config()?.disables(".".as_ref()),
            pinned: briefing.pinned.len() + briefing.more_pinned,
            documents: briefing.documents.len() + briefing.more_documents,
            hosts: HostHealth::all(&app.globals),
            ..Self::default()
        };
        let missing_paths = app.run(LearnCheckInstructions::default())?.missing;
        if briefing.space_id.is_empty() {
            return Ok(Self { attention: Attention { missing_paths, ..Attention::default() }, ..status });
        }
        let notes = notes::all(&app.call())?;
        Ok(Self {
            notes: notes.len(),
            sources: app.run(GetSpace { counts: true })?.sources.unwrap_or(0),
            conversations: count_conversations(app)?,
            attention: Attention { missing_paths, ..Attention::gather(app, &briefing, &notes)? },
            lately: Lately::gather(app, &briefing.space_id, notes)?,
            space_id: Some(briefing.space_id),
            ..status
        })
    }

    fn to_text(&self, app: &App) -> String {
        let mut text = match &self.space_id {
            Some(id) => format!("Space {} [{id}]\n  {}\n", preview(&self.space, 80), self.holdings()),
            None => format!("Space {}\n  Nothing is stored yet.\n", preview(&self.space, 80)),
        };
        if self.is_disabled {
            text += &format!("  {}\n", crate::mcp::DISABLED);
        }
        text += "\nHosts\n";
        text.extend(self.hosts.iter().map(host_lines));
        if self.hosts.is_empty() {
            text += &format!("  None is wired: {}\n", app.command("setup"));
        }
        if self.space_id.is_some() || !self.attention.missing_paths.is_empty() {
            text += &format!("\nWaiting for you\n{}", self.attention.to_text(app));
        }
        if self.space_id.is_some() {
            text += &format!("\nIn the last {KEPT_DAYS} days, on this machine\n{}", self.lately.to_text());
        }
        text
    }

    fn holdings(&self) -> String {
        let pinned = if self.pinned > 0 { format!(" ({} pinned)", self.pinned) } else { String::new() };
        let others = [(self.conversations, "conversation"), (self.sources, "source"), (self.documents, "document")];
        format!(
            "{}{pinned}, {}",
            count(self.notes, "note"),
            others.map(|(number, noun)| count(number, noun)).join(", ")
        )
    }
}

fn ago(at: Millis) -> String {
    match usize::try_from((now() - at) / 60_000) {
        Ok(0) => "just now".into(),
        Ok(minutes @ ..120) => format!("{} ago", count(minutes, "minute")),
        Ok(minutes @ ..2880) => format!("{} ago", count(minutes / 60, "hour")),
        Ok(minutes) => format!("{} ago", count(minutes / 1440, "day")),
        Err(_) => format!("at {} UTC", time::show(at)),
    }
}

fn host_lines(health: &HostHealth) -> String {
    let facts = [
        Some(health.wired_by.map_or("not wired by setup".into(), |by| format!("wired by {by}"))),
        health.learns.then(|| "learning".into()),
        Some(health.last_call().map_or("has not called yet".into(), |at| format!("last called {}", ago(at)))),
    ];
    let problem = health.problem.as_ref().map(|problem| format!("    {} {}\n", problem.message, problem.next));
    let store =
        health.store_flags.as_ref().map(|flags| format!("    It uses another store: keepsake status {flags}\n"));
    format!("  {:<12} {}\n{}", health.host.name(), joined(facts, ", "), joined([store, problem], ""))
}

impl Attention {
    fn gather(app: &App, briefing: &Briefing, notes: &[Entry]) -> Result<Self> {
        let in_doubt = notes::in_doubt(&app.call(), notes).into_iter().map(|note| note.id);
        // A server cannot judge files for a list, so there the brief's few must do.
        let flagged = briefing.out_of_date.iter().map(|note| note.id().to_owned());
        let documents =
            notes::documents_in_doubt(&app.call()).into_iter().map(|found| format!("doc:{}", found.place.name));
        let competing = Review { kind: Some(ReviewKind::Competing), limit: Some(100), cursor: None };
        Ok(Self {
            proposals: briefing.proposals,
            out_of_date: in_doubt.chain(flagged).chain(documents).collect(),
            competing: app.run(competing)?.items.len(),
            unfinished_tasks: briefing.tasks.len(),
            missing_paths: Vec::new(),
        })
    }

    fn to_text(&self, app: &App) -> String {
        let documents = self.out_of_date.iter().filter(|id| id.starts_with("doc:")).count();
        let kinds = [
            (self.proposals, "proposal", "to review", "review"),
            (self.out_of_date.len() - documents, "note", "that may no longer hold", "ui"),
            (documents, "document", "whose code has changed", "docs lint"),
            (self.competing, "note", "in disagreement", "ui"),
            (self.unfinished_tasks, "task", "unfinished", "tasks"),
        ];
        let line =
            |(number, noun, state, command)| format!("  {} {state}: {}\n", count(number, noun), app.command(command));
        let mut text: String = kinds.into_iter().filter(|(number, ..)| *number > 0).map(line).collect();
        for MissingPath { file, line, path, .. } in self.missing_paths.iter().take(PATHS_NAMED) {
            text += &format!("  {}:{line} names {}, which does not exist.\n", preview(file, 200), preview(path, 200));
        }
        if let more @ 1.. = self.missing_paths.len().saturating_sub(PATHS_NAMED) {
            text += &format!("  And {more} more such paths: {}\n", app.command("status --json"));
        }
        if text.is_empty() { "  Nothing.\n".into() } else { text }
    }
}

impl Lately {
    fn gather(app: &App, space_id: &str, notes: Vec<Entry>) -> Result<Self> {
        let mut lately = Self { days: KEPT_DAYS, ..Self::default() };
        let mut uses = HashMap::<String, usize>::new();
        for log in app.globals.given()?.all() {
            let ids: BTreeSet<String> =
                log.into_iter().filter(|given| given.space_id == space_id).flat_map(|given| given.ids).collect();
            lately.conversations += usize::from(!ids.is_empty());
            for id in ids {
                *uses.entry(id).or_default() += 1;
            }
        }
        for note in notes.into_iter().rev() {
            let conversations = uses.remove(&note.id).unwrap_or(0);
            let list = if conversations > 0 { &mut lately.given } else { &mut lately.never_given };
            list.push(NoteUse { id: note.id, preview: note.preview, conversations });
        }
        // A global note that was not given here may have been elsewhere.
        for note in notes::all(&app.call().to(Target::Existing(GLOBAL_SPACE.into()))).unwrap_or_default() {
            if let Some(&conversations) = uses.get(&note.id) {
                lately.given.push(NoteUse { id: note.id, preview: note.preview, conversations });
            }
        }
        lately.given.sort_by_key(|note| Reverse(note.conversations));
        Ok(lately)
    }

    fn to_text(&self) -> String {
        let lines = |notes: &[NoteUse]| -> String {
            let line = |note: &NoteUse| {
                let times = if note.conversations > 0 { format!(" to {}", note.conversations) } else { String::new() };
                format!("    [{}]{times}: {}\n", preview(&note.id, 128), preview(&note.preview, 60))
            };
            notes.iter().take(NOTES_NAMED).map(line).collect()
        };
        let mut text = match self.given.len() {
            0 => "  No note was given to a conversation.\n".into(),
            notes => {
                let (notes, conversations) = (count(notes, "note"), count(self.conversations, "conversation"));
                format!("  {notes} given, in {conversations}. The most given:\n{}", lines(&self.given))
            }
        };
        if !self.never_given.is_empty() {
            text += &format!(
                "  {} never given. The oldest:\n{}",
                count(self.never_given.len(), "note"),
                lines(&self.never_given)
            );
        }
        text
    }
}
