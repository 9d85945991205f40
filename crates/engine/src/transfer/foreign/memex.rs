//! MemEX's `graph.json`: lists of items and of edges, each paired with its id.

use keepsake_model::graph::{Subject, from_json};
use serde_json::Value;

use super::{ParsedImport, rows};

pub(super) fn is_in(file: &Value) -> bool {
    file["items"].is_array() && file["edges"].is_array()
}

pub(super) fn read(file: &Value) -> ParsedImport {
    let mut parsed = ParsedImport { format: "memex", ..ParsedImport::default() };
    let items = rows(&file["items"]).iter().map(|pair| (pair, from_json(&pair[1]).map(Subject::Item)));
    let edges = rows(&file["edges"]).iter().map(|pair| (pair, from_json(&pair[1]).map(Subject::Edge)));
    for (pair, record) in items.chain(edges) {
        match record {
            Ok(record) => parsed.graph.push(record),
            Err(error) => parsed.cannot_read(pair[0].as_str().unwrap_or("a row with no id"), error.to_string()),
        }
    }
    parsed
}
