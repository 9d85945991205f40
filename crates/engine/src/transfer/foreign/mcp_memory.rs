//! The MCP memory server's `memory.jsonl`. Each observation and each relation becomes a note.

use keepsake_model::{Content, Statement};
use serde_json::Value;

use super::{Haul, Note, derived_id, rows, text};

/// None if no line is an entity or a relation.
pub(super) fn read(file: &str) -> Option<Haul> {
    let mut haul = Haul { format: "mcp-memory", ..Haul::default() };
    for (number, line) in (1..).zip(file.lines()) {
        for row in serde_json::Deserializer::from_str(line).into_iter::<Value>() {
            match row.ok().and_then(|row| notes(&row)) {
                Some(notes) => haul.notes.extend(notes),
                None => haul.leave_out(format!("line {number}"), "it is not a whole entity or relation"),
            }
        }
    }
    (!haul.notes.is_empty()).then_some(haul)
}

fn notes(row: &Value) -> Option<Vec<Note>> {
    let note = |name: &str, kind: Option<&str>, content: String| Note {
        id: derived_id("mem", &(name, &content)),
        statement: Statement {
            title: Some(name.into()),
            kind: kind.map(Into::into),
            content: Content::Text(content),
            ..Statement::default()
        },
        ..Note::default()
    };
    match text(row, "type")?.to_lowercase().as_str() {
        "entity" => {
            let (name, kind) = (text(row, "name")?, text(row, "entityType"));
            let mut facts: Vec<String> = rows(&row["observations"])
                .iter()
                .map(|fact| fact.as_str().map_or_else(|| fact.to_string(), Into::into))
                .collect();
            facts.extend(
                facts.is_empty().then(|| kind.map_or_else(|| name.to_owned(), |kind| format!("{name} ({kind})"))),
            );
            Some(facts.into_iter().map(|fact| note(name, kind, fact)).collect())
        }
        // Not a claim: two relations of one type would be reported as contradicting each other.
        "relation" => {
            let (from, to, how) = (text(row, "from")?, text(row, "to")?, text(row, "relationType")?);
            Some(vec![note(from, Some("relation"), format!("{from} {} {to}", how.replace('_', " ")))])
        }
        _ => None,
    }
}
