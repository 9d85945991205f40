//! The pass over every posting: plain BM25 for units and for whole threads, and the choice of seeds.

use rustc_hash::FxHashMap;

use super::boosts::Boosts;
use super::filter::UnitFilter;
use super::terms::MatchedTerm;
use super::{B, K1, best_first, idf, length_norm, mean, saturate};
use crate::corpus::unit_table::{NONE, UnitTable};
use crate::index::Posting;

const THREAD_B: f32 = 0.75;
/// The score of a unit that holds no term but is worth a look.
const NOMINAL: f32 = 1e-12;
/// In place of the score of a thread that has one unit.
const ALONE: f32 = -1.0;

/// Arrays as long as the corpus, reused between searches because allocating them costs more than a search.
#[derive(Default)]
pub(crate) struct Scratch {
    scores: Vec<f32>,
    pub(super) marks: Vec<u8>,
    /// The units whose score is not 0.
    touched: Vec<u32>,
    thread_counts: Vec<u32>,
    thread_scores: Vec<f32>,
    touched_threads: Vec<u32>,
    marked: bool,
}

pub(super) struct Seeds {
    pub units: Vec<u32>,
    pub out_of_date: usize,
}

impl Scratch {
    pub fn clear(&mut self) {
        for unit in self.touched.drain(..) {
            self.scores[unit as usize] = 0.0;
        }
        for thread in self.touched_threads.drain(..) {
            self.thread_scores[thread as usize] = 0.0;
        }
        if std::mem::take(&mut self.marked) {
            self.marks.fill(0);
        }
    }

    pub(super) fn score(&mut self, table: &UnitTable, matched: &[MatchedTerm]) {
        grow(&mut self.scores, table.unit_stats.len());
        grow(&mut self.marks, table.unit_stats.len());
        grow(&mut self.thread_counts, table.threads.len());
        grow(&mut self.thread_scores, table.threads.len());
        let mean_length = mean(table.totals.length, table.totals.units);
        let base = length_norm(0.0, mean_length, B);
        let per_word = length_norm(1.0, mean_length, B) - length_norm(0.0, mean_length, B);
        let mut threads = Vec::new();
        for term in matched {
            let weight = term.weight();
            // Whether a unit is new cannot be predicted, so it is always written, and the cursor moves only if it is.
            let mut touched = self.touched.len();
            self.touched.resize(touched + term.postings.len(), 0);
            let list = &mut self.touched[..];
            let scores = &mut self.scores[..];
            for posting in &term.postings {
                let length = f32::from(table.stats(posting.unit).length);
                let score = &mut scores[posting.unit as usize];
                list[touched] = posting.unit;
                touched += usize::from(score.to_bits() == 0);
                *score += NOMINAL + weight * saturate(posting.count as f32, base + per_word * length);
            }
            self.touched.truncate(touched);
            if !table.threads.is_empty() {
                self.count_threads(table, &term.postings, &mut threads);
                self.score_threads(table, term.query.weight, &mut threads);
            }
        }
        let scores = &mut self.thread_scores;
        let highest = self.touched_threads.iter().map(|thread| scores[*thread as usize]).fold(NOMINAL, f32::max);
        for thread in &self.touched_threads {
            scores[*thread as usize] /= highest;
        }
    }

    fn count_threads(&mut self, table: &UnitTable, postings: &[Posting], threads: &mut Vec<u32>) {
        threads.resize(postings.len(), 0);
        let mut doc_freq = 0;
        let counts = &mut self.thread_counts[..];
        for posting in postings {
            let thread = table.stats(posting.unit).thread;
            if let Some(count) = counts.get_mut(thread as usize) {
                threads[doc_freq] = thread;
                doc_freq += usize::from(*count == 0);
                *count += posting.count;
            }
        }
        threads.truncate(doc_freq);
    }

    /// Adds one term's counts, taking each thread of several units as one document.
    fn score_threads(&mut self, table: &UnitTable, weight: f32, threads: &mut Vec<u32>) {
        let totals = &table.totals;
        let doc_freq = threads.iter().filter(|thread| table.threads[**thread as usize].units > 1).count();
        let weight = weight * idf(doc_freq, totals.threads);
        let mean_length = mean(totals.thread_length, totals.threads);
        for number in threads.drain(..) {
            let thread = table.threads[number as usize];
            let score = &mut self.thread_scores[number as usize];
            let count = std::mem::take(&mut self.thread_counts[number as usize]);
            if *score == 0.0 {
                self.touched_threads.push(number);
            }
            let gain = weight * saturate(count as f32, length_norm(thread.length as f32, mean_length, THREAD_B));
            *score = if thread.units > 1 { *score + NOMINAL + gain } else { ALONE };
        }
    }

    /// From 0 to 1, or None for a unit that stands alone.
    #[inline]
    pub(super) fn thread_score(&self, thread: u32) -> Option<f32> {
        self.thread_scores.get(thread as usize).copied().filter(|score| *score >= 0.0)
    }

    pub(super) fn mark(&mut self, unit: u32, mark: u8) {
        self.marked = true;
        self.marks[unit as usize] |= mark;
    }

    pub(super) fn matches(&self) -> usize {
        self.touched.len()
    }

    /// Makes a unit eligible as a seed even though it holds no term.
    pub(super) fn nominate(&mut self, unit: u32) {
        if self.scores[unit as usize] == 0.0 {
            self.scores[unit as usize] = NOMINAL;
            self.touched.push(unit);
        }
    }

    /// The best `wanted` units. Boosts count before the cut, or a large space would bury the right turn.
    pub(super) fn seeds(&self, table: &UnitTable, unit_filter: &UnitFilter, boosts: &Boosts, wanted: usize) -> Seeds {
        let through_neighbours = unit_filter.reaches_through_neighbours() && boosts.related;
        let is_eligible = |unit: u32| {
            unit_filter.accepts(unit)
                || (through_neighbours && {
                    let links = table.links(unit);
                    [links.previous, links.next].into_iter().any(|near| near != NONE && unit_filter.accepts(near))
                })
        };
        let mut highest = 1e-6;
        for unit in self.touched.iter().copied() {
            if self.scores[unit as usize] > highest && is_eligible(unit) {
                highest = self.scores[unit as usize];
            }
        }

        let mut best = Vec::new();
        let mut floor = 0.0;
        let scale = 1.0 / highest;
        for unit in self.touched.iter().copied() {
            let lexical = self.scores[unit as usize] * scale;
            if lexical + boosts.upper_bound(self.marks[unit as usize]) < floor {
                continue;
            }
            let score = boosts.total(table, self, unit, lexical);
            if score >= floor && is_eligible(unit) {
                best.push((score, unit));
                if best.len() >= 2 * wanted {
                    floor = best.select_nth_unstable_by(wanted - 1, best_first).1.0;
                    best.truncate(wanted);
                }
            }
        }
        best.sort_unstable_by(best_first);
        Seeds {
            units: best.into_iter().take(wanted).map(|(_, unit)| unit).collect(),
            out_of_date: self.count_out_of_date(table, unit_filter),
        }
    }

    /// How many items hold a term, but are stale or not valid at the time asked.
    fn count_out_of_date(&self, table: &UnitTable, unit_filter: &UnitFilter) -> usize {
        if table.totals.stale_or_bounded == 0 {
            return 0;
        }
        let mut positions = Vec::new();
        for &unit in &self.touched {
            if !unit_filter.is_current(unit) && self.scores[unit as usize] > NOMINAL && unit_filter.is_wanted(unit) {
                positions.push(table.location(unit).position);
            }
        }
        positions.sort_unstable();
        positions.dedup();
        positions.len()
    }
}

/// The best notes by BM25 among notes alone. None where there is too little else to crowd them out of the seeds.
pub(super) fn note_seeds(
    table: &UnitTable,
    matched: &[MatchedTerm],
    unit_filter: &UnitFilter,
    wanted: usize,
) -> Vec<u32> {
    let notes = table.totals.notes;
    if notes == 0 || table.totals.units - notes < super::SEEDS / 4 {
        return Vec::new();
    }
    let mut scores = FxHashMap::<u32, f32>::default();
    for term in matched {
        let weight = term.query.weight * idf(term.notes(table).count(), notes);
        for posting in term.notes(table) {
            *scores.entry(posting.unit).or_default() += weight * saturate(posting.count as f32, K1 / 2.0);
        }
    }
    let accepted = scores.into_iter().filter(|(unit, _)| unit_filter.accepts(*unit));
    let mut best: Vec<(f32, u32)> = accepted.map(|(unit, score)| (score, unit)).collect();
    if best.len() > wanted {
        best.select_nth_unstable_by(wanted, best_first);
    }
    best.into_iter().take(wanted).map(|(_, unit)| unit).collect()
}

/// Replaces an all-zero array that is too short. Fresh zeroes cost nothing until they are touched.
fn grow<T: Clone + Default>(array: &mut Vec<T>, length: usize) {
    if array.len() < length {
        *array = vec![T::default(); length + 4096];
    }
}
