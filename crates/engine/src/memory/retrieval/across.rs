//! One question over several spaces, under one budget.

use std::collections::{HashSet, VecDeque};

use keepsake_model::selection::{Selection, select};
use keepsake_model::{Evidence, Millis, Result, Why, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Conflict, Coverage, RetrievalStatus, Retrieve};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::Target;

/// Answers one question from several spaces that you can read. Each is read on its own snapshot.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetrieveAcross {
    /// From 1 to 16 ids, or names of your own spaces. One that you cannot read fails the call.
    #[serde(alias = "space_ids")]
    #[schemars(length(min = 1, max = 16))]
    pub spaces: Vec<String>,
    /// As for `retrieve`, but `selection` defaults to `relevance`.
    pub retrieval: Retrieve,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Across {
    pub status: RetrievalStatus,
    pub valid_at: Millis,
    /// Each item names its `space_id`.
    pub evidence: Vec<Evidence>,
    pub bytes: usize,
    pub truncated: bool,
    pub coverage: Vec<Coverage>,
    /// Claims that disagree within one space.
    pub known_conflicts: Vec<Conflict>,
    pub spaces: Vec<SpaceSearched>,
    /// Why some texts were searched by words alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub degraded: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SpaceSearched {
    pub space_id: String,
    pub retrieval_generation: i64,
    pub candidates: usize,
}

impl Perform for RetrieveAcross {
    type Output = Across;

    fn perform(self, context: &Context) -> Result<Across> {
        check::count("spaces", &self.spaces, 1..=16)?;
        let budget = self.retrieval.check()?;
        let selection = self.retrieval.selection.unwrap_or(Selection::Relevance);
        let valid_at = self.retrieval.valid_at.unwrap_or_else(|| context.engine.now());
        let request =
            Retrieve { selection: Some(selection), valid_at: Some(valid_at), observe: Some(true), ..self.retrieval };

        let mut lists = Vec::new();
        let mut spaces = Vec::new();
        let mut known_conflicts = Vec::new();
        let mut truncated = false;
        let mut seen = HashSet::new();
        let mut degraded = Vec::new();
        for name in self.spaces {
            let found = context.within(Target::Existing(name), |context| request.in_space_alone(context))?;
            if seen.insert(found.space_id.clone()) {
                let list = found.observed_candidates.unwrap_or_default();
                spaces.push(SpaceSearched {
                    space_id: found.space_id,
                    retrieval_generation: found.retrieval_generation,
                    candidates: list.len(),
                });
                lists.push(list);
                known_conflicts.extend(found.known_conflicts);
                truncated |= found.truncated;
                degraded.extend(found.degraded);
            }
        }
        degraded.dedup();
        let chosen = select(&interleave(lists, strength), selection, budget.max_results, budget.max_bytes);
        Ok(Across {
            status: RetrievalStatus::of(&chosen),
            valid_at,
            bytes: chosen.bytes,
            truncated: truncated || chosen.omitted + chosen.clipped > 0,
            coverage: request.coverage(&chosen.evidence),
            evidence: chosen.evidence,
            known_conflicts,
            spaces,
            degraded,
        })
    }
}

pub(crate) fn strength(evidence: &Evidence) -> f32 {
    evidence.why().map_or(0.0, Why::standing)
}

/// Keeps each space's order, and takes the strongest head each time; of equals, the space that has given least.
pub(crate) fn interleave<T>(lists: Vec<Vec<T>>, strength: impl Fn(&T) -> f32) -> Vec<T> {
    let mut lists: Vec<VecDeque<T>> = lists.into_iter().map(VecDeque::from).collect();
    let mut merged = Vec::new();
    let mut given = vec![0; lists.len()];
    loop {
        let heads = lists.iter().enumerate().filter_map(|(at, list)| Some((strength(list.front()?), at)));
        let best = heads.min_by(|a, b| b.0.total_cmp(&a.0).then(given[a.1].cmp(&given[b.1])));
        let Some((_, at)) = best else { return merged };
        given[at] += 1;
        if let Some(head) = lists[at].pop_front() {
            merged.push(head);
        }
    }
}
