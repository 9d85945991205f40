//! Smart retrieval: score, settle contradictions, spread out, and pack into a budget.

use std::collections::HashMap;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scoring::falling;
use super::{Edge, Error, Filter, Graph, Item, Result, Scored, Weights};
use crate::{Millis, check};

/// Either choice also drops every item that has been superseded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnContradiction {
    /// Keep the side with the higher score.
    Filter,
    /// Keep both, each naming the other.
    Surface,
}

/// What a score loses for each better item that has the same author, parent or source kind.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Diversity {
    pub author_penalty: f64,
    pub parent_penalty: f64,
    pub source_penalty: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Retrieval {
    pub weights: Weights,
    pub filter: Filter,
    /// How well items answer a question, from 0 to 1, by id. If it is given, only these are candidates.
    pub relevance: Option<HashMap<String, f64>>,
    pub contradictions: Option<OnContradiction>,
    pub diversity: Option<Diversity>,
    pub budget: f64,
}

/// All that later steps need, so that they do not go back to items scattered in memory.
struct Candidate<'a> {
    item: &'a Item,
    score: f64,
    cost: f64,
    /// Where its author, its source kind and then its parents are in [`Traits::numbers`].
    traits: std::ops::Range<u32>,
    is_dropped: bool,
}

/// Numbers the authors, source kinds and parents, in one series.
#[derive(Default)]
struct Traits<'a> {
    known: [FxHashMap<&'a str, u32>; 3],
    count: u32,
    numbers: Vec<u32>,
}

impl<'a> Traits<'a> {
    fn note(&mut self, item: &'a Item, wants_parents: bool) -> std::ops::Range<u32> {
        let start = self.numbers.len() as u32;
        let parents = item.parents().iter().filter(|_| wants_parents).map(|parent| (2, parent));
        for (series, name) in [(0, &item.author), (1, &item.source_kind)].into_iter().chain(parents) {
            let number = *self.known[series].entry(name).or_insert(self.count);
            self.count += u32::from(number == self.count);
            self.numbers.push(number);
        }
        start..self.numbers.len() as u32
    }
}

/// Sorts indexes of candidates by score. Ties keep their order.
fn rank(order: &mut [u32], candidates: &[Candidate]) {
    order.sort_by_cached_key(|at| falling(candidates[*at as usize].score));
}

impl Graph {
    /// The best items that fit the budget. One that does not fit is passed over, and the walk goes on.
    ///
    /// ```
    /// # use keepsake_model as keepsake_engine;
    /// use keepsake_engine::graph::{Command, Graph, Item, OnContradiction, Retrieval, Weights};
    ///
    /// let item = |id: &str, authority| Command::create(Item { id: id.into(), authority, ..Item::text(id) });
    /// let graph = Graph::new().apply_all([item("up", 0.9), item("down", 0.4)])?.graph;
    /// let graph = graph.mark_contradiction("up", "down", "monitor", None, 1)?.graph;
    ///
    /// let request = Retrieval {
    ///     weights: Weights { authority: 1.0, ..Weights::default() },
    ///     contradictions: Some(OnContradiction::Surface),
    ///     budget: 1.0,
    ///     ..Retrieval::default()
    /// };
    /// let found = graph.retrieve(&request, |_| 1.0, 1)?;
    /// assert_eq!((found.len(), found[0].contradicted_by[0].id.as_str()), (1, "down"));
    /// # Ok::<(), keepsake_engine::graph::Error>(())
    /// ```
    pub fn retrieve(
        &self,
        request: &Retrieval,
        mut cost: impl FnMut(&Item) -> f64,
        now: Millis,
    ) -> Result<Vec<Scored<'_>>> {
        let (mut candidates, mut traits) = (Vec::new(), Traits::default());
        let mut by_slot = vec![u32::MAX; if request.contradictions.is_some() { self.items.span() } else { 0 }];
        self.each_match(&request.filter, now, |slot, item| {
            let Some(relevance) = request.relevance.as_ref().map_or(Some(&0.0), |known| known.get(&item.id)) else {
                return Ok(());
            };
            let traits = request.diversity.map_or(0..0, |diversity| traits.note(item, diversity.parent_penalty != 0.0));
            by_slot.get_mut(slot).into_iter().for_each(|at| *at = candidates.len() as u32);
            let score = self.score(item, &request.weights, *relevance, now)?;
            candidates.push(Candidate { item, score, cost: cost(item), traits, is_dropped: false });
            Ok(())
        })?;

        let pairs =
            if request.contradictions.is_some() { self.contests(&mut candidates, &by_slot) } else { Vec::new() };
        let mut rivals = FxHashMap::<usize, Vec<usize>>::default();
        match request.contradictions {
            Some(OnContradiction::Filter) => drop_losers(&mut candidates, pairs),
            _ => pairs
                .iter()
                .filter(|(a, b, _)| a != b)
                .flat_map(|(a, b, _)| [(*a, *b), (*b, *a)])
                .for_each(|(at, rival)| rivals.entry(at).or_default().push(rival)),
        }

        let mut order: Vec<u32> = (0..).zip(&candidates).filter(|(_, one)| !one.is_dropped).map(|(at, _)| at).collect();
        rank(&mut order, &candidates);
        if let Some(diversity) = request.diversity {
            spread(&mut candidates, &order, &traits, diversity);
            rank(&mut order, &candidates);
        }

        let (mut left, mut chosen) = (request.budget, Vec::new());
        for at in order {
            let Candidate { item, score, cost, .. } = candidates[at as usize];
            if !(cost >= 0.0 && cost.is_finite()) {
                return Err(Error::OutOfRange(format!(
                    "the cost of {} must be finite, and not negative",
                    check::preview(&item.id, 128)
                )));
            } else if cost <= left {
                left -= cost;
                let mut rivals = rivals.remove(&(at as usize)).unwrap_or_default();
                rivals.sort_unstable();
                rivals.dedup();
                chosen.push(Scored {
                    item,
                    score,
                    contradicted_by: rivals.into_iter().map(|at| candidates[at].item).collect(),
                });
            }
        }
        Ok(chosen)
    }

    /// Drops the superseded, and returns the pairs of the rest that contradict each other, each with its edge's id.
    fn contests(&self, candidates: &mut [Candidate], by_slot: &[u32]) -> Vec<(usize, usize, &str)> {
        let find =
            |id: &str| Some(*by_slot.get(self.items.slot_of(id)?)?).filter(|at| *at != u32::MAX).map(|at| at as usize);
        let mut pairs = Vec::new();
        for edge in self.edges() {
            if edge.is_active(Edge::SUPERSEDES) {
                find(&edge.to).into_iter().for_each(|at| candidates[at].is_dropped = true);
            } else if edge.is_active(Edge::CONTRADICTS) {
                pairs.extend(find(&edge.from).and_then(|a| Some((a, find(&edge.to)?, edge.edge_id.as_str()))));
            }
        }
        pairs.retain(|(a, b, _)| !candidates[*a].is_dropped && !candidates[*b].is_dropped);
        pairs
    }
}

/// The strongest pairs are settled first, and an item that has lost cannot win another.
fn drop_losers(candidates: &mut [Candidate], mut pairs: Vec<(usize, usize, &str)>) {
    pairs.sort_by_cached_key(|(a, b, edge_id)| {
        let [a, b] = [*a, *b].map(|at| falling(candidates[at].score));
        (a.min(b), a.max(b), *edge_id)
    });
    for (a, b, _) in pairs {
        if [a, b].iter().all(|at| !candidates[*at].is_dropped && candidates[*at].score >= 0.0) {
            let standing = |at: &usize| (falling(candidates[*at].score), &candidates[*at].item.id);
            let loser = std::cmp::max_by_key(a, b, standing);
            candidates[loser].is_dropped = true;
        }
    }
}

fn spread(candidates: &mut [Candidate], order: &[u32], traits: &Traits, diversity: Diversity) {
    let mut seen = vec![0.0; traits.count as usize];
    for at in order {
        let candidate = &mut candidates[*at as usize];
        let mut earlier = |number: &u32| {
            seen[*number as usize] += 1.0;
            seen[*number as usize] - 1.0
        };
        let [author, source, parents @ ..] =
            &traits.numbers[candidate.traits.start as usize..candidate.traits.end as usize]
        else {
            continue;
        };
        let by_author = diversity.author_penalty * earlier(author);
        let with_parents =
            parents.iter().fold(by_author, |sum, parent| sum + diversity.parent_penalty * earlier(parent));
        candidate.score = (candidate.score - (with_parents + diversity.source_penalty * earlier(source))).max(0.0);
    }
}
