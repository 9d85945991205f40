//! A task as its journal stores it: an episode record, found through a checkpoint.

use keepsake_model::compat::{TASK_SUBJECT, schema};
use keepsake_model::rules::Lookup;
use keepsake_model::{Checkpoint, Code, Error, Millis, Reference, Result, Statement, StoredRecord, check, json};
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

pub(super) struct Task {
    pub episode: Episode,
    pub record: StoredRecord,
    pub checkpoint: Checkpoint,
    journal_id: String,
}

/// What the caller says of a task that is about to be created.
pub(super) struct Beginning {
    pub task_id: String,
    pub goal: String,
    pub next_action: String,
    pub status: TaskStatus,
}

impl Beginning {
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
        let Beginning { task_id, goal, next_action, status } = self;
        let name = format!("{TASK_PREFIX}{task_id}");
        if journal.checkpoint(&name)?.is_some() {
            return Err(Error::new(Code::TaskExists, format!("this journal already has a task {task_id}")));
        }
        let wording = Capture { content: goal.clone().into(), session_id: Some(name.clone()), ..Capture::default() }
            .into_source(context)?;
        journal.capture(&wording)?;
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
            source_ids: Some(vec![wording.id]),
            ..RecordInput::text(json::compact(&episode))
        };
        let episode_id = records::create(journal, &context.engine.new_id(), record)?.id;
        SaveCheckpoint::of(name, 0, &json!({"episode_id": episode_id, "corpus": corpus, "task_id": task_id}))
            .save(journal)?;
        Ok(task_id)
    }
}

impl Episode {
    pub(super) fn of(said: &Statement) -> Option<Self> {
        serde_json::from_str(&said.content.text()).ok()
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

impl Task {
    pub fn load(corpus: &SpaceReader, journal: &SpaceReader, task_id: &str) -> Result<Self> {
        check::text("task_id", task_id, TASK_ID_BYTES)?;
        let checkpoint = find_checkpoint(journal, task_id)?
            .ok_or_else(|| Error::new(Code::TaskNotFound, format!("this journal has no task {task_id}")))?;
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
        let episode_id = checkpoint.data.get("episode_id").and_then(Value::as_str);
        let Some(record) = episode_id.map(|id| journal.record(id)).transpose()?.flatten() else { return Ok(None) };
        let episode = Episode::of(record.statement());
        let episode =
            episode.filter(|episode| episode.schema == schema::EPISODE && episode.corpus == corpus.space().id);
        // An import renames a task whose id is taken.
        let task_id = checkpoint.name.strip_prefix(TASK_PREFIX).unwrap_or_default().to_owned();
        let episode = episode.map(|episode| Episode { task_id, ..episode });
        Ok(episode.map(|episode| Self { episode, record, checkpoint, journal_id: journal.space().id.clone() }))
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
        let (Episode { task_id, goal, status, next_action, .. }, version) =
            (self.episode.clone(), self.record.current.version);
        let call = |action: &str, more: Value| {
            let mut input = Map::from_iter([("action".to_owned(), action.into())]);
            input.extend([
                ("task_id".into(), task_id.clone().into()),
                ("journal_space_id".into(), self.journal_id.clone().into()),
            ]);
            input.extend(more.as_object().cloned().unwrap_or_default());
            let space_id = Some(self.episode.corpus.clone());
            Request { operation: "workflow".into(), space_id, input: Some(input), ..Request::default() }
        };
        let can_run = matches!(status, TaskStatus::Open | TaskStatus::Failed | TaskStatus::Interrupted);
        let next_calls = [
            Some(call("resume", json!({}))),
            can_run.then(|| call("run", json!({"expected_version": version}))),
            Some(call(
                "finish",
                json!({"expected_version": version, "status": "completed", "next_action": "SAY WHAT COMES NEXT"}),
            )),
        ];
        let advice = match status {
            TaskStatus::Open | TaskStatus::Completed => None,
            TaskStatus::Running => {
                Some("A run is under way or was cut off. Retry it with the same key, or finish it as interrupted.")
            }
            TaskStatus::Ready => Some("Its evidence is recorded. Finish the task when you stop working on it."),
            TaskStatus::Interrupted | TaskStatus::Failed => Some("Check its premises before you go on."),
        };
        Handle {
            next_actions: [next_action].into_iter().chain(advice.map(str::to_owned)).collect(),
            next_calls: next_calls.into_iter().flatten().collect(),
            journal_space_id: self.journal_id.clone(),
            episode_id: self.record.id.clone(),
            task_id,
            goal,
            status,
            version,
        }
    }
}
