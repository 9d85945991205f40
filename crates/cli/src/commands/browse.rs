//! Reading without a question: `list`, `get` and `history`.

use clap::Args;
use keepsake_engine::internal::{json, preview, time};
use keepsake_engine::{
    self as engine, FileState, Freshness, Got, ItemKind, Lines, Past, RecordView, SourceState, SourceView,
};

use super::flags::FilterArgs;
use crate::activity::unsaved;
use crate::app::App;
use crate::brief::changes::what_changed;
use crate::brief::details::{entry_line, fields, record_details, retraction, to_check};
use crate::brief::{Reader, conversation, opening};
use crate::notes::is_document;
use crate::output::{CommandResult, joined, shell_word};

#[derive(Args)]
pub struct ListArgs {
    /// Only notes
    #[arg(long, conflicts_with = "sources")]
    notes: bool,
    /// Only sources
    #[arg(long)]
    sources: bool,
    /// Only stale notes
    #[arg(long)]
    stale: bool,
    /// Only pinned notes
    #[arg(long)]
    pinned: bool,
    /// Include retracted notes and superseded sources
    #[arg(long)]
    all: bool,
    /// From 1 to 1000 [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Go on from where an earlier page ended
    #[arg(long)]
    cursor: Option<String>,
    #[command(flatten)]
    filters: FilterArgs,
}

impl ListArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let [since, until] = self.filters.times.bounds()?;
        let FilterArgs { session, author, kind: record_type, .. } = self.filters;
        let kind = if self.notes {
            Some(ItemKind::Record)
        } else if self.sources {
            Some(ItemKind::Source)
        } else {
            None
        };
        let listing = app.run(engine::List {
            kind,
            record_type,
            session_id: session,
            author,
            since,
            until,
            stale: self.stale,
            all: self.all,
            limit: self.limit,
            cursor: self.cursor,
            pinned: self.pinned,
            ..engine::List::default()
        })?;
        app.show(&listing, |listing| {
            let next = match &listing.next_cursor {
                Some(cursor) => format!("For more, repeat this command with --cursor {cursor}\n"),
                None if listing.results.is_empty() => {
                    format!("Nothing to list. Other spaces: {}\n", app.command("spaces"))
                }
                None => format!("Read one: {}\n", app.command("get ID")),
            };
            listing.results.iter().map(entry_line).collect::<String>() + &next
        })
    }
}

#[derive(Args)]
pub struct GetArgs {
    /// An id or its start, a note's key, an added file's path, or the place that a citation gives
    id: String,
    /// An earlier version of a note
    #[arg(long, value_name = "N")]
    version: Option<i64>,
    /// Only these lines of a source
    #[arg(long, value_name = "FROM-TO", value_parser = lines)]
    lines: Option<Lines>,
    /// For a turn: also the N turns on either side
    #[arg(long, value_name = "N")]
    around: Option<usize>,
    /// Where an earlier page of a conversation ended
    #[arg(long, value_name = "N")]
    start: Option<usize>,
    /// About the size of a conversation's page, from 256 to 65536 [default: 16384]
    #[arg(long, value_name = "N")]
    max_bytes: Option<usize>,
}

fn lines(text: &str) -> Result<Lines, &'static str> {
    let (from, to) = text.split_once('-').unwrap_or((text, text));
    let number = |text: &str| text.trim().parse().map_err(|_| "write it as 10-40");
    Ok(Lines { from: number(from)?, to: number(to)? })
}

impl GetArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let Self { id, version, lines, around, start, max_bytes } = self;
        let got = app.run(engine::Get {
            id,
            version,
            lines,
            start,
            around,
            max_bytes,
            whole: true,
            ..engine::Get::default()
        })?;
        app.show(&got, |got| match got {
            Got::Record(record) => record_page(app, record),
            Got::Source(source) => source_page(app, source),
            Got::Conversation(page) => conversation::page(page, &Reader::person(app)),
        })
    }
}

fn record_page(app: &App, view: &RecordView) -> String {
    let record = &view.record;
    let heading =
        format!("[{}] {} v{}, {}", record.id, preview(&record.kind, 40), record.version, time::show(record.created_at));
    let mut page = format!("{heading}\n{}\n{}\n", record_details(view), record.content.trim_end());
    page += &what_changed(&view.file_premises);
    let files_are_current = view.file_premises.iter().all(|file| file.state == FileState::Current);
    let next = match record.freshness {
        Freshness::Current if files_are_current && view.superseded_by.is_none() => None,
        Freshness::Current | Freshness::Stale => Some(("If it still holds", "reaffirm")),
        Freshness::Retracted => Some(("To bring it back", "retract --undo")),
        Freshness::Historical => Some(("A later version exists", "history")),
    };
    if let Some(document) = &view.shared_as
        && record.freshness == Freshness::Current
        && (next.is_none() || document.is_document_changed)
    {
        page += &match document.is_note_changed && !document.is_document_changed {
            true => format!("\nTo bring its document up to date: {}\n", app.command(&format!("share {}", record.id))),
            false => format!("\nRead its document: {}\n", app.command(&format!("get {}", shell_word(&document.id)))),
        };
    } else if let Some((advice, command)) = next {
        page += &format!("\n{advice}: {}\n", app.command(&format!("{command} {}", record.id)));
    }
    page
}

fn source_page(app: &App, source: &SourceView) -> String {
    let id = &source.range.id;
    let details = fields(&[
        ("Ref", source.reference.clone()),
        ("Lines", source.lines.map(|lines| lines.to_string())),
        ("Author", source.author.clone()),
        ("Session", source.range.session_id.clone()),
        ("Time", source.time.map(time::show)),
        ("Metadata", source.metadata.as_ref().map(json::compact)),
        ("Check", to_check(&source.file_premises)),
    ]);
    let stored = time::show(source.created_at);
    let mut page = format!("[{id}] source, stored {stored}\n{details}\n{}\n", source.range.text.trim_end());
    page += &what_changed(&source.file_premises);
    if is_document(source) && source.file_premises.iter().any(|file| file.state.has_changed()) {
        page += &format!("\nIf it still holds: {}\n", app.command(&format!("reaffirm {}", shell_word(id))));
    } else if source.state == SourceState::Superseded {
        let history = app.command(&format!("history {id}"));
        page += &format!("\nThis is superseded: its file has changed or gone. See how: {history}\n");
    } else if source.range.session_id.is_some() {
        page += &format!("\nIn its conversation: {}\n", app.command(&format!("get {id} --around 3")));
    }
    page
}

#[derive(Args)]
pub struct HistoryArgs {
    /// An id, a note's key, or an added file's path
    id: String,
    /// From 1 to 100 [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Only versions older than this one
    #[arg(long, value_name = "N")]
    before: Option<i64>,
}

impl HistoryArgs {
    pub fn run(self, app: &App) -> CommandResult {
        let past = app.run(engine::History { id: self.id, limit: self.limit, before: self.before })?;
        app.show(&past, |past| history_page(app, past))
    }
}

fn history_page(app: &App, past: &Past) -> String {
    let mut page = fields(&[
        ("Retracted", past.retracted.as_ref().map(retraction)),
        ("Stale", past.stale_reason.as_ref().map(ToString::to_string)),
    ]);
    page.extend(past.remarks.iter().map(super::graph::remark_line));
    let mut paragraphs = Vec::new();
    for one in &past.versions {
        let labels = [Some(time::show(one.created_at)), one.reason.as_deref().map(|reason| preview(reason, 400))];
        paragraphs.push(format!("[{}] version {}, {}\n{}", one.id, one.version, joined(labels, ", "), one.diff));
    }
    if let Some(version) = past.next_before {
        paragraphs.push(format!("Older: {}\n", app.command(&format!("history {} --before {version}", past.id))));
    }
    page + &paragraphs.join("\n")
}

pub fn brief(app: &App) -> CommandResult {
    app.show(&app.run(engine::Brief { unsaved: unsaved::here(app), ..Default::default() })?, |briefing| {
        let text = opening::render(briefing, false).text;
        if text.is_empty() {
            return format!("There is nothing to tell yet.\nNext: {}\n", app.command("remember TEXT"));
        }
        text
    })
}
