//! Whether a conversation or a file is plainly about a prompt.
//!
//! Some turn shares any few words by chance, so words are weighed by how few whole conversations hold them.

use rustc_hash::FxHashMap;

use super::terms::MatchedTerm;
use super::{EVERYDAY_WEIGHT, saturate};
use crate::Question;
use crate::corpus::unit_table::{NONE, UnitTable};
use crate::text::{general_rarity, is_everyday};
use crate::unit::flag;

/// Fewer conversations are judged as if they were this many, and none need stand out from the rest.
const MIN_CONVERSATIONS: usize = 30;
/// A conversation is compared with the one in this place.
const RIVAL: usize = 5;
/// A conversation that says a word this often is about it.
const SUBJECT_COUNT: f32 = 6.0;
/// The rest are in nats or shares, and were chosen on the judged prompts of `bench/history/tuning.json`.
const LARGE_LEAD: f32 = 10.0;
const RARE_SUBJECT: f32 = 2.2;
const MOST_OF_PROMPT: f32 = 0.6;
const ENOUGH_HELD: f32 = 3.0;
const SOME_LEAD: f32 = 0.3;

/// A conversation, a long text, or a text that stands alone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Whole {
    Thread(u32),
    Unit(u32),
}

impl Whole {
    pub fn of(table: &UnitTable, unit: u32) -> Self {
        match table.stats(unit).thread {
            NONE => Whole::Unit(unit),
            thread => Whole::Thread(thread),
        }
    }

    fn length(self, table: &UnitTable) -> f32 {
        match self {
            Whole::Thread(thread) => table.threads[thread as usize].length as f32,
            Whole::Unit(unit) => f32::from(table.stats(unit).length),
        }
    }
}

struct Word<'a> {
    matched: Option<&'a MatchedTerm<'a>>,
    is_everyday: bool,
    rarity: f32,
    counts: FxHashMap<Whole, f32>,
}

pub(super) struct SourceGate<'a> {
    table: &'a UnitTable,
    words: Vec<Word<'a>>,
    scores: FxHashMap<Whole, f32>,
    /// None if there are too few conversations to have one.
    rival: Option<f32>,
}

impl<'a> SourceGate<'a> {
    pub fn new(table: &'a UnitTable, question: &Question, matched: &'a [MatchedTerm<'a>]) -> Self {
        let wholes = table.threads.len() + table.totals.lone_sources;
        let mean_length = table.totals.length.max(1) as f32 / wholes.max(1) as f32;
        let mut words = Vec::new();
        let mut scores = FxHashMap::<Whole, f32>::default();
        for term in question.terms.iter().filter(|term| term.is_word() && question.has_content) {
            let matched = matched.iter().find(|one| one.query.term == term.term);
            let mut counts = FxHashMap::<Whole, f32>::default();
            let postings = matched.iter().flat_map(|matched| &matched.postings);
            for posting in postings.filter(|posting| !table.stats(posting.unit).has(flag::NOTE)) {
                *counts.entry(Whole::of(table, posting.unit)).or_default() += posting.count as f32;
            }
            let is_everyday = is_everyday(&term.term);
            let idf = (wholes.max(MIN_CONVERSATIONS) as f32 / counts.len().max(1) as f32).ln().max(0.0);
            let rarity = idf * general_rarity(&term.term) * if is_everyday { EVERYDAY_WEIGHT } else { 1.0 };
            for (whole, count) in &counts {
                let length_norm = 0.8 + 1.2 * whole.length(table) / mean_length;
                *scores.entry(*whole).or_default() += rarity * saturate(*count, length_norm);
            }
            words.push(Word { matched, is_everyday, rarity, counts });
        }
        let mut ranked: Vec<f32> = scores.values().copied().collect();
        let rival = match ranked.len() {
            _ if wholes < MIN_CONVERSATIONS => None,
            ..RIVAL => Some(0.0),
            _ => Some(*ranked.select_nth_unstable_by(RIVAL - 1, |a, b| b.total_cmp(a)).1),
        };
        Self { table, words, scores, rival }
    }

    /// Either its conversation is far ahead and dwells on a rare word of the prompt, or it holds most of the prompt itself.
    pub fn passes(&self, unit: u32) -> bool {
        let whole = Whole::of(self.table, unit);
        let holds = |word: &&Word| word.matched.is_some_and(|matched| matched.count_in(unit) > 0);
        let held: Vec<&Word> = self.words.iter().filter(holds).collect();
        let lead = self.scores.get(&whole).unwrap_or(&0.0) - self.rival.unwrap_or(0.0);
        let dwelling = |word: &&Word| word.counts.get(&whole).map_or(0.0, |count| (count / SUBJECT_COUNT).min(1.0));
        if lead > LARGE_LEAD && held.iter().any(|word| word.rarity * dwelling(word) > RARE_SUBJECT) {
            return true;
        }
        let rarity: f32 = held.iter().map(|word| word.rarity).sum();
        let asked: f32 = self.words.iter().map(|word| word.rarity).sum();
        held.iter().filter(|word| !word.is_everyday).count() >= 2
            && rarity > ENOUGH_HELD.max(MOST_OF_PROMPT * (asked + 1.0))
            && (self.rival.is_none() || lead > SOME_LEAD * rarity)
    }
}
