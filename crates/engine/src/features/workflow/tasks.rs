//! Starting, finishing and listing tasks.

use keepsake_model::{Code, Error, Reference, Result, check};
use keepsake_store::StoredSpace;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::journal::{JournalRef, default_name};
use super::task::{NEXT_ACTION_BYTES, NewTask, StoredTask};
use super::{Handle, TaskStatus};
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::Target;
use crate::core::writing::Writing;
use crate::memory::working_state::TASK_PREFIX;

const PAGE: usize = 20;

/// Receipts hold no text, so a reply, and a replay, reads the task as it now stands.
pub(super) fn current_handle(journal: &JournalRef, task_id: &str) -> Result<Handle> {
    journal.read(|corpus, journal| Ok(StoredTask::load(corpus, journal, task_id)?.handle()))
}

/// Saves a goal as a task that you, or another agent, can resume later.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    pub goal: String,
    /// By default Keepsake chooses one.
    pub task_id: Option<String>,
    /// What to do first.
    pub next_action: Option<String>,
    /// A journal that is shared with you, in place of your own.
    pub journal_space_id: Option<String>,
}

impl Perform for Start {
    type Output = Handle;

    fn perform(self, context: &Context) -> Result<Handle> {
        let new_task = NewTask {
            task_id: self.task_id.unwrap_or_else(|| NewTask::default_id(context, "task")),
            goal: self.goal,
            next_action: self.next_action.unwrap_or_else(|| "Read the evidence for the goal, then do the work.".into()),
            status: TaskStatus::Open,
        };
        new_task.check()?;
        let journal = JournalRef::new(context, &self.journal_space_id).or_create();
        let task_id = journal
            .write("start", |corpus, writer| new_task.create(context, &corpus.space().id, writer, Vec::new()))?;
        current_handle(&journal, &task_id)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Completed,
    Interrupted,
    Failed,
}

/// Records how work on a task ended, and what comes next. It is allowed from any status.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Finish {
    pub task_id: String,
    pub expected_version: i64,
    pub status: Ending,
    /// What whoever resumes it should do.
    pub next_action: String,
    pub journal_space_id: Option<String>,
}

impl Perform for Finish {
    type Output = Handle;

    fn perform(self, context: &Context) -> Result<Handle> {
        check::text("next_action", &self.next_action, NEXT_ACTION_BYTES)?;
        let journal = JournalRef::new(context, &self.journal_space_id);
        journal.write("finish", |corpus, writer| {
            let mut task = StoredTask::load(corpus, writer, &self.task_id)?;
            task.check_version(self.expected_version)?;
            task.episode.next_action = self.next_action;
            task.episode.status = match self.status {
                Ending::Completed => TaskStatus::Completed,
                Ending::Interrupted => TaskStatus::Interrupted,
                Ending::Failed => TaskStatus::Failed,
            };
            task.save(writer)
        })?;
        current_handle(&journal, &self.task_id)
    }
}

/// Lists the journal's tasks for this space, newest first, 20 to a page.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tasks {
    /// An earlier reply's `next_cursor`.
    pub cursor: Option<String>,
    pub journal_space_id: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskList {
    pub tasks: Vec<Handle>,
    pub next_cursor: Option<String>,
}

impl Perform for Tasks {
    type Output = TaskList;

    fn perform(self, context: &Context) -> Result<TaskList> {
        let mut before = match &self.cursor {
            Some(cursor) => {
                cursor.parse().map_err(|_| Error::new(Code::InvalidCursor, "this cursor is not from tasks"))?
            }
            None => i64::MAX,
        };
        JournalRef::new(context, &self.journal_space_id).read_if_any(|corpus, journal| {
            let mut list = TaskList::default();
            let Some(journal) = journal else { return Ok(list) };
            // A shared journal may also hold other spaces' tasks, which are passed over.
            loop {
                let page = journal.checkpoints(TASK_PREFIX, before, 2 * PAGE)?;
                if page.is_empty() {
                    return Ok(list);
                }
                for (seq, checkpoint) in page {
                    if let Some(task) = StoredTask::of(corpus, journal, checkpoint)? {
                        if list.tasks.len() == PAGE {
                            return Ok(TaskList { next_cursor: Some(before.to_string()), ..list });
                        }
                        list.tasks.push(task.handle());
                    }
                    before = seq;
                }
            }
        })
    }
}

/// Of the caller's 100 newest tasks, those that are not completed, the last worked on first.
pub(crate) fn unfinished_tasks(context: &Context) -> Result<Vec<Handle>> {
    JournalRef::new(context, &None).read_if_any(|corpus, journal| {
        let Some(journal) = journal else { return Ok(Vec::new()) };
        let mut tasks = Vec::new();
        for (_, checkpoint) in journal.checkpoints(TASK_PREFIX, i64::MAX, 100)? {
            if let Some(task) = StoredTask::of(corpus, journal, checkpoint)?
                && task.episode.status != TaskStatus::Completed
            {
                tasks.push(task);
            }
        }
        tasks.sort_by_key(|task| -task.episode.updated_at);
        Ok(tasks.iter().map(StoredTask::handle).collect())
    })
}

/// Opens the caller's tasks again in the space that theirs is merged into.
/// Their earlier versions stay in the old journal.
pub(crate) fn carry_tasks(writing: &Writing, from: &StoredSpace, into: &StoredSpace) -> Result<()> {
    let context = writing.context;
    let transaction = &writing.transaction;
    let Some(old) = transaction.spaces_named(&context.principal, &default_name(from))?.into_iter().next() else {
        return Ok(());
    };
    let corpus = transaction.reader(from.clone());
    let old = transaction.reader(old);
    let new = writing.ensure_space(&context.principal, &default_name(into))?.0.space.id;
    writing.change(writing.open(&Target::Existing(new), Need::Write)?, |journal| {
        for (_, checkpoint) in old.checkpoints(TASK_PREFIX, i64::MAX, usize::MAX)?.into_iter().rev() {
            let Some(StoredTask { mut episode, .. }) = StoredTask::of(&corpus, &old, checkpoint)? else { continue };
            for Reference::Record { space_id, .. } | Reference::Source { space_id, .. } in &mut episode.references {
                space_id.clone_from(&into.space.id);
            }
            let is_taken = journal.checkpoint(&format!("{TASK_PREFIX}{}", episode.task_id))?.is_some();
            let task_id = if is_taken { format!("task-{}", context.engine.new_id()) } else { episode.task_id };
            let status = if episode.status == TaskStatus::Running { TaskStatus::Interrupted } else { episode.status };
            let new_task = NewTask { task_id, goal: episode.goal, next_action: episode.next_action, status };
            new_task.create(context, &into.space.id, journal, episode.references)?;
        }
        Ok(())
    })
}
