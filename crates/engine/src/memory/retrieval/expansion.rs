//! Other wordings of a query, and how their rankings are fused with its own.

use std::collections::{HashMap, HashSet};

use keepsake_model::Result;
use keepsake_model::check::{self, QUESTION_BYTES};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::finder::{LoadedHit, SearchHits, candidate_limit};

const RANK_OFFSET: f64 = 60.0;

/// Other wordings to search for as well.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expansion {
    /// Your name for where the wordings came from.
    pub policy: String,
    /// Up to 4.
    #[schemars(length(max = 4))]
    pub queries: Vec<String>,
}

impl Expansion {
    pub(super) fn check(&self) -> Result<()> {
        check::text("expansion.policy", &self.policy, usize::MAX)?;
        check::number("the length of expansion.policy", Some(self.policy.chars().count()), 1..=256, 0)?;
        check::count("expansion.queries", &self.queries, 0..=4)?;
        for query in &self.queries {
            check::text("an expansion query", query, QUESTION_BYTES)?;
        }
        Ok(())
    }

    /// The wordings that differ from `query` and from each other by more than case and spacing.
    pub(super) fn alternatives(&self, query: &str) -> Vec<&str> {
        let plain = |text: &str| text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let mut seen = HashSet::from([plain(query)]);
        self.queries.iter().filter(|wording| seen.insert(plain(wording))).map(|wording| wording.trim()).collect()
    }

    pub(super) fn report(&self, query: &str, findings: &SearchHits, limit: usize) -> ExpansionReport {
        ExpansionReport {
            policy: self.policy.clone(),
            queries: self.alternatives(query).into_iter().map(str::to_owned).collect(),
            candidates: findings.counts.iter().skip(1).copied().collect(),
            candidate_limit: candidate_limit(limit),
            fusion: "mean-alternatives-rrf:k=60".into(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ExpansionReport {
    pub policy: String,
    pub queries: Vec<String>,
    /// How many hits each wording had.
    pub candidates: Vec<usize>,
    pub candidate_limit: usize,
    pub fusion: String,
}

/// A hit's place, from 1, for the query and for each other wording.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ranks {
    pub lexical: Option<usize>,
    pub expansion: Option<Vec<Option<usize>>>,
}

impl Ranks {
    /// The query's reciprocal rank, plus the mean of the other wordings'.
    pub(super) fn score(&self) -> f64 {
        let reciprocal = |rank: &Option<usize>| rank.map_or(0.0, |rank| 1.0 / (RANK_OFFSET + rank as f64));
        let others = self.expansion.as_deref().unwrap_or_default();
        reciprocal(&self.lexical) + others.iter().map(reciprocal).sum::<f64>() / others.len().max(1) as f64
    }
}

/// `lists` holds the query's findings, then each alternative's.
pub(super) fn fuse(lists: Vec<SearchHits>, one_per_item: bool, limit: usize) -> SearchHits {
    let alternatives = lists.len() - 1;
    let mut fused = SearchHits::default();
    let mut places = HashMap::new();
    for (list, findings) in lists.into_iter().enumerate() {
        fused.truncated |= findings.truncated;
        fused.out_of_date = fused.out_of_date.max(findings.out_of_date);
        fused.counts.push(findings.found.len());
        for found in findings.found {
            let rank = found.ranks.lexical;
            let passage = if one_per_item || found.hit.is_record { None } else { found.hit.passage.clone() };
            let place = *places.entry((found.hit.position, passage)).or_insert_with(|| {
                let ranks = Ranks { lexical: None, expansion: Some(vec![None; alternatives]) };
                fused.found.push(LoadedHit { ranks, ..found });
                fused.found.len() - 1
            });
            match (list, &mut fused.found[place].ranks) {
                (1.., Ranks { expansion: Some(others), .. }) => others[list - 1] = rank,
                (_, ranks) => ranks.lexical = rank,
            }
        }
    }
    fused.found.sort_by(|a, b| b.ranks.score().total_cmp(&a.ranks.score()));
    fused.truncated |= fused.found.len() > limit;
    fused.found.truncate(limit);
    fused
}
