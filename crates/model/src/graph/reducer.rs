//! The one reducer, over a graph in memory or in a store.

use super::{By, Command, Edge, Error, Event, Intent, IntentStatus, Item, Kind, Subject, Task, TaskStatus};

/// Where a graph is kept. Lists are in store order.
pub trait State {
    type Error: From<Error>;

    fn get(&self, kind: Kind, id: &str) -> Result<Option<Subject>, Self::Error>;
    /// Those from it or to it, active or not, each once.
    fn edges_at(&self, item_id: &str) -> Result<Vec<Edge>, Self::Error>;
    fn child_ids(&self, item_id: &str) -> Result<Vec<String>, Self::Error>;
    /// The time for a new id, when the record has none to offer.
    fn now(&self) -> Option<crate::Millis> {
        None
    }
    /// If it fails, it has changed nothing.
    fn commit(&mut self, event: Event, by: &By) -> Result<(), Self::Error>;
}

macro_rules! existing {
    ($state:ident, $kind:ident, $id:ident) => {{
        let Some(Subject::$kind(record)) = $state.get(Kind::$kind, &$id)? else {
            return Err(Error::NotFound(Kind::$kind, $id).into());
        };
        let record: $kind = record;
        record
    }};
}

fn check_new<S: State>(state: &S, record: impl Into<Subject>) -> Result<(Subject, By), S::Error> {
    let record = record.into();
    match state.get(record.kind(), record.id())? {
        Some(_) => Err(Error::Duplicate(record.kind(), record.id().into()).into()),
        None => Ok((record, By::default())),
    }
}

pub fn execute<S: State>(state: &mut S, command: Command) -> Result<(), S::Error> {
    let names = command.names();
    let mut loose_edges = Vec::new();
    let (subject, by) = match command {
        Command::CreateItem { item } => check_new(state, item)?,
        Command::CreateEdge { edge } => check_new(state, edge)?,
        Command::CreateIntent { intent } => check_new(state, intent)?,
        Command::CreateTask { task } => check_new(state, task)?,
        Command::UpdateItem { item_id, partial, by } => (existing!(state, Item, item_id).patched(partial).into(), by),
        Command::UpdateEdge { edge_id, partial, by } => (existing!(state, Edge, edge_id).patched(partial).into(), by),
        Command::UpdateIntent { intent_id, partial, by } => {
            (existing!(state, Intent, intent_id).patched(partial).into(), by)
        }
        Command::UpdateTask { task_id, partial, by } => (existing!(state, Task, task_id).patched(partial).into(), by),
        Command::RetractItem { item_id, by } => {
            loose_edges = state.edges_at(&item_id)?;
            (existing!(state, Item, item_id).into(), by)
        }
        Command::RetractEdge { edge_id, by } => (existing!(state, Edge, edge_id).into(), by),
        Command::PauseIntent { intent_id, by } => {
            (existing!(state, Intent, intent_id).moved(IntentStatus::Paused)?.into(), by)
        }
        Command::ResumeIntent { intent_id, by } => {
            (existing!(state, Intent, intent_id).moved(IntentStatus::Active)?.into(), by)
        }
        Command::CompleteIntent { intent_id, by } => {
            (existing!(state, Intent, intent_id).moved(IntentStatus::Completed)?.into(), by)
        }
        Command::CancelIntent { intent_id, by } => {
            (existing!(state, Intent, intent_id).moved(IntentStatus::Cancelled)?.into(), by)
        }
        Command::StartTask { task_id, agent_id, by } => {
            let task = existing!(state, Task, task_id).moved(TaskStatus::Running)?;
            let attempt = Some(task.attempt.unwrap_or(0).saturating_add(1));
            (Task { attempt, agent_id: agent_id.or(task.agent_id), ..task }.into(), by)
        }
        Command::CompleteTask { task_id, result, output_memory_ids, by } => {
            let task = existing!(state, Task, task_id).moved(TaskStatus::Completed)?;
            let output_memory_ids = output_memory_ids.or(task.output_memory_ids);
            (Task { result: result.or(task.result), output_memory_ids, ..task }.into(), by)
        }
        Command::FailTask { task_id, error, by } => {
            (Task { error: Some(error), ..existing!(state, Task, task_id).moved(TaskStatus::Failed)? }.into(), by)
        }
        Command::CancelTask { task_id, by } => {
            (existing!(state, Task, task_id).moved(TaskStatus::Cancelled)?.into(), by)
        }
    };
    state.commit(Event::new(names, subject), &by)?;
    for edge in loose_edges {
        state.commit(Event::new((names.0, "edge.retracted"), edge), &by)?;
    }
    Ok(())
}
