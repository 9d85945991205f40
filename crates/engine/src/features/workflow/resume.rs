//! Picking a task up again, and learning which of its premises have changed.

use keepsake_model::rules::Lookup;
use keepsake_model::selection::Selection;
use keepsake_model::{Checkpoint, FilePremise, Freshness, Millis, Record, Reference, Result, SharedAs};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::journal::JournalRef;
use super::task::StoredTask;
use super::{Episode, Handle};
use crate::core::context::Context;
use crate::core::operation::{Perform, Request};
use crate::core::place::{Detail, FileJudge, Worktree};
use crate::documents::{DocumentReach, DocumentSearch};
use crate::memory::retrieval::{Retrieval, Retrieve};

/// Reads a task, its saved next step, and the state of each premise now. It writes nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    pub task_id: String,
    /// Also retrieve afresh for the goal.
    pub retrieve: Option<bool>,
    /// For that retrieval. Default `balanced`.
    pub selection: Option<Selection>,
    pub journal_space_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Resumed {
    #[serde(flatten)]
    pub handle: Handle,
    /// Without its observation.
    pub episode: Episode,
    pub checkpoint: Checkpoint,
    /// The corpus's checkpoint named `resident`.
    pub resident_checkpoint: Option<Checkpoint>,
    pub premises: Vec<TaskPremise>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retrieval: Option<Retrieval>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskPremise {
    pub reference: Reference,
    pub state: PremiseState,
    pub current_version: Option<i64>,
    /// The request that reads the record as it is now.
    pub read_current: Option<Request>,
    /// The files that it rests on, judged against the caller's working tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_premises: Vec<FilePremise>,
    /// For a note that was shared as a document, if that has been reworded since.
    pub shared_as: Option<SharedAs>,
}

/// The first that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PremiseState {
    /// It was forgotten.
    Unavailable,
    /// The record says something else now, or the source's file has changed.
    Changed,
    /// The record was retracted, or something that it rests on has changed.
    Stale,
    /// The record does not hold now.
    OutOfTime,
    Current,
}

impl Perform for Resume {
    type Output = Resumed;

    fn perform(self, context: &Context) -> Result<Resumed> {
        let (mut resumed, notes) = context.at_store(ResumeStored { request: self.clone() })?;
        if let Some(tree) = Worktree::of(context) {
            let documents = DocumentSearch::open(context, DocumentReach::OWN_PROJECT)?;
            let shared = documents.as_ref().map(DocumentSearch::shared_notes);
            for premise in &mut resumed.premises {
                if let Some(note) = notes.iter().find(|note| note.id == premise.reference.id()) {
                    tree.explain(&mut premise.file_premises, &note.file_pins, &note.words(), Detail::Diff);
                    let document = shared.as_ref().and_then(|shared| shared.document_of(note));
                    premise.shared_as = document.filter(|document| document.is_document_changed);
                }
            }
        }
        if self.retrieve == Some(true) {
            let selection = self.selection.or(Some(Selection::Balanced));
            let request = Retrieve { task: resumed.episode.goal.clone(), selection, ..Retrieve::default() };
            resumed.retrieval = Some(request.perform(context)?);
        }
        Ok(resumed)
    }
}

/// As `resume`, but for what only the caller's files can say.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ResumeStored {
    request: Resume,
}

impl Perform for ResumeStored {
    /// With the notes among its premises.
    type Output = (Resumed, Vec<Record>);

    fn perform(self, context: &Context) -> Result<Self::Output> {
        let now = context.engine.now();
        JournalRef::new(context, &self.request.journal_space_id).read(|corpus, journal| {
            let task = StoredTask::load(corpus, journal, &self.request.task_id)?;
            let files = FileJudge::new(context, corpus);
            let mut premises = Vec::new();
            let mut notes = Vec::new();
            for reference in &task.episode.references {
                premises.push(judge_premise(corpus, &files, reference, now)?);
                notes.extend(corpus.record(reference.id())?.map(|note| note.view(&corpus.space().id)));
            }
            let resumed = Resumed {
                handle: task.handle(),
                premises,
                episode: Episode { observation: None, ..task.episode },
                checkpoint: task.checkpoint,
                resident_checkpoint: corpus.checkpoint("resident")?,
                retrieval: None,
            };
            Ok((resumed, notes))
        })
    }
}

fn judge_premise(corpus: &SpaceReader, files: &FileJudge, reference: &Reference, now: Millis) -> Result<TaskPremise> {
    let plain = |state| TaskPremise {
        reference: reference.clone(),
        state,
        current_version: None,
        read_current: None,
        file_premises: Vec::new(),
        shared_as: None,
    };
    let (id, version) = match reference {
        Reference::Record { id, version, .. } => (id, version),
        Reference::Source { id, start, end, .. } => {
            let Some(source) = corpus.source(id)? else { return Ok(plain(PremiseState::Unavailable)) };
            let state = if corpus.is_outdated_source(id)? { PremiseState::Changed } else { PremiseState::Current };
            return Ok(TaskPremise {
                file_premises: files.passage(&source, &source.range(*start..*end).text)?,
                ..plain(state)
            });
        }
    };
    let Some(record) = corpus.record(id)? else { return Ok(plain(PremiseState::Unavailable)) };
    let state = match record.freshness() {
        _ if corpus.has_changed_since(&record, *version)? => PremiseState::Changed,
        Freshness::Stale | Freshness::Retracted => PremiseState::Stale,
        _ if corpus.is_superseded(id)? => PremiseState::Stale,
        _ if !record.statement().validity().holds_at(now) => PremiseState::OutOfTime,
        _ => PremiseState::Current,
    };
    let read_current = Request { operation: "get".into(), id: Some(id.clone()), ..Request::default() };
    Ok(TaskPremise {
        current_version: Some(record.current.version),
        read_current: Some(read_current),
        file_premises: files.statement(record.statement()),
        ..plain(state)
    })
}
