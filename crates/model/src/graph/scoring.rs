//! Weighing an item's scores, and fading them with age.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::query::page;
use super::rows::ItemDigest;
use super::{Error, Filter, Graph, Item, Result};
use crate::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interval {
    Hour,
    Day,
    Week,
}

/// The multiplier after n intervals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Curve {
    /// (1 − rate)ⁿ
    Exponential,
    /// 1 − rate × n, down to 0.
    Linear,
    /// As exponential, counting whole intervals only.
    Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decay {
    /// The share that is lost in each interval.
    pub rate: f64,
    pub interval: Interval,
    #[serde(rename = "type")]
    pub curve: Curve,
}

impl Decay {
    /// What is left, at `now`, of a score from `time`.
    pub fn multiplier(&self, time: Millis, now: Millis) -> f64 {
        let hours = match self.interval {
            Interval::Hour => 1.0,
            Interval::Day => 24.0,
            Interval::Week => 168.0,
        };
        let intervals = now.saturating_sub(time) as f64 / (hours * 3_600_000.0);
        match self.curve {
            _ if intervals <= 0.0 => 1.0,
            Curve::Exponential => (1.0 - self.rate).powf(intervals),
            Curve::Linear => (1.0 - self.rate * intervals).max(0.0),
            Curve::Step => (1.0 - self.rate).powf(intervals.floor()),
        }
    }
}

/// A score is the weighted sum, times the decay's multiplier. What is absent counts as 0.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    pub authority: f64,
    pub conviction: f64,
    pub importance: f64,
    /// Of how well it answers a question, where one is asked.
    pub relevance: f64,
    pub decay: Option<Decay>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scored<'a> {
    pub item: &'a Item,
    pub score: f64,
    /// Filled only when contradictions are surfaced.
    pub contradicted_by: Vec<&'a Item>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScoredQuery {
    pub weights: Weights,
    /// Applied before scoring.
    pub pre: Filter,
    pub min_score: Option<f64>,
    /// Applied after it.
    pub post: Filter,
    pub offset: usize,
    pub limit: Option<usize>,
}

/// A key that rises as the number falls. Integers sort much faster than floats.
pub(super) fn descending_key(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    if bits >> 63 == 0 { i64::MAX as u64 - bits } else { bits }
}

impl Graph {
    pub(super) fn score(
        &self,
        item: &Item,
        digest: &ItemDigest,
        weights: &Weights,
        relevance: f64,
        now: Millis,
    ) -> Result<f64> {
        let [authority, conviction, importance] = digest.scores;
        let sum = weights.authority * authority
            + weights.conviction * conviction
            + weights.importance * importance
            + weights.relevance * relevance;
        let Some(decay) = weights.decay else { return Ok(sum) };
        let time = match digest.time {
            Some(time) => time,
            None => self.time_of(item)?,
        };
        let score = sum * decay.multiplier(time, now);
        if score.is_nan() { Err(Error::OutOfRange("a decay's rate must be from 0 to 1".into())) } else { Ok(score) }
    }

    /// The best first.
    pub fn scored(&self, query: &ScoredQuery, now: Millis) -> Result<Vec<Scored<'_>>> {
        let mut all = Vec::new();
        self.each_match(&query.pre, now, |digest, item| {
            let score = self.score(item, digest, &query.weights, 0.0, now)?;
            if query.min_score.is_none_or(|min| score >= min) && query.post.matches(self, item, now)? {
                all.push(Scored { item, score, contradicted_by: Vec::new() });
            }
            Ok(())
        })?;
        all.sort_by_key(|one| descending_key(one.score));
        Ok(page(all, query.offset, query.limit))
    }

    /// The items that most need thought, the neediest first: see [`Item::need_for_thought`].
    pub fn thinking_queue(&self, filter: &Filter, now: Millis) -> Result<Vec<Scored<'_>>> {
        let mut all = Vec::new();
        self.each_match(filter, now, |_, item| {
            let score = item.need_for_thought();
            if score > 0.0 {
                all.push(Scored { item, score, contradicted_by: Vec::new() });
            }
            Ok(())
        })?;
        all.sort_by_key(|one| descending_key(one.score));
        Ok(all)
    }
}
