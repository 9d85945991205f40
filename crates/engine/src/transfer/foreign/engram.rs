//! Engram's rows, which have the same fields in its exports, its chunks and its database.

use std::collections::{BTreeMap, HashMap};

use keepsake_model::compat::{audience, topic_key};
use keepsake_model::{Content, Edge, Marks, Millis, Relation, Session, Statement, time};
use serde_json::Value;

use super::{Note, ParsedImport, Prompt, derived_id, rows, text};
use crate::core::place::normalise;

pub(super) const FORMAT: &str = "engram";
pub(super) const TABLES: [&str; 8] = [
    "sessions",
    "observations",
    "user_prompts",
    "memory_relations",
    "prompt_tombstones",
    "observation_versions",
    "sync_chunks",
    "sync_delete_tombstones",
];

/// The kind of row in each list, under the names that exports and the database give the lists.
const LISTS: [(Entity, &str); 6] = [
    (Entity::Session, "sessions"),
    (Entity::Observation, "observations"),
    (Entity::Prompt, "prompts"),
    (Entity::Prompt, "user_prompts"),
    (Entity::Relation, "relations"),
    (Entity::Relation, "memory_relations"),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Entity {
    Observation,
    Prompt,
    Relation,
    Session,
}

impl Entity {
    fn name(self) -> &'static str {
        match self {
            Self::Observation => "observation",
            Self::Prompt => "prompt",
            Self::Relation => "relation",
            Self::Session => "session",
        }
    }

    fn id_field(self) -> &'static str {
        if self == Self::Session { "id" } else { "sync_id" }
    }

    fn id_prefix(self) -> &'static str {
        if self == Self::Observation { "obs" } else { self.name() }
    }
}

/// The latest row for each entity and id.
#[derive(Default)]
pub(super) struct EngramRows {
    /// Each with its place in the order of arrival.
    latest: BTreeMap<(Entity, String), (usize, Value)>,
    versions: HashMap<String, Vec<Value>>,
    pub parsed: ParsedImport,
}

fn timestamp(row: &Value, field: &str) -> Option<Millis> {
    time::parse(text(row, field)?).ok()
}

fn changed_at(row: &Value) -> Option<Millis> {
    ["created_at", "updated_at", "deleted_at", "started_at", "ended_at"]
        .iter()
        .filter_map(|field| timestamp(row, field))
        .max()
}

fn is_set(value: &Value) -> bool {
    *value == true || *value == 1
}

fn owned(row: &Value, field: &str) -> Option<String> {
    text(row, field).map(str::to_owned)
}

/// Old versions stored a directory as the project.
fn project(row: &Value) -> Option<String> {
    text(row, "project")?.rsplit(['/', '\\']).find_map(normalise)
}

impl EngramRows {
    pub fn of(data: Value) -> Self {
        let mut all = Self::default();
        all.take(data);
        all
    }

    pub fn take(&mut self, mut data: Value) {
        for (entity, list) in LISTS {
            let Some(Value::Array(rows)) = data.get_mut(list).map(Value::take) else { continue };
            for row in rows {
                self.put(entity, row);
            }
        }
        for mutation in rows(&data["mutations"]) {
            self.apply(mutation);
        }
        for row in rows(&data["prompt_tombstones"]) {
            if let Some(id) = text(row, "sync_id") {
                self.delete(Entity::Prompt, id);
            }
        }
        for row in rows(&data["sync_delete_tombstones"]) {
            if row["entity"] == "observation" && is_set(&row["active"]) {
                self.delete(Entity::Observation, text(row, "entity_key").unwrap_or_default());
            }
        }
        for row in rows(&data["observation_versions"]) {
            self.versions.entry(row["observation_id"].to_string()).or_default().push(row.clone());
        }
        self.parsed.chunks.extend(rows(&data["sync_chunks"]).iter().filter_map(|row| owned(row, "chunk_id")));
    }

    fn apply(&mut self, mutation: &Value) {
        let entity = LISTS.iter().map(|(entity, _)| *entity).find(|entity| mutation["entity"] == entity.name());
        let payload = text(mutation, "payload").and_then(|payload| serde_json::from_str::<Value>(payload).ok());
        match (entity, text(mutation, "entity_key"), payload.filter(Value::is_object)) {
            (Some(entity), Some(key), _) if mutation["op"] == "delete" => self.delete(entity, key),
            (Some(entity), Some(key), Some(mut row)) => {
                row[entity.id_field()] = key.into();
                row["project"] = text(&row, "project").or(text(mutation, "project")).into();
                row["updated_at"] = text(&row, "updated_at").or(text(mutation, "occurred_at")).into();
                self.put(entity, row);
            }
            _ => self.parsed.cannot_read(format!("mutation {}", mutation["seq"]), "it cannot be read"),
        }
    }

    /// For a row that has no id of its own.
    fn derive_id(&self, entity: Entity, row: &Value) -> String {
        let id = derived_id(entity.id_prefix(), &[&row["id"], &row["session_id"], &row["created_at"]]);
        // Old files have null and repeated ids, so different rows can get the same one.
        if let Some((_, other)) = self.latest.get(&(entity, id.clone()))
            && (other["content"] != row["content"] || other["title"] != row["title"])
        {
            return derived_id(entity.id_prefix(), &(id, &row["title"], &row["content"]));
        }
        id
    }

    fn put(&mut self, entity: Entity, mut row: Value) {
        let id = match owned(&row, entity.id_field()) {
            Some(id) => id,
            None if entity != Entity::Session && row.is_object() => self.derive_id(entity, &row),
            None => return self.parsed.cannot_read(format!("a {} with no id", entity.name()), "it cannot be read"),
        };
        let arrival = self.latest.len();
        let (_, kept) = self.latest.entry((entity, id)).or_insert((arrival, Value::Null));
        if changed_at(&row) >= changed_at(kept) {
            // A mutation may carry only some fields.
            for field in ["created_at", "started_at", "project"] {
                if let Some(known) = text(kept, field) {
                    row[field] = text(&row, field).unwrap_or(known).into();
                }
            }
            *kept = row;
        }
    }

    fn delete(&mut self, entity: Entity, id: &str) {
        if let Some((_, row)) = self.latest.get_mut(&(entity, id.to_owned())) {
            row["deleted"] = true.into();
        }
    }

    pub fn into_parsed(self) -> ParsedImport {
        let EngramRows { latest, mut versions, mut parsed } = self;
        parsed.format = FORMAT;
        let of_session = |row: &Value| {
            project(row).or_else(|| project(&latest.get(&(Entity::Session, owned(row, "session_id")?))?.1))
        };
        let mut in_order: Vec<_> = latest.iter().collect();
        in_order.sort_by_cached_key(|(_, (arrival, row))| (timestamp(row, "created_at"), *arrival));
        for ((entity, id), (_, row)) in in_order {
            let is_deleted = text(row, "deleted_at").is_some() || is_set(&row["deleted"]);
            match *entity {
                Entity::Observation => {
                    let earlier = versions.remove(&row["id"].to_string()).unwrap_or_default();
                    parsed.notes.push(Note { is_deleted, ..note(id, of_session(row), row, earlier) });
                }
                _ if is_deleted => parsed.leave_out(id, "it was deleted"),
                Entity::Session => parsed.sessions.push((project(row), session(id, row))),
                Entity::Prompt => parsed.prompts.push(Prompt {
                    id: id.clone(),
                    project: of_session(row),
                    session_id: owned(row, "session_id"),
                    text: owned(row, "content").unwrap_or_default(),
                    time: timestamp(row, "created_at"),
                }),
                Entity::Relation => match text(row, "judgment_status") {
                    Some(status @ ("orphaned" | "ignored")) => {
                        parsed.leave_out(id, format!("the relation was {status}"))
                    }
                    _ => parsed.edges.push(edge(id, row)),
                },
            }
        }
        parsed
    }
}

fn note(id: &str, project: Option<String>, row: &Value, mut earlier: Vec<Value>) -> Note {
    let scope = audience(text(row, "scope"));
    let statement = |words: &Value| Statement {
        content: Content::Text(content(words).into()),
        title: owned(words, "title"),
        kind: Some(text(row, "type").unwrap_or("manual").into()),
        key: text(row, "topic_key").map(topic_key),
        session_id: owned(row, "session_id"),
        tool: owned(row, "tool_name"),
        project: scope.and(project.clone()),
        scope,
        ..Statement::default()
    };
    earlier.sort_by_key(|version| version["version"].as_i64());
    earlier.pop_if(|last| last["content"] == row["content"] && last["title"] == row["title"]);
    let repeats = row["duplicate_count"].as_u64().and_then(|count| u32::try_from(count.checked_sub(1)?).ok());
    Note {
        id: id.to_owned(),
        statement: statement(row),
        earlier: earlier.iter().map(|version| (timestamp(version, "created_at"), statement(version))).collect(),
        updated_at: timestamp(row, "updated_at").or(timestamp(row, "created_at")),
        marks: Marks {
            pinned: is_set(&row["pinned"]),
            repeats: repeats.filter(|repeats| *repeats > 0),
            first_saved_at: timestamp(row, "created_at"),
            review_after: timestamp(row, "review_after"),
            ..Marks::default()
        },
        project,
        ..Note::default()
    }
}

/// A row with no content says its title.
fn content(row: &Value) -> &str {
    row["content"].as_str().filter(|text| !text.trim().is_empty()).or(text(row, "title")).unwrap_or_default()
}

fn session(id: &str, row: &Value) -> Session {
    Session {
        directory: owned(row, "directory"),
        is_confined: row["ownership_mode"] == "project_owned",
        seen_at: changed_at(row).unwrap_or(0),
        ended_at: timestamp(row, "ended_at"),
        summary: owned(row, "summary"),
        ..Session::new(id, timestamp(row, "started_at").unwrap_or(0))
    }
}

fn edge(id: &str, row: &Value) -> Edge {
    let is_judged = text(row, "judgment_status") != Some("pending");
    let relation: Option<Relation> =
        if is_judged { serde_json::from_value(row["relation"].clone()).ok() } else { None };
    Edge {
        id: id.to_owned(),
        from: owned(row, "source_id").unwrap_or_default(),
        to: owned(row, "target_id").unwrap_or_default(),
        kind: relation.map(|relation| relation.kind().into()),
        reason: owned(row, "reason"),
        evidence: owned(row, "evidence"),
        confidence: row["confidence"].as_f64(),
        actor: owned(row, "marked_by_actor").unwrap_or_default(),
        model: owned(row, "marked_by_model"),
        session_id: owned(row, "session_id"),
        created_at: timestamp(row, "created_at").unwrap_or(0),
        updated_at: changed_at(row).unwrap_or(0),
        ..Edge::default()
    }
}
