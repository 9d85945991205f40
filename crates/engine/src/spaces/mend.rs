//! Mending a project that went astray.

use keepsake_model::check::{self, NAME_BYTES};
use keepsake_model::{Code, Error, JobState, Result, StoredJob};
use keepsake_store::StoredSpace;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GLOBAL_SPACE, merged_mark, name_mark, origin_mark, twin_mark};
use crate::access::Need;
use crate::call::Context;
use crate::operation::Perform;
use crate::writing::Writing;
use crate::{Imported, Receipt, Target, transfer, workflow};

/// Journals and global notes are found by their names, and belong to no one project.
pub(crate) fn is_reserved(name: &str) -> bool {
    // A name is looked up trimmed, and in lower case too.
    let name = name.trim().to_lowercase();
    name == GLOBAL_SPACE || name.starts_with(workflow::JOURNAL_PREFIX)
}

pub(super) fn check_ordinary(name: &str) -> Result<()> {
    if is_reserved(name) {
        return Err(
            Error::invalid(format!("{name} is a name that Keepsake keeps for itself")).with_next("Name another space.")
        );
    }
    Ok(())
}

/// Gives your space another name. Its projects still find it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RenameSpace {
    pub name: String,
}

impl Perform for RenameSpace {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        check::text("name", &self.name, NAME_BYTES)?;
        let (name, principal) = (self.name.trim(), &context.principal);
        context.writing(|writing| {
            writing.transaction.lock_principal(principal)?;
            let space = context.note(writing.open(&context.target, Need::Own)?);
            writing.once(&space, "", || {
                [name, &space.space.name].into_iter().try_for_each(check_ordinary)?;
                if writing
                    .transaction
                    .spaces_named(principal, name)?
                    .iter()
                    .any(|other| other.space.id != space.space.id)
                {
                    let error = Error::new(Code::AlreadyExists, format!("a space named {name} exists"));
                    return Err(error.with_next("Choose another name, or merge the two."));
                }
                writing.transaction.add_mark(principal, &space, &name_mark(&space.space.name))?;
                let seq = writing.change(space.clone(), |writer| writer.rename(name))?;
                Ok(Receipt { id: space.space.id.clone(), seq, version: None })
            })
        })
    }
}

/// Makes this space the one for the project of the working directory. Nothing is moved.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LinkSpace {}

impl Perform for LinkSpace {
    type Output = Receipt;

    fn perform(self, context: &Context) -> Result<Receipt> {
        let no_project =
            || Error::new(Code::InvalidProject, "this folder is no one project").with_next("Change into the project.");
        let project = context.here.as_ref().ok_or_else(no_project)?;
        context.writing(|writing| {
            let (transaction, principal) = (&writing.transaction, &context.principal);
            transaction.lock_principal(principal)?;
            let space = context.note(writing.open(&context.target, Need::Read)?);
            check_ordinary(&space.space.name)?;
            project.link(transaction, principal, &space)?;
            Ok(Receipt { id: space.space.id, seq: space.space.generation, version: None })
        })
    }
}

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
            let from = writing.open(&Target::Existing(self.from), Need::Own)?;
            let into = context.note(writing.open(&context.target, Need::Own)?);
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

pub(crate) fn check_mergeable(writing: &Writing, from: &StoredSpace, into: &StoredSpace) -> Result<()> {
    [&from.space.name, &into.space.name].into_iter().try_for_each(|name| check_ordinary(name))?;
    let origin = writing.transaction.reader(from.clone());
    if from.space.id == into.space.id {
        return Err(Error::invalid("a space cannot be merged into itself").with_next("Name two spaces."));
    }
    if origin.is_shared()? {
        return Err(Error::invalid(format!("{} is shared, and its readers would lose it", from.space.name))
            .with_next("Revoke its grants first."));
    }
    let now = writing.context.engine.now();
    if origin
        .jobs()?
        .iter()
        .any(|StoredJob { job, .. }| matches!(job.state, JobState::Pending | JobState::Running) && job.deadline > now)
    {
        return Err(Error::invalid(format!("a helper is at work in {}", from.space.name))
            .with_next("Wait for its job to end, or cancel it."));
    }
    Ok(())
}

/// For two spaces that are locked, and have passed [`check_mergeable`].
pub(crate) fn merge(writing: &Writing, from: &StoredSpace, into: &StoredSpace) -> Result<Imported> {
    let (transaction, principal) = (&writing.transaction, &writing.context.principal);
    let origin = transaction.reader(from.clone());
    for mark in origin
        .marks(principal)?
        .into_iter()
        .filter(|mark| !mark.starts_with(&twin_mark("")))
        .chain([name_mark(&from.space.name), origin_mark(&from.space.id)])
    {
        transaction.add_mark(principal, into, &mark)?;
    }
    workflow::carry_tasks(writing, from, into)?;
    let (copy, imports) = (transfer::spool(&origin)?, origin.origins()?);
    writing.change(from.clone(), |writer| writer.erase_space())?;
    transaction.add_mark(principal, from, &merged_mark())?;
    writing.change(into.clone(), |writer| {
        imports.iter().try_for_each(|(path, id)| writer.add_origin(path, id))?;
        transfer::take_over(writer, copy)
    })
}
