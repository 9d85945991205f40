//! The second pass: each candidate's features, first from the postings and then, for the best, from its text.

use keepsake_model::Result;

use super::boosts::Boosts;
use super::context::Contexts;
use super::features::{Clues, Feature, FeatureWeights, Features};
use super::feedback::Feedback;
use super::first_pass::Scratch;
use super::reading::{Reader, Reading};
use super::terms::MatchedTerm;
use super::{B, best_first, length_norm, mean, saturate};
use crate::corpus::look_up_counts;
use crate::corpus::unit_table::UnitTable;
use crate::unit::{UnitText, flag};
use crate::{Corpus, Question};

const WINDOW_WORDS: u32 = 50;
const LEAD_WORDS: u32 = 25;
/// A reply of this many content words gets half of [`Feature::Reply`].
const REPLY_WORDS: f32 = 30.0;

#[derive(Default)]
pub(super) struct Candidate {
    pub unit: u32,
    pub is_turn: bool,
    pub features: Features,
    pub score: f32,
    /// Empty unless its text has been read.
    pub reading: Reading,
    pub clues: Clues,
    /// For a note that has been judged, the log-odds that it answers the question.
    pub odds: Option<f32>,
    /// It is a note, and likely enough to answer that it comes first.
    pub is_answer: bool,
}

impl Candidate {
    fn new(table: &UnitTable, unit: u32, boosts: &Boosts, scratch: &Scratch) -> Self {
        let stats = table.stats(unit);
        let length = f32::from(stats.length);
        let mut features = boosts.features(table, scratch, unit);
        features[Feature::Length] = (1.0 + length).ln() / 4.0;
        if !stats.has(flag::BY_AGENT) {
            features[Feature::Asks] = f32::from(stats.has(flag::ASKS) && !stats.has(flag::RECORD));
        } else if !boosts.is_first_person {
            features[Feature::Reply] = saturate(length, REPLY_WORDS);
        }
        Self { unit, is_turn: stats.has(flag::TURN), features, ..Self::default() }
    }
}

/// Divides by the highest, so that the best is 1, and returns it.
fn normalise(candidates: &mut [Candidate], feature: Feature) -> f32 {
    let highest = candidates.iter().map(|candidate| candidate.features[feature]).fold(f32::MIN_POSITIVE, f32::max);
    for candidate in candidates {
        candidate.features[feature] /= highest;
    }
    highest
}

/// A candidate for each unit, and the best one's BM25.
pub(super) fn measure(
    table: &UnitTable,
    units: &[u32],
    matched: &[MatchedTerm],
    boosts: &Boosts,
    scratch: &Scratch,
) -> (Vec<Candidate>, f32) {
    let mut candidates: Vec<_> = units.iter().map(|unit| Candidate::new(table, *unit, boosts, scratch)).collect();
    let contexts = Contexts::new(table, units);
    let mean_length = mean(table.totals.length, table.totals.units);
    let mut counts = vec![0.0; contexts.needed.len()];
    for term in matched {
        look_up_counts(&term.postings, &contexts.needed, &mut counts);
        let weight = term.weight();
        for (at, Candidate { unit, features, .. }) in candidates.iter_mut().enumerate() {
            let in_context = contexts.score(at, &counts);
            if in_context == 0.0 {
                continue;
            }
            let count = contexts.own_count(at, &counts);
            let bm25 = weight * saturate(count, length_norm(f32::from(table.stats(*unit).length), mean_length, B));
            features[Feature::Context] += weight * in_context;
            features[Feature::Coverage] += weight;
            features[Feature::Terms] += term.query.weight * f32::from(count > 0.0);
            features[Feature::Repeated] += bm25 * term.query.repeats as f32;
            features[Feature::Window] += bm25;
        }
    }
    for feature in [Feature::Coverage, Feature::Terms, Feature::Repeated, Feature::Window] {
        normalise(&mut candidates, feature);
    }
    let best = normalise(&mut candidates, Feature::Context);
    for Candidate { unit, features, .. } in &mut candidates {
        // Until its text is read, its plain BM25 stands in for what that would show.
        let bm25 = features[Feature::Window];
        features[Feature::Feedback] = features[Feature::Context];
        features[Feature::Title] = bm25 / 2.0;
        features[Feature::Lead] = bm25 / 2.0;
        features[Feature::Thread] = scratch.thread_score(table.stats(*unit).thread).unwrap_or(bm25);
    }
    (candidates, best)
}

/// Sets the features that only a text can show. `texts` are the candidates'.
pub(super) fn read(corpus: &Corpus, reader: &Reader, candidates: &mut [Candidate], texts: &[UnitText]) -> Result<()> {
    let mut feedback = Feedback::from_best(&corpus.table, candidates);
    for (Candidate { unit, features, reading, .. }, text) in candidates.iter_mut().zip(texts) {
        let share = feedback.share_of(*unit);
        *reading = reader.read(text, |term| feedback.add(term, share));
        features[Feature::Window] = reader.window(reading, WINDOW_WORDS);
        features[Feature::Title] = reader.title(reading);
        features[Feature::Lead] = reader.lead(reading, LEAD_WORDS);
        features[Feature::Pairs] = reader.pairs(reading);
    }
    feedback.score(corpus, candidates)?;
    for feature in [Feature::Title, Feature::Lead, Feature::Feedback] {
        normalise(candidates, feature);
    }
    // One chance pair must not count as much as a whole phrase would.
    let best_window = normalise(candidates, Feature::Window);
    for candidate in candidates {
        candidate.features[Feature::Pairs] /= best_window;
    }
    Ok(())
}

/// Sets each score, and puts the best first.
///
/// Turns and other texts have weights of their own. To make one list, the turns' scores are shifted so that the best
/// equals the best that a turn would get if it stood alone.
pub(super) fn order(candidates: &mut [Candidate], weights: &[FeatureWeights], question: &Question, boosts: &Boosts) {
    let length = question.length();
    let alone = Features::for_length(weights.iter().map(|(feature, alone, _)| (*feature, *alone)), length);
    let turn = Features::for_length(weights.iter().map(|(feature, _, turn)| (*feature, *turn)), length);
    let best_turn = |weights: &Features| {
        let turns = candidates.iter().filter(|candidate| candidate.is_turn);
        turns.map(|turn| turn.features.dot(weights)).fold(f32::MIN, f32::max)
    };
    let shift = best_turn(&alone) - best_turn(&turn);
    for Candidate { is_turn, features, score, .. } in candidates.iter_mut() {
        *score = if *is_turn { features.dot(&turn) + shift } else { features.dot(&alone) };
    }
    let key = |candidate: &Candidate| (boosts.precedence(candidate.unit), candidate.is_answer);
    candidates.sort_unstable_by(|a, b| key(b).cmp(&key(a)).then(best_first(&(a.score, a.unit), &(b.score, b.unit))));
}
