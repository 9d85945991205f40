//! Each kind of record as a row of a table, with the digest that ranking scans.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use super::table::Row;
use super::{Edge, Intent, Item, Task};
use crate::Millis;

/// Stands for a name. The key is random, so no input can be made to collide.
pub(super) type NameHash = u64;

pub(super) fn hash_name(name: &str) -> NameHash {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(name)
}

#[derive(Clone, Copy)]
pub(super) struct ItemDigest {
    pub id: NameHash,
    /// Authority, conviction and importance, with 0 for what is absent.
    pub scores: [f64; 3],
    pub time: Option<Millis>,
    pub author: NameHash,
    pub source_kind: NameHash,
    pub parent_count: usize,
    pub first_parents: [NameHash; 2],
}

#[derive(Clone, Copy)]
pub(super) enum EdgeDigest {
    Supersedes(NameHash),
    Contradicts([NameHash; 2]),
    Other,
}

impl Row for Item {
    type Digest = ItemDigest;

    fn digest(&self) -> ItemDigest {
        ItemDigest {
            id: hash_name(&self.id),
            scores: [self.authority, self.conviction.unwrap_or(0.0), self.importance.unwrap_or(0.0)],
            time: self.time(),
            author: hash_name(&self.author),
            source_kind: hash_name(&self.source_kind),
            parent_count: self.parents().len(),
            first_parents: [0, 1].map(|at| self.parents().get(at).map_or(0, |parent| hash_name(parent))),
        }
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn links(&self) -> impl Iterator<Item = &String> {
        self.parents().iter()
    }
}

impl Row for Edge {
    type Digest = EdgeDigest;

    fn digest(&self) -> EdgeDigest {
        match self.kind.as_str() {
            Edge::SUPERSEDES if self.active => EdgeDigest::Supersedes(hash_name(&self.to)),
            Edge::CONTRADICTS if self.active => EdgeDigest::Contradicts([hash_name(&self.from), hash_name(&self.to)]),
            _ => EdgeDigest::Other,
        }
    }

    fn id(&self) -> &str {
        &self.edge_id
    }

    fn links(&self) -> impl Iterator<Item = &String> {
        [&self.from, &self.to].into_iter()
    }
}

impl Row for Intent {
    type Digest = ();

    fn digest(&self) {}

    fn id(&self) -> &str {
        &self.id
    }
}

impl Row for Task {
    type Digest = ();

    fn digest(&self) {}

    fn id(&self) -> &str {
        &self.id
    }
}
