//! The events that a write to the graph returns. A receipt keeps them without their records, since it holds no text.

use keepsake_model::graph::rules::timestamp;
use keepsake_model::graph::{Edge, Event, Intent, Item, Kind, Subject, Task};
use keepsake_model::rules::Lookup;
use keepsake_model::{Millis, Result, StoredRecord};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// What a command did, with the record as it stood afterwards, or when it was removed. In the reply to a repeated
/// key, the record is as it stands now, or absent if it is gone.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Happened {
    /// `memory`, which covers edges, `intent` or `task`.
    #[serde(default)]
    pub namespace: String,
    /// Such as `memory.created`.
    #[serde(rename = "type")]
    pub name: String,
    /// The record's.
    pub id: String,
    /// When, as in an envelope.
    pub ts: Option<String>,
    /// The type of the command.
    pub cause_type: Option<String>,
    pub item: Option<Item>,
    pub edge: Option<Edge>,
    pub intent: Option<Intent>,
    pub task: Option<Task>,
}

impl Happened {
    pub(super) fn without_record(event: &Event, at: Millis) -> Self {
        Self {
            namespace: event.namespace.into(),
            name: event.name.into(),
            id: event.subject.id().into(),
            ts: Some(timestamp(at)),
            cause_type: Some(event.cause_type.into()),
            ..Self::default()
        }
    }

    pub(super) fn set_record(&mut self, record: Subject) {
        match record {
            Subject::Item(item) => self.item = Some(item),
            Subject::Edge(edge) => self.edge = Some(edge),
            Subject::Intent(intent) => self.intent = Some(intent),
            Subject::Task(task) => self.task = Some(task),
        }
    }

    pub(super) fn load_current_record(&mut self, reader: &SpaceReader) -> Result<()> {
        let id = &self.id;
        let record = match self.name.split('.').next() {
            Some("memory") => {
                let even_if_retracted = |record| StoredRecord { retraction: None, ..record }.into_item();
                reader.record(id)?.and_then(even_if_retracted).map(Subject::Item)
            }
            Some("edge") => reader.edge(id)?.and_then(keepsake_model::Edge::into_graph_edge).map(Subject::Edge),
            Some("intent") => reader.plan(Kind::Intent, id)?.map(|plan| plan.record),
            _ => reader.plan(Kind::Task, id)?.map(|plan| plan.record),
        };
        if let Some(record) = record {
            self.set_record(record);
        }
        Ok(())
    }
}
