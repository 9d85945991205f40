//! The second pass: BM25 in which a turn borrows its neighbours' words, for the question and for feedback terms.

use keepsake_model::Result;
use rustc_hash::FxHashMap;

use super::{B, Found, damping, idf, mean, normalise, saturate};
use crate::Corpus;
use crate::corpus::catalog::Catalog;
use crate::corpus::look_up_counts;
use crate::text::analyze;

const FEEDBACK_TEXTS: usize = 5;
const FEEDBACK_TERMS: usize = 20;

pub(super) struct Candidates {
    /// In order.
    pub units: Vec<u32>,
    /// The candidates and their neighbours, in order: every unit whose counts are needed.
    needed: Vec<u32>,
    /// For each candidate, places in `needed` and their weights. Unused slots weigh 0.
    contexts: Vec<[(u32, f32); 5]>,
    dampings: Vec<f32>,
}

impl Candidates {
    pub fn new(catalog: &Catalog, seeds: &[u32], with_neighbours: bool, admits: impl Fn(u32) -> bool) -> Self {
        let around = |units: &[u32], reach: usize| {
            let mut near: Vec<u32> =
                units.iter().flat_map(|unit| catalog.context(*unit).take(reach)).map(|c| c.0).collect();
            near.sort_unstable();
            near.dedup();
            near
        };
        let mut units = around(seeds, if with_neighbours { 5 } else { 1 });
        units.retain(|unit| admits(*unit));
        let needed = around(&units, 5);
        let mean_length = mean(catalog.totals.context_length, catalog.totals.units);
        let (mut contexts, mut dampings) = (Vec::with_capacity(units.len()), Vec::with_capacity(units.len()));
        for unit in &units {
            let (mut context, mut length) = ([(0, 0.0); 5], 0);
            for (slot, (near, weight)) in context.iter_mut().zip(catalog.context(*unit)) {
                *slot = (needed.partition_point(|other| *other < near) as u32, weight as f32 / 100.0);
                length += weight * i64::from(catalog.shape(near).length);
            }
            contexts.push(context);
            dampings.push(damping(length as f32, mean_length, B));
        }
        Self { units, needed, contexts, dampings }
    }

    fn add_term(&self, weight: f32, counts: &[f32], scores: &mut [f32]) {
        for ((score, context), damping) in scores.iter_mut().zip(&self.contexts).zip(&self.dampings) {
            let count: f32 = context.iter().map(|(at, share)| share * counts[*at as usize]).sum();
            *score += weight * saturate(count, *damping);
        }
    }

    pub fn score_question(&self, found: &[Found]) -> Vec<f32> {
        let (mut scores, mut counts) = (vec![0.0; self.units.len()], vec![0.0; self.needed.len()]);
        for term in found {
            look_up_counts(&term.postings, &self.needed, &mut counts);
            self.add_term(term.query.weight * term.idf, &counts, &mut scores);
        }
        scores
    }

    /// Scores from 0 to 1 for the words that mark out the best candidates by `first`.
    pub fn score_feedback(
        &self,
        corpus: &Corpus,
        first: &[f32],
        read: impl FnOnce(&[u32]) -> Result<Vec<String>>,
    ) -> Result<Vec<f32>> {
        let mut best: Vec<(f32, u32)> = first.iter().copied().zip(self.units.iter().copied()).collect();
        best.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        let mut shares: FxHashMap<String, f32> = FxHashMap::with_capacity_and_hasher(400, Default::default());
        let (firsts, units): (Vec<f32>, Vec<u32>) =
            best.into_iter().take(FEEDBACK_TEXTS).filter(|(score, _)| *score > 0.0).unzip();
        for ((score, text), unit) in firsts.into_iter().zip(read(&units)?).zip(units) {
            let share = score * score / f32::from(corpus.catalog.shape(unit).length.max(1));
            analyze(&text, |token| match shares.get_mut(token.term) {
                _ if !token.is_content() => {}
                Some(sum) => *sum += share,
                None => drop(shares.insert(token.term.to_owned(), share)),
            });
        }

        let mut terms = Vec::with_capacity(shares.len());
        for (term, share) in shares {
            let idf = idf(corpus.frequency(&term)?, corpus.catalog.shapes.len());
            terms.push((idf * share, share, term));
        }
        if terms.len() > FEEDBACK_TERMS {
            terms.select_nth_unstable_by(FEEDBACK_TERMS, |a, b| b.0.total_cmp(&a.0).then_with(|| a.2.cmp(&b.2)));
        }

        let (mut scores, mut counts) = (vec![0.0; self.units.len()], vec![0.0; self.needed.len()]);
        for (_, share, term) in terms.iter().take(FEEDBACK_TERMS) {
            let idf = idf(corpus.living_frequency(term)?, corpus.catalog.shapes.len());
            corpus.seek_counts(term, &self.needed, &mut counts)?;
            self.add_term(idf * share * idf, &counts, &mut scores);
        }
        normalise(&mut scores);
        Ok(scores)
    }
}
