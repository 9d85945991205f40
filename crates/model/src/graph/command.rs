//! What can be asked of a graph.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    Edge, EdgePatch, Error, Intent, IntentPatch, Item, ItemPatch, Object, Result, Subject, Task, TaskPatch, from_json,
};
use crate::Millis;

/// Who makes a change, and why. A [`Graph`](super::Graph) drops it, and a store keeps it as history.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct By {
    pub author: Option<String>,
    pub reason: Option<String>,
    /// What the change was based on.
    pub basis: Option<Object>,
}

impl By {
    pub fn author(author: impl Into<String>) -> Self {
        Self { author: Some(author.into()), ..Self::default() }
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type")]
#[non_exhaustive]
pub enum Command {
    #[serde(rename = "memory.create")]
    CreateItem {
        #[schemars(with = "New<Item>")]
        item: Item,
    },
    #[serde(rename = "memory.update")]
    UpdateItem {
        item_id: String,
        partial: ItemPatch,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "memory.retract")]
    RetractItem {
        item_id: String,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "edge.create")]
    CreateEdge {
        #[schemars(with = "New<Edge>")]
        edge: Edge,
    },
    #[serde(rename = "edge.update")]
    UpdateEdge {
        edge_id: String,
        partial: EdgePatch,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "edge.retract")]
    RetractEdge {
        edge_id: String,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "intent.create")]
    CreateIntent {
        #[schemars(with = "New<Intent>")]
        intent: Intent,
    },
    #[serde(rename = "intent.update")]
    UpdateIntent {
        intent_id: String,
        partial: IntentPatch,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "intent.pause")]
    PauseIntent {
        intent_id: String,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "intent.resume")]
    ResumeIntent {
        intent_id: String,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "intent.complete")]
    CompleteIntent {
        intent_id: String,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "intent.cancel")]
    CancelIntent {
        intent_id: String,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "task.create")]
    CreateTask {
        #[schemars(with = "New<Task>")]
        task: Task,
    },
    #[serde(rename = "task.update")]
    UpdateTask {
        task_id: String,
        partial: TaskPatch,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "task.start")]
    StartTask {
        task_id: String,
        agent_id: Option<String>,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "task.complete")]
    CompleteTask {
        task_id: String,
        result: Option<Object>,
        output_memory_ids: Option<Vec<String>>,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "task.fail")]
    FailTask {
        task_id: String,
        error: String,
        #[serde(flatten)]
        by: By,
    },
    #[serde(rename = "task.cancel")]
    CancelTask {
        task_id: String,
        #[serde(flatten)]
        by: By,
    },
}

/// The schema of a record to create, which may lack what [`Command::from_partial_json`] fills in.
struct New<T>(PhantomData<T>);

impl<T: JsonSchema> JsonSchema for New<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("New{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = T::json_schema(generator);
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|field| !matches!(field.as_str(), Some("id" | "edge_id" | "status" | "active")));
        }
        schema
    }
}

/// Each command's `type`, and that of its event.
macro_rules! names {
    ($($variant:ident $command:literal $event:literal;)*) => {
        pub(super) const NAMES: &[(&str, &str)] = &[$(($command, $event)),*];

        impl Command {
            pub(super) fn names(&self) -> (&'static str, &'static str) {
                match self { $(Self::$variant { .. } => ($command, $event),)* }
            }
        }
    };
}

names! {
    CreateItem "memory.create" "memory.created";
    UpdateItem "memory.update" "memory.updated";
    RetractItem "memory.retract" "memory.retracted";
    CreateEdge "edge.create" "edge.created";
    UpdateEdge "edge.update" "edge.updated";
    RetractEdge "edge.retract" "edge.retracted";
    CreateIntent "intent.create" "intent.created";
    UpdateIntent "intent.update" "intent.updated";
    PauseIntent "intent.pause" "intent.paused";
    ResumeIntent "intent.resume" "intent.resumed";
    CompleteIntent "intent.complete" "intent.completed";
    CancelIntent "intent.cancel" "intent.cancelled";
    CreateTask "task.create" "task.created";
    UpdateTask "task.update" "task.updated";
    StartTask "task.start" "task.started";
    CompleteTask "task.complete" "task.completed";
    FailTask "task.fail" "task.failed";
    CancelTask "task.cancel" "task.cancelled";
}

impl Command {
    /// The command that creates an item, an edge, an intent or a task.
    pub fn create(record: impl Into<Subject>) -> Self {
        match record.into() {
            Subject::Item(item) => Self::CreateItem { item },
            Subject::Edge(edge) => Self::CreateEdge { edge },
            Subject::Intent(intent) => Self::CreateIntent { intent },
            Subject::Task(task) => Self::CreateTask { task },
        }
    }

    /// Reads a command, and checks no values.
    pub fn from_json(value: &Value) -> Result<Self> {
        // The path to a fault is lost inside a tagged enum, so the record is read again by itself.
        let in_record = |kind: &str| from_json::<Subject>(&serde_json::json!({ kind: value.get(kind)? })).err();
        let explain =
            |error: Error| ["item", "edge", "intent", "task"].into_iter().find_map(in_record).unwrap_or(error);
        from_json(value).map_err(|error| Error::InvalidCommand(explain(error).to_string()))
    }

    /// Reads a command as a program without the factories sends it: a record that it creates may lack its id and
    /// status, or `active`. One with no id is stamped, and a task counts its attempts from 0.
    pub fn from_partial_json(value: &Value, now: Millis) -> Result<Self> {
        let mut value = value.clone();
        let defaults: [(&str, &[(&str, Value)]); 4] = [
            ("item", &[("id", "".into())]),
            ("edge", &[("edge_id", "".into()), ("active", true.into())]),
            ("intent", &[("id", "".into()), ("status", "active".into())]),
            ("task", &[("id", "".into()), ("status", "pending".into())]),
        ];
        for (record, fields) in defaults {
            let Some(Value::Object(record)) = value.get_mut(record) else { continue };
            for (field, default) in fields {
                record.entry(*field).or_insert_with(|| default.clone());
            }
        }
        Ok(match Self::from_json(&value)? {
            Self::CreateItem { item } if item.id.is_empty() => Self::create(item.stamped(now)?),
            Self::CreateEdge { edge } => Self::create(edge.stamped(now)?),
            Self::CreateIntent { intent } => Self::create(intent.stamped(now)),
            Self::CreateTask { task } => Self::create(task.stamped(now)),
            other => other,
        })
    }

    /// Checks JSON from outside against the schema of the item and edge commands: every field of its type and none
    /// null, scores from 0 to 1, and an author for each change. A `partial` may be any object.
    pub fn validate(value: &Value) -> Result<()> {
        let refuse = |cause: &str| Err(Error::InvalidCommand(cause.into()));
        let mut value = value.clone();
        if let Some(Value::Object(partial)) = value.get_mut("partial") {
            partial.clear();
        }
        let fields: [(&Value, &[&str]); 3] = [
            (&value, &["reason", "basis"]),
            (&value["item"], &["conviction", "importance", "parents", "created_at", "intent_id", "task_id", "meta"]),
            (&value["edge"], &["weight", "meta"]),
        ];
        for (object, optional) in fields {
            if optional.iter().any(|field| object.get(field).is_some_and(Value::is_null)) {
                return refuse("a field that has no value must be left out, not null");
            }
        }
        match Self::from_json(&value)? {
            Self::CreateItem { item } => item.check(),
            Self::CreateEdge { edge } => edge.check(),
            Self::UpdateItem { by, .. }
            | Self::RetractItem { by, .. }
            | Self::UpdateEdge { by, .. }
            | Self::RetractEdge { by, .. } => match by.author {
                Some(_) => Ok(()),
                None => refuse("missing field `author`"),
            },
            _ => refuse("it is not a command about an item or an edge"),
        }
    }
}
