//! Running a task: commit the intent, retrieve, then commit what was found.

use keepsake_model::{Code, Error, Evidence, Result};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::journal::JournalRef;
use super::task::StoredTask;
use super::{Handle, RecipePin, RecipeRetrieval, RecordPin, RunError, TaskStatus, observation, recipes};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::retrieval::{Retrieval, Retrieve};
use crate::support::parse::parse;

/// Retrieves evidence for a task's goal, and records it as the task's premises. The version rises by two.
///
/// After a crash, send the same key and input again.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub task_id: String,
    pub expected_version: i64,
    /// Options as for `retrieve`, without `task`. They are laid over the recipe's.
    pub retrieval: Option<Map<String, Value>>,
    pub recipe: Option<RecipePin>,
    pub journal_space_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ran {
    #[serde(flatten)]
    pub handle: Handle,
    pub retrieval: RecipeRetrieval,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected_recipe: Option<RecordPin>,
}

impl Perform for Run {
    type Output = Ran;

    fn perform(self, context: &Context) -> Result<Ran> {
        let journal = JournalRef::new(context, &self.journal_space_id);
        // A fault here counts only for a new attempt: a replay must work even after its recipe has changed.
        let input = self.input(context, &journal);
        let attempt = journal.write("run", |corpus, writer| {
            let mut task = StoredTask::load(corpus, writer, &self.task_id)?;
            task.check_version(self.expected_version)?;
            if task.episode.status == TaskStatus::Running {
                return Err(Error::new(Code::TaskRunning, format!("task {} is running", self.task_id)));
            }
            let attempt = context.engine.new_id();
            let episode = &mut task.episode;
            episode.input = Some(input?);
            episode.status = TaskStatus::Running;
            episode.attempt = Some(attempt.clone());
            episode.executed_by = Some(context.principal.clone());
            episode.recipe = self.recipe.clone();
            episode.observation = None;
            episode.error = None;
            episode.elapsed_ms = None;
            episode.references = Vec::new();
            task.save(writer)?;
            Ok(attempt)
        })?;

        let task = journal.read(|corpus, journal| self.load_attempt(corpus, journal, &attempt))?;
        if task.episode.status == TaskStatus::Running
            && let Some(ran) = self.complete(context, &journal, &attempt, task.episode.input.unwrap_or_default())?
        {
            return Ok(ran);
        }
        journal.read(|corpus, journal| {
            let task = self.load_attempt(corpus, journal, &attempt)?;
            Ok(reply(&task, observation::restore(context, corpus, &task.episode)?))
        })
    }
}

impl Run {
    /// The options to store, checked in full so that bad ones never cost the task a failed run.
    ///
    /// No defaults are added, because offline comparison reads what was really asked.
    fn input(&self, context: &Context, journal: &JournalRef) -> Result<Map<String, Value>> {
        let (goal, mut input) = journal.read(|corpus, journal| {
            let goal = StoredTask::load(corpus, journal, &self.task_id)?.episode.goal;
            let options = match &self.recipe {
                Some(pin) => recipes::load(corpus, pin)?.retrieval,
                None => Map::new(),
            };
            Ok((goal, options))
        })?;
        input.extend(self.retrieval.clone().unwrap_or_default());
        if self.recipe.is_some() && input.get("use_model") == Some(&true.into()) {
            return Err(Error::new(Code::InvalidRecipe, "a recipe cannot be run with use_model")
                .with_next("Leave out use_model."));
        }
        input.insert("task".into(), goal.into());
        input.insert("observe".into(), true.into());
        if input.get("valid_at").is_none_or(Value::is_null) {
            input.insert("valid_at".into(), context.engine.now().into());
        }
        parse::<Retrieve>(input.clone().into())
            .and_then(|request| request.check_by_dry_run(context))
            .map_err(|error| error.at("retrieval"))?;
        Ok(input)
    }

    fn load_attempt(&self, corpus: &SpaceReader, journal: &SpaceReader, attempt: &str) -> Result<StoredTask> {
        let task = StoredTask::load(corpus, journal, &self.task_id)?;
        if task.episode.attempt.as_deref() != Some(attempt) {
            return Err(Error::new(
                Code::TaskChanged,
                format!("a later run of task {} has replaced this one", self.task_id),
            ));
        }
        Ok(task)
    }

    /// None if another request with the same key, or a `finish`, ended the attempt first.
    fn complete(
        &self,
        context: &Context,
        journal: &JournalRef,
        attempt: &str,
        input: Map<String, Value>,
    ) -> Result<Option<Ran>> {
        let started = context.engine.now();
        let outcome = match parse::<Retrieve>(input.into()).and_then(|request| request.in_space_alone(context)) {
            // The attempt stays open, and the retry goes on with it.
            Err(error) if error.code() == Code::StorageBusy => return Err(error),
            outcome => outcome,
        };
        let task = context.writing(|writing| {
            let (corpus, journal) = journal.open(writing)?;
            writing.change(journal, |writer| {
                let mut task = self.load_attempt(&writing.transaction.reader(corpus), writer, attempt)?;
                let episode = &mut task.episode;
                if episode.status != TaskStatus::Running {
                    return Ok(None);
                }
                episode.elapsed_ms = Some((writer.stamp().at - started).max(0));
                match &outcome {
                    Ok(retrieval) => {
                        episode.status = TaskStatus::Ready;
                        episode.observation = Some(observation::reduce(retrieval));
                        episode.references = retrieval.evidence.iter().map(Evidence::reference).collect();
                    }
                    Err(error) => {
                        episode.status = TaskStatus::Failed;
                        episode.error =
                            Some(RunError { code: error.code().as_str().into(), message: error.message().into() });
                    }
                }
                task.save(writer)?;
                Ok(Some(task))
            })
        })?;
        let Some(task) = task else { return Ok(None) };
        Ok(Some(reply(&task, outcome?)))
    }
}

fn reply(task: &StoredTask, retrieval: Retrieval) -> Ran {
    let selected_recipe = task.episode.recipe.as_ref().map(|pin| pin.in_space(&task.episode.corpus));
    Ran {
        handle: task.handle(),
        retrieval: RecipeRetrieval { retrieval, selected_recipe: selected_recipe.clone() },
        selected_recipe,
    }
}
