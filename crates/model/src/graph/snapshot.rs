//! The memory graph as a whole: its counts, and MemEX's `graph.json`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Edge, Error, Graph, Item, Result, Slice, from_json};
use crate::json;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stats {
    pub items: ItemStats,
    pub edges: EdgeStats,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ItemStats {
    pub total: usize,
    pub by_kind: BTreeMap<String, usize>,
    pub by_source_kind: BTreeMap<String, usize>,
    pub by_author: BTreeMap<String, usize>,
    pub by_scope: BTreeMap<String, usize>,
    pub with_parents: usize,
    pub root: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EdgeStats {
    pub total: usize,
    pub active: usize,
    /// Inactive ones too.
    pub by_kind: BTreeMap<String, usize>,
}

fn tally<'a>(names: impl Iterator<Item = &'a String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::<&String, usize>::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    counts.into_iter().map(|(name, count)| (name.clone(), count)).collect()
}

fn slice_of_snapshot(snapshot: &Value) -> Result<Slice> {
    #[derive(Deserialize)]
    struct Snapshot {
        items: Vec<(String, Item)>,
        edges: Vec<(String, Edge)>,
    }
    let Snapshot { items, edges } = from_json(snapshot)?;
    let memories = items.into_iter().map(|(_, item)| item).collect();
    let edges = edges.into_iter().map(|(_, edge)| edge).collect();
    Ok(Slice { memories, edges, ..Slice::default() })
}

impl Graph {
    pub fn stats(&self) -> Stats {
        let by = |field: fn(&Item) -> &String| tally(self.items().map(field));
        let total = self.items.len();
        let root = self.items().filter(|item| item.parents().is_empty()).count();
        Stats {
            items: ItemStats {
                total,
                by_kind: by(|item| &item.kind),
                by_source_kind: by(|item| &item.source_kind),
                by_author: by(|item| &item.author),
                by_scope: by(|item| &item.scope),
                with_parents: total - root,
                root,
            },
            edges: EdgeStats {
                total: self.edges.len(),
                active: self.edges().filter(|edge| edge.active).count(),
                by_kind: tally(self.edges().map(|edge| &edge.kind)),
            },
        }
    }

    /// Items and edges as `{"items": [[id, item], …], "edges": [[id, edge], …]}`. [`Graph::to_slice`] has the rest too.
    pub fn to_json(&self, pretty: bool) -> String {
        let items: Vec<_> = self.items().map(|item| (&item.id, item)).collect();
        let edges: Vec<_> = self.edges().map(|edge| (&edge.edge_id, edge)).collect();
        let compact = format!(r#"{{"items":{},"edges":{}}}"#, json::compact(&items), json::compact(&edges));
        // Read back, whole numbers stay whole.
        if pretty {
            format!("{:#}", serde_json::from_str(&compact).unwrap_or(json!({"items": items, "edges": edges})))
        } else {
            compact
        }
    }

    /// Reads what [`Graph::to_json`], or MemEX's `stringify`, wrote.
    pub fn from_json(text: &str) -> Result<Self> {
        let snapshot =
            serde_json::from_str(text).map_err(|error| Error::InvalidCommand(format!("it is not JSON: {error}")))?;
        let mut graph = Self::new();
        for record in slice_of_snapshot(&snapshot)?.into_records() {
            graph.mirror(record, None);
        }
        Ok(graph)
    }
}
