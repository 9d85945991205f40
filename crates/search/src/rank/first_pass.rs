//! The pass over every posting: plain BM25 for units and for whole threads, and the choice of seeds.

use super::admission::Admission;
use super::signals::Signals;
use super::{B, Found, damping, idf, mean, saturate};
use crate::corpus::catalog::{Catalog, NONE};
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
        self.touched.drain(..).for_each(|unit| self.scores[unit as usize] = 0.0);
        self.touched_threads.drain(..).for_each(|thread| self.thread_scores[thread as usize] = 0.0);
        if std::mem::take(&mut self.marked) {
            self.marks.fill(0);
        }
    }

    pub(super) fn score(&mut self, catalog: &Catalog, found: &[Found]) {
        grow(&mut self.scores, catalog.shapes.len());
        grow(&mut self.marks, catalog.shapes.len());
        grow(&mut self.thread_counts, catalog.threads.len());
        grow(&mut self.thread_scores, catalog.threads.len());
        let mean_length = mean(catalog.totals.length, catalog.totals.units);
        let (base, per_word) =
            (damping(0.0, mean_length, B), damping(1.0, mean_length, B) - damping(0.0, mean_length, B));
        let mut threads = Vec::new();
        for term in found {
            let weight = term.query.weight * term.idf;
            // Whether a unit is new cannot be predicted, so it is always written, and the cursor moves only if it is.
            let mut touched = self.touched.len();
            self.touched.resize(touched + term.postings.len(), 0);
            let (list, scores) = (&mut self.touched[..], &mut self.scores[..]);
            for posting in &term.postings {
                let (length, score) =
                    (f32::from(catalog.shape(posting.unit).length), &mut scores[posting.unit as usize]);
                list[touched] = posting.unit;
                touched += usize::from(score.to_bits() == 0);
                *score += NOMINAL + weight * saturate(posting.count as f32, base + per_word * length);
            }
            self.touched.truncate(touched);
            if !catalog.threads.is_empty() {
                self.count_threads(catalog, &term.postings, &mut threads);
                self.score_threads(catalog, term.query.weight, &mut threads);
            }
        }
        let scores = &mut self.thread_scores;
        let highest = self.touched_threads.iter().map(|thread| scores[*thread as usize]).fold(NOMINAL, f32::max);
        self.touched_threads.iter().for_each(|thread| scores[*thread as usize] /= highest);
    }

    fn count_threads(&mut self, catalog: &Catalog, postings: &[Posting], threads: &mut Vec<u32>) {
        threads.resize(postings.len(), 0);
        let (mut holders, counts) = (0, &mut self.thread_counts[..]);
        for posting in postings {
            let thread = catalog.shape(posting.unit).thread;
            if let Some(count) = counts.get_mut(thread as usize) {
                threads[holders] = thread;
                holders += usize::from(*count == 0);
                *count += posting.count;
            }
        }
        threads.truncate(holders);
    }

    /// Adds one term's counts, taking each thread of several units as one document.
    fn score_threads(&mut self, catalog: &Catalog, weight: f32, threads: &mut Vec<u32>) {
        let totals = &catalog.totals;
        let holders = threads.iter().filter(|thread| catalog.threads[**thread as usize].units > 1).count();
        let (weight, mean_length) = (weight * idf(holders, totals.threads), mean(totals.thread_length, totals.threads));
        for number in threads.drain(..) {
            let (thread, score) = (catalog.threads[number as usize], &mut self.thread_scores[number as usize]);
            let count = std::mem::take(&mut self.thread_counts[number as usize]);
            if *score == 0.0 {
                self.touched_threads.push(number);
            }
            let gain = weight * saturate(count as f32, damping(thread.length as f32, mean_length, THREAD_B));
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

    /// The best `wanted` units. Signals count before the cut, or a large space would bury the right turn.
    pub(super) fn seeds(&self, catalog: &Catalog, admission: &Admission, signals: &Signals, wanted: usize) -> Seeds {
        let through_neighbours = admission.reaches_through_neighbours() && signals.related;
        let is_eligible = |unit: u32| {
            admission.admits(unit)
                || (through_neighbours && {
                    let links = catalog.links(unit);
                    [links.previous, links.next].into_iter().any(|near| near != NONE && admission.admits(near))
                })
        };
        let mut highest = 1e-6;
        for unit in self.touched.iter().copied() {
            if self.scores[unit as usize] > highest && is_eligible(unit) {
                highest = self.scores[unit as usize];
            }
        }
        let is_outdated = |unit: &&u32| {
            !admission.is_current(**unit) && self.scores[**unit as usize] > NOMINAL && admission.is_wanted(**unit)
        };
        let checked = if catalog.totals.doubtful > 0 { &self.touched[..] } else { &[] };
        let mut outdated: Vec<i64> =
            checked.iter().filter(is_outdated).map(|unit| catalog.place(*unit).position).collect();
        outdated.sort_unstable();
        outdated.dedup();

        let best_first = |a: &(f32, u32), b: &(f32, u32)| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1));
        let (mut best, mut floor) = (Vec::new(), 0.0);
        let scale = 1.0 / highest;
        for unit in self.touched.iter().copied() {
            let lexical = self.scores[unit as usize] * scale;
            if lexical + signals.most(self.marks[unit as usize]) < floor {
                continue;
            }
            let score = signals.total(catalog, self, unit, lexical);
            if score >= floor && is_eligible(unit) {
                best.push((score, unit));
                if best.len() >= 2 * wanted {
                    floor = best.select_nth_unstable_by(wanted - 1, best_first).1.0;
                    best.truncate(wanted);
                }
            }
        }
        best.sort_unstable_by(best_first);
        Seeds { units: best.into_iter().take(wanted).map(|(_, unit)| unit).collect(), out_of_date: outdated.len() }
    }
}

/// Replaces an all-zero array that is too short. Fresh zeroes cost nothing until they are touched.
fn grow<T: Clone + Default>(array: &mut Vec<T>, length: usize) {
    if array.len() < length {
        *array = vec![T::default(); length + 4096];
    }
}
