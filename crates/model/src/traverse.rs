//! Walking claims outward from an entity, breadth first.

use std::collections::{HashSet, VecDeque};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Record, Result, Term};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// From subject to object.
    #[default]
    Out,
    In,
    Both,
}

/// A claim that was reached, and the records that led to it, itself last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reached {
    pub record: Record,
    pub path: Vec<String>,
}

/// Returns each claim once, and whether a claim within `max_depth` was left out.
///
/// `claims_at` gives the claims that touch an entity in the direction wanted.
pub fn traverse(
    root: &str,
    max_depth: usize,
    limit: usize,
    mut claims_at: impl FnMut(&str) -> Result<Vec<Record>>,
) -> Result<(Vec<Reached>, bool)> {
    let mut reached = Vec::new();
    let mut seen_records = HashSet::new();
    let mut seen_entities = HashSet::from([root.to_owned()]);
    let mut frontier = VecDeque::from([(root.to_owned(), Vec::new())]);
    while let Some((entity, path)) = frontier.pop_front() {
        for record in claims_at(&entity)? {
            let Some(claim) = &record.claim else { continue };
            if !seen_records.insert(record.id.clone()) {
                continue;
            }
            if reached.len() == limit {
                return Ok((reached, true));
            }
            let path = [path.as_slice(), std::slice::from_ref(&record.id)].concat();
            let far_end = match &claim.object {
                _ if claim.subject != entity => Some(&claim.subject),
                Term::Entity { id } => Some(id),
                Term::Literal { .. } => None,
            };
            if let Some(next) = far_end
                && path.len() < max_depth
                && seen_entities.insert(next.clone())
            {
                frontier.push_back((next.clone(), path.clone()));
            }
            reached.push(Reached { record, path });
        }
    }
    Ok((reached, false))
}
