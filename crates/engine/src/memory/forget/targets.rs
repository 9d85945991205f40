//! From the ids, keys and paths in a request to the items that they name.

use std::collections::BTreeSet;

use keepsake_model::graph::Kind;
use keepsake_model::rules::{Lookup, Premise, missing};
use keepsake_model::{Result, SourceState};
use keepsake_search::content_terms;
use keepsake_store::{SpaceReader, StoredFile};

use super::Forget;
use super::erasure::Targets;
use super::paths::PathResolver;
use crate::core::context::Context;
use crate::core::lookup::record_named;
use crate::core::operation::Perform;
use crate::core::place::full_id_among_global;
use crate::memory::conversations::is_conversation;
use crate::memory::retrieval::{MatchMode, SourceSearch};
use crate::memory::working_state::TaskContents;
use crate::support::prefixes::complete;

impl Forget {
    /// Spells out each id that was given by its start, which must be unambiguous among this space and the global notes.
    pub(super) fn complete_every_id(&mut self, context: &Context) -> Result<()> {
        for name in &mut self.ids {
            let id = full_id_among_global(context, name);
            // Looking for a path is slow among many files, so it is done only for a name that would change.
            let is_whole = id.as_ref().is_ok_and(|id| id == name) || is_path_or_plan(context, name)?;
            if !is_whole {
                *name = id?;
            }
        }
        for name in self.record_ids.iter_mut().chain(&mut self.source_ids) {
            *name = full_id_among_global(context, name)?;
        }
        Ok(())
    }

    /// The sources that a named record was drawn from, and those that have its wording.
    pub(super) fn holders(&self, context: &Context) -> Result<Vec<String>> {
        let mut holders = BTreeSet::new();
        for name in self.ids.iter().chain(&self.record_ids) {
            let Some(record) = context.read(|reader| record_named(reader, name))? else { continue };
            let said = record.statement();
            let text = record.statement().content.text();
            let terms = content_terms(&text);
            for id in said.source_ids() {
                let source = context.read(|reader| reader.source(id))?;
                let shared = source.map_or(0, |source| content_terms(&source.body.text).intersection(&terms).count());
                if shared >= terms.len().clamp(1, 2) {
                    holders.insert(id.clone());
                }
            }
            if terms.len() > 1 {
                let query = text.split_whitespace().take(24).collect::<Vec<_>>().join(" ");
                let search =
                    SourceSearch { query, mode: Some(MatchMode::Phrase), limit: Some(20), ..Default::default() };
                // Nothing that is wrong with the index may stop an erasure.
                if let Ok(found) = search.perform(context) {
                    holders.extend(found.results.into_iter().map(|hit| hit.id));
                }
            }
        }
        Ok(holders.into_iter().collect())
    }

    pub(super) fn holders_to_erase<'a>(&self, holders: &'a [String]) -> &'a [String] {
        if self.with_sources { holders } else { &[] }
    }

    /// What is named in the space itself, and the ids of the tasks named in its journals.
    pub(super) fn targets(
        &self,
        paths: &PathResolver,
        tasks: &[&TaskContents],
        holders: &[String],
    ) -> Result<(Targets, Vec<(String, String)>)> {
        let reader = paths.reader;
        let mut targets = Targets::default();
        let mut named_tasks = Vec::new();
        for id in &self.record_ids {
            targets.items.push(Premise::Record(reader.existing_record(id)?.id));
        }
        for id in &self.source_ids {
            reader.source_state(id)?.ok_or_else(|| missing(&Premise::Source(id.clone())))?;
        }
        for id in self.source_ids.iter().chain(self.holders_to_erase(holders)) {
            add_source(reader, id, &mut targets)?;
        }
        let own_tasks = TaskContents::all(reader)?;
        for name in &self.ids {
            if let Some(record) = record_named(reader, name)? {
                targets.items.push(Premise::Record(record.id));
            } else if reader.source_state(name)?.is_some() {
                add_source(reader, name, &mut targets)?;
            } else if is_plan(reader, name)? {
                targets.plan_ids.push(name.clone());
            } else if let Some(task) = tasks.iter().find(|task| task.id == *name) {
                named_tasks.push((task.id.clone(), task.goal.clone()));
            } else if let Some(task) = own_tasks.iter().find(|task| task.id == *name) {
                targets.items.extend(task.items.clone());
            } else {
                let files = paths.files(name)?;
                if files.is_empty() {
                    match task_abbreviated(tasks, name)? {
                        Some(task) => named_tasks.push((task.id.clone(), task.goal.clone())),
                        None => add_conversation(reader, &paths.context.principal, name, &mut targets)?,
                    }
                }
                for file in files {
                    add_file(reader, file, &mut targets)?;
                }
            }
        }
        targets.plan_ids.sort();
        targets.plan_ids.dedup();
        targets.files.sort_by_key(|file| file.key);
        targets.files.dedup_by_key(|file| file.key);
        Ok((targets, named_tasks))
    }
}

/// Such a name is meant whole, even if an id happens to start with it.
fn is_path_or_plan(context: &Context, name: &str) -> Result<bool> {
    let transaction = context.engine.store.read()?;
    let reader = &transaction.reader(context.own_space(&transaction)?);

    let project = match &context.here {
        Some(here) => Some(here.in_effect(&transaction, &context.principal)?),
        None => None,
    };
    Ok(is_plan(reader, name)? || !PathResolver { context, reader, project }.files(name)?.is_empty())
}

fn is_plan(reader: &SpaceReader, id: &str) -> Result<bool> {
    Ok(reader.plan(Kind::Intent, id)?.is_some() || reader.plan(Kind::Task, id)?.is_some())
}

fn task_abbreviated<'a>(tasks: &[&'a TaskContents], name: &str) -> Result<Option<&'a TaskContents>> {
    let ids = BTreeSet::from_iter(tasks.iter().map(|task| task.id.clone()));
    let id = complete(name, ids.into_iter().collect())?;
    Ok(tasks.iter().copied().find(|task| Some(&task.id) == id.as_ref()))
}

/// A file's current version stands for the file.
fn add_source(reader: &SpaceReader, id: &str, targets: &mut Targets) -> Result<()> {
    let Some(source) = reader.source(id)? else { return Ok(()) };
    if source.is_file
        && source.state != SourceState::Superseded
        && let Some(key) = source.file
        && let Some(file) = reader.file_with_key(key)?
    {
        return add_file(reader, file, targets);
    }
    targets.items.push(Premise::Source(source.id));
    Ok(())
}

fn add_conversation(reader: &SpaceReader, principal: &str, name: &str, targets: &mut Targets) -> Result<()> {
    let id = if is_conversation(reader, principal, name)? {
        name.to_owned()
    } else {
        let abbreviated = complete(name, reader.session_ids_starting_with(principal, name)?)?;
        abbreviated.ok_or_else(|| missing(&Premise::Record(name.to_owned())))?
    };
    targets.items.extend(reader.turn_ids_of(&id)?.into_iter().map(Premise::Source));
    targets.conversations.push(id);
    Ok(())
}

fn add_file(reader: &SpaceReader, file: StoredFile, targets: &mut Targets) -> Result<()> {
    targets.items.extend(reader.source_ids_of(file.key)?.into_iter().map(|(id, _)| Premise::Source(id)));
    targets.files.push(file);
    Ok(())
}
