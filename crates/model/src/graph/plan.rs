//! What is wanted and what is done: intents and tasks. Nothing spreads between them, or to their parents.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::ids::id_or_new;
use super::memory::overlay;
use super::{Error, Graph, Object, Result};
use crate::Millis;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IntentStatus {
    #[default]
    Active,
    Paused,
    Completed,
    Cancelled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "GraphTaskStatus")]
pub enum TaskStatus {
    #[default]
    Pending,
    Running,
    Completed,
    Failed,
    Cancelled,
}

/// A goal.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Intent {
    pub id: String,
    pub label: String,
    pub priority: f64,
    pub owner: String,
    pub status: IntentStatus,
    pub parent_id: Option<String>,
    pub description: Option<String>,
    pub context: Option<Object>,
    pub root_memory_ids: Option<Vec<String>>,
    pub meta: Option<Object>,
}

/// Each field replaces.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IntentPatch {
    pub label: Option<String>,
    pub priority: Option<f64>,
    pub owner: Option<String>,
    pub parent_id: Option<String>,
    pub description: Option<String>,
    pub context: Option<Object>,
    pub root_memory_ids: Option<Vec<String>>,
    pub meta: Option<Object>,
}

impl Intent {
    /// Gives it a UUIDv7 if its id is empty.
    pub fn stamped(self, now: Millis) -> Self {
        Self { id: id_or_new(self.id, now), ..self }
    }

    pub(super) fn patched(mut self, patch: IntentPatch) -> Self {
        overlay!(self, patch; label, priority, owner; parent_id, description, context, root_memory_ids, meta);
        self
    }

    pub(super) fn moved(self, to: IntentStatus) -> Result<Self> {
        match self.status {
            IntentStatus::Active | IntentStatus::Paused if self.status != to => Ok(Self { status: to, ..self }),
            from => Err(Error::IntentTransition { id: self.id, from, to }),
        }
    }
}

/// A unit of work towards an intent.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Task {
    pub id: String,
    pub intent_id: String,
    pub action: String,
    pub status: TaskStatus,
    pub priority: f64,
    pub parent_id: Option<String>,
    pub label: Option<String>,
    pub context: Option<Object>,
    pub result: Option<Object>,
    pub error: Option<String>,
    pub input_memory_ids: Option<Vec<String>>,
    pub output_memory_ids: Option<Vec<String>>,
    pub agent_id: Option<String>,
    /// How many times it has been started.
    pub attempt: Option<u32>,
    pub meta: Option<Object>,
}

/// Each field replaces.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskPatch {
    pub intent_id: Option<String>,
    pub action: Option<String>,
    pub priority: Option<f64>,
    pub parent_id: Option<String>,
    pub label: Option<String>,
    pub context: Option<Object>,
    pub result: Option<Object>,
    pub error: Option<String>,
    pub input_memory_ids: Option<Vec<String>>,
    pub output_memory_ids: Option<Vec<String>>,
    pub agent_id: Option<String>,
    pub attempt: Option<u32>,
    pub meta: Option<Object>,
}

impl Task {
    /// Gives it a UUIDv7 if its id is empty, and counts its attempts from 0.
    pub fn stamped(self, now: Millis) -> Self {
        Self { id: id_or_new(self.id, now), attempt: self.attempt.or(Some(0)), ..self }
    }

    pub(super) fn patched(mut self, patch: TaskPatch) -> Self {
        overlay!(self, patch; intent_id, action, priority;
            parent_id, label, context, result, error, input_memory_ids, output_memory_ids, agent_id, attempt, meta);
        self
    }

    pub(super) fn moved(self, to: TaskStatus) -> Result<Self> {
        use TaskStatus::{Cancelled, Completed, Failed, Pending, Running};
        match (self.status, to) {
            (Pending | Failed, Running | Cancelled) | (Running, Completed | Failed | Cancelled) => {
                Ok(Self { status: to, ..self })
            }
            (from, to) => Err(Error::TaskTransition { id: self.id, from, to }),
        }
    }
}

/// All that are set must hold.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IntentFilter {
    pub status: Option<IntentStatus>,
    pub statuses: Option<Vec<IntentStatus>>,
    pub min_priority: Option<f64>,
    pub parent_id: Option<String>,
    pub is_root: Option<bool>,
    pub owner: Option<String>,
    pub has_memory_id: Option<String>,
}

/// All that are set must hold.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskFilter {
    pub status: Option<TaskStatus>,
    pub statuses: Option<Vec<TaskStatus>>,
    pub min_priority: Option<f64>,
    pub parent_id: Option<String>,
    pub is_root: Option<bool>,
    pub intent_id: Option<String>,
    pub action: Option<String>,
    pub agent_id: Option<String>,
    pub has_input_memory_id: Option<String>,
    pub has_output_memory_id: Option<String>,
}

/// The conditions that the two filters share.
macro_rules! matches_shared_fields {
    ($filter:ident, $record:ident) => {
        $filter.status.is_none_or(|status| status == $record.status)
            && $filter.statuses.as_ref().is_none_or(|any| any.contains(&$record.status))
            && $filter.min_priority.is_none_or(|min| $record.priority >= min)
            && equals_if_set(&$filter.parent_id, $record.parent_id.as_ref())
            && $filter.is_root.is_none_or(|is_root| is_root == $record.parent_id.is_none())
    };
}

pub(super) fn equals_if_set(wanted: &Option<String>, actual: Option<&String>) -> bool {
    wanted.is_none() || wanted.as_ref() == actual
}

fn lists(wanted: &Option<String>, ids: &Option<Vec<String>>) -> bool {
    wanted.as_ref().is_none_or(|wanted| ids.iter().flatten().any(|id| id == wanted))
}

impl Graph {
    pub fn find_intents(&self, filter: &IntentFilter) -> Vec<&Intent> {
        let passes = |intent: &&Intent| {
            matches_shared_fields!(filter, intent)
                && equals_if_set(&filter.owner, Some(&intent.owner))
                && lists(&filter.has_memory_id, &intent.root_memory_ids)
        };
        self.intents().filter(passes).collect()
    }

    pub fn find_tasks(&self, filter: &TaskFilter) -> Vec<&Task> {
        let passes = |task: &&Task| {
            matches_shared_fields!(filter, task)
                && equals_if_set(&filter.intent_id, Some(&task.intent_id))
                && equals_if_set(&filter.action, Some(&task.action))
                && equals_if_set(&filter.agent_id, task.agent_id.as_ref())
                && lists(&filter.has_input_memory_id, &task.input_memory_ids)
                && lists(&filter.has_output_memory_id, &task.output_memory_ids)
        };
        self.tasks().filter(passes).collect()
    }
}
