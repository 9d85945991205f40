//! Exporting part of a graph as a slice, and importing one.

use keepsake_model::Result;
use keepsake_model::graph::rules::import_slice;
use keepsake_model::graph::{By, ImportOptions, ImportReport, Slice, SliceRequest, Subject};
use keepsake_model::rules::Lookup;
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{StoredGraph, with_graph};
use crate::core::context::Context;
use crate::core::operation::Perform;

/// Copies part of the graph, or all of it, as a slice.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GraphExport {
    /// By default, everything.
    pub select: Option<SliceRequest>,
}

impl Perform for GraphExport {
    type Output = Slice;

    fn perform(self, context: &Context) -> Result<Slice> {
        with_graph(context, |graph, _| match self.select {
            Some(request) => Ok(graph.export_slice(&request)),
            None => Ok(graph.to_slice()),
        })
    }
}

/// Merges a slice into the graph, and says what became of each record.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphImport {
    pub slice: Slice,
    #[serde(default)]
    pub options: ImportOptions,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SliceImported {
    #[serde(flatten)]
    pub report: ImportReport,
    /// Items that were forgotten here, and their edges. They are left out.
    pub forgotten: Vec<String>,
}

pub(crate) fn touches_forgotten(reader: &SpaceReader, record: &Subject) -> Result<bool> {
    match record {
        Subject::Item(item) => Ok(reader.was_forgotten(&item.id)? && reader.record(&item.id)?.is_none()),
        Subject::Edge(edge) => Ok(reader.was_forgotten(&edge.from)? || reader.was_forgotten(&edge.to)?),
        plan => Ok(reader.was_forgotten(plan.id())? && reader.plan(plan.kind(), plan.id())?.is_none()),
    }
}

impl Perform for GraphImport {
    type Output = SliceImported;

    fn perform(self, context: &Context) -> Result<SliceImported> {
        context.write(|writer| {
            let mut slice = Slice::default();
            let mut forgotten = Vec::new();
            for record in self.slice.into_records() {
                if touches_forgotten(writer, &record)? {
                    forgotten.push(record.id().to_owned());
                    continue;
                }
                match record {
                    Subject::Item(item) => slice.memories.push(item),
                    Subject::Edge(edge) => slice.edges.push(edge),
                    Subject::Intent(intent) => slice.intents.push(intent),
                    Subject::Task(task) => slice.tasks.push(task),
                }
            }
            let by = By::default().because("imported");
            Ok(SliceImported {
                report: import_slice(&mut StoredGraph::new(writer), slice, self.options, &by)?,
                forgotten,
            })
        })
    }
}
