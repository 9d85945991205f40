//! The second pass: BM25 in which a turn borrows its neighbours' words, for the question and for feedback terms.

use keepsake_model::Result;
use rustc_hash::FxHashMap;

use super::{B, MatchedTerm, best_first, idf, length_norm, mean, normalise, saturate};
use crate::Corpus;
use crate::corpus::look_up_counts;
use crate::corpus::unit_table::UnitTable;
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
    length_norms: Vec<f32>,
}

impl Candidates {
    pub fn new(table: &UnitTable, seeds: &[u32], with_neighbours: bool, accepts: impl Fn(u32) -> bool) -> Self {
        let around = |units: &[u32], reach: usize| {
            let mut near: Vec<u32> =
                units.iter().flat_map(|unit| table.context(*unit).take(reach)).map(|c| c.0).collect();
            near.sort_unstable();
            near.dedup();
            near
        };
        let mut units = around(seeds, if with_neighbours { 5 } else { 1 });
        units.retain(|unit| accepts(*unit));
        let needed = around(&units, 5);
        let mean_length = mean(table.totals.context_length, table.totals.units);
        let mut contexts = Vec::with_capacity(units.len());
        let mut length_norms = Vec::with_capacity(units.len());
        for unit in &units {
            let mut context = [(0, 0.0); 5];
            let mut length = 0;
            for (slot, (near, weight)) in context.iter_mut().zip(table.context(*unit)) {
                *slot = (needed.partition_point(|other| *other < near) as u32, weight as f32 / 100.0);
                length += weight * i64::from(table.stats(near).length);
            }
            contexts.push(context);
            length_norms.push(length_norm(length as f32, mean_length, B));
        }
        Self { units, needed, contexts, length_norms }
    }

    fn add_term(&self, weight: f32, counts: &[f32], scores: &mut [f32]) {
        for ((score, context), length_norm) in scores.iter_mut().zip(&self.contexts).zip(&self.length_norms) {
            let count: f32 = context.iter().map(|(at, share)| share * counts[*at as usize]).sum();
            *score += weight * saturate(count, *length_norm);
        }
    }

    pub fn score_question(&self, matched: &[MatchedTerm]) -> Vec<f32> {
        let mut scores = vec![0.0; self.units.len()];
        let mut counts = vec![0.0; self.needed.len()];
        for term in matched {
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
        best.sort_unstable_by(best_first);
        let mut shares: FxHashMap<String, f32> = FxHashMap::with_capacity_and_hasher(400, Default::default());
        let (firsts, units): (Vec<f32>, Vec<u32>) =
            best.into_iter().take(FEEDBACK_TEXTS).filter(|(score, _)| *score > 0.0).unzip();
        for ((score, text), unit) in firsts.into_iter().zip(read(&units)?).zip(units) {
            let share = score * score / f32::from(corpus.table.stats(unit).length.max(1));
            analyze(&text, |token| {
                if !token.is_content() {
                    return;
                }
                if let Some(sum) = shares.get_mut(token.term) {
                    *sum += share;
                } else {
                    shares.insert(token.term.to_owned(), share);
                }
            });
        }

        let mut terms = Vec::with_capacity(shares.len());
        for (term, share) in shares {
            let idf = idf(corpus.doc_freq(&term)?, corpus.table.unit_stats.len());
            terms.push((idf * share, share, term));
        }
        if terms.len() > FEEDBACK_TERMS {
            terms.select_nth_unstable_by(FEEDBACK_TERMS, |a, b| b.0.total_cmp(&a.0).then_with(|| a.2.cmp(&b.2)));
        }

        let mut scores = vec![0.0; self.units.len()];
        let mut counts = vec![0.0; self.needed.len()];
        for (_, share, term) in terms.iter().take(FEEDBACK_TERMS) {
            let idf = idf(corpus.live_doc_freq(term)?, corpus.table.unit_stats.len());
            corpus.seek_counts(term, &self.needed, &mut counts)?;
            self.add_term(idf * share * idf, &counts, &mut scores);
        }
        normalise(&mut scores);
        Ok(scores)
    }
}
