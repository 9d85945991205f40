//! BM25 in which a turn borrows its neighbours' words.

use super::{B, length_norm, mean, saturate};
use crate::corpus::unit_table::UnitTable;

pub(super) struct Contexts {
    /// The units and their neighbours, in order: every unit whose counts are needed.
    pub needed: Vec<u32>,
    /// For each unit, places in `needed` and their weights, its own first. Unused slots weigh 0.
    contexts: Vec<[(u32, f32); 5]>,
    length_norms: Vec<f32>,
}

/// The units and up to two turns on each side of each, in order.
pub(super) fn with_neighbours(table: &UnitTable, units: &[u32]) -> Vec<u32> {
    let mut near: Vec<u32> = units.iter().flat_map(|unit| table.context(*unit)).map(|(near, _)| near).collect();
    near.sort_unstable();
    near.dedup();
    near
}

impl Contexts {
    pub fn new(table: &UnitTable, units: &[u32]) -> Self {
        let needed = with_neighbours(table, units);
        let mean_length = mean(table.totals.context_length, table.totals.units);
        let mut contexts = Vec::with_capacity(units.len());
        let mut length_norms = Vec::with_capacity(units.len());
        for unit in units {
            let mut context = [(0, 0.0); 5];
            let mut length = 0;
            for (slot, (near, weight)) in context.iter_mut().zip(table.context(*unit)) {
                *slot = (needed.partition_point(|other| *other < near) as u32, weight as f32 / 100.0);
                length += weight * i64::from(table.stats(near).length);
            }
            contexts.push(context);
            length_norms.push(length_norm(length as f32, mean_length, B));
        }
        Self { needed, contexts, length_norms }
    }

    /// One term's count in the unit at `at`, given its `counts` in each of those needed.
    pub fn own_count(&self, at: usize, counts: &[f32]) -> f32 {
        counts[self.contexts[at][0].0 as usize]
    }

    /// The same with its neighbours', saturated.
    pub fn score(&self, at: usize, counts: &[f32]) -> f32 {
        let count: f32 = self.contexts[at].iter().map(|(near, share)| share * counts[*near as usize]).sum();
        saturate(count, self.length_norms[at])
    }
}
