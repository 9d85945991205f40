//! Browsing a space without a question.

use keepsake_model::rules::Lookup;
use keepsake_model::{Code, Error, FilePremise, FileState, Freshness, Item, Millis, Result, SourceState, check};
use keepsake_store::{ItemFilter, SpaceReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{CallerFiles, Detail, Worktree};
use crate::documents::{DocumentReach, DocumentSearch};

const PREVIEW: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ItemKind {
    Record,
    Source,
}

/// Lists records and sources, the most recently changed first.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct List {
    /// Up to 1000 items to give in this order, whatever their state, in place of all that follows. An unknown id is left out.
    #[schemars(length(max = 1000))]
    pub ids: Option<Vec<String>>,
    /// By default, both kinds.
    pub kind: Option<ItemKind>,
    /// Only records of this type.
    #[serde(rename = "type")]
    pub record_type: Option<String>,
    #[serde(alias = "session")]
    pub session_id: Option<String>,
    pub author: Option<String>,
    /// Only what is from this time or later.
    pub since: Option<Millis>,
    /// Only what is from before this time.
    pub until: Option<Millis>,
    /// Only stale records.
    pub stale: bool,
    /// Only records that are given at the start of every conversation.
    pub pinned: bool,
    /// Only records whose files have changed in your working tree. A page may be short, or empty, and not the last.
    pub changed_files: bool,
    /// Include retracted records and superseded sources.
    pub all: bool,
    pub oldest_first: bool,
    /// From 1 to 1000. Default 20.
    #[schemars(range(min = 1, max = 1000))]
    pub limit: Option<usize>,
    /// An earlier reply's `next_cursor`.
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Listing {
    pub space_id: String,
    pub results: Vec<Entry>,
    pub next_cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    pub kind: ItemKind,
    pub id: String,
    pub version: Option<i64>,
    #[serde(rename = "type")]
    pub record_type: Option<String>,
    /// A record's key, or a source's path or caller's id.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub title: Option<String>,
    pub session_id: Option<String>,
    pub author: Option<String>,
    /// When it was said or written, or else when it was stored.
    pub time: Millis,
    /// `current`, `stale`, `expired`, `upcoming`, `retracted` or `superseded`.
    pub state: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// Its first 160 characters.
    pub preview: String,
    /// Under `changed_files`: those that have changed or are missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_premises: Vec<FilePremise>,
}

fn entry(item: Item, now: Millis) -> Entry {
    match item {
        Item::Source(source) => Entry {
            kind: ItemKind::Source,
            preview: check::preview(&source.body.text, PREVIEW),
            state: if source.state == SourceState::Current { "current" } else { "superseded" }.into(),
            time: source.written_at().unwrap_or(source.created_at),
            id: source.id,
            pinned: false,
            version: None,
            record_type: None,
            reference: source.reference,
            title: None,
            session_id: source.session_id,
            author: source.author,
            file_premises: Vec::new(),
        },
        Item::Record(record) => {
            let pinned = record.marks.pinned;
            let record = record.view("");
            let state = match record.freshness {
                Freshness::Retracted => "retracted",
                Freshness::Stale => "stale",
                _ if record.holds_at(now) => "current",
                _ if record.valid_time.is_some_and(|valid| valid.from > Some(now)) => "upcoming",
                _ => "expired",
            };
            Entry {
                kind: ItemKind::Record,
                preview: check::preview(&record.content, PREVIEW),
                state: state.into(),
                time: record.last_saved_at(),
                id: record.id,
                pinned,
                version: Some(record.version),
                record_type: Some(record.kind),
                reference: record.key,
                title: record.title,
                session_id: record.session_id,
                author: record.author,
                file_premises: Vec::new(),
            }
        }
    }
}

fn entries_with_ids(reader: &SpaceReader, ids: &[String], now: Millis) -> Result<Vec<Entry>> {
    check::count("ids", ids, 0..=1000)?;
    let mut entries = Vec::new();
    for id in ids {
        check::text("an id", id, check::INDEXED_BYTES)?;
        let item = match reader.record(id)? {
            Some(record) => Some(Item::Record(Box::new(record))),
            None => reader.source(id)?.map(|source| Item::Source(Box::new(source))),
        };
        entries.extend(item.map(|item| entry(item, now)));
    }
    Ok(entries)
}

/// A note that has been shared is left unflagged, since its document answers for it.
fn flag_files(context: &Context, reader: &SpaceReader, entries: &mut [Entry]) -> Result<()> {
    let reach = DocumentReach::of(context, reader)?;
    let Some(tree) = Worktree::of(context).filter(|_| reach.includes_project()) else { return Ok(()) };
    let documents = DocumentSearch::open(context, reach)?;
    let shared = documents.as_ref().map(DocumentSearch::shared_notes);
    for entry in entries {
        let note = reader.existing_record(&entry.id)?.view(&reader.space().id);
        if !shared.as_ref().is_some_and(|shared| shared.replaces(&note)) {
            let words = note.words();
            entry.file_premises = tree.judge_pins(&note.file_pins, &words);
            entry.file_premises.retain(|file| file.state != FileState::Current);
            tree.explain(&mut entry.file_premises, &note.file_pins, &words, Detail::Summary);
        }
    }
    Ok(())
}

impl Perform for List {
    type Output = Listing;

    fn perform(self, context: &Context) -> Result<Listing> {
        let limit = check::number("limit", self.limit, 1..=1000, 20)?;
        if self.changed_files && context.caller.is_some() {
            return Err(Error::new(Code::LocalOnly, "a server cannot see which of your files have changed").with_next(
                "Leave out changed_files. `keepsake get` and `retrieve` check the files of what they show.",
            ));
        }
        let past_position = match &self.cursor {
            Some(cursor) => {
                Some(cursor.parse().map_err(|_| Error::new(Code::InvalidCursor, "this cursor is not from list"))?)
            }
            None => None,
        };
        let zone = self.since.or(self.until).map(|_| context.engine.time_zone());
        let filter = ItemFilter {
            zone: zone.as_ref(),
            sources: self.kind != Some(ItemKind::Record),
            records: self.kind != Some(ItemKind::Source),
            hidden: self.all,
            stale_only: self.stale,
            with_files_only: self.changed_files,
            session_id: self.session_id.as_deref(),
            author: self.author.as_deref(),
            kind: self.record_type.as_deref(),
            since: self.since,
            until: self.until,
            pinned_only: self.pinned,
            oldest_first: self.oldest_first,
            past_position,
        };
        let now = context.engine.now();
        context.read(|reader| {
            let (mut results, next_cursor) = match &self.ids {
                Some(ids) => (entries_with_ids(reader, ids, now)?, None),
                None => {
                    let found = reader.list_items(&filter, limit + 1, |item| entry(item, now))?;
                    let next_cursor = (found.len() > limit).then(|| found[limit - 1].0.to_string());
                    (found.into_iter().take(limit).map(|(_, entry)| entry).collect(), next_cursor)
                }
            };
            if self.changed_files && self.ids.is_none() {
                flag_files(context, reader, &mut results)?;
                results.retain(|entry| !entry.file_premises.is_empty());
            }
            if reader.has_conflicts()? {
                for entry in &mut results {
                    if entry.state == "current" && reader.is_superseded(&entry.id)? {
                        entry.state = "superseded".into();
                    }
                }
            }
            Ok(Listing { space_id: reader.space().id.clone(), results, next_cursor })
        })
    }
}
