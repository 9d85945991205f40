//! Which items are meant.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::plan::equals_if_set;
use super::{Decay, Graph, Item, Object, Result};
use crate::{Millis, json};

/// All that are set must hold. An empty list of alternatives matches nothing, except in `or`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub ids: Option<BTreeSet<String>>,
    pub scope: Option<String>,
    pub scope_prefix: Option<String>,
    pub author: Option<String>,
    pub kind: Option<String>,
    pub source_kind: Option<String>,
    pub range: Option<ScoreBounds>,
    pub has_parent: Option<String>,
    /// Whether it has no parents.
    pub is_root: Option<bool>,
    pub parents: Option<ParentsFilter>,
    pub intent_id: Option<String>,
    pub intent_ids: Option<BTreeSet<String>>,
    pub task_id: Option<String>,
    pub task_ids: Option<BTreeSet<String>>,
    /// Dotted paths into `meta`, each with the text, number, boolean or null that must be there.
    pub meta: Option<Object>,
    /// Dotted paths that must exist.
    pub meta_has: Option<Vec<String>>,
    pub created: Option<Period>,
    pub decay: Option<DecayFloor>,
    pub not: Option<Box<Filter>>,
    pub or: Option<Vec<Filter>>,
}

/// Both ends are included. A score that is absent fails any bound.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScoreBounds {
    pub authority: Option<Bounds>,
    pub conviction: Option<Bounds>,
    pub importance: Option<Bounds>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ParentsFilter {
    pub includes: Option<String>,
    pub includes_any: Option<BTreeSet<String>>,
    pub includes_all: Option<BTreeSet<String>>,
    pub count: Option<Bounds>,
}

/// From `after`, which is included, to `before`, which is not.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Period {
    pub after: Option<Millis>,
    pub before: Option<Millis>,
}

/// Keeps an item while its multiplier is at least `min`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DecayFloor {
    pub config: Decay,
    pub min: f64,
}

fn within(bounds: Option<Bounds>, value: Option<f64>) -> bool {
    let Bounds { min, max } = bounds.unwrap_or_default();
    min.is_none_or(|min| value.is_some_and(|value| value >= min))
        && max.is_none_or(|max| value.is_some_and(|value| value <= max))
}

fn among(ids: &Option<BTreeSet<String>>, id: Option<&String>) -> bool {
    ids.as_ref().is_none_or(|ids| id.is_some_and(|id| ids.contains(id)))
}

fn at_path<'a>(item: &'a Item, path: &str) -> Option<&'a Value> {
    let mut steps = path.split('.');
    let mut value = item.meta.as_ref()?.get(steps.next()?)?;
    for step in steps {
        value = if value.is_array() { value.get(step.parse::<usize>().ok()?)? } else { value.get(step)? };
    }
    Some(value)
}

impl ParentsFilter {
    fn matches(&self, parents: &[String]) -> bool {
        self.includes.iter().chain(self.includes_all.iter().flatten()).all(|id| parents.contains(id))
            && self.includes_any.as_ref().is_none_or(|any| parents.iter().any(|id| any.contains(id)))
            && within(self.count, Some(parents.len() as f64))
    }
}

impl Filter {
    fn matches_fields(&self, item: &Item) -> bool {
        let parents = item.parents();
        let range = self.range.unwrap_or_default();
        let holds = |(path, wanted): (&String, &Value)| {
            !wanted.is_object()
                && !wanted.is_array()
                && at_path(item, path).is_some_and(|value| json::same(value, wanted))
        };
        among(&self.ids, Some(&item.id))
            && equals_if_set(&self.scope, Some(&item.scope))
            && self.scope_prefix.as_ref().is_none_or(|prefix| item.scope.starts_with(prefix))
            && equals_if_set(&self.author, Some(&item.author))
            && equals_if_set(&self.kind, Some(&item.kind))
            && equals_if_set(&self.source_kind, Some(&item.source_kind))
            && within(range.authority, Some(item.authority))
            && within(range.conviction, item.conviction)
            && within(range.importance, item.importance)
            && self.has_parent.as_ref().is_none_or(|id| parents.contains(id))
            && self.is_root.is_none_or(|is_root| is_root == parents.is_empty())
            && self.parents.as_ref().is_none_or(|filter| filter.matches(parents))
            && equals_if_set(&self.intent_id, item.intent_id.as_ref())
            && among(&self.intent_ids, item.intent_id.as_ref())
            && equals_if_set(&self.task_id, item.task_id.as_ref())
            && among(&self.task_ids, item.task_id.as_ref())
            && self.meta.iter().flatten().all(holds)
            && self.meta_has.iter().flatten().all(|path| at_path(item, path).is_some())
    }

    pub(super) fn matches(&self, graph: &Graph, item: &Item, now: Millis) -> Result<bool> {
        if !self.matches_fields(item) {
            return Ok(false);
        }
        if self.created.is_some() || self.decay.is_some() {
            let time = graph.time_of(item)?;
            let Period { after, before } = self.created.unwrap_or_default();
            let has_faded = self.decay.is_some_and(|floor| floor.config.multiplier(time, now) < floor.min);
            if has_faded || after.is_some_and(|after| time < after) || before.is_some_and(|before| time >= before) {
                return Ok(false);
            }
        }
        if let Some(not) = &self.not
            && not.matches(graph, item, now)?
        {
            return Ok(false);
        }
        let alternatives = self.or.as_deref().unwrap_or_default();
        for alternative in alternatives {
            if alternative.matches(graph, item, now)? {
                return Ok(true);
            }
        }
        Ok(alternatives.is_empty())
    }
}
