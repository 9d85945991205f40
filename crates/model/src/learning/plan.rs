//! A plan of changes to a map of memories.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Code, Error, Result, check};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryOperation {
    #[default]
    Add,
    Update,
    Delete,
    Noop,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MemoryDecision {
    pub operation: MemoryOperation,
    /// An add defaults to the candidate's id. A no-op has none.
    #[serde(default)]
    pub target_id: String,
    #[serde(default)]
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mutation {
    pub operation: MemoryOperation,
    #[serde(default)]
    pub candidate_id: String,
    #[serde(default)]
    pub target_id: String,
    /// Null unless it is an add or an update.
    #[serde(default)]
    pub value: Value,
    #[serde(default)]
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MutationPlan {
    /// By candidate id. The other lists are views of this one.
    pub mutations: Vec<Mutation>,
    #[serde(default)]
    pub writes: Vec<Mutation>,
    #[serde(default)]
    pub deletes: Vec<Mutation>,
    #[serde(default)]
    pub noops: Vec<Mutation>,
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidMutation, check::preview(&message.into(), 1000))
}

fn mutation(exists: impl Fn(&str) -> bool, id: &str, value: &Value, decision: &MemoryDecision) -> Result<Mutation> {
    use MemoryOperation::{Add, Delete, Noop, Update};
    let operation = decision.operation;
    let named = decision.target_id.trim();
    let target = if operation == Add && named.is_empty() { id } else { named };
    match operation {
        _ if id.is_empty() => Err(invalid("a candidate's id is empty")),
        Add if exists(target) => Err(invalid(format!("{id} adds {target}, which exists"))),
        Update | Delete if target.is_empty() => Err(invalid(format!("{id} needs a target_id"))),
        Update | Delete if !exists(target) => Err(invalid(format!("{id} changes {target}, which does not exist"))),
        Noop if !target.is_empty() => Err(invalid(format!("{id} is a no-op, so it cannot have a target_id"))),
        _ => Ok(Mutation {
            operation,
            candidate_id: id.to_owned(),
            target_id: target.to_owned(),
            value: if matches!(operation, Add | Update) { value.clone() } else { Value::Null },
            reason: decision.reason.clone(),
        }),
    }
}

/// Every candidate needs a decision. Existence is judged on `existing` alone, and a target changes at most once.
pub fn plan_memory_mutations(
    existing: &BTreeMap<String, Value>,
    candidates: &BTreeMap<String, Value>,
    decisions: &BTreeMap<String, MemoryDecision>,
) -> Result<MutationPlan> {
    let missing: Vec<&str> = candidates.keys().filter(|id| !decisions.contains_key(*id)).map(String::as_str).collect();
    let extra: Vec<&str> = decisions.keys().filter(|id| !candidates.contains_key(*id)).map(String::as_str).collect();
    if !missing.is_empty() || !extra.is_empty() {
        let message = format!("the decisions do not match the candidates: missing {missing:?}, extra {extra:?}");
        return Err(invalid(message).with("missing", missing).with("extra", extra));
    }
    let mut plan = MutationPlan::default();
    let mut targets = HashSet::new();
    for ((id, value), decision) in candidates.iter().zip(decisions.values()) {
        let mutation = mutation(|target| existing.contains_key(target), id, value, decision)?;
        if mutation.operation != MemoryOperation::Noop && !targets.insert(mutation.target_id.clone()) {
            return Err(invalid(format!("two candidates change {}", mutation.target_id)));
        }
        match mutation.operation {
            MemoryOperation::Add | MemoryOperation::Update => plan.writes.push(mutation.clone()),
            MemoryOperation::Delete => plan.deletes.push(mutation.clone()),
            MemoryOperation::Noop => plan.noops.push(mutation.clone()),
        }
        plan.mutations.push(mutation);
    }
    Ok(plan)
}

/// A changed copy. It does not look whether `existing` has changed since the plan was made; approving a proposal does.
pub fn apply_memory_mutations(
    existing: &BTreeMap<String, Value>,
    plan: &MutationPlan,
) -> Result<BTreeMap<String, Value>> {
    let mut changed = existing.clone();
    for Mutation { operation, target_id, value, .. } in &plan.mutations {
        match operation {
            MemoryOperation::Noop => {}
            MemoryOperation::Delete => {
                changed.remove(target_id).ok_or_else(|| invalid(format!("there is no {target_id} to delete")))?;
            }
            _ if value.is_null() => return Err(invalid(format!("the value for {target_id} is null"))),
            _ => {
                changed.insert(target_id.clone(), value.clone());
            }
        }
    }
    Ok(changed)
}
