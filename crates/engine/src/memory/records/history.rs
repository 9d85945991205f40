//! The versions of a record or of a file, each with its difference from the one before.

use keepsake_model::graph::Kind;
use keepsake_model::{
    Event, EventKind, FilePin, Item, Millis, Remark, Result, Retraction, SourceState, StaleReason, Statement,
    StoredRecord, StoredSource, Version, check, json,
};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::lookup::existing_item;
use crate::core::operation::Perform;
use crate::memory::sources::existing_source;
use crate::support::diff::diff;

/// Lists the versions of a record or an added file, newest first, with diffs.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct History {
    /// An id, a record's key, or an added file's path.
    pub id: String,
    /// From 1 to 100. Default 20.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// List only versions older than this.
    pub before: Option<i64>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Past {
    pub id: String,
    pub versions: Vec<Revision>,
    /// Send this as `before` to read older versions.
    pub next_before: Option<i64>,
    pub stale_reason: Option<StaleReason>,
    pub retracted: Option<Retraction>,
    /// The events that retracted and restored it, the latest first, if it has ever been restored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retractions: Vec<Event>,
    /// The latest changes made through the graph, each with its author and reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<Remark>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Revision {
    pub version: i64,
    /// The record's id, or the id of this version of the file.
    pub id: String,
    pub created_at: Millis,
    pub actor: String,
    pub reason: Option<String>,
    /// A record's whole content.
    pub content: Option<String>,
    /// A unified diff against the version before, of up to 16 KiB.
    pub diff: String,
}

impl Perform for History {
    type Output = Past;

    fn subject(&mut self) -> Option<&mut String> {
        Some(&mut self.id)
    }

    fn perform(self, context: &Context) -> Result<Past> {
        let limit = check::number("limit", self.limit, 1..=100, 20)?;
        let before = self.before.unwrap_or(i64::MAX);
        context.read(|reader| {
            let item = existing_item(reader, &self.id)?;
            let id = item.id().to_owned();
            let retractions = match &item {
                Item::Record(record) if record.marks.restorations.is_some() => retractions_of(reader, &id)?,
                _ => Vec::new(),
            };
            // One more than the limit is read, for the oldest to be compared with.
            let (pages, stale_reason, retracted) = match item {
                Item::Record(record) => {
                    (of_record(reader, &record, before, limit + 1)?, record.stale, record.retraction)
                }
                Item::Source(source) => (of_file(reader, &source, before, limit + 1)?, None, None),
            };
            let mut versions = Vec::new();
            for (at, (revision, text)) in pages.iter().enumerate().take(limit) {
                let older = pages.get(at + 1).map_or("", |(_, text)| text);
                versions.push(Revision { diff: diff(older, text), ..revision.clone() });
            }
            let next_before = if pages.len() > limit { versions.last().map(|oldest| oldest.version) } else { None };
            Ok(Past {
                remarks: reader.remarks(Kind::Item, &id, 0, limit)?,
                id,
                versions,
                next_before,
                stale_reason,
                retracted,
                retractions,
            })
        })
    }
}

/// This reads through the space's log. It stops at an erasure, before which the id was another record's.
fn retractions_of(reader: &SpaceReader, id: &str) -> Result<Vec<Event>> {
    let is = |event: &Event, kind: EventKind| event.operation == kind.as_str();
    let events = reader.events(0, &[id.to_owned()], usize::MAX)?.into_iter().rev();
    let own = events.take_while(|event| !is(event, EventKind::MemoryForgotten));
    Ok(own.filter(|event| is(event, EventKind::MemoryRetracted) || is(event, EventKind::MemoryRestored)).collect())
}

/// The content, and then a line for each other field.
fn text_to_compare(statement: &Statement, content: &str) -> String {
    let mut text = format!("{}\n", content.trim_end_matches('\n'));
    let mut statement = statement.clone();
    statement.file_pins.iter_mut().for_each(FilePin::drop_fingerprint);
    let Value::Object(fields) = json::value(&statement) else { return text };
    for (field, value) in fields {
        if ["content", "is_item", "authority", "conviction"].contains(&field.as_str()) {
            continue;
        }
        let value = match value {
            Value::String(text) => text,
            other => json::compact(&other),
        };
        text += &format!("[{field}: {value}]\n");
    }
    text
}

fn of_record(
    reader: &SpaceReader,
    record: &StoredRecord,
    before: i64,
    limit: usize,
) -> Result<Vec<(Revision, String)>> {
    let current = (record.current.version < before).then(|| record.current.clone());
    let versions = current.into_iter().chain(reader.past_versions(&record.id, before, limit)?).take(limit);
    let page = |Version { version, created_at, actor, reason, statement }| {
        let content = statement.content.text().into_owned();
        let text = text_to_compare(&statement, &content);
        let id = record.id.clone();
        (Revision { version, id, created_at, actor, reason, content: Some(content), diff: String::new() }, text)
    };
    Ok(versions.map(page).collect())
}

fn of_file(reader: &SpaceReader, source: &StoredSource, before: i64, limit: usize) -> Result<Vec<(Revision, String)>> {
    let mut ids = match source.file {
        Some(file) if source.is_file => reader.source_ids_of(file)?,
        _ => vec![(source.id.clone(), source.state)],
    };
    ids.sort_by_key(|(_, state)| *state == SourceState::Current);
    let numbered: Vec<_> = (1..before).zip(ids).collect();
    let page = |(version, (id, _)): (i64, (String, _))| {
        let StoredSource { created_at, actor, body, .. } = existing_source(reader, &id)?;
        Ok((Revision { version, id, created_at, actor, reason: None, content: None, diff: String::new() }, body.text))
    };
    numbered.into_iter().rev().take(limit).map(page).collect()
}
