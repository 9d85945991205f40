//! The event log's entries: ids, actor and operation, never bodies.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// Counts from 1 in each space, without gaps, in commit order.
    pub seq: i64,
    pub operation: String,
    pub reference_id: Option<String>,
    pub version: Option<i64>,
    pub actor: String,
    pub created_at: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    SpaceCreated,
    SpaceForgotten,
    ForgetCompleted,
    SourceCaptured,
    SourceMoved,
    SourceRetired,
    SourceForgotten,
    MemoryCreated,
    MemoryRevised,
    MemoryStale,
    MemoryRefreshed,
    MemoryRetracted,
    MemoryRestored,
    MemoryForgotten,
    MemoryResolved,
    MemoryMarked,
    EdgeCreated,
    EdgeUpdated,
    EdgeRetracted,
    /// About something that is no evidence, such as an intent or a proposal, by the event's name.
    Aside(&'static str),
    SpaceRenamed,
    GrantSet,
    GrantRevoked,
    CheckpointSaved,
    BundleImported,
}

impl EventKind {
    /// Events that can take any item away from a reader, so that every watch gets them.
    pub const SPACE_WIDE: [EventKind; 4] =
        [EventKind::GrantSet, EventKind::GrantRevoked, EventKind::ForgetCompleted, EventKind::SpaceForgotten];

    pub const GRAPH_REORDERED: EventKind = EventKind::Aside("graph.reordered");

    pub fn affects_retrieval(self) -> bool {
        !matches!(self, EventKind::CheckpointSaved | EventKind::Aside(_))
    }

    pub fn as_str(self) -> &'static str {
        match self {
            EventKind::SpaceCreated => "space.created",
            EventKind::SpaceForgotten => "space.forgotten",
            EventKind::ForgetCompleted => "forget.completed",
            EventKind::SourceCaptured => "source.captured",
            EventKind::SourceMoved => "source.moved",
            EventKind::SourceRetired => "source.retired",
            EventKind::SourceForgotten => "source.forgotten",
            EventKind::MemoryCreated => "memory.created",
            EventKind::MemoryRevised => "memory.revised",
            EventKind::MemoryStale => "memory.stale",
            EventKind::MemoryRefreshed => "memory.refreshed",
            EventKind::MemoryRetracted => "memory.retracted",
            EventKind::MemoryRestored => "memory.restored",
            EventKind::MemoryForgotten => "memory.forgotten",
            EventKind::MemoryResolved => "memory.resolved",
            EventKind::MemoryMarked => "memory.marked",
            EventKind::EdgeCreated => "edge.created",
            EventKind::EdgeUpdated => "edge.updated",
            EventKind::EdgeRetracted => "edge.retracted",
            EventKind::Aside(name) => name,
            EventKind::SpaceRenamed => "space.renamed",
            EventKind::GrantSet => "grant.set",
            EventKind::GrantRevoked => "grant.revoked",
            EventKind::CheckpointSaved => "checkpoint.saved",
            EventKind::BundleImported => "bundle.imported",
        }
    }
}
