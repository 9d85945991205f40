//! Reading without a question: `list`, `get` and `history`.

use clap::Args;
use keepsake_engine::internal::{json, preview, time};
use keepsake_engine::{
    self as engine, Entry, FileState, Freshness, Got, ItemKind, Lines, Past, RecordView, Retraction, SourceState,
    SourceView,
};

use super::flags::Filters;
use crate::app::App;
use crate::output::{Outcome, joined};

#[derive(Args)]
pub struct List {
    /// Only notes
    #[arg(long, conflicts_with = "sources")]
    notes: bool,
    /// Only sources
    #[arg(long)]
    sources: bool,
    /// Only stale notes
    #[arg(long)]
    stale: bool,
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
    filters: Filters,
}

impl List {
    pub fn run(self, app: &App) -> Outcome {
        let Filters { session, author, kind: record_type, since, until } = self.filters;
        let kind = self.notes.then_some(ItemKind::Record).or(self.sources.then_some(ItemKind::Source));
        let (stale, all, limit, cursor) = (self.stale, self.all, self.limit, self.cursor);
        let listing = app.run(engine::List {
            changed_files: false,
            kind,
            record_type,
            session_id: session,
            author,
            since,
            until,
            stale,
            all,
            limit,
            cursor,
        })?;
        app.show(&listing, |listing| {
            let next = match &listing.next_cursor {
                Some(cursor) => format!("For more, repeat this command with --cursor {cursor}\n"),
                None if listing.results.is_empty() => {
                    format!("Nothing to list. Other spaces: {}\n", app.command("spaces"))
                }
                None => format!("Read one: {}\n", app.command("get ID")),
            };
            listing.results.iter().map(entry_line).chain([next]).collect()
        })
    }
}

fn entry_line(entry: &Entry) -> String {
    let short = |text: &Option<String>| text.as_deref().map(|text| preview(text, 80));
    let labels = [
        Some(entry.state.to_uppercase()).filter(|_| entry.state != "current"),
        entry
            .record_type
            .as_ref()
            .zip(entry.version)
            .map(|(kind, version)| format!("{} v{version}", preview(kind, 40))),
        short(&entry.reference),
        short(&entry.title),
        short(&entry.author),
        Some(time::show(entry.time)),
    ];
    format!("[{}] {}\n> {}\n", entry.id, joined(labels, ", "), preview(&entry.preview, 100))
}

#[derive(Args)]
pub struct Get {
    /// An id, a note's key, or an added file's path
    id: String,
    /// An earlier version of a note
    #[arg(long, value_name = "N")]
    version: Option<i64>,
    /// Only these lines of a source
    #[arg(long, value_name = "FROM-TO", value_parser = lines)]
    lines: Option<Lines>,
}

fn lines(text: &str) -> Result<Lines, &'static str> {
    let (from, to) = text.split_once('-').unwrap_or((text, text));
    let [from, to] = [from, to].map(|number| number.trim().parse().map_err(|_| "write it as 10-40"));
    Ok(Lines { from: from?, to: to? })
}

impl Get {
    pub fn run(self, app: &App) -> Outcome {
        let got =
            app.run(engine::Get { id: self.id, version: self.version, lines: self.lines, start: None, whole: true })?;
        app.show(&got, |got| match got {
            Got::Record(record) => record_page(app, record),
            Got::Source(source) => source_page(app, source),
        })
    }
}

fn fields<const N: usize>(fields: [(&str, Option<String>); N]) -> String {
    fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", preview(&value?, 1000)))).collect()
}

fn retraction(retraction: &Retraction) -> String {
    joined([Some(time::show(retraction.at)), retraction.reason.clone()], ", ")
}

fn record_page(
    app: &App,
    RecordView { record, file_premises, superseded_by, contradicted_by, .. }: &RecordView,
) -> String {
    let moved =
        joined(file_premises.iter().map(|file| (file.state != FileState::Current).then(|| file.to_string())), ", ");
    let valid = record.valid_time.unwrap_or_default();
    let rests_on = joined(record.depends_on.iter().chain(&record.source_ids).cloned().map(Some), " ");
    let details = fields([
        ("Title", record.title.clone()),
        ("Key", record.key.clone()),
        ("Author", record.author.clone()),
        ("Session", record.session_id.clone()),
        (
            "Claim",
            record
                .claim
                .as_ref()
                .map(|claim| format!("{} {} {}", claim.subject, claim.predicate, claim.object.words())),
        ),
        ("Valid from", valid.from.map(time::show)),
        ("Valid until", valid.until.map(time::show)),
        ("Rests on", Some(rests_on).filter(|ids| !ids.is_empty())),
        ("Files", (!record.file_pins.is_empty()).then(|| places(&record.file_pins))),
        ("Check", Some(moved.clone()).filter(|moved| !moved.is_empty())),
        ("Superseded by", superseded_by.clone()),
        ("Contradicted by", Some(contradicted_by.join(" ")).filter(|ids| !ids.is_empty())),
        ("Scope", record.scope.map(|_| "every project".into())),
        ("Metadata", (!record.metadata.is_empty()).then(|| json::compact(&record.metadata))),
        ("Stale", record.stale_reason.as_ref().map(ToString::to_string)),
        ("Retracted", record.retracted.as_ref().map(retraction)),
    ]);
    let next = match record.freshness {
        Freshness::Current if moved.is_empty() && superseded_by.is_none() => None,
        Freshness::Current | Freshness::Stale => Some(("If it still holds", "reaffirm")),
        Freshness::Retracted => Some(("To bring it back", "retract --undo")),
        Freshness::Historical => Some(("A later version exists", "history")),
    };
    let next =
        next.map(|(advice, command)| format!("\n{advice}: {}\n", app.command(&format!("{command} {}", record.id))));
    let heading =
        format!("[{}] {} v{}, {}", record.id, preview(&record.kind, 40), record.version, time::show(record.created_at));
    format!("{heading}\n{details}\n{}\n{}", record.content.trim_end(), next.unwrap_or_default())
}

fn source_page(app: &App, source: &SourceView) -> String {
    let id = &source.range.id;
    let details = fields([
        ("Ref", source.reference.clone()),
        ("Lines", source.lines.map(|lines| lines.to_string())),
        ("Author", source.author.clone()),
        ("Session", source.range.session_id.clone()),
        ("Time", source.time.map(time::show)),
        ("Metadata", source.metadata.as_ref().map(json::compact)),
    ]);
    let next = (source.state == SourceState::Superseded).then(|| {
        format!(
            "\nThis is superseded: its file has changed or gone. See how: {}\n",
            app.command(&format!("history {id}"))
        )
    });
    format!(
        "[{id}] source, stored {}\n{details}\n{}\n{}",
        time::show(source.created_at),
        source.range.text.trim_end(),
        next.unwrap_or_default()
    )
}

#[derive(Args)]
pub struct History {
    /// An id, a note's key, or an added file's path
    id: String,
    /// From 1 to 100 [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Only versions older than this one
    #[arg(long, value_name = "N")]
    before: Option<i64>,
}

impl History {
    pub fn run(self, app: &App) -> Outcome {
        let past = app.run(engine::History { id: self.id, limit: self.limit, before: self.before })?;
        app.show(&past, |Past { id, versions, next_before, stale_reason, retracted, remarks, .. }| {
            let standing = fields([
                ("Retracted", retracted.as_ref().map(retraction)),
                ("Stale", stale_reason.as_ref().map(ToString::to_string)),
            ]);
            let versions = versions.iter().map(|one| {
                let labels =
                    [Some(time::show(one.created_at)), one.reason.as_deref().map(|reason| preview(reason, 400))];
                format!("[{}] version {}, {}\n{}", one.id, one.version, joined(labels, ", "), one.diff)
            });
            let next = next_before
                .map(|version| format!("Older: {}\n", app.command(&format!("history {id} --before {version}"))));
            standing
                + &remarks.iter().map(super::graph::remark_line).collect::<String>()
                + &versions.chain(next).collect::<Vec<_>>().join("\n")
        })
    }
}

pub fn places(pins: &[engine::FilePin]) -> String {
    joined(
        pins.iter()
            .map(|pin| Some(pin.lines.map_or_else(|| pin.path.clone(), |lines| format!("{}:{lines}", pin.path)))),
        ", ",
    )
}

pub fn brief(app: &App) -> Outcome {
    app.show(&app.run(engine::Brief::default())?, |briefing| match crate::brief::opening::render(briefing).0 {
        text if text.is_empty() => format!("There is nothing to tell yet.\nNext: {}\n", app.command("remember TEXT")),
        text => text,
    })
}
