//! What a graph says happened.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::command::NAMES;
use super::{Edge, Error, Intent, Item, Kind, Result, Task, from_json};

/// The record that an event is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Item(Item),
    Edge(Edge),
    Intent(Intent),
    Task(Task),
}

macro_rules! subjects {
    ($($kind:ident.$id:ident),*) => {
        $(impl From<$kind> for Subject {
            fn from(record: $kind) -> Self {
                Self::$kind(record)
            }
        })*

        impl Subject {
            pub fn id(&self) -> &str {
                match self { $(Self::$kind(record) => &record.$id,)* }
            }

            pub fn kind(&self) -> Kind {
                match self { $(Self::$kind(_) => Kind::$kind,)* }
            }
        }
    };
}
subjects!(Item.id, Edge.edge_id, Intent.id, Task.id);

/// What a command did to one record.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// `memory`, which covers edges, `intent` or `task`.
    pub namespace: &'static str,
    /// Such as `memory.created` or `task.started`.
    #[serde(rename = "type")]
    pub name: &'static str,
    /// As it stands after the change, or as it was when it was removed.
    #[serde(flatten)]
    pub subject: Subject,
    /// The type of the command.
    pub cause_type: &'static str,
}

impl Event {
    pub(super) fn new((cause_type, name): (&'static str, &'static str), subject: impl Into<Subject>) -> Self {
        let subject = subject.into();
        let namespace = match subject.kind() {
            Kind::Item | Kind::Edge => "memory",
            Kind::Intent => "intent",
            Kind::Task => "task",
        };
        Self { namespace, name, subject, cause_type }
    }

    /// Whether an entry of a log is an event by itself, in no envelope.
    pub fn is_bare(entry: &Value) -> bool {
        entry.get("payload").is_none() && NAMES.iter().any(|(_, name)| entry["type"] == *name)
    }

    /// Reads an event back from its JSON.
    pub fn from_json(value: &Value) -> Result<Self> {
        let cause = NAMES.iter().map(|(cause, _)| *cause).find(|cause| value["cause_type"] == *cause);
        let name = NAMES.iter().map(|(_, name)| *name).find(|name| value["type"] == *name);
        let record = ["item", "edge", "intent", "task"]
            .into_iter()
            .find_map(|kind| Some(serde_json::json!({ kind: value.get(kind)? })));
        let (Some(cause), Some(name), Some(record)) = (cause, name, record) else {
            return Err(Error::InvalidCommand("it is not an event of the graph".into()));
        };
        Ok(Self::new((cause, name), from_json::<Subject>(&record)?))
    }

    pub fn creates(&self) -> bool {
        self.name.ends_with(".created")
    }

    pub fn removes(&self) -> bool {
        self.name.ends_with(".retracted")
    }
}
