//! A space's content as plain values: its sources page by page, or all that is current at once.

use keepsake_model::compat::schema;
use keepsake_model::{Checkpoint, Code, Error, Item, Millis, Record, Result, SourceState, Space, StoredSource, check};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::require_existing;

const PAGE_BYTES: usize = 8 << 20;
const SNAPSHOT_BYTES: i64 = 32 << 20;
const SNAPSHOT_ITEMS: usize = 10_000;

/// A source with all of its content.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WholeSource {
    pub id: String,
    #[serde(default)]
    pub space_id: String,
    pub seq: i64,
    pub session_id: Option<String>,
    pub body: Value,
    pub content_hash: String,
    pub created_at: Millis,
    #[serde(flatten)]
    pub details: SourceDetails,
}

/// Keepsake's own fields of a source, present only where they say something.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceDetails {
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub author: Option<String>,
    pub time: Option<Millis>,
    pub metadata: Option<Map<String, Value>>,
    pub is_file: Option<bool>,
    pub state: Option<SourceState>,
}

impl WholeSource {
    pub(super) fn of(space_id: &str, source: StoredSource) -> Self {
        let StoredSource {
            id,
            seq,
            session_id,
            created_at,
            reference,
            author,
            time,
            metadata,
            is_file,
            state,
            body,
            ..
        } = source;
        let state = Some(state).filter(|state| *state != SourceState::Current);
        let details = SourceDetails { reference, author, time, metadata, is_file: is_file.then_some(true), state };
        let content_hash = hex::encode(body.content_hash);
        Self { id, space_id: space_id.into(), seq, session_id, content_hash, created_at, body: body.value(), details }
    }
}

/// Lists sources whole, in the order captured.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Sources {
    /// The last page's `next_cursor`.
    pub after: Option<u64>,
    /// From 1 to 1000. Default 100. A page also ends at 8 MiB, so only an empty one is the last.
    #[schemars(range(min = 1, max = 1000))]
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SourcePage {
    pub sources: Vec<WholeSource>,
    pub next_cursor: i64,
}

impl Perform for Sources {
    type Output = SourcePage;

    fn perform(self, context: &Context) -> Result<SourcePage> {
        let after = i64::try_from(self.after.unwrap_or(0)).unwrap_or(i64::MAX);
        let limit = check::number("limit", self.limit, 1..=1000, 100)?;
        context.read(|reader| {
            let mut positions = Vec::new();
            let mut bytes = 0;
            for (position, size) in reader.sources_captured_after(after, limit)? {
                bytes += size;
                if bytes > PAGE_BYTES && !positions.is_empty() {
                    break;
                }
                positions.push(position);
            }
            let mut sources = Vec::new();
            for (_, item) in reader.items_at(false, &positions)? {
                if let Item::Source(source) = item {
                    sources.push(WholeSource::of(&reader.space().id, *source));
                }
            }
            sources.sort_by_key(|source| source.seq);
            Ok(SourcePage { next_cursor: sources.last().map_or(after, |last| last.seq), sources })
        })
    }
}

/// Returns the current version of each record, the sources and the checkpoints, of a space of up to 32 MiB.
///
/// It is for reading. `export_bundle` gives what can be imported.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ExportSnapshot {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SpaceSnapshot {
    pub schema: String,
    pub space: Space,
    pub records: Vec<Record>,
    pub sources: Vec<WholeSource>,
    pub checkpoints: Vec<Checkpoint>,
    pub exported_at: Millis,
}

impl Perform for ExportSnapshot {
    type Output = SpaceSnapshot;

    fn perform(self, context: &Context) -> Result<SpaceSnapshot> {
        context.read(|reader| snapshot(reader, context.engine.now()))
    }
}

fn snapshot(reader: &SpaceReader, exported_at: Millis) -> Result<SpaceSnapshot> {
    require_existing(reader)?;
    let usage = reader.stored().usage;
    if usage.bytes > SNAPSHOT_BYTES
        || usage.sources > SNAPSHOT_ITEMS as i64
        || reader.counts()?.records > SNAPSHOT_ITEMS
    {
        return Err(Error::new(Code::TooLarge, "a snapshot holds at most 32 MiB, 10,000 records and 10,000 sources")
            .with_next("Use `keepsake export`, or read the space page by page with `list` and `sources`."));
    }
    let space = reader.space().clone();
    let mut records = Vec::new();
    let mut sources = Vec::new();
    reader.each_item(0, space.generation, |_, item| {
        match item {
            Item::Source(source) => sources.push(WholeSource::of(&space.id, *source)),
            Item::Record(record) if record.retraction.is_none() => records.push(record.view(&space.id)),
            Item::Record(_) => {}
        }
        Ok(())
    })?;
    sources.sort_by_key(|source| source.seq);
    let checkpoints = reader.checkpoints("", i64::MAX, usize::MAX)?.into_iter().rev().map(|(_, one)| one).collect();
    Ok(SpaceSnapshot { schema: schema::SNAPSHOT.into(), space, records, sources, checkpoints, exported_at })
}
