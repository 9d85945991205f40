//! Finding items and edges, without scores.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::plan::equals_if_set;
use super::rows::ItemDigest;
use super::scoring::descending_key;
use super::table::Row;
use super::{Edge, Filter, Graph, Item, Result};
use crate::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SortField {
    Authority,
    Conviction,
    Importance,
    Recency,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Asc,
    #[default]
    Desc,
}

/// A score that is absent sorts as 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sort {
    pub field: SortField,
    #[serde(default)]
    pub order: Order,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ItemQuery")]
pub struct Query {
    pub filter: Filter,
    /// One, or a list in which the later break ties.
    #[serde(deserialize_with = "one_or_many")]
    pub sort: Vec<Sort>,
    pub offset: usize,
    pub limit: Option<usize>,
}

pub fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Sort>, D::Error> {
    let given = Value::deserialize(deserializer)?;
    let sorts: Vec<Sort> = serde_json::from_value(if given.is_array() { given } else { vec![given].into() })
        .map_err(serde::de::Error::custom)?;
    if sorts.len() > 8 { Err(serde::de::Error::custom("sort takes up to 8 fields")) } else { Ok(sorts) }
}

/// All that are set must hold.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EdgeFilter {
    pub from: Option<String>,
    pub to: Option<String>,
    pub kind: Option<String>,
    /// An edge with no weight fails it.
    pub min_weight: Option<f64>,
    /// Default true.
    pub active_only: Option<bool>,
}

/// Which of an item's edges to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "EdgeDirection")]
pub enum Direction {
    /// Those that run from it.
    From,
    To,
    #[default]
    Both,
}

pub(super) fn page<T>(all: Vec<T>, offset: usize, limit: Option<usize>) -> Vec<T> {
    all.into_iter().skip(offset).take(limit.unwrap_or(usize::MAX)).collect()
}

impl Graph {
    /// Filters, sorts and pages.
    ///
    /// ```
    /// # use keepsake_model as keepsake_engine;
    /// use keepsake_engine::graph::{Command, Graph, Item, from_json};
    ///
    /// let item = |id: &str, authority| Command::create(Item { id: id.into(), authority, ..Item::text(id) });
    /// let graph = Graph::new().apply_all([item("rumour", 0.1), item("log", 0.7), item("proof", 1.0)])?.graph;
    /// let query = from_json(&serde_json::json!({
    ///     "filter": {"range": {"authority": {"min": 0.5}}},
    ///     "sort": {"field": "authority", "order": "desc"},
    /// }))?;
    /// let ids: Vec<&str> = graph.find(&query, 0)?.iter().map(|item| item.id.as_str()).collect();
    /// assert_eq!(ids, ["proof", "log"]);
    /// # Ok::<(), keepsake_engine::graph::Error>(())
    /// ```
    pub fn find(&self, query: &Query, now: Millis) -> Result<Vec<&Item>> {
        let mut keyed = Vec::new();
        self.each_match(&query.filter, now, |_, item| {
            let key = query.sort.iter().map(|sort| self.sort_key(item, sort));
            keyed.push((key.collect::<Result<Vec<u64>>>()?, item));
            Ok(())
        })?;
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(page(keyed.into_iter().map(|(_, item)| item).collect(), query.offset, query.limit))
    }

    fn sort_key(&self, item: &Item, sort: &Sort) -> Result<u64> {
        let value = match sort.field {
            SortField::Authority => item.authority,
            SortField::Conviction => item.conviction.unwrap_or(0.0),
            SortField::Importance => item.importance.unwrap_or(0.0),
            SortField::Recency => self.time_of(item)? as f64,
        };
        Ok(descending_key(if sort.order == Order::Desc { value } else { -value }))
    }

    /// In store order.
    pub(super) fn each_match<'a>(
        &'a self,
        filter: &Filter,
        now: Millis,
        mut visit: impl FnMut(&ItemDigest, &'a Item) -> Result<()>,
    ) -> Result<()> {
        let matches_all = *filter == Filter::default();
        let mut offer = |item, digest: &ItemDigest| {
            if matches_all || filter.matches(self, item, now)? { visit(digest, item) } else { Ok(()) }
        };
        if let Some(ids) = &filter.ids {
            for item in self.items.select(ids.iter().map(String::as_str)) {
                offer(item, &item.digest())?;
            }
        } else {
            for (item, digest) in self.items.scan() {
                offer(item, digest)?;
            }
        }
        Ok(())
    }

    pub fn find_edges(&self, filter: &EdgeFilter) -> Vec<&Edge> {
        let passes = |edge: &&Edge| {
            (edge.active || filter.active_only == Some(false))
                && equals_if_set(&filter.from, Some(&edge.from))
                && equals_if_set(&filter.to, Some(&edge.to))
                && equals_if_set(&filter.kind, Some(&edge.kind))
                && filter.min_weight.is_none_or(|min| edge.weight.is_some_and(|weight| weight >= min))
        };
        match filter.from.as_ref().or(filter.to.as_ref()) {
            Some(end) => self.edges.linked_to(end).filter(passes).collect(),
            None => self.edges().filter(passes).collect(),
        }
    }

    /// The items at the other ends of its active edges.
    pub fn related(&self, id: &str, direction: Direction) -> Vec<&Item> {
        let edges = self.edges.linked_to(id).filter(|edge| edge.active && edge.from != edge.to);
        self.items.select(edges.filter_map(|edge| {
            if edge.from == id {
                (direction != Direction::To).then_some(edge.to.as_str())
            } else {
                (direction != Direction::From).then_some(edge.from.as_str())
            }
        }))
    }
}
