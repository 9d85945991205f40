//! The `memory.jsonl` of the MCP memory server and its forks. Each observation and each relation becomes a note.

use std::collections::HashMap;

use keepsake_model::{Content, Millis, Statement, Validity, time};
use serde_json::Value;

use super::{Note, ParsedImport, derived_id, rows};

pub(super) const FORMAT: &str = "mcp-memory";
pub(super) const ID_PREFIX: &str = "mem";

const CREATED: &[&str] =
    &["createdat", "created", "creationdate", "datecreated", "addedat", "timestamp", "date", "time", "ts"];
const UPDATED: &[&str] = &["updatedat", "updated", "lastupdated", "modifiedat", "modified", "lastmodified"];
const OBSERVATIONS: &[&str] = &["observations", "contents"];
const WORDS: &[&str] = &["content", "text", "observation", "value", "fact", "description"];

/// Also the whole graph as one JSON value, as `read_graph` returns it. None if there is no entity or relation.
pub(super) fn read(file: &str, whole: Option<&Value>) -> Option<ParsedImport> {
    let mut parsed = ParsedImport { format: FORMAT, ..ParsedImport::default() };
    match whole {
        Some(Value::Array(list)) => {
            for (number, row) in (1..).zip(list) {
                take(&mut parsed, "row", number, row);
            }
        }
        Some(graph) if graph["entities"].is_array() => {
            let list = ["entities", "relations"].into_iter().flat_map(|list| rows(&graph[list]));
            for (number, row) in (1..).zip(list) {
                take(&mut parsed, "row", number, row);
            }
        }
        Some(row) => take(&mut parsed, "line", 1, row),
        None => {
            for (number, line) in (1..).zip(file.lines()) {
                for row in serde_json::Deserializer::from_str(line).into_iter::<Value>() {
                    take(&mut parsed, "line", number, &row.unwrap_or_default());
                }
            }
        }
    }
    parsed.notes = latest_of_each(parsed.notes);
    (!parsed.notes.is_empty()).then_some(parsed)
}

fn take(parsed: &mut ParsedImport, unit: &str, number: usize, row: &Value) {
    let location = || format!("{unit} {number}");
    match (notes(row), label(row)) {
        (Some(notes), _) => parsed.notes.extend(notes),
        // Some forks open the file with a line that names the program.
        (None, Some(label)) if !is_role(label) => parsed.leave_out(location(), "it is not an entity or a relation"),
        (None, _) => parsed.cannot_read(location(), "it is not a whole entity or relation"),
    }
}

/// Some forks append an entity again when it changes.
fn latest_of_each(notes: Vec<Note>) -> Vec<Note> {
    let mut kept = Vec::<Note>::new();
    let mut indexes = HashMap::new();
    for note in notes {
        let index = *indexes.entry(note.id.clone()).or_insert(kept.len());
        match kept.get_mut(index) {
            Some(first) => first.statement = note.statement,
            None => kept.push(note),
        }
    }
    kept
}

/// The values of these fields, in that order, however they are spelt: `createdAt`, `created_at` or `_CreatedAt`.
fn fields<'a>(row: &'a Value, names: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    names.iter().flat_map(move |name| {
        let is_named = move |key: &str| {
            key.bytes().filter(|c| !b"_- ".contains(c)).map(|c| c.to_ascii_lowercase()).eq(name.bytes())
        };
        row.as_object().into_iter().flatten().filter(move |(key, _)| is_named(key)).map(|(_, value)| value)
    })
}

fn texts<'a>(row: &'a Value, names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    fields(row, names).filter_map(Value::as_str).map(str::trim).filter(|text| !text.is_empty())
}

fn text<'a>(row: &'a Value, names: &'a [&str]) -> Option<&'a str> {
    texts(row, names).next()
}

fn timestamp(row: &Value, names: &[&str]) -> Option<Millis> {
    let mut values = fields(row, names).chain(fields(&row["metadata"], names));
    values.find_map(|value| time::parse(&value.as_str().map_or_else(|| value.to_string(), Into::into)).ok())
}

/// A list, or one value that stands for a list of one.
fn as_list(value: &Value) -> &[Value] {
    match value {
        Value::Array(list) => list,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn is_role(word: &str) -> bool {
    ["entity", "relation", "relationship", "observation"].iter().any(|role| role.eq_ignore_ascii_case(word))
}

fn label(row: &Value) -> Option<&str> {
    text(row, &["type", "kind"])
}

/// Where `_type` or nothing says what a row is, `type` may say what kind.
fn kind<'a>(row: &'a Value, names: &'a [&str]) -> Option<&'a str> {
    text(row, names).or_else(|| texts(row, &["type"]).find(|word| !is_role(word)))
}

pub(super) fn is_row(row: &Value) -> bool {
    notes(row).is_some()
}

fn notes(row: &Value) -> Option<Vec<Note>> {
    let has_role = texts(row, &["type", "kind"]).any(is_role);
    let is_wrapped = has_role && row["data"].is_object() && row.get("name").is_none();
    let row = if is_wrapped { &row["data"] } else { row };
    let from = text(row, &["from", "fromentity", "source"]);
    let to = text(row, &["to", "toentity", "target"]);
    // Not a claim: two relations of one type would be reported as contradicting each other.
    if let (Some(from), Some(to), Some(how)) = (from, to, relation_type(row, has_role)) {
        let words = format!("{from} {} {to}", how.replace('_', " "));
        return Some(vec![note(from, Some("relation"), &words, &[row])]);
    }
    if !has_role && fields(row, &["observations", "entitytype"]).next().is_none() {
        return None;
    }
    let name = text(row, &["name", "entityname", "entity"])?;
    let kind = kind(row, &["entitytype"]);
    let fact = |fact: &Value| match (fact.as_str(), text(fact, WORDS)) {
        (Some(words), _) => note(name, kind, words, &[row]),
        (_, Some(words)) => {
            let former_id = Some(derived_id(ID_PREFIX, &(name, fact.to_string())));
            Note { former_id, ..note(name, kind, words, &[fact, row]) }
        }
        _ => note(name, kind, &fact.to_string(), &[row]),
    };
    let mut notes: Vec<Note> = fields(row, OBSERVATIONS).flat_map(as_list).map(fact).collect();
    if let Some(words) = text(row, WORDS) {
        notes.push(note(name, kind, words, &[row]));
    }
    if notes.is_empty() {
        notes.push(note(name, kind, &kind.map_or_else(|| name.to_owned(), |kind| format!("{name} ({kind})")), &[row]));
    }
    Some(notes)
}

fn relation_type(row: &Value, has_role: bool) -> Option<&str> {
    const NAMES: &[&str] = &["relationtype", "relationshiptype", "relation"];
    if has_role { kind(row, NAMES) } else { text(row, NAMES) }
}

/// `holders` are the objects that may date and tag it, the innermost first.
fn note(name: &str, kind: Option<&str>, words: &str, holders: &[&Value]) -> Note {
    let tags = tags(holders);
    let content = if tags.is_empty() || words.trim().is_empty() {
        words.to_owned()
    } else {
        format!("{words}\n\ntags: {}", tags.join(", "))
    };
    let dates = |holder: &&Value| {
        let created = timestamp(holder, CREATED);
        Some((created, timestamp(holder, UPDATED).max(created).or_else(|| timestamp(holder, &["savedat"]))?))
    };
    let (first_saved_at, updated_at) = holders.iter().find_map(dates).unzip();
    let bound = |names| holders.iter().find_map(|holder| timestamp(holder, names));
    let validity = Validity { from: bound(&["validfrom"]), until: bound(&["validto", "validuntil"]) };
    let mut note = Note {
        id: derived_id(ID_PREFIX, &(name, words)),
        statement: Statement {
            title: Some(name.into()),
            kind: kind.map(Into::into),
            content: Content::Text(content),
            valid_time: Some(validity).filter(|validity| *validity != Validity::default() && validity.check().is_ok()),
            ..Statement::default()
        },
        updated_at,
        ..Note::default()
    };
    note.marks.first_saved_at = first_saved_at.flatten();
    note
}

fn tags<'a>(holders: &[&'a Value]) -> Vec<&'a str> {
    let mut tags = Vec::new();
    for holder in holders.iter().flat_map(|holder| [*holder, &holder["metadata"]]) {
        for tag in fields(holder, &["tags", "labels", "keywords"]).flat_map(as_list) {
            if let Some(tag) = tag.as_str().or_else(|| text(tag, &["name"])).map(str::trim)
                && !tag.is_empty()
                && !tags.contains(&tag)
            {
                tags.push(tag);
            }
        }
    }
    tags
}
