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
use crate::core::lookup::find_record;
use crate::core::operation::Perform;
use crate::memory::retrieval::{MatchMode, SourceSearch};
use crate::memory::working_state::TaskContents;
use crate::support::prefixes::complete;

impl Forget {
    /// The sources that a named record was drawn from, and those that have its wording.
    pub(super) fn holders(&self, context: &Context) -> Result<Vec<String>> {
        let mut holders = BTreeSet::new();
        for name in self.ids.iter().chain(&self.record_ids) {
            let Some(record) = context.read(|reader| find_record(reader, name))? else { continue };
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

fn task_named<'a>(tasks: &[&'a TaskContents], name: &str) -> Result<Option<&'a TaskContents>> {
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

fn add_file(reader: &SpaceReader, file: StoredFile, targets: &mut Targets) -> Result<()> {
    targets.items.extend(reader.source_ids_of(file.key)?.into_iter().map(|(id, _)| Premise::Source(id)));
    targets.files.push(file);
    Ok(())
}
