//! Whether a note answers the question. Ranking always has a best hit; this can say that there is none.

use super::features::{Clue, Clues, Feature};
use super::second_pass::Candidate;
use super::terms::MatchedTerm;
use super::{EVERYDAY_WEIGHT, Search};
use crate::corpus::unit_table::UnitTable;
use crate::text::{general_rarity, is_everyday};
use crate::unit::flag;

/// In log-odds. A wrong note at the top of a reply costs one place; said unasked, it costs attention.
const COMES_FIRST: f32 = -0.5;
const SAID_UNASKED: f32 = 0.0;
const LIKELY_ANSWER: f32 = 0.5;
/// One word of several is a slender reason to pass a text that may hold them all.
const COMES_FIRST_BY_ONE_WORD: f32 = 1.0;
/// A note this likely to answer is a better bet than the turn in `RUNNER_UP_PLACE`.
const RUNNER_UP: f32 = -2.0;
const RUNNER_UP_PLACE: usize = 3;
/// Fewer texts are judged as if they were this many, so that two notes on one subject do not make it common.
const MIN_TEXTS: usize = 200;
/// The weights were fitted among about this many notes at most. Carried further, their penalty silences every note.
const MOST_NOTES: usize = 6400;
/// However often conversations repeat a word, it keeps this share of the rarity that it has among notes.
const KEPT_RARITY: f32 = 0.5;

impl Candidate {
    pub fn is_clear_note(&self) -> bool {
        self.odds.is_some_and(|odds| odds > SAID_UNASKED)
    }

    pub fn is_likely_answer(&self) -> bool {
        self.odds.is_some_and(|odds| odds > LIKELY_ANSWER)
    }
}

/// A word of the question. Each rarity runs from 0, if every text holds it, to 1, if one does.
struct Word {
    /// Its place among the matched terms, if some note holds it.
    matched: Option<usize>,
    is_everyday: bool,
    among_notes: f32,
    in_space: f32,
    in_general: f32,
}

fn rarity(holders: usize, texts: usize) -> f32 {
    1.0 - (holders.max(1) as f32).ln() / (texts.max(MIN_TEXTS) as f32).ln()
}

/// Sets the odds of each note among the candidates, whose texts must have been read.
pub(super) fn judge(table: &UnitTable, search: &Search, matched: &[MatchedTerm], candidates: &mut [Candidate]) {
    let is_note = |candidate: &Candidate| table.stats(candidate.unit).has(flag::NOTE);
    if !search.question.has_content || !candidates.iter().any(is_note) {
        return;
    }
    let totals = &table.totals;
    let words = search.question.terms.iter().filter(|term| term.is_word()).map(|term| {
        let at = matched.iter().position(|one| one.query.term == term.term);
        let holders = at.map_or(0, |at| matched[at].postings.len());
        let notes =
            if totals.notes == totals.units { holders } else { at.map_or(0, |at| matched[at].notes(table).count()) };
        let is_everyday = is_everyday(&term.term);
        let weight = if is_everyday { EVERYDAY_WEIGHT } else { 1.0 };
        let among_notes = weight * rarity(notes, totals.notes);
        Word {
            matched: if notes > 0 { at } else { None },
            is_everyday,
            among_notes,
            in_space: (weight * rarity(holders, totals.units)).max(KEPT_RARITY * among_notes),
            in_general: general_rarity(&term.term),
        }
    });
    let words: Vec<Word> = words.collect();
    let weights = Clues::for_length(search.weights.notes.iter().copied(), search.question.length());
    for candidate in candidates.iter_mut().filter(|candidate| is_note(candidate)) {
        if let Some(clues) = clues(table, &words, matched, candidate) {
            let odds = clues.dot(&weights);
            let has_one_word = words.len() > 2 && clues[Clue::WordShare] * (words.len() as f32) < 1.5;
            candidate.clues = clues;
            candidate.odds = Some(odds);
            candidate.is_answer = odds > if has_one_word { COMES_FIRST_BY_ONE_WORD } else { COMES_FIRST };
        }
    }
}

/// If no note comes first, moves the likeliest up to where a short reply still has room for it.
pub(super) fn seat_runner_up(ordered: &mut [Candidate]) {
    let judged = ordered.iter().enumerate().filter_map(|(at, candidate)| Some((candidate.odds?, at)));
    if let Some((odds, at)) = judged.max_by(|a, b| a.0.total_cmp(&b.0))
        && odds > RUNNER_UP
        && at > RUNNER_UP_PLACE
    {
        ordered[at].score = ordered[RUNNER_UP_PLACE].score;
        ordered[RUNNER_UP_PLACE..=at].rotate_right(1);
    }
}

/// None if it holds only everyday words.
fn clues(table: &UnitTable, words: &[Word], matched: &[MatchedTerm], note: &Candidate) -> Option<Clues> {
    let count = |word: &Word| word.matched.map_or(0, |at| matched[at].count_in(note.unit));
    let held: Vec<(&Word, u32)> =
        words.iter().map(|word| (word, count(word))).filter(|(_, count)| *count > 0).collect();
    let telling = held.iter().filter(|(word, _)| !word.is_everyday).count();
    if telling == 0 {
        return None;
    }
    let asked = words.iter().filter(|word| !word.is_everyday).count();
    let title = note.reading.leading(note.reading.title_words);
    let unknown: f32 = words.iter().filter(|word| word.matched.is_none()).map(|word| word.among_notes).sum();

    let mut clues = Clues::default();
    for (word, count) in &held {
        clues[Clue::Rarity] += word.in_space;
        clues[Clue::RarestWord] = clues[Clue::RarestWord].max(word.among_notes * word.in_general);
        if *count > 1 {
            clues[Clue::Stressed] += word.among_notes;
        }
        if word.matched.is_some_and(|at| title.contains(&at)) {
            clues[Clue::TitleShare] += word.among_notes / (note.reading.title_words + 2) as f32;
        }
    }
    clues[Clue::Rarity] = clues[Clue::Rarity].min(6.0);
    clues[Clue::Stressed] = clues[Clue::Stressed].min(4.0);
    clues[Clue::Constant] = 1.0;
    clues[Clue::WordShare] = held.len() as f32 / words.len() as f32;
    clues[Clue::UnknownShare] = unknown / words.iter().map(|word| word.among_notes).sum::<f32>().max(1e-3);
    let choices: f32 = (0..telling).map(|at| ((asked - at) as f32 / (at + 1) as f32).ln()).sum();
    clues[Clue::Choices] = choices.min(30.0) / 5.0;
    clues[Clue::Feedback] = note.features[Feature::Feedback];
    clues[Clue::Length] = (1.0 + f32::from(table.stats(note.unit).length)).ln() - 3.0;
    clues[Clue::Notes] = (table.totals.notes.clamp(MIN_TEXTS, MOST_NOTES) as f32 / MIN_TEXTS as f32).ln() / 5.0;
    Some(clues)
}
