//! Erasing from the journals that go with a space, which are spaces of their own.

use keepsake_model::compat::JOURNAL_PREFIX;
use keepsake_model::{Result, SpaceMark, SpaceStatus};
use keepsake_store::{SpaceReader, StoredSpace, Transaction};

use super::erasure::{Erasure, Targets, sessions_quoting_space};
use crate::core::writing::Writing;
use crate::memory::working_state::TaskContents;

/// A journal, and those of its tasks that are about the space.
pub(super) struct JournalTasks {
    pub space: StoredSpace,
    pub tasks: Vec<TaskContents>,
    /// It was made for the space, and holds nothing else.
    is_default: bool,
}

/// Everyone's, the space's own before those of the spaces that were merged into it.
pub(super) fn journals_of(transaction: &Transaction, corpus: &SpaceReader) -> Result<Vec<JournalTasks>> {
    let mut corpora = vec![corpus.space().id.clone()];
    for mark in corpus.marks(&corpus.space().owner_id)? {
        if let SpaceMark::Origin(id) = mark
            && let Some(origin) = transaction.space(&id)?
            && origin.space.status == SpaceStatus::Forgotten
        {
            corpora.push(id);
        }
    }
    let mut journals = Vec::new();
    if !corpus.stored().exists() {
        return Ok(journals);
    }
    for id in &corpora {
        let name = format!("{JOURNAL_PREFIX}{id}");
        for space in transaction.journals(&name, id)?.into_iter().filter(|one| one.space.id != corpus.space().id) {
            let mut tasks = TaskContents::all(&transaction.reader(space.clone()))?;
            tasks.retain(|task| task.corpus == *id);
            journals.push(JournalTasks { is_default: space.space.name == name, space, tasks });
        }
    }
    Ok(journals)
}

pub(super) fn targets_of<'a>(tasks: impl IntoIterator<Item = &'a TaskContents>) -> Targets {
    Targets { items: tasks.into_iter().flat_map(|task| task.items.clone()).collect(), ..Targets::default() }
}

/// Erases some of a journal's tasks. Their owner need not be the caller, whose right is to the words.
pub(super) fn erase_tasks(writing: &Writing, journal_id: &str, targets: Targets) -> Result<()> {
    let Some(journal) = writing.transaction.lock_space(journal_id)? else { return Ok(()) };
    if targets.items.is_empty() {
        return Ok(());
    }
    writing.change(journal, |writer| Erasure::of(writer, targets, &writing.context.principal)?.apply(writer))
}

/// Erases a space that is locked, with its journals.
pub(crate) fn erase_space(writing: &Writing, space: StoredSpace) -> Result<()> {
    writing.transaction.add_mark(&space.space.owner_id, &space, &SpaceMark::Erased)?;
    let journals = writing.change(space, |writer| {
        let journals = journals_of(&writing.transaction, writer)?;
        for session in sessions_quoting_space(writer, &writing.context.principal)? {
            writer.rewrite_session(&session)?;
        }
        writer.erase_space()?;
        Ok(journals)
    })?;
    for JournalTasks { space, tasks, is_default } in journals {
        if !is_default {
            erase_tasks(writing, &space.space.id, targets_of(&tasks))?;
        } else if let Some(journal) = writing.transaction.lock_space(&space.space.id)?
            && journal.space.status == SpaceStatus::Active
        {
            erase_space(writing, journal)?;
        }
    }
    Ok(())
}
