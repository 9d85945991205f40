//! What only a text itself can tell: where the question's terms stand in it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::terms::MatchedTerm;
use super::{K1, length_norm, saturate};
use crate::Question;
use crate::question::MAX_TERMS;
use crate::text::{Token, TokenKind, with_analyzer};
use crate::unit::UnitText;

const MEAN_TITLE_WORDS: f32 = 7.0;
const TITLE_B: f32 = 0.75;
/// Two terms this many content words apart are still close.
const PAIR_REACH: u32 = 5;

/// One of the question's terms in a text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Occurrence {
    /// Among the text's content words, from 1.
    place: u32,
    /// Among the matched terms.
    term: usize,
}

pub(super) struct Reader<'a> {
    matched: &'a [MatchedTerm<'a>],
    terms: FxHashMap<&'a str, usize>,
    /// The matched terms that follow one another in the question.
    pairs: FxHashSet<(usize, usize)>,
    has_forms: bool,
}

#[derive(Default)]
pub(super) struct Reading {
    /// In order.
    occurrences: Vec<Occurrence>,
    pub title_words: u32,
}

impl Reading {
    /// The terms among the first `words` words, each once.
    pub fn leading(&self, words: u32) -> Vec<usize> {
        let within = self.occurrences.iter().take_while(|occurrence| occurrence.place <= words);
        let mut terms: Vec<usize> = within.map(|occurrence| occurrence.term).collect();
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}

impl<'a> Reader<'a> {
    pub fn new(question: &Question, matched: &'a [MatchedTerm<'a>]) -> Self {
        let mut terms = FxHashMap::default();
        for (at, term) in matched.iter().enumerate() {
            terms.insert(term.query.term.as_str(), at);
            for form in &term.forms {
                terms.entry(form).or_insert(at);
            }
        }
        let words: Vec<_> = question.clauses.iter().map(|clause| terms.get(clause.term.as_str()).copied()).collect();
        let pairs = words.windows(2).filter_map(|pair| pair[0].zip(pair[1])).filter(|(a, b)| a != b).collect();
        Self { matched, terms, pairs, has_forms: matched.iter().any(|term| !term.forms.is_empty()) }
    }

    /// `each_term` is given every content term.
    pub fn read(&self, unit: &UnitText, mut each_term: impl FnMut(&str)) -> Reading {
        let mut starts = Vec::with_capacity(unit.text.len() / 8);
        let mut found = Vec::new();
        let visit = |token: Token| {
            if token.is_content() {
                each_term(token.term);
                if token.kind == TokenKind::Word {
                    starts.push(token.span.start);
                }
            }
            if let Some(term) = self.terms.get(token.term) {
                found.push((token.span.start, *term));
            }
        };
        with_analyzer(|analyzer| {
            if self.has_forms {
                analyzer.analyze_with_variants(&unit.text, visit);
            } else {
                analyzer.analyze(&unit.text, visit);
            }
        });
        let place = |at: usize| starts.partition_point(|start| *start <= at) as u32;
        let mut occurrences: Vec<_> =
            found.into_iter().map(|(at, term)| Occurrence { place: place(at), term }).collect();
        occurrences.sort_unstable();
        occurrences.dedup();
        Reading { occurrences, title_words: place(unit.title_end.saturating_sub(1)) }
    }

    /// The BM25 of the best run of `width` words.
    pub fn window(&self, reading: &Reading, width: u32) -> f32 {
        let mut counts = [0.0; MAX_TERMS];
        let mut change = |term: usize, by: f32| {
            let before = saturate(counts[term], K1);
            counts[term] += by;
            self.matched[term].weight() * (saturate(counts[term], K1) - before)
        };
        let mut first = 0;
        let mut score = 0.0;
        let mut best = 0.0f32;
        for occurrence in &reading.occurrences {
            score += change(occurrence.term, 1.0);
            while reading.occurrences[first].place + width <= occurrence.place {
                score += change(reading.occurrences[first].term, -1.0);
                first += 1;
            }
            best = best.max(score);
        }
        best
    }

    /// The weight of the terms among the first `words` words.
    pub fn lead(&self, reading: &Reading, words: u32) -> f32 {
        reading.leading(words).into_iter().map(|term| self.matched[term].weight()).sum()
    }

    /// The BM25 of the title. What a long question repeats is likely its subject.
    pub fn title(&self, reading: &Reading) -> f32 {
        let terms = reading.leading(reading.title_words).into_iter().map(|term| &self.matched[term]);
        let weight: f32 = terms.map(|term| term.weight() * (term.query.repeats as f32).sqrt()).sum();
        weight * saturate(1.0, length_norm(reading.title_words as f32, MEAN_TITLE_WORDS, TITLE_B))
    }

    /// The weight of the question's adjacent terms that are close in the text. Those adjacent there too count twice.
    pub fn pairs(&self, reading: &Reading) -> f32 {
        let mut found = Vec::new();
        for (at, first) in reading.occurrences.iter().enumerate() {
            let later = &reading.occurrences[at + 1..];
            for second in later.iter().take_while(|second| second.place <= first.place + PAIR_REACH) {
                if self.pairs.contains(&(first.term, second.term)) {
                    let times = if second.place <= first.place + 1 { 2 } else { 1 };
                    found.extend(std::iter::repeat_n((first.term, second.term), times));
                } else if self.pairs.contains(&(second.term, first.term)) {
                    found.push((second.term, first.term));
                }
            }
        }
        found.sort_unstable();
        let of_pair = |same: &[(usize, usize)]| {
            let (first, second) = same[0];
            (self.matched[first].idf + self.matched[second].idf) / 2.0 * saturate(same.len() as f32, 1.0)
        };
        found.chunk_by(|a, b| a == b).map(of_pair).sum()
    }
}
