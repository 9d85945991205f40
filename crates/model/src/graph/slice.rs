//! Moving part of a graph elsewhere, and merging it back.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ids::carried_time;
use super::provenance::reachable;
use super::reducer::{State, execute};
use super::{By, Command, Edge, Error, Graph, Intent, Item, Kind, Outcome, Result, Subject, Task, from_json, new_id};
use crate::json;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Slice {
    pub memories: Vec<Item>,
    pub edges: Vec<Edge>,
    pub intents: Vec<Intent>,
    pub tasks: Vec<Task>,
}

/// Where a slice starts, and how it grows. Each step is taken once, in this order. Edges between its items always come.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SliceRequest {
    pub memory_ids: Vec<String>,
    pub intent_ids: Vec<String>,
    pub task_ids: Vec<String>,
    /// All ancestors.
    pub include_parents: bool,
    /// All descendants.
    pub include_children: bool,
    pub include_aliases: bool,
    pub include_related_intents: bool,
    pub include_related_tasks: bool,
}

/// What happens to a record whose id is taken. By default it is skipped.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// If false, it updates the record that is there.
    #[serde(alias = "skipExistingIds")]
    pub skip_existing_ids: bool,
    /// Report it as a conflict if it differs.
    #[serde(alias = "shallowCompareExisting")]
    pub compare_existing: bool,
    /// With `compare_existing`: create it under a new id instead, and point the slice's references there.
    #[serde(alias = "reIdOnDifference")]
    pub re_id_on_difference: bool,
}

impl Default for ImportOptions {
    fn default() -> Self {
        Self { skip_existing_ids: true, compare_existing: false, re_id_on_difference: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ids {
    pub memories: Vec<String>,
    pub edges: Vec<String>,
    pub intents: Vec<String>,
    pub tasks: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ImportReport {
    pub created: Ids,
    pub updated: Ids,
    pub skipped: Ids,
    pub conflicts: Ids,
}

impl Ids {
    fn add(&mut self, record: &Subject) {
        let ids = match record.kind() {
            Kind::Item => &mut self.memories,
            Kind::Edge => &mut self.edges,
            Kind::Intent => &mut self.intents,
            Kind::Task => &mut self.tasks,
        };
        ids.push(record.id().into());
    }
}

impl Slice {
    /// Items, edges, intents and then tasks.
    pub fn into_records(self) -> impl Iterator<Item = Subject> {
        let memory = self.memories.into_iter().map(Subject::Item).chain(self.edges.into_iter().map(Subject::Edge));
        memory.chain(self.intents.into_iter().map(Subject::Intent)).chain(self.tasks.into_iter().map(Subject::Task))
    }
}

/// The record's own id, and every id that it refers to.
fn ids_in(record: &mut Subject) -> Vec<(Kind, &mut String)> {
    fn all<'a>(
        kind: Kind,
        ids: impl IntoIterator<Item = &'a mut String>,
    ) -> impl Iterator<Item = (Kind, &'a mut String)> {
        ids.into_iter().map(move |id| (kind, id))
    }
    match record {
        Subject::Item(Item { id, parents, intent_id, task_id, .. }) => {
            all(Kind::Item, parents.iter_mut().flatten().chain([id]))
                .chain(all(Kind::Intent, intent_id))
                .chain(all(Kind::Task, task_id))
                .collect()
        }
        Subject::Edge(Edge { edge_id, from, to, .. }) => {
            all(Kind::Edge, [edge_id]).chain(all(Kind::Item, [from, to])).collect()
        }
        Subject::Intent(Intent { id, parent_id, root_memory_ids, .. }) => {
            all(Kind::Intent, parent_id.iter_mut().chain([id]))
                .chain(all(Kind::Item, root_memory_ids.iter_mut().flatten()))
                .collect()
        }
        Subject::Task(Task { id, parent_id, intent_id, input_memory_ids, output_memory_ids, .. }) => {
            all(Kind::Task, parent_id.iter_mut().chain([id]))
                .chain(all(Kind::Intent, [intent_id]))
                .chain(all(Kind::Item, input_memory_ids.iter_mut().chain(output_memory_ids).flatten()))
                .collect()
        }
    }
}

/// A patch has the fields of its record that may change, so reading one as the other drops the rest.
fn update_to(record: &Subject, by: By) -> Result<Command> {
    let id = record.id().to_owned();
    Ok(match record {
        Subject::Item(item) => Command::UpdateItem { item_id: id, partial: from_json(&json::value(item))?, by },
        Subject::Edge(edge) => Command::UpdateEdge { edge_id: id, partial: from_json(&json::value(edge))?, by },
        Subject::Intent(intent) => {
            Command::UpdateIntent { intent_id: id, partial: from_json(&json::value(intent))?, by }
        }
        Subject::Task(task) => Command::UpdateTask { task_id: id, partial: from_json(&json::value(task))?, by },
    })
}

pub fn import_slice<S: State>(
    state: &mut S,
    slice: Slice,
    options: ImportOptions,
    by: &By,
) -> Result<ImportReport, S::Error> {
    let differs = |here: &Subject, record: &Subject| {
        options.compare_existing && !json::same(&json::value(here), &json::value(record))
    };
    let records = Vec::from_iter(slice.into_records());
    let mut new_ids = <[HashMap<String, String>; 4]>::default();
    if options.skip_existing_ids && options.re_id_on_difference {
        for record in &records {
            let kind = record.kind();
            let id = record.id();
            if state.get(kind, id)?.is_some_and(|here| differs(&here, record)) {
                let time = if let Subject::Item(item) = record { item.time() } else { carried_time(id) };
                let time = time.or(state.now()).ok_or_else(|| Error::CannotReId(kind, id.into()))?;
                new_ids[kind as usize].insert(id.to_owned(), new_id(time.saturating_add(1)));
            }
        }
    }

    let mut report = ImportReport::default();
    for mut record in records {
        let kind = record.kind();
        let id = record.id();
        match state.get(kind, new_ids[kind as usize].get(id).map_or(id, String::as_str))? {
            None => {
                for (kind, id) in ids_in(&mut record) {
                    if let Some(new) = new_ids[kind as usize].get(id) {
                        id.clone_from(new);
                    }
                }
                report.created.add(&record);
                execute(state, Command::create(record))?;
            }
            Some(_) if !options.skip_existing_ids => {
                report.updated.add(&record);
                execute(state, update_to(&record, by.clone())?)?;
            }
            Some(here) if differs(&here, &record) => report.conflicts.add(&record),
            Some(_) => report.skipped.add(&record),
        }
    }
    Ok(report)
}

impl Graph {
    /// Every record.
    pub fn to_slice(&self) -> Slice {
        Slice {
            memories: self.items().cloned().collect(),
            edges: self.edges().cloned().collect(),
            intents: self.intents().cloned().collect(),
            tasks: self.tasks().cloned().collect(),
        }
    }

    pub fn export_slice(&self, request: &SliceRequest) -> Slice {
        let mut ids: HashSet<&str> = request.memory_ids.iter().map(String::as_str).collect();
        let mut intents: HashSet<&str> = request.intent_ids.iter().map(String::as_str).collect();
        let mut tasks: HashSet<&str> = request.task_ids.iter().map(String::as_str).collect();
        if request.include_parents {
            ids = reachable(ids, |id| self.parent_ids(id));
        }
        if request.include_children {
            ids = reachable(ids, |id| self.child_ids(id));
        }
        if request.include_aliases {
            let aliases = |id| self.edges.linked_to(id).filter(|edge| edge.is_active(Edge::ALIAS));
            ids = reachable(ids, |id| aliases(id).flat_map(|edge| [edge.from.as_str(), edge.to.as_str()]));
        }
        let items = self.items.select(ids.iter().copied());
        let has = |id: &String| ids.contains(id.as_str());
        let edges = ids.iter().flat_map(|id| self.edges.linked_to(id)).filter(|edge| has(&edge.from) && has(&edge.to));
        if request.include_related_intents {
            let rooted = self.intents().filter(|intent| intent.root_memory_ids.iter().flatten().any(has));
            intents.extend(
                rooted
                    .map(|intent| intent.id.as_str())
                    .chain(items.iter().filter_map(|item| item.intent_id.as_deref())),
            );
        }
        if request.include_related_tasks {
            let touches = |task: &Task| task.input_memory_ids.iter().chain(&task.output_memory_ids).flatten().any(has);
            let related = self.tasks().filter(|task| intents.contains(task.intent_id.as_str()) || touches(task));
            tasks.extend(
                related.map(|task| task.id.as_str()).chain(items.iter().filter_map(|item| item.task_id.as_deref())),
            );
        }
        Slice {
            edges: self.edges.select(edges.map(|edge| edge.edge_id.as_str())).into_iter().cloned().collect(),
            memories: items.into_iter().cloned().collect(),
            intents: self.intents.select(intents).into_iter().cloned().collect(),
            tasks: self.tasks.select(tasks).into_iter().cloned().collect(),
        }
    }

    /// The graph with the slice merged in, and what became of each record.
    ///
    /// ```
    /// # use keepsake_model as keepsake_engine;
    /// use keepsake_engine::graph::{Command, Graph, ImportOptions, Item};
    ///
    /// let graph = Graph::new().apply(Command::create(Item::text("The port is 80").stamped(1)?))?.graph;
    /// let mut theirs = graph.to_slice();
    /// theirs.memories[0].authority = 0.9;
    ///
    /// let keep_both = ImportOptions { compare_existing: true, re_id_on_difference: true, ..ImportOptions::default() };
    /// let (merged, report) = graph.import_slice(theirs, keep_both)?;
    /// assert_eq!(merged.item(&report.created.memories[0]).map(|item| item.authority), Some(0.9));
    /// assert_eq!(merged.items().count(), 2);
    /// # Ok::<(), keepsake_engine::graph::Error>(())
    /// ```
    pub fn import_slice(&self, slice: Slice, options: ImportOptions) -> Result<(Graph, ImportReport)> {
        let mut state = Outcome { graph: self.clone(), events: Vec::new() };
        let report = import_slice(&mut state, slice, options, &By::default())?;
        Ok((state.graph, report))
    }
}
