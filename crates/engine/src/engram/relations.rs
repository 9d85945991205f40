//! Judging how two observations stand to each other.

use keepsake_model::{Code, Edge, Error, Relation, Result, check, json};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::resolve::projects_and_global;
use super::sanitize::Sanitizer;
use super::{non_blank, observation, sync_id, timestamp};
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::Target;
use crate::memory::conflicts::clear_contest;

pub(super) fn row(edge: &Edge) -> Value {
    let mut row = json!({
        "sync_id": edge.id, "source_id": edge.from, "target_id": edge.to,
        "relation": edge.relation().as_ref().map_or("pending".into(), json::value),
        "judgment_status": if edge.is_pending() { "pending" } else { "judged" },
        "reason": edge.reason, "evidence": edge.evidence, "confidence": edge.confidence,
        "marked_by_actor": edge.relation().map(|_| &edge.actor), "marked_by_kind": edge.relation().map(|_| "agent"),
        "marked_by_model": edge.model, "session_id": edge.session_id,
        "created_at": timestamp(edge.created_at), "updated_at": timestamp(edge.updated_at),
    });
    if let Some(fields) = row.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    row
}

/// Says what a note that was just saved is to one of mem_save's candidates. Judging again replaces the verdict.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MemJudge {
    judgment_id: String,
    /// supersedes means that the new note replaces the candidate.
    relation: Relation,
    reason: Option<String>,
    evidence: Option<String>,
    /// From 0 to 1. Default 1.
    confidence: Option<f64>,
    session_id: Option<String>,
}

impl Perform for MemJudge {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        let id = self.judgment_id.trim();
        let missing =
            || Error::new(Code::JudgmentNotFound, format!("there is no judgment {}", check::preview(id, 128)));
        let home = space_of_edge(context, id)?.ok_or_else(missing)?;
        let sanitizer = Sanitizer::of(context);

        let judged = context.within(Target::Existing(home), |context| {
            context.writing(|writing| {
                writing.change(writing.open(&context.target, Need::Write)?, |writer| {
                    let edge = Edge {
                        kind: Some(self.relation.kind().into()),
                        is_inactive: false,
                        reason: non_blank(self.reason),
                        evidence: non_blank(self.evidence),
                        confidence: self.confidence.or(Some(1.0)),
                        session_id: non_blank(self.session_id),
                        actor: context.principal.clone(),
                        updated_at: writer.stamp().at,
                        ..writer.edge(id)?.ok_or_else(missing)?
                    };
                    record_verdict(writer, &edge)?;
                    Ok(edge)
                })
            })
        })?;
        Ok(with_notice(json!({"relation": row(&judged)}), &sanitizer))
    }
}

/// The id of the first space that has it.
fn space_of_edge(context: &Context, edge_id: &str) -> Result<Option<String>> {
    let transaction = context.engine.store.read()?;
    let mut first = None;
    for space in projects_and_global(context, &transaction)? {
        if transaction.reader(space.clone()).edge(edge_id)?.is_some() && first.is_none() {
            first = Some(space.space.id);
        }
    }
    Ok(first)
}

fn record_verdict(writer: &mut SpaceWriter, edge: &Edge) -> Result<()> {
    if edge.relation() == Some(Relation::Supersedes) {
        clear_contest(writer, [&edge.from, &edge.to], &edge.id)?;
    }
    writer.put_edge(edge)
}

fn with_notice(mut reply: Value, sanitizer: &Sanitizer) -> Value {
    if let Some(notice) = sanitizer.redaction_notice() {
        reply["warning"] = notice.into();
    }
    reply
}

/// Records what one note is to another of the same project. A pair keeps only its latest verdict.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MemCompare {
    memory_id_a: i64,
    memory_id_b: i64,
    /// supersedes means that a replaces b.
    relation: Relation,
    /// From 0 to 1.
    confidence: f64,
    /// Up to 200 characters.
    reasoning: String,
    model: Option<String>,
}

impl Perform for MemCompare {
    type Output = Value;

    fn perform(self, context: &Context) -> Result<Value> {
        check::number("the length of reasoning", Some(self.reasoning.trim().chars().count()), 1..=200, 0)?;
        let other = observation::read(context, self.memory_id_b, |_, found| Ok(found))?;
        let sanitizer = Sanitizer::of(context);
        let mut id = sync_id(context, "rel");
        observation::change(context, self.memory_id_a, |writer, found| {
            if self.memory_id_a == self.memory_id_b {
                return Err(Error::invalid("a note cannot be compared with itself"));
            } else if found.space_id != other.space_id {
                return Err(Error::invalid("the two notes are not of one project and scope"));
            }
            let from = found.record.id;
            let to = observation::live(writer, &other.record.id, self.memory_id_b)?.record.id;
            let now = writer.stamp().at;
            let earlier = writer
                .edges_of(&from)?
                .into_iter()
                .find(|edge| edge.other_end(&from) == to && (edge.is_pending() || edge.relation().is_some()));
            let created_at = earlier.as_ref().map_or(now, |earlier| earlier.created_at);
            if let Some(earlier) = earlier {
                id = earlier.id;
            }
            let edge = Edge {
                id: id.clone(),
                from,
                to,
                kind: Some(self.relation.kind().into()),
                reason: non_blank(Some(self.reasoning)),
                confidence: Some(self.confidence),
                actor: context.principal.clone(),
                model: non_blank(self.model),
                created_at,
                updated_at: now,
                ..Edge::default()
            };
            record_verdict(writer, &edge)
        })?;
        Ok(with_notice(json!({ "sync_id": id }), &sanitizer))
    }
}
