//! The graph's vocabulary as a view of stored records and edges. Its defaults are all here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::graph::{self, By, Item, Kind, Object, Subject};
use crate::{Audience, Content, Edge, Error, Millis, Result, Statement, StoredRecord, check, json};

const DEFAULT_AUTHORITY: f64 = 0.5;

impl StoredRecord {
    /// None if it is retracted, or only bookkeeping.
    pub fn into_item(self) -> Option<Item> {
        if self.retraction.is_some() || self.statement().is_bookkeeping() {
            return None;
        }
        let saved_at = self.first_saved_at();
        let kind = self.statement().kind().to_owned();
        let statement = self.current.statement;
        let default_scope = match statement.scope {
            None => "project",
            Some(Audience::Personal) => "personal",
            Some(Audience::Global) => "global",
        };
        let default_source = if statement.session_id.is_some() { "agent_inferred" } else { "user_explicit" };
        Some(Item {
            id: self.id,
            scope: statement.item_scope.unwrap_or_else(|| default_scope.into()),
            kind,
            content: match statement.content {
                Content::Text(text) => Object::from_iter([("text".into(), text.into())]),
                Content::Object(content) => content,
            },
            author: statement.author.unwrap_or(self.current.actor),
            source_kind: statement.source_kind.unwrap_or_else(|| default_source.into()),
            authority: statement.authority.unwrap_or(DEFAULT_AUTHORITY),
            conviction: statement.conviction,
            importance: statement.importance,
            parents: statement.depends_on,
            created_at: if statement.is_item { statement.item_time } else { Some(saved_at) },
            intent_id: statement.intent_id,
            task_id: statement.task_id,
            meta: statement.metadata,
        })
    }
}

/// A default that the graph only read is not written back.
fn value_to_store<T: PartialEq>(new: T, read: Option<&T>, stored: Option<T>) -> Option<T> {
    if read == Some(&new) { stored } else { Some(new) }
}

impl Statement {
    /// This statement, saying what `item` does. `read` is the item that it was, unless it is new.
    pub fn with_item(self, item: Item, read: Option<&Item>) -> Self {
        let content = match item.content.get("text") {
            Some(Value::String(text)) if item.content.len() == 1 && !text.trim().is_empty() => {
                Content::Text(text.clone())
            }
            _ => Content::Object(item.content),
        };
        let is_item = self.is_item || read.is_none_or(|read| read.created_at != item.created_at);
        Self {
            content,
            kind: value_to_store(item.kind, read.map(|read| &read.kind), self.kind),
            author: value_to_store(item.author, read.map(|read| &read.author), self.author),
            item_scope: value_to_store(item.scope, read.map(|read| &read.scope), self.item_scope),
            source_kind: value_to_store(item.source_kind, read.map(|read| &read.source_kind), self.source_kind),
            authority: value_to_store(item.authority, read.map(|read| &read.authority), self.authority),
            conviction: item.conviction,
            importance: item.importance,
            depends_on: item.parents,
            is_item,
            item_time: if is_item { item.created_at } else { None },
            intent_id: item.intent_id,
            task_id: item.task_id,
            metadata: item.meta,
            ..self
        }
    }
}

impl Edge {
    /// None until it has been judged.
    pub fn into_graph_edge(self) -> Option<graph::Edge> {
        let reason = self.reason.map(|reason| Object::from_iter([("reason".into(), reason.into())]));
        Some(graph::Edge {
            edge_id: self.id,
            from: self.from,
            to: self.to,
            kind: self.kind?,
            author: self.author.unwrap_or(self.actor),
            source_kind: self.source_kind.unwrap_or_else(|| "agent_inferred".into()),
            authority: self.confidence.unwrap_or(1.0),
            active: !self.is_inactive,
            weight: self.weight,
            meta: self.meta.or(reason),
        })
    }

    pub fn with_graph_edge(self, edge: graph::Edge) -> Self {
        let graph::Edge { edge_id: id, from, to, kind, author, source_kind, authority, active, weight, meta } = edge;
        Self {
            id,
            from,
            to,
            kind: Some(kind),
            author: Some(author),
            source_kind: Some(source_kind),
            confidence: Some(authority),
            is_inactive: !active,
            weight,
            meta,
            ..self
        }
    }
}

/// An intent or a task, as stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub record: Subject,
    pub created_at: Millis,
    pub updated_at: Millis,
    /// How often it has been changed, which tells the later of two stores' copies.
    #[serde(default)]
    pub changes: u32,
}

impl Plan {
    pub fn check(&self) -> Result<()> {
        if !matches!(self.record.kind(), Kind::Intent | Kind::Task) {
            return Err(Error::invalid("a plan is an intent or a task"));
        }
        check::text("id", self.record.id(), check::ID_BYTES)?;
        check::number("its size", Some(json::size(&self.record)), 0..=4 * Content::MAX_BYTES, 0)?;
        json::check_depth("it", &json::value(&self.record))
    }
}

/// One change to something in the graph, with who asked for it and why.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remark {
    pub kind: Kind,
    pub id: String,
    /// Such as `memory.updated`.
    pub event: String,
    pub at: Millis,
    /// The principal. `author` is only what the command said.
    pub actor: String,
    #[serde(flatten)]
    pub by: By,
    /// An item's version after the change.
    pub version: Option<i64>,
    /// Each of its scores that changed, before and after.
    pub scores: Option<Object>,
    /// An edge's two items.
    pub ends: Option<[String; 2]>,
}

impl Remark {
    pub fn check(by: &By) -> Result<()> {
        check::number("the size of author", by.author.as_ref().map(String::len), 0..=1024, 0)?;
        check::number("the size of reason", by.reason.as_ref().map(String::len), 0..=4096, 0)?;
        check::number("the size of basis", by.basis.as_ref().map(json::size), 0..=16_384, 0)?;
        check::nesting("basis", by.basis.as_ref())
    }
}
