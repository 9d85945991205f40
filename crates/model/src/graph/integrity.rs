//! Contradictions, aliases and cascades. Oddities of structure are recorded or ignored, and never fail.

use std::collections::HashSet;

use super::provenance::reachable;
use super::reducer::{State, execute};
use super::{By, Command, Edge, Graph, Item, ItemPatch, Kind, Object, Outcome, Result, Subject};
use crate::Millis;

/// What is left of a loser's authority.
const LOSER_AUTHORITY_FACTOR: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contradiction<'a> {
    pub a: &'a Item,
    pub b: &'a Item,
    pub edge: &'a Edge,
}

fn link<S: State>(state: &mut S, edge: Edge, meta: Option<Object>, now: Millis) -> Result<(), S::Error> {
    execute(state, Command::create(Edge { meta, ..edge }.stamped(now)?))
}

pub fn mark_contradiction<S: State>(
    state: &mut S,
    [a, b]: [&str; 2],
    author: &str,
    meta: Option<Object>,
    now: Millis,
) -> Result<(), S::Error> {
    link(state, Edge::new(a, Edge::CONTRADICTS, b, author), meta, now)
}

pub fn mark_alias<S: State>(
    state: &mut S,
    [a, b]: [&str; 2],
    author: &str,
    meta: Option<Object>,
    now: Millis,
) -> Result<(), S::Error> {
    let known = state.edges_at(a)?;
    let is_known =
        |from, to| known.iter().any(|edge| edge.is_active(Edge::ALIAS) && edge.from == from && edge.to == to);
    for (from, to) in [(a, b), (b, a)] {
        if from != to && !is_known(from, to) {
            link(state, Edge::new(from, Edge::ALIAS, to, author), meta.clone(), now)?;
        }
    }
    Ok(())
}

pub fn resolve_contradiction<S: State>(
    state: &mut S,
    [winner, loser]: [&str; 2],
    by: &By,
    now: Millis,
) -> Result<(), S::Error> {
    let mut open = state.edges_at(winner)?;
    open.retain(|edge| {
        edge.is_active(Edge::CONTRADICTS) && (if edge.from == winner { &edge.to } else { &edge.from }) == loser
    });
    if open.is_empty() {
        return Ok(());
    }
    for edge in open {
        execute(state, Command::RetractEdge { edge_id: edge.edge_id, by: by.clone() })?;
    }
    let meta = by.reason.as_ref().map(|reason| Object::from_iter([("reason".into(), reason.as_str().into())]));
    link(state, Edge::new(winner, Edge::SUPERSEDES, loser, by.author.as_deref().unwrap_or("unknown")), meta, now)?;
    let Some(Subject::Item(item)) = state.get(Kind::Item, loser)? else { return Ok(()) };
    let partial = ItemPatch { authority: Some(item.authority * LOSER_AUTHORITY_FACTOR), ..ItemPatch::default() };
    execute(state, Command::UpdateItem { item_id: item.id, partial, by: by.clone() })
}

pub fn cascade_retract<S: State>(state: &mut S, root: &str, by: &By) -> Result<(), S::Error> {
    let mut seen = HashSet::from([root.to_owned()]);
    let mut leaves_first = Vec::new();
    let mut path = vec![(root.to_owned(), state.child_ids(root)?)];
    while let Some((id, mut children)) = path.pop() {
        let Some(child) = children.pop() else {
            leaves_first.push(id);
            continue;
        };
        path.push((id, children));
        if seen.insert(child.clone()) {
            let grandchildren = state.child_ids(&child)?;
            path.push((child, grandchildren));
        }
    }
    // The root comes last, and need not exist.
    if state.get(Kind::Item, root)?.is_none() {
        leaves_first.pop();
    }
    for item_id in leaves_first {
        execute(state, Command::RetractItem { item_id, by: by.clone() })?;
    }
    Ok(())
}

impl Graph {
    /// Adds a CONTRADICTS edge, even if there is one, or `a` is `b`.
    pub fn mark_contradiction(
        &self,
        a: &str,
        b: &str,
        author: &str,
        meta: Option<Object>,
        now: Millis,
    ) -> Result<Outcome> {
        self.changed(|state| mark_contradiction(state, [a, b], author, meta, now))
    }

    /// Replaces the pair's CONTRADICTS edges with a SUPERSEDES edge, and cuts the loser's authority to a tenth.
    /// With no such edge, it does nothing.
    pub fn resolve_contradiction(&self, winner: &str, loser: &str, by: &By, now: Millis) -> Result<Outcome> {
        self.changed(|state| resolve_contradiction(state, [winner, loser], by, now))
    }

    /// Adds an ALIAS edge each way, unless it is there already.
    pub fn mark_alias(&self, a: &str, b: &str, author: &str, meta: Option<Object>, now: Millis) -> Result<Outcome> {
        self.changed(|state| mark_alias(state, [a, b], author, meta, now))
    }

    /// Retracts an item and all its descendants, the leaves first. The item itself need not exist.
    pub fn cascade_retract(&self, id: &str, by: &By) -> Result<Outcome> {
        self.changed(|state| cascade_retract(state, id, by))
    }

    /// One for each active CONTRADICTS edge whose ends both exist.
    pub fn contradictions(&self) -> Vec<Contradiction<'_>> {
        let open = self.edges().filter(|edge| edge.is_active(Edge::CONTRADICTS));
        open.filter_map(|edge| Some(Contradiction { a: self.item(&edge.from)?, b: self.item(&edge.to)?, edge }))
            .collect()
    }

    /// The items that it is in open contradiction with.
    pub fn rivals(&self, id: &str) -> Vec<&Item> {
        let open = self.edges.linked_to(id).filter(|edge| edge.is_active(Edge::CONTRADICTS));
        let mut rivals = self.items.select(open.flat_map(|edge| [edge.from.as_str(), edge.to.as_str()]));
        rivals.retain(|rival| rival.id != id);
        rivals
    }

    fn alias_ids<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a str> {
        self.edges
            .linked_to(id)
            .filter(move |edge| edge.is_active(Edge::ALIAS) && edge.from == id)
            .map(|edge| edge.to.as_str())
    }

    /// The target of each active ALIAS edge from it.
    pub fn aliases(&self, id: &str) -> Vec<&Item> {
        self.alias_ids(id).filter_map(|alias| self.item(alias)).collect()
    }

    /// The item, its aliases, and theirs.
    pub fn alias_group(&self, id: &str) -> Vec<&Item> {
        self.items.select(reachable([id], |id| self.alias_ids(id)))
    }
}
