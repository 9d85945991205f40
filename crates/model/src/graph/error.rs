use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{IntentStatus, TaskStatus};
use crate::{Code, check, json};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The four kinds of record. Each has ids of its own.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Item,
    Edge,
    Intent,
    Task,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Kind::Item => "item",
            Kind::Edge => "edge",
            Kind::Intent => "intent",
            Kind::Task => "task",
        })
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the {0} id {id} is taken", id = check::preview(.1, 128))]
    Duplicate(Kind, String),
    #[error("no {0} has the id {id}", id = check::preview(.1, 128))]
    NotFound(Kind, String),
    #[error("intent {id} is {}, so it cannot become {}", json::value(.from), json::value(.to))]
    IntentTransition { id: String, from: IntentStatus, to: IntentStatus },
    #[error("task {id} is {}, so it cannot become {}", json::value(.from), json::value(.to))]
    TaskTransition { id: String, from: TaskStatus, to: TaskStatus },
    /// A score, a cost or a name that is not among those allowed.
    #[error("{0}")]
    OutOfRange(String),
    #[error("{0}")]
    InvalidTimestamp(String),
    #[error("{0}")]
    InvalidCommand(String),
    #[error("{0} {id} differs from the one here, and has no time to make a new id from", id = check::preview(.1, 128))]
    CannotReId(Kind, String),
}

impl Error {
    /// MemEX's name for it.
    pub fn name(&self) -> &'static str {
        match self {
            Error::Duplicate(Kind::Item, _) => "DuplicateMemoryError",
            Error::Duplicate(Kind::Edge, _) => "DuplicateEdgeError",
            Error::Duplicate(Kind::Intent, _) => "DuplicateIntentError",
            Error::Duplicate(Kind::Task, _) => "DuplicateTaskError",
            Error::NotFound(Kind::Item, _) => "MemoryNotFoundError",
            Error::NotFound(Kind::Edge, _) => "EdgeNotFoundError",
            Error::NotFound(Kind::Intent, _) => "IntentNotFoundError",
            Error::NotFound(Kind::Task, _) => "TaskNotFoundError",
            Error::IntentTransition { .. } => "InvalidIntentTransitionError",
            Error::TaskTransition { .. } => "InvalidTaskTransitionError",
            Error::OutOfRange(_) => "RangeError",
            Error::InvalidTimestamp(_) => "InvalidTimestampError",
            Error::InvalidCommand(_) => "InvalidCommand",
            Error::CannotReId(..) => "CannotReId",
        }
    }
}

impl From<Error> for crate::Error {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Duplicate(..) => Code::AlreadyExists,
            Error::NotFound(Kind::Item, _) => Code::MemoryNotFound,
            Error::NotFound(..) => Code::GraphRecordNotFound,
            Error::IntentTransition { .. } | Error::TaskTransition { .. } => Code::InvalidTransition,
            Error::InvalidCommand(_) => Code::InvalidCommand,
            Error::OutOfRange(_) | Error::InvalidTimestamp(_) | Error::CannotReId(..) => Code::InvalidInput,
        };
        Self::new(code, error.to_string()).with("name", error.name())
    }
}

/// Reads a filter, weights or other options. A name that is not among those allowed is [`Error::OutOfRange`].
pub fn from_json<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let is_name = error.inner().to_string().starts_with("unknown variant");
        let message = check::preview(&error.to_string(), 300);
        if is_name { Error::OutOfRange(message) } else { Error::InvalidCommand(message) }
    })
}

pub(super) fn check_scores<const N: usize>(scores: [(&str, Option<f64>); N]) -> Result<()> {
    for (name, score) in scores {
        if score.is_some_and(|score| !(0.0..=1.0).contains(&score)) {
            return Err(Error::OutOfRange(format!("{name} must be from 0 to 1")));
        }
    }
    Ok(())
}
