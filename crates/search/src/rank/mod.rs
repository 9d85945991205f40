//! The one ranker. `docs/search.md` gives the formula.
//!
//! A first pass reads every posting of the question's terms and keeps the best units as seeds. A
//! second scores only those and their neighbouring turns, with context and feedback.

mod boosts;
mod clarity;
mod context;
mod filter;
mod first_pass;
mod similarity;

use std::ops::Range;

use keepsake_embed::Vector;
use keepsake_model::{Millis, Result, Signal, Tier, Why};

use crate::index::Posting;
use crate::question::QueryTerm;
use crate::unit::flag;
use crate::{Corpus, Question};
use boosts::Boosts;
use context::Candidates;
use filter::UnitFilter;
pub(crate) use first_pass::Scratch;
use similarity::{SIMILARITY_WEIGHT, VectorSimilarity};

const K1: f32 = 1.2;
const B: f32 = 0.6;
const SEEDS: usize = 50;
const FEEDBACK_WEIGHT: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kinds {
    #[default]
    All,
    Sources,
    Records,
}

/// Which units may be returned. All the conditions that are set must hold.
#[derive(Clone, Debug, Default)]
pub struct Filter<'a> {
    pub kinds: Kinds,
    pub session: Option<&'a str>,
    pub author: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub tier: Option<Tier>,
    pub subject: Option<&'a str>,
    pub since: Option<Millis>,
    /// Exclusive.
    pub until: Option<Millis>,
    pub valid_at: Option<Millis>,
    pub include_stale: bool,
}

/// How much of the question a unit must hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Matching {
    /// None of it, if its neighbours, its author or its date speak for it.
    #[default]
    Related,
    Any,
    /// Enough of it that chance is an unlikely cause.
    Clear,
    /// Every word, somewhere in its item.
    All,
}

pub struct Search<'a> {
    pub question: &'a Question,
    pub filter: &'a Filter<'a>,
    pub matching: Matching,
    /// The question's vector, to rank by meaning too.
    pub meaning: Option<Vector<'a>>,
    pub limit: usize,
    pub now: Millis,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub position: i64,
    pub is_record: bool,
    /// The passage within the item's searchable text, unless the item was ranked whole.
    pub passage: Option<Range<usize>>,
    pub why: Why,
}

impl Hit {
    /// The hit's part of `text`.
    pub fn span(&self, text: &str) -> Range<usize> {
        self.passage.clone().filter(|span| text.get(span.clone()).is_some()).unwrap_or(0..text.len())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ranking {
    /// Best first.
    pub hits: Vec<Hit>,
    /// More units matched than were returned.
    pub has_more: bool,
    /// How many records matched but were stale or not valid at the time.
    pub out_of_date: usize,
}

/// A term of the question that some unit holds.
struct MatchedTerm<'a> {
    query: &'a QueryTerm,
    postings: Vec<Posting>,
    idf: f32,
}

fn idf(doc_freq: usize, total: usize) -> f32 {
    (1.0 + (total.saturating_sub(doc_freq) as f32 + 0.5) / (doc_freq as f32 + 0.5)).ln()
}

/// What a unit would score if it were full of the question's words. One that no unit holds counts as the rarest.
fn perfect_score(question: &Question, matched: &[MatchedTerm], units: usize) -> f32 {
    let idf_of = |term: &str| matched.iter().find(|one| one.query.term == term).map_or(idf(1, units), |one| one.idf);
    question.terms.iter().filter(|term| term.weight >= 1.0).map(|term| idf_of(&term.term)).sum::<f32>().max(1e-6)
}

/// BM25's count saturation. `length_norm` is `K1` scaled by the unit's relative length.
#[inline]
fn saturate(count: f32, length_norm: f32) -> f32 {
    count / (count + length_norm)
}

fn length_norm(length: f32, mean_length: f32, b: f32) -> f32 {
    K1 * (1.0 - b) + length * (K1 * b / mean_length)
}

fn mean(sum: i64, count: usize) -> f32 {
    sum.max(1) as f32 / count.max(1) as f32
}

/// Orders scored units. Of equals, the later is the likelier to be true still.
#[inline]
fn best_first(a: &(f32, u32), b: &(f32, u32)) -> std::cmp::Ordering {
    b.0.total_cmp(&a.0).then(b.1.cmp(&a.1))
}

/// Divides by the highest, so that the best score is 1.
fn normalise(scores: &mut [f32]) {
    let highest = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    for score in scores {
        *score /= highest;
    }
}

impl Corpus {
    /// How many notes, turns and passages there are to search.
    pub fn units(&self) -> usize {
        self.table.totals.units
    }

    /// Up to `limit` of the words in `text` that some unit holds, rarest first.
    pub fn rarest_words(&self, text: &str, limit: usize) -> Result<Vec<String>> {
        let mut words = Vec::new();
        for term in Question::new(text).terms.into_iter().filter(|term| term.weight >= 1.0) {
            let doc_freq = self.doc_freq(&term.term)?;
            if doc_freq > 0
                && let Some(typed) = term.typed
            {
                words.push((doc_freq, typed));
            }
        }
        words.sort();
        Ok(words.into_iter().take(limit).map(|(_, word)| word).collect())
    }

    /// `read` gives the text of each of the best few hits.
    pub fn rank(&self, search: &Search, read: &mut dyn FnMut(&[Hit]) -> Result<Vec<String>>) -> Result<Ranking> {
        let mut scratch = self.scratch.lock().pop().unwrap_or_default();
        let ranking = self.rank_with(search, read, &mut scratch);
        scratch.clear();
        self.scratch.lock().push(scratch);
        ranking
    }

    fn rank_with(
        &self,
        search: &Search,
        read: &mut dyn FnMut(&[Hit]) -> Result<Vec<String>>,
        scratch: &mut Scratch,
    ) -> Result<Ranking> {
        let unit_filter = UnitFilter::new(self, search)?;
        if unit_filter.rejects_all() {
            return Ok(Ranking::default());
        }
        let matched = self.matched_terms(search.question)?;

        scratch.score(&self.table, &matched);
        let boosts = Boosts::new(self, search, &matched, scratch)?;
        let mut seeds = scratch.seeds(&self.table, &unit_filter, &boosts, SEEDS.max(2 * search.limit));
        let embeddings = self.embeddings.read();
        let similarity = search.meaning.and_then(|question| VectorSimilarity::new(&self.table, &embeddings, question));
        let mut gain = 0.0;
        if let Some(similarity) = &similarity {
            let (nearest, best_gain) = similarity.seeds(&unit_filter, SEEDS.max(search.limit));
            seeds.units.extend(nearest);
            gain = best_gain;
        }

        let related = search.matching == Matching::Related;
        let candidates = Candidates::new(&self.table, &seeds.units, related, |unit| unit_filter.accepts(unit));
        let (lexical, coverage) = self.lexical_scores(search.question, &matched, &candidates, read)?;
        let mut ranked: Vec<(f32, u32)> = (candidates.units.iter().zip(&lexical))
            .map(|(unit, lexical)| (boosts.total(&self.table, scratch, *unit, *lexical), *unit))
            .collect();
        let mut confidence = coverage;
        if let Some(similarity) = &similarity {
            let scores = similarity.scores(&candidates.units, &lexical);
            for ((score, _), similarity) in ranked.iter_mut().zip(scores) {
                *score += SIMILARITY_WEIGHT * similarity;
            }
            // Strengths stay on the scale of those from a search by words alone.
            confidence = coverage.max(gain) * (1.0 + boosts::THREAD) / (1.0 + boosts::THREAD + SIMILARITY_WEIGHT);
        }
        if search.matching == Matching::Clear {
            self.retain_clear(search.question, &matched, &mut ranked);
        }

        ranked.sort_unstable_by(best_first);
        let has_more = ranked.len() > search.limit;
        ranked.truncate(search.limit);
        let mut hits = Vec::with_capacity(ranked.len());
        for (score, unit) in ranked {
            let mut why = self.why(unit, &matched, boosts.reasons(&self.table, scratch, unit));
            if similarity.as_ref().is_some_and(|near| near.is_near(unit)) {
                why.signals.push(Signal::Meaning);
            }
            why.strength = score * confidence;
            hits.push(Hit { why, ..self.hit(unit) });
        }
        Ok(Ranking { hits, has_more, out_of_date: seeds.out_of_date })
    }

    fn matched_terms<'a>(&self, question: &'a Question) -> Result<Vec<MatchedTerm<'a>>> {
        let mut matched = Vec::new();
        for query in &question.terms {
            let postings = self.postings(&query.term)?;
            if !postings.is_empty() {
                matched.push(MatchedTerm { query, idf: idf(postings.len(), self.units()), postings });
            }
        }
        Ok(matched)
    }

    /// Each candidate's score from 0 to 1, with feedback, and how much of the question the best one covers.
    fn lexical_scores(
        &self,
        question: &Question,
        matched: &[MatchedTerm],
        candidates: &Candidates,
        read: &mut dyn FnMut(&[Hit]) -> Result<Vec<String>>,
    ) -> Result<(Vec<f32>, f32)> {
        let mut scores = candidates.score_question(matched);
        let coverage = scores.iter().copied().fold(0.0, f32::max) / perfect_score(question, matched, self.units());
        normalise(&mut scores);
        if candidates.units.len() > 1 && coverage > 0.0 {
            let feedback = candidates.score_feedback(self, &scores, |units| {
                read(&units.iter().map(|unit| self.hit(*unit)).collect::<Vec<_>>())
            })?;
            for (score, extra) in scores.iter_mut().zip(feedback) {
                *score += FEEDBACK_WEIGHT * extra;
            }
            normalise(&mut scores);
        }
        Ok((scores, coverage))
    }

    fn retain_clear(&self, question: &Question, matched: &[MatchedTerm], ranked: &mut Vec<(f32, u32)>) {
        let clarity = clarity::Clarity::new(question, matched, self.units());
        let is_passage = |unit: u32| !self.table.stats(unit).has(flag::RECORD | flag::TURN);
        ranked.retain(|(_, unit)| clarity.passes(*unit, is_passage(*unit)));
    }

    fn hit(&self, unit: u32) -> Hit {
        let location = self.table.location(unit);
        Hit {
            position: location.position,
            is_record: self.table.stats(unit).has(flag::RECORD),
            passage: location.passage(),
            why: Why::default(),
        }
    }

    fn why(&self, unit: u32, matched: &[MatchedTerm], mut signals: Vec<Signal>) -> Why {
        let mut terms: Vec<String> = Vec::new();
        for term in matched {
            let Some(typed) = term.query.typed.as_ref().filter(|typed| !terms.contains(typed)) else { continue };
            let holds = |unit: u32| term.postings.binary_search_by_key(&unit, |posting| posting.unit).is_ok();
            if holds(unit) {
                terms.push(typed.clone());
            } else if !signals.contains(&Signal::Context)
                && self.table.context(unit).skip(1).any(|(near, _)| holds(near))
            {
                signals.push(Signal::Context);
            }
        }
        Why { terms, signals, strength: 0.0 }
    }
}
