//! Working out all that a request erases, before anything is.

use std::collections::BTreeSet;

use keepsake_model::rules::Premise;
use keepsake_model::{Code, Error, Result};
use keepsake_store::{SpaceReader, Transaction};

use super::erasure::{Erasure, Targets};
use super::journals::{JournalTasks, journals_of, targets_of};
use super::paths::PathResolver;
use super::{Forget, Forgotten};
use crate::core::access::{Need, admit};
use crate::core::context::Context;
use crate::core::place::{GLOBAL_SPACE, require_existing};
use crate::memory::working_state::{CURSOR_PREFIX, TaskContents};

/// What a dry run lists, and a real one carries out.
#[derive(Default)]
pub(super) struct ErasurePlan {
    pub list: Forgotten,
    pub own: Erasure,
    pub in_journals: Vec<(String, Targets)>,
}

impl Forget {
    /// The caller's journals that may quote what is erased.
    fn journals(
        &self,
        context: &Context,
        transaction: &Transaction,
        reader: &SpaceReader,
    ) -> Result<Vec<JournalTasks>> {
        let space = reader.space();
        let mut journals = journals_of(transaction, reader)?;
        // A global note is read in every project.
        if space.name == GLOBAL_SPACE && !self.all {
            for other in transaction.spaces(&context.principal)? {
                if other.space.id != space.id {
                    journals.extend(journals_of(transaction, &transaction.reader(other))?);
                }
            }
        }
        // Others' journals are private to them, so their tasks are neither named nor listed.
        journals.retain(|journal| admit(context, transaction, journal.space.clone(), Need::Write).is_ok());
        Ok(journals)
    }

    pub(super) fn plan(
        &self,
        context: &Context,
        transaction: &Transaction,
        reader: &SpaceReader,
        holders: &[String],
    ) -> Result<ErasurePlan> {
        let space = reader.space();
        let principal = &context.principal;
        let mut plan = ErasurePlan::default();
        plan.list.id = space.id.clone();
        plan.list.seq = space.generation;
        plan.list.dry_run = self.dry_run;
        let journals = self.journals(context, transaction, reader)?;
        let tasks: Vec<&TaskContents> = journals.iter().flat_map(|journal| &journal.tasks).collect();
        if self.all {
            require_existing(reader)?;
            if self.expected_generation.is_some_and(|expected| expected != space.generation) {
                let message = format!("the space is at generation {}", space.generation);
                return Err(Error::new(Code::VersionConflict, message));
            }
            plan.list.task_ids = BTreeSet::from_iter(tasks.iter().map(|task| task.id.clone())).into_iter().collect();
            return Ok(plan);
        }
        let project = match &context.here {
            Some(here) => Some(here.in_effect(transaction, principal)?),
            None => None,
        };
        let (targets, named_tasks) = self.targets(&PathResolver { context, reader, project }, &tasks, holders)?;
        plan.own = Erasure::of(reader, targets, principal)?;
        plan.list.add_items(&plan.own);
        plan.list.add_working_state(&plan.own, principal);
        plan.list.sources_with_its_words =
            holders.iter().filter(|id| !plan.list.source_ids.contains(id)).cloned().collect();

        for journal in &journals {
            // A merge copies a task, and gives the copy a longer id if its own is taken.
            let is_named = |task: &TaskContents| {
                let is_copy = |id: &String| task.corpus != space.id && id.starts_with(&task.id);
                named_tasks.iter().any(|(id, goal)| *goal == task.goal && (*id == task.id || is_copy(id)))
            };
            let quoting = journal.tasks.iter().zip(plan.own.quoting(reader, &journal.tasks)?);
            let targets = targets_of(quoting.filter(|(task, quotes)| *quotes || is_named(task)).map(|(task, _)| task));
            if !targets.items.is_empty() {
                let erasure = Erasure::of(&transaction.reader(journal.space.clone()), targets.clone(), principal)?;
                plan.list.add_working_state(&erasure, principal);
                plan.in_journals.push((journal.space.space.id.clone(), targets));
            }
        }
        Ok(plan)
    }
}

impl Forgotten {
    fn add_items(&mut self, erasure: &Erasure) {
        for item in &erasure.items {
            match item {
                Premise::Record(id) => self.record_ids.push(id.clone()),
                Premise::Source(id) => self.source_ids.push(id.clone()),
            }
        }
        self.plan_ids.clone_from(&erasure.plan_ids);
    }

    fn add_working_state(&mut self, erasure: &Erasure, principal: &str) {
        let own_sessions = erasure.sessions.iter().filter(|held| held.principal_id == principal);
        self.session_ids.extend(own_sessions.map(|held| held.session.id.clone()));
        self.session_ids.retain(|id| !erasure.conversations.contains(id));
        self.conversation_ids.extend(erasure.conversations.clone());
        self.task_ids.extend(erasure.task_ids.clone());
        // How far `learn` has read is nobody's work, and is found again.
        let checkpoints = erasure.checkpoint_names.iter().filter(|name| !name.starts_with(CURSOR_PREFIX));
        self.checkpoint_names.extend(checkpoints.cloned());
        self.job_ids.extend(erasure.job_ids.clone());
        for list in [&mut self.session_ids, &mut self.task_ids, &mut self.checkpoint_names, &mut self.job_ids] {
            list.sort();
            list.dedup();
        }
    }
}
