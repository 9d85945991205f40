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

/// The latest row for each entity and id.
#[derive(Default)]
pub(super) struct Rows {
    latest: BTreeMap<(&'static str, String), (usize, Value)>,
    versions: HashMap<String, Vec<Value>>,
    pub parsed: ParsedImport,
}

fn moment(row: &Value, field: &str) -> Option<Millis> {
    time::parse(text(row, field)?).ok()
}

fn changed_at(row: &Value) -> Option<Millis> {
    ["created_at", "updated_at", "deleted_at", "started_at", "ended_at"]
        .iter()
        .filter_map(|field| moment(row, field))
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

impl Rows {
    pub fn of(data: Value) -> Self {
        let mut all = Self::default();
        all.take(data);
        all
    }

    pub fn take(&mut self, mut data: Value) {
        let lists = [
            ("session", "sessions"),
            ("observation", "observations"),
            ("prompt", "prompts"),
            ("prompt", "user_prompts"),
            ("relation", "relations"),
            ("relation", "memory_relations"),
        ];
        for (entity, list) in lists {
            let Some(Value::Array(rows)) = data.get_mut(list).map(Value::take) else { continue };
            rows.into_iter().for_each(|row| self.put(entity, row));
        }
        for change in rows(&data["mutations"]) {
            let entity = lists.iter().map(|(entity, _)| *entity).find(|entity| change["entity"] == *entity);
            let payload = text(change, "payload").and_then(|payload| serde_json::from_str::<Value>(payload).ok());
            match (entity, text(change, "entity_key"), payload.filter(Value::is_object)) {
                (Some(entity), Some(key), _) if change["op"] == "delete" => self.delete(entity, key),
                (Some(entity), Some(key), Some(mut row)) => {
                    row[if entity == "session" { "id" } else { "sync_id" }] = key.into();
                    row["project"] = text(&row, "project").or(text(change, "project")).into();
                    row["updated_at"] = text(&row, "updated_at").or(text(change, "occurred_at")).into();
                    self.put(entity, row);
                }
                _ => self.parsed.cannot_read(format!("mutation {}", change["seq"]), "it cannot be read"),
            }
        }
        rows(&data["prompt_tombstones"])
            .iter()
            .filter_map(|row| text(row, "sync_id"))
            .for_each(|id| self.delete("prompt", id));
        for row in rows(&data["sync_delete_tombstones"])
            .iter()
            .filter(|row| row["entity"] == "observation" && is_set(&row["active"]))
        {
            self.delete("observation", text(row, "entity_key").unwrap_or_default());
        }
        for row in rows(&data["observation_versions"]) {
            self.versions.entry(row["observation_id"].to_string()).or_default().push(row.clone());
        }
        self.parsed.chunks.extend(rows(&data["sync_chunks"]).iter().filter_map(|row| owned(row, "chunk_id")));
    }

    fn put(&mut self, entity: &'static str, mut row: Value) {
        let named = owned(&row, if entity == "session" { "id" } else { "sync_id" });
        let Some(mut id) = named.clone().or_else(|| {
            let prefix = if entity == "observation" { "obs" } else { entity };
            (entity != "session" && row.is_object())
                .then(|| derived_id(prefix, &[&row["id"], &row["session_id"], &row["created_at"]]))
        }) else {
            return self.parsed.cannot_read(format!("a {entity} with no id"), "it cannot be read");
        };
        // Old files have null and repeated ids, so different rows can get the same one.
        if named.is_none()
            && self
                .latest
                .get(&(entity, id.clone()))
                .is_some_and(|(_, other)| [&other["content"], &other["title"]] != [&row["content"], &row["title"]])
        {
            id =
                derived_id(if entity == "observation" { "obs" } else { entity }, &(id, &row["title"], &row["content"]));
        }
        let arrival = self.latest.len();
        let (_, kept) = self.latest.entry((entity, id)).or_insert((arrival, Value::Null));
        if changed_at(&row) >= changed_at(kept) {
            // A mutation may carry only some fields.
            for field in ["created_at", "started_at", "project"].into_iter().filter(|field| text(kept, field).is_some())
            {
                row[field] = text(&row, field).or(text(kept, field)).into();
            }
            *kept = row;
        }
    }

    fn delete(&mut self, entity: &'static str, id: &str) {
        self.latest.get_mut(&(entity, id.to_owned())).into_iter().for_each(|(_, row)| row["deleted"] = true.into());
    }

    pub fn into_haul(self) -> ParsedImport {
        let Rows { latest, mut versions, mut parsed } = self;
        parsed.format = FORMAT;
        let of_session =
            |row: &Value| project(row).or_else(|| project(&latest.get(&("session", owned(row, "session_id")?))?.1));
        let mut in_order: Vec<_> = latest.iter().collect();
        in_order.sort_by_cached_key(|(_, (arrival, row))| (moment(row, "created_at"), *arrival));
        for ((entity, id), (_, row)) in in_order {
            let is_deleted = text(row, "deleted_at").is_some() || is_set(&row["deleted"]);
            match *entity {
                "observation" => {
                    let earlier = versions.remove(&row["id"].to_string()).unwrap_or_default();
                    parsed.notes.push(Note { is_deleted, ..note(id, of_session(row), row, earlier) });
                }
                _ if is_deleted => parsed.leave_out(id, "it was deleted"),
                "session" => parsed.sessions.push((project(row), session(id, row))),
                "prompt" => parsed.prompts.push(Prompt {
                    id: id.clone(),
                    project: of_session(row),
                    session_id: owned(row, "session_id"),
                    text: owned(row, "content").unwrap_or_default(),
                    time: moment(row, "created_at"),
                }),
                _ => match text(row, "judgment_status") {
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
        content: Content::Text(
            words["content"]
                .as_str()
                .filter(|text| !text.trim().is_empty())
                .or(text(words, "title"))
                .unwrap_or_default()
                .into(),
        ),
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
        earlier: earlier.iter().map(|version| (moment(version, "created_at"), statement(version))).collect(),
        updated_at: moment(row, "updated_at").or(moment(row, "created_at")),
        marks: Marks {
            pinned: is_set(&row["pinned"]),
            repeats: repeats.filter(|repeats| *repeats > 0),
            first_saved_at: moment(row, "created_at"),
            review_after: moment(row, "review_after"),
            ..Marks::default()
        },
        project,
        ..Note::default()
    }
}

fn session(id: &str, row: &Value) -> Session {
    Session {
        directory: owned(row, "directory"),
        is_confined: row["ownership_mode"] == "project_owned",
        seen_at: changed_at(row).unwrap_or(0),
        ended_at: moment(row, "ended_at"),
        summary: owned(row, "summary"),
        ..Session::new(id, moment(row, "started_at").unwrap_or(0))
    }
}

fn edge(id: &str, row: &Value) -> Edge {
    let is_judged = text(row, "judgment_status") != Some("pending");
    Edge {
        id: id.to_owned(),
        from: owned(row, "source_id").unwrap_or_default(),
        to: owned(row, "target_id").unwrap_or_default(),
        kind: serde_json::from_value(row["relation"].clone())
            .ok()
            .filter(|_| is_judged)
            .map(|relation: Relation| relation.kind().into()),
        reason: owned(row, "reason"),
        evidence: owned(row, "evidence"),
        confidence: row["confidence"].as_f64(),
        actor: owned(row, "marked_by_actor").unwrap_or_default(),
        model: owned(row, "marked_by_model"),
        session_id: owned(row, "session_id"),
        created_at: moment(row, "created_at").unwrap_or(0),
        updated_at: changed_at(row).unwrap_or(0),
        ..Edge::default()
    }
}
