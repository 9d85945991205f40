//! Erasing, down to the bytes on disk.

mod erasure;
mod holders;
mod journals;
mod paths;
mod quotes;

pub(crate) use erasure::{Erasure, Targets, texts_of_plan};
pub(crate) use holders::{Fate, is_relied_on, remember_moved};
pub(crate) use journals::erase_space;
pub(crate) use quotes::{Holder, Quotes, texts_of};

use std::collections::BTreeSet;

use keepsake_model::graph::Kind;
use keepsake_model::rules::{Lookup, Premise, missing};
use keepsake_model::{Code, Error, Result, SourceState, check};
use keepsake_search::content_terms;
use keepsake_store::{SpaceReader, StoredFile, StoredSpace, Transaction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::access::{Need, admit};
use crate::core::context::Context;
use crate::core::lookup::{find_record, full_id};
use crate::core::operation::Perform;
use crate::core::place::{GLOBAL_SPACE, require_existing};
use crate::core::writing::Writing;
use crate::memory::files::line_tombstone;
use crate::memory::retrieval::{MatchMode, SourceSearch};
use crate::memory::working_state::{CURSOR_PREFIX, StoredTask};
use crate::support::prefixes::complete;
use journals::{erase_tasks, journals_of, targets_of};
use paths::Paths;

/// Erases records and sources for good, with their history and every record that ever rested on them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Forget {
    /// Up to 100 keys, ids of any kind, or paths of added files, folders or transcripts. A path, or the id of a file's
    /// current version, means every version.
    #[schemars(length(max = 100))]
    pub ids: Vec<String>,
    /// Up to 100.
    #[schemars(length(max = 100))]
    pub record_ids: Vec<String>,
    /// Up to 100.
    #[schemars(length(max = 100))]
    pub source_ids: Vec<String>,
    /// Erase the whole space instead.
    pub all: bool,
    /// With `all`: the space's `generation`, to show that you have seen all it holds.
    pub expected_generation: Option<i64>,
    /// Also erase the sources that hold the words of the records named.
    pub with_sources: bool,
    /// Only list what would be erased.
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Forgotten {
    /// The space.
    pub id: String,
    pub seq: i64,
    pub record_ids: Vec<String>,
    pub source_ids: Vec<String>,
    /// Intents and tasks of the graph.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plan_ids: Vec<String>,
    /// Tasks of the workflow that were named, or that quote what is erased.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub task_ids: Vec<String>,
    /// Checkpoints that cite or quote what is erased.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checkpoint_names: Vec<String>,
    /// Helpers' jobs that cite or quote it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub job_ids: Vec<String>,
    /// Your sessions, in any space, that lose a last request, a last reply or a summary that quotes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub session_ids: Vec<String>,
    /// Sources that are kept, although they hold the words of a record that was named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources_with_its_words: Vec<String>,
    pub dry_run: bool,
    /// No call can read the text any more, but its bytes are still in a file that another process holds open.
    pub erasure_pending: bool,
}

impl Forget {
    fn check(&self) -> Result<()> {
        check::count("ids", &self.ids, 0..=100)?;
        check::ids("record_ids", &self.record_ids, 100)?;
        check::ids("source_ids", &self.source_ids, 100)?;
        if self.all == (self.ids.len() + self.record_ids.len() + self.source_ids.len() > 0) {
            return Err(Error::invalid("give either ids to forget, or all: true"));
        }
        if self.all && self.expected_generation.is_none() && !self.dry_run {
            return Err(Error::invalid("forgetting a whole space needs expected_generation"));
        }
        Ok(())
    }

    /// Spells out each id that was given by its start.
    fn complete_ids(&mut self, context: &Context) -> Result<()> {
        if self.all {
            return Ok(());
        }
        context.read(|reader| {
            for name in self.ids.iter_mut().chain(&mut self.record_ids).chain(&mut self.source_ids) {
                *name = full_id(reader, name)?;
            }
            Ok(())
        })
    }

    /// What is named in the space itself, and the ids of the tasks named in its journals.
    fn targets(
        &self,
        paths: &Paths,
        tasks: &[&StoredTask],
        holders: &[String],
    ) -> Result<(Targets, Vec<(String, String)>)> {
        let (reader, mut targets, mut named_tasks) = (paths.reader, Targets::default(), Vec::new());
        for id in &self.record_ids {
            targets.items.push(Premise::Record(reader.existing_record(id)?.id));
        }
        for id in &self.source_ids {
            reader.source_state(id)?.ok_or_else(|| missing(&Premise::Source(id.clone())))?;
        }
        for id in self.source_ids.iter().chain(holders.iter().filter(|_| self.with_sources)) {
            add_source(reader, id, &mut targets)?;
        }
        let own_tasks = StoredTask::all(reader)?;
        for name in &self.ids {
            if let Some(record) = find_record(reader, name)? {
                targets.items.push(Premise::Record(record.id));
            } else if reader.source_state(name)?.is_some() {
                add_source(reader, name, &mut targets)?;
            } else if reader.plan(Kind::Intent, name)?.or(reader.plan(Kind::Task, name)?).is_some() {
                targets.plan_ids.push(name.clone());
            } else if let Some(task) = task_named(tasks, name)? {
                named_tasks.push((task.id.clone(), task.goal.clone()));
            } else if let Some(task) = own_tasks.iter().find(|task| task.id == *name) {
                targets.items.extend(task.items.clone());
            } else {
                let files = paths.files(name)?;
                if files.is_empty() {
                    return Err(missing(&Premise::Record(name.clone())));
                }
                files.into_iter().try_for_each(|file| add_file(reader, file, &mut targets))?;
            }
        }
        targets.plan_ids.sort();
        targets.plan_ids.dedup();
        targets.files.sort_by_key(|file| file.key);
        targets.files.dedup_by_key(|file| file.key);
        Ok((targets, named_tasks))
    }

    fn plan(
        &self,
        context: &Context,
        transaction: &Transaction,
        reader: &SpaceReader,
        holders: &[String],
    ) -> Result<Plan> {
        let (space, principal) = (reader.space(), &context.principal);
        let mut plan = Plan::default();
        (plan.list.id, plan.list.seq, plan.list.dry_run) = (space.id.clone(), space.generation, self.dry_run);
        let mut journals = journals_of(transaction, reader)?;
        // A global note is read in every project.
        if space.name == GLOBAL_SPACE && !self.all {
            for other in transaction.spaces(principal)?.into_iter().filter(|other| other.space.id != space.id) {
                journals.extend(journals_of(transaction, &transaction.reader(other))?);
            }
        }
        // Others' journals are private to them, so their tasks are neither named nor listed.
        journals.retain(|journal| admit(context, transaction, journal.space.clone(), Need::Write).is_ok());
        let tasks: Vec<&StoredTask> = journals.iter().flat_map(|journal| &journal.tasks).collect();
        if self.all {
            require_existing(reader)?;
            if self.expected_generation.is_some_and(|expected| expected != space.generation) {
                let message = format!("the space is at generation {}", space.generation);
                return Err(Error::new(Code::VersionConflict, message));
            }
            plan.list.task_ids = BTreeSet::from_iter(tasks.iter().map(|task| task.id.clone())).into_iter().collect();
            return Ok(plan);
        }
        let project = context.here.as_ref().map(|here| here.in_effect(transaction, principal)).transpose()?;
        let (targets, named_tasks) = self.targets(&Paths { context, reader, project }, &tasks, holders)?;
        plan.own = Erasure::of(reader, targets, principal)?;
        plan.list.add_items(&plan.own);
        plan.list.add_working_state(&plan.own, principal);
        plan.list.sources_with_its_words =
            holders.iter().filter(|id| !plan.list.source_ids.contains(id)).cloned().collect();

        for journal in &journals {
            // A merge copies a task, and gives the copy a longer id if its own is taken.
            let is_named = |task: &StoredTask| {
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

    /// The sources that a named record was drawn from, and those that have its wording.
    fn holders(&self, context: &Context) -> Result<Vec<String>> {
        let mut holders = BTreeSet::new();
        for name in self.ids.iter().chain(&self.record_ids) {
            let Some(record) = context.read(|reader| find_record(reader, name))? else { continue };
            let (said, text) = (record.statement(), record.statement().content.text());
            let terms = content_terms(&text);
            for id in said.source_ids() {
                let source = context.read(|reader| reader.source(id))?;
                let shared = source.map_or(0, |source| content_terms(&source.body.text).intersection(&terms).count());
                holders.extend((shared >= terms.len().clamp(1, 2)).then(|| id.clone()));
            }
            if terms.len() > 1 {
                let query = text.split_whitespace().take(24).collect::<Vec<_>>().join(" ");
                let search =
                    SourceSearch { query, mode: Some(MatchMode::Phrase), limit: Some(20), ..Default::default() };
                // Nothing that is wrong with the index may stop an erasure.
                holders.extend(search.perform(context).into_iter().flat_map(|found| found.results).map(|hit| hit.id));
            }
        }
        Ok(holders.into_iter().collect())
    }

    fn erase(&self, writing: &Writing, space: StoredSpace, holders: &[String]) -> Result<Forgotten> {
        let transaction = &writing.transaction;
        let Plan { list, own, in_journals } =
            self.plan(writing.context, transaction, &transaction.reader(space.clone()), holders)?;
        if self.all {
            erase_space(writing, space)?;
        } else {
            writing.change(space, |writer| {
                // The line is still in its file, and must not return when the file is added again.
                for id in self.ids.iter().chain(&self.source_ids).chain(holders.iter().filter(|_| self.with_sources)) {
                    let line = writer.source(id)?.filter(|source| source.file.is_some() && !source.is_file);
                    line.map_or(Ok(()), |line| writer.remember_forgotten(&line_tombstone(&line)))?;
                }
                own.apply(writer)
            })?;
            in_journals.into_iter().try_for_each(|(journal_id, targets)| erase_tasks(writing, &journal_id, targets))?;
        }
        Ok(Forgotten { seq: transaction.space(&list.id)?.map_or(list.seq, |now| now.space.generation), ..list })
    }
}

/// What a dry run lists, and a real one carries out.
#[derive(Default)]
struct Plan {
    list: Forgotten,
    own: Erasure,
    in_journals: Vec<(String, Targets)>,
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

fn task_named<'a>(tasks: &[&'a StoredTask], name: &str) -> Result<Option<&'a StoredTask>> {
    let with_id = |id: &str| tasks.iter().copied().find(|task| task.id == id);
    if let Some(task) = with_id(name) {
        return Ok(Some(task));
    }
    let ids = BTreeSet::from_iter(tasks.iter().map(|task| task.id.clone()));
    Ok(complete(name, ids.into_iter().collect())?.and_then(|id| with_id(&id)))
}

/// A file's current version stands for the file.
fn add_source(reader: &SpaceReader, id: &str, targets: &mut Targets) -> Result<()> {
    let Some(source) = reader.source(id)? else { return Ok(()) };
    let file = source.file.filter(|_| source.is_file && source.state != SourceState::Superseded);
    match file.map(|key| reader.file_with_key(key)).transpose()?.flatten() {
        Some(file) => add_file(reader, file, targets)?,
        None => targets.items.push(Premise::Source(source.id)),
    }
    Ok(())
}

fn add_file(reader: &SpaceReader, file: StoredFile, targets: &mut Targets) -> Result<()> {
    targets.items.extend(reader.source_ids_of(file.key)?.into_iter().map(|(id, _)| Premise::Source(id)));
    targets.files.push(file);
    Ok(())
}

impl Perform for Forget {
    type Output = Forgotten;

    fn names(&self) -> Option<&str> {
        self.ids.first().or(self.record_ids.first()).map(String::as_str)
    }

    fn perform(mut self, context: &Context) -> Result<Forgotten> {
        self.check()?;
        self.complete_ids(context)?;
        let need = if self.all { Need::Own } else { Need::Write };
        let holders = self.holders(context)?;
        if self.dry_run {
            let transaction = context.engine.store.read()?;
            let space = context.note_space(context.find_space(&transaction, &context.target, need)?);
            return Ok(self.plan(context, &transaction, &transaction.reader(space), &holders)?.list);
        }
        let (forgotten, changed) = context.writing(|writing| {
            let space = context.note_space(writing.open(&context.target, need)?);
            let forgotten = writing.once(&space, "", || self.erase(writing, space.clone(), &holders))?;
            Ok((forgotten, writing.leave_indexing_to_caller()))
        })?;
        Ok(Forgotten { erasure_pending: !scrub(context, &changed), ..forgotten })
    }
}

/// Removes erased bytes from the database's log, and from the indexes of the call's space and of `others`.
/// False if some remain.
fn scrub(context: &Context, others: &[String]) -> bool {
    let (engine, own) = (context.engine, context.space_id.borrow().clone());
    own.iter().chain(others).for_each(|id| engine.mirrors.close(id));
    let others = others.iter().filter(|id| Some(*id) != own.as_ref());
    let unclean = others.filter(|id| !engine.indexes.erase(id)).count();
    (unclean == 0) & context.index_now() & engine.indexes.remove_orphans() & engine.store.scrub().unwrap_or(false)
}
