//! The one ranker. `docs/search.md` gives the formula.
//!
//! A first pass reads every posting of the question's terms and keeps the best units as seeds. A
//! second scores only those and their neighbouring turns, with context and feedback.

mod admission;
mod clarity;
mod context;
mod first_pass;
mod meaning;
mod signals;

use std::ops::Range;

use keepsake_embed::Vector;
use keepsake_model::{Millis, Result, Signal, Tier, Why};

use crate::corpus::catalog::Totals;
use crate::index::Posting;
use crate::question::QueryTerm;
use crate::unit::flag;
use crate::{Corpus, Question};
use admission::Admission;
use context::Candidates;
pub(crate) use first_pass::Scratch;
use meaning::{MEANING, Nearness};
use signals::Signals;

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
struct Found<'a> {
    query: &'a QueryTerm,
    postings: Vec<Posting>,
    idf: f32,
}

fn idf(holders: usize, among: usize) -> f32 {
    (1.0 + (among.saturating_sub(holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln()
}

/// What a unit would score if it were full of the question's words. One that no unit holds counts as the rarest.
fn perfect_score(question: &Question, found: &[Found], units: usize) -> f32 {
    let idf_of = |term: &str| found.iter().find(|one| one.query.term == term).map_or(idf(1, units), |one| one.idf);
    question.terms.iter().filter(|term| term.weight >= 1.0).map(|term| idf_of(&term.term)).sum::<f32>().max(1e-6)
}

/// BM25's count saturation. `damping` is `K1` scaled by the unit's relative length.
#[inline]
fn saturate(count: f32, damping: f32) -> f32 {
    count / (count + damping)
}

fn damping(length: f32, mean_length: f32, b: f32) -> f32 {
    K1 * (1.0 - b) + length * (K1 * b / mean_length)
}

fn mean(sum: i64, count: usize) -> f32 {
    sum.max(1) as f32 / count.max(1) as f32
}

/// Divides by the highest, so that the best score is 1.
fn normalise(scores: &mut [f32]) {
    let highest = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    scores.iter_mut().for_each(|score| *score /= highest);
}

impl Corpus {
    /// How many notes, turns and passages there are to search.
    pub fn units(&self) -> usize {
        self.catalog.totals.units
    }

    /// Up to `most` of the words in `text` that some unit holds, rarest first.
    pub fn rarest_words(&self, text: &str, most: usize) -> Result<Vec<String>> {
        let mut words = Vec::new();
        for term in Question::new(text).terms.into_iter().filter(|term| term.weight >= 1.0) {
            words.extend(Some(self.frequency(&term.term)?).filter(|holders| *holders > 0).zip(term.typed));
        }
        words.sort();
        Ok(words.into_iter().take(most).map(|(_, word)| word).collect())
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
        let Totals { units, .. } = self.catalog.totals;
        let admission = Admission::new(self, search)?;
        if admission.is_closed() {
            return Ok(Ranking::default());
        }
        let mut found = Vec::new();
        for query in &search.question.terms {
            let postings = self.postings(&query.term)?;
            found.extend((!postings.is_empty()).then(|| Found { query, idf: idf(postings.len(), units), postings }));
        }

        scratch.score(&self.catalog, &found);
        let signals = Signals::new(self, search, &found, scratch)?;
        let mut seeds = scratch.seeds(&self.catalog, &admission, &signals, SEEDS.max(2 * search.limit));
        let meanings = self.meanings.read();
        let nearness = search.meaning.and_then(|question| Nearness::new(&self.catalog, &meanings, question));
        let (nearest, gain) =
            nearness.as_ref().map(|near| near.seeds(&admission, SEEDS.max(search.limit))).unwrap_or_default();
        seeds.units.extend(nearest);

        let related = search.matching == Matching::Related;
        let candidates = Candidates::new(&self.catalog, &seeds.units, related, |unit| admission.admits(unit));
        let mut lexical = candidates.score_question(&found);
        let coverage = lexical.iter().copied().fold(0.0, f32::max) / perfect_score(search.question, &found, units);
        normalise(&mut lexical);
        if candidates.units.len() > 1 && coverage > 0.0 {
            let feedback = candidates.score_feedback(self, &lexical, |units| {
                read(&units.iter().map(|unit| self.hit(*unit)).collect::<Vec<_>>())
            })?;
            lexical.iter_mut().zip(feedback).for_each(|(score, extra)| *score += FEEDBACK_WEIGHT * extra);
            normalise(&mut lexical);
        }

        let mut ranked: Vec<(f32, u32)> = (candidates.units.iter().zip(&lexical))
            .map(|(unit, lexical)| (signals.total(&self.catalog, scratch, *unit, *lexical), *unit))
            .collect();
        let mut confidence = coverage;
        if let Some(nearness) = &nearness {
            let scores = nearness.scores(&candidates.units, &lexical);
            ranked.iter_mut().zip(scores).for_each(|((score, _), nearness)| *score += MEANING * nearness);
            // Strengths stay on the scale of those from a search by words alone.
            confidence = coverage.max(gain) * (1.0 + signals::THREAD) / (1.0 + signals::THREAD + MEANING);
        }
        if search.matching == Matching::Clear {
            let clarity = clarity::Clarity::new(search.question, &found, units);
            let is_passage = |unit: u32| !self.catalog.shapes[unit as usize].has(flag::RECORD | flag::TURN);
            ranked.retain(|(_, unit)| clarity.passes(*unit, is_passage(*unit)));
        }
        // Of equals, the later is the likelier to be true still.
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        let hits = ranked.iter().take(search.limit).map(|(score, unit)| {
            let mut why = self.why(*unit, &found, signals.reasons(&self.catalog, scratch, *unit));
            why.signals.extend(nearness.as_ref().filter(|near| near.is_near(*unit)).map(|_| Signal::Meaning));
            Hit { why: Why { strength: score * confidence, ..why }, ..self.hit(*unit) }
        });
        Ok(Ranking { hits: hits.collect(), has_more: ranked.len() > search.limit, out_of_date: seeds.out_of_date })
    }

    fn hit(&self, unit: u32) -> Hit {
        let place = self.catalog.place(unit);
        Hit {
            position: place.position,
            is_record: self.catalog.shape(unit).has(flag::RECORD),
            passage: (place.end > 0).then_some(place.start as usize..place.end as usize),
            why: Why::default(),
        }
    }

    fn why(&self, unit: u32, found: &[Found], mut signals: Vec<Signal>) -> Why {
        let mut terms: Vec<String> = Vec::new();
        for term in found {
            let Some(typed) = term.query.typed.as_ref().filter(|typed| !terms.contains(typed)) else { continue };
            let holds = |unit: u32| term.postings.binary_search_by_key(&unit, |posting| posting.unit).is_ok();
            if holds(unit) {
                terms.push(typed.clone());
            } else if !signals.contains(&Signal::Context)
                && self.catalog.context(unit).skip(1).any(|(near, _)| holds(near))
            {
                signals.push(Signal::Context);
            }
        }
        Why { terms, signals, strength: 0.0 }
    }
}
