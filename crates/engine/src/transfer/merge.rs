//! Merging one space into another.

use keepsake_model::{Error, JobState, Result, SpaceMark, StoredJob};
use keepsake_store::StoredSpace;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::import::Imported;
use super::restore::take_over;
use super::space_writer::spool;
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{Target, check_ordinary};
use crate::core::writing::Writing;
use crate::features::workflow::carry_tasks;

/// Moves all that another of your spaces holds into this one, with its history, projects and tasks, and removes it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MergeSpace {
    /// The other space's id or name.
    pub from: String,
}

impl Perform for MergeSpace {
    type Output = Imported;

    fn perform(self, context: &Context) -> Result<Imported> {
        let (merged, emptied) = context.writing(|writing| {
            writing.transaction.lock_principal(&context.principal)?;
            let from = Target::Existing(self.from);
            writing.lock_in_order(&[from.clone(), context.target.clone()])?;
            let from = writing.open(&from, Need::Own)?;
            let into = context.note_space(writing.open(&context.target, Need::Own)?);
            check_mergeable(writing, &from, &into)?;
            let merged = merge(writing, &from, &into)?;
            writing.leave_indexing_to_caller();
            Ok((merged, from.space.id))
        })?;
        context.engine.indexes.update(&emptied, &|_, _| {});
        context.index_now();
        Ok(merged)
    }
}

pub(super) fn check_mergeable(writing: &Writing, from: &StoredSpace, into: &StoredSpace) -> Result<()> {
    check_ordinary(&from.space.name)?;
    check_ordinary(&into.space.name)?;
    let origin = writing.transaction.reader(from.clone());
    if from.space.id == into.space.id {
        return Err(Error::invalid("a space cannot be merged into itself").with_next("Name two spaces."));
    }
    if origin.is_shared()? {
        return Err(Error::invalid(format!("{} is shared, and its readers would lose it", from.space.name))
            .with_next("Revoke its grants first."));
    }
    let now = writing.context.engine.now();
    let is_active = |StoredJob { job, .. }: &StoredJob| {
        matches!(job.state, JobState::Pending | JobState::Running) && job.deadline > now
    };
    if origin.jobs()?.iter().any(is_active) {
        return Err(Error::invalid(format!("a helper is at work in {}", from.space.name))
            .with_next("Wait for its job to end, or cancel it."));
    }
    Ok(())
}

/// For two spaces that are locked, and have passed [`check_mergeable`].
pub(super) fn merge(writing: &Writing, from: &StoredSpace, into: &StoredSpace) -> Result<Imported> {
    let transaction = &writing.transaction;
    let principal = &writing.context.principal;
    let origin = transaction.reader(from.clone());
    for mark in origin.marks(principal)? {
        if mark.twin().is_none() {
            transaction.add_mark(principal, into, &mark)?;
        }
    }
    transaction.add_mark(principal, into, &SpaceMark::Name(from.space.name.to_owned()))?;
    transaction.add_mark(principal, into, &SpaceMark::Origin(from.space.id.to_owned()))?;
    carry_tasks(writing, from, into)?;
    let copy = spool(&origin)?;
    let imports = origin.origins()?;
    writing.change(from.clone(), |writer| writer.erase_space())?;
    transaction.add_mark(principal, from, &SpaceMark::Merged)?;
    writing.change(into.clone(), |writer| {
        for (path, id) in &imports {
            writer.add_origin(path, id)?;
        }
        take_over(writer, copy)
    })
}
