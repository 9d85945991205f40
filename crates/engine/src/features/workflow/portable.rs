//! Carrying a task's goal and evidence to another space.

use keepsake_model::compat::schema;
use keepsake_model::{Claim, Error, Reference, Result, Validity, check, json};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::journal::JournalRef;
use super::task::{NewTask, StoredTask};
use super::tasks::current_handle;
use super::{Handle, TaskStatus, observation};
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::records;
use crate::memory::records::RecordInput;
use crate::memory::sources::Capture;
use crate::support::parse::parse;

/// A run, with the text of its evidence and candidates.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Observation {
    pub schema: String,
    /// The options of the `retrieve` that was run.
    pub input: Map<String, Value>,
    /// Its result.
    pub result: Map<String, Value>,
    /// The principal that ran it.
    pub attribution: String,
}

/// Returns a task's last run with its evidence read again. It fails if any has been forgotten.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportEpisode {
    pub task_id: String,
    pub journal_space_id: Option<String>,
}

impl Perform for ExportEpisode {
    type Output = Observation;

    fn perform(self, context: &Context) -> Result<Observation> {
        JournalRef::new(context, &self.journal_space_id).read(|corpus, journal| {
            let episode = StoredTask::load(corpus, journal, &self.task_id)?.episode;
            Ok(Observation {
                schema: schema::OBSERVATION.into(),
                result: parse(json::value(&observation::restore(context, corpus, &episode)?))?,
                input: episode.input.unwrap_or_default(),
                attribution: episode.executed_by.unwrap_or(episode.actor),
            })
        })
    }
}

/// Copies an observation's evidence into this space, attributed and unverified, and opens an interrupted task on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportEpisode {
    pub observation: Observation,
    pub task_id: Option<String>,
    pub next_action: Option<String>,
    pub journal_space_id: Option<String>,
}

/// The parts of evidence that are carried over.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum ImportedEvidence {
    Source {
        space_id: String,
        id: String,
        start: usize,
        end: usize,
        text_hash: String,
        text: String,
    },
    Record {
        space_id: String,
        id: String,
        version: i64,
        content: String,
        claim: Option<Claim>,
        valid_time: Option<Validity>,
    },
}

impl Perform for ImportEpisode {
    type Output = Handle;

    fn perform(self, context: &Context) -> Result<Handle> {
        let Observation { schema, mut input, mut result, attribution } = self.observation;
        if schema != schema::OBSERVATION {
            return Err(Error::invalid(format!("the observation's schema is not {}", schema::OBSERVATION)));
        }
        check::text("observation.attribution", &attribution, check::NAME_BYTES)?;
        let evidence: Vec<ImportedEvidence> = parse(result.remove("evidence").unwrap_or_default())
            .map_err(|error| error.at("observation.result.evidence"))?;
        check::count("observation.result.evidence", &evidence, 0..=100)?;
        let new_task = NewTask {
            task_id: self.task_id.unwrap_or_else(|| NewTask::default_id(context, "import")),
            goal: parse(input.remove("task").unwrap_or_default())
                .map_err(|error| error.at("observation.input.task"))?,
            next_action: self.next_action.unwrap_or_else(|| "Review the imported evidence, then run the task.".into()),
            status: TaskStatus::Interrupted,
        };
        new_task.check()?;

        let journal = JournalRef::new(context, &self.journal_space_id).or_create();
        let task_id = context.writing(|writing| {
            let journal = journal.target(writing)?;
            writing.lock_in_order(&[context.target.clone(), journal.clone()])?;
            let journal = writing.open(&journal, Need::Write)?;
            let corpus = writing.open(&context.target, Need::Write)?;
            writing.once(&journal, "import_episode", || {
                let references = writing.change(corpus.clone(), |writer| {
                    evidence
                        .into_iter()
                        .map(|item| item.store(context, writer, &new_task.task_id, &attribution))
                        .collect()
                })?;
                writing.change(journal.clone(), |writer| new_task.create(context, &corpus.space.id, writer, references))
            })
        })?;
        current_handle(&journal, &task_id)
    }
}

impl ImportedEvidence {
    fn store(self, context: &Context, corpus: &mut SpaceWriter, task_id: &str, attribution: &str) -> Result<Reference> {
        let here = corpus.space().id.clone();
        match self {
            ImportedEvidence::Source { space_id, id, start, end, text_hash, text } => {
                let is_whole = end.checked_sub(start) == Some(text.len()) || context.redacted.spans > 0;
                if text.len() > 8192 || !is_whole {
                    return Err(Error::invalid("a source's text must have end - start bytes, and at most 8192"));
                }
                let origin = json!({
                    "space_id": space_id,
                    "id": id,
                    "attribution": attribution,
                    "start": start,
                    "end": end,
                    "text_hash": text_hash,
                });
                let content = json!({"text": text, "imported_range": origin});
                let source = Capture { content, session_id: Some(format!("import:{task_id}")), ..Capture::default() }
                    .into_source(context)?;
                corpus.capture(&source)?;
                Ok(Reference::to_range(&here, &source.range(0..usize::MAX)))
            }
            ImportedEvidence::Record { space_id, id, version, content, claim, valid_time } => {
                let origin = json!({"space_id": space_id, "id": id, "attribution": attribution, "version": version});
                let record = RecordInput {
                    kind: Some("observation".into()),
                    metadata: Some(Map::from_iter([
                        ("imported_from".into(), origin),
                        ("verification".into(), "not_assessed".into()),
                    ])),
                    claim: Some(claim),
                    valid_time: Some(valid_time),
                    ..RecordInput::text(content)
                };
                let id = records::create(corpus, &context.engine.new_id(), record)?.id;
                Ok(Reference::Record { space_id: here, id, version: 1 })
            }
        }
    }
}
