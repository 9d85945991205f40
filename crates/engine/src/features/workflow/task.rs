//! A task as its journal stores it: an episode record, found through a checkpoint.

use keepsake_model::compat::{TASK_SUBJECT, schema};
use keepsake_model::rules::Lookup;
use keepsake_model::{Checkpoint, Code, Error, Millis, Reference, Result, StoredRecord, check, json};
use keepsake_store::{SpaceReader, SpaceWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;

use super::RecipePin;
use crate::core::context::Context;
use crate::core::operation::Request;
use crate::memory::checkpoints::SaveCheckpoint;
use crate::memory::records;
use crate::memory::records::RecordInput;
use crate::memory::sources::Capture;
use crate::memory::working_state::{TASK_ID_BYTES, TASK_PREFIX};
use crate::support::prefixes::complete;

pub(super) const NEXT_ACTION_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Open,
    /// A run has begun. A crash leaves this status.
    Running,
    /// A run has retrieved its evidence. The work itself is still to do.
    Ready,
    Completed,
    Interrupted,
    Failed,
}

impl TaskStatus {
    fn advice(self) -> Option<&'static str> {
        match self {
            Self::Open | Self::Completed => None,
            Self::Running => {
                Some("A run is under way or was cut off. Retry it with the same key, or finish it as interrupted.")
            }
            Self::Ready => Some("Its evidence is recorded. Finish the task when you stop working on it."),
            Self::Interrupted | Self::Failed => Some("Check its premises before you go on."),
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Episode {
    pub schema: String,
    pub task_id: String,
    pub corpus: String,
    pub goal: String,
    /// Advice from whoever last worked on it, not an instruction from Keepsake.
    pub next_action: String,
    pub status: TaskStatus,
    /// Who started it.
    pub actor: String,
    pub started_at: Millis,
    pub updated_at: Millis,
    /// The evidence that the last run selected: the task's premises.
    pub references: Vec<Reference>,
    pub executed_by: Option<String>,
    /// The last run's retrieval options.
    pub input: Option<Map<String, Value>>,
    pub attempt: Option<String>,
    pub recipe: Option<RecipePin>,
    pub elapsed_ms: Option<Millis>,
    /// The last run's result, with references in place of evidence.
    pub observation: Option<Map<String, Value>>,
    pub error: Option<RunError>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunError {
    pub code: String,
    pub message: String,
}

/// Where a task stands, and how to go on with it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Handle {
    pub task_id: String,
    pub goal: String,
    pub status: TaskStatus,
    pub version: i64,
    pub journal_space_id: String,
    pub episode_id: String,
    /// The first is the saved next action.
    pub next_actions: Vec<String>,
    /// Requests that can be sent as they are, in the task's corpus.
    pub next_calls: Vec<Request>,
}

pub(super) struct StoredTask {
    pub episode: Episode,
    pub record: StoredRecord,
    pub checkpoint: Checkpoint,
    journal_id: String,
}

/// What the caller says of a task that is about to be created.
pub(super) struct NewTask {
    pub task_id: String,
    pub goal: String,
    pub next_action: String,
    pub status: TaskStatus,
}

impl NewTask {
    /// The default id follows from the key, so a retry names the same task.
    pub fn default_id(context: &Context, prefix: &str) -> String {
        let key = context.key.clone().unwrap_or_else(|| context.engine.new_id());
        format!("{prefix}-{}", json::fingerprint(&(&context.principal, key), 8))
    }

    pub fn check(&self) -> Result<()> {
        check::text("goal", &self.goal, check::QUESTION_BYTES)?;
        check::text("task_id", &self.task_id, TASK_ID_BYTES)?;
        check::text("next_action", &self.next_action, NEXT_ACTION_BYTES)
    }

    /// Returns the task's id.
    pub fn create(
        self,
        context: &Context,
        corpus: &str,
        journal: &mut SpaceWriter,
        references: Vec<Reference>,
    ) -> Result<String> {
        let NewTask { task_id, goal, next_action, status } = self;
        let name = format!("{TASK_PREFIX}{task_id}");
        if journal.checkpoint(&name)?.is_some() {
            return Err(Error::new(Code::TaskExists, format!("this journal already has a task {task_id}")));
        }
        let goal_source =
            Capture { content: goal.clone().into(), session_id: Some(name.clone()), ..Capture::default() }
                .into_source(context)?;
        journal.capture(&goal_source)?;
        let now = journal.stamp().at;
        let episode = Episode {
            schema: schema::EPISODE.into(),
            task_id: task_id.clone(),
            corpus: corpus.to_owned(),
            goal,
            next_action,
            status,
            actor: context.principal.clone(),
            started_at: now,
            updated_at: now,
            references,
            executed_by: None,
            input: None,
            attempt: None,
            recipe: None,
            elapsed_ms: None,
            observation: None,
            error: None,
        };
        let record = RecordInput {
            kind: Some("episode".into()),
            subject: Some(TASK_SUBJECT.into()),
            source_ids: Some(vec![goal_source.id]),
            ..RecordInput::text(json::compact(&episode))
        };
        let episode_id = records::create(journal, &context.engine.new_id(), record)?.id;
        SaveCheckpoint::of(name, 0, &json!({"episode_id": episode_id, "corpus": corpus, "task_id": task_id}))
            .save(journal)?;
        Ok(task_id)
    }
}

/// That of the task with this id, or else of the one whose id starts so.
fn find_checkpoint(journal: &SpaceReader, task_id: &str) -> Result<Option<Checkpoint>> {
    let name = format!("{TASK_PREFIX}{task_id}");
    if let Some(checkpoint) = journal.checkpoint(&name)? {
        return Ok(Some(checkpoint));
    }
    let longer = journal.checkpoints(&name, i64::MAX, 100)?.into_iter();
    let ids = longer.filter_map(|(_, checkpoint)| Some(checkpoint.name.strip_prefix(TASK_PREFIX)?.to_owned()));
    match complete(task_id, ids.collect())? {
        Some(id) => journal.checkpoint(&format!("{TASK_PREFIX}{id}")),
        None => Ok(None),
    }
}

impl StoredTask {
    pub fn load(corpus: &SpaceReader, journal: &SpaceReader, task_id: &str) -> Result<Self> {
        check::text("task_id", task_id, TASK_ID_BYTES)?;
        let checkpoint = find_checkpoint(journal, task_id)?.ok_or_else(|| {
            // Marina's client shows only the message.
            let message = format!(r#"this journal has no task {task_id}; call {{"action":"tasks"}} to list them"#);
            Error::new(Code::TaskNotFound, message)
        })?;
        let task = Self::of(corpus, journal, checkpoint)?;
        task.ok_or_else(|| {
            Error::new(
                Code::InvalidEpisode,
                format!("task {task_id} belongs to another space, or its record was altered"),
            )
        })
    }

    /// None unless the checkpoint leads to a sound episode of this corpus.
    pub fn of(corpus: &SpaceReader, journal: &SpaceReader, checkpoint: Checkpoint) -> Result<Option<Self>> {
        let Some(episode_id) = checkpoint.data.get("episode_id").and_then(Value::as_str) else { return Ok(None) };
        let Some(record) = journal.record(episode_id)? else { return Ok(None) };
        let Ok(mut episode) = serde_json::from_str::<Episode>(&record.statement().content.text()) else {
            return Ok(None);
        };
        if episode.schema != schema::EPISODE || episode.corpus != corpus.space().id {
            return Ok(None);
        }
        // An import renames a task whose id is taken.
        episode.task_id = checkpoint.name.strip_prefix(TASK_PREFIX).unwrap_or_default().to_owned();
        Ok(Some(Self { episode, record, checkpoint, journal_id: journal.space().id.clone() }))
    }

    pub fn check_version(&self, expected: i64) -> Result<()> {
        let checked =
            records::check_version(&format!("task {}", self.episode.task_id), self.record.current.version, expected);
        checked.map_err(|error| error.with_next("Resume the task to read its current version, then decide again."))
    }

    /// Writes the episode as its next version.
    pub fn save(&mut self, journal: &mut SpaceWriter) -> Result<()> {
        self.episode.updated_at = journal.stamp().at;
        records::revise(journal, self.record.clone(), RecordInput::text(json::compact(&self.episode)))?;
        self.record = journal.existing_record(&self.record.id)?;
        Ok(())
    }

    pub fn handle(&self) -> Handle {
        let episode = &self.episode;
        let mut next_actions = vec![episode.next_action.clone()];
        if let Some(advice) = episode.status.advice() {
            next_actions.push(advice.to_owned());
        }
        Handle {
            task_id: episode.task_id.clone(),
            goal: episode.goal.clone(),
            status: episode.status,
            version: self.record.current.version,
            journal_space_id: self.journal_id.clone(),
            episode_id: self.record.id.clone(),
            next_actions,
            next_calls: self.next_calls(),
        }
    }

    fn next_calls(&self) -> Vec<Request> {
        let version = self.record.current.version;
        let mut calls = vec![self.request("resume", json!({}))];
        if matches!(self.episode.status, TaskStatus::Open | TaskStatus::Failed | TaskStatus::Interrupted) {
            calls.push(self.request("run", json!({"expected_version": version})));
        }
        let ending = json!({"expected_version": version, "status": "completed", "next_action": "SAY WHAT COMES NEXT"});
        calls.push(self.request("finish", ending));
        calls
    }

    /// A workflow action on this task, with the fields of `more`.
    fn request(&self, action: &str, more: Value) -> Request {
        let mut input = Map::new();
        input.insert("action".into(), action.into());
        input.insert("task_id".into(), self.episode.task_id.clone().into());
        input.insert("journal_space_id".into(), self.journal_id.clone().into());
        if let Value::Object(more) = more {
            input.extend(more);
        }
        let space_id = Some(self.episode.corpus.clone());
        Request { operation: "workflow".into(), space_id, input: Some(input), ..Request::default() }
    }
}
