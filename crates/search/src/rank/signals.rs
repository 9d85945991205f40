//! What counts beside the words: exact names, the thread, the author, the date and time cues.

use std::ops::Range;

use keepsake_model::time::DAY;
use keepsake_model::{Millis, Result, Signal};
use rustc_hash::FxHashMap;

use super::first_pass::Scratch;
use super::{Found, Matching, Search, idf};
use crate::Corpus;
use crate::corpus::catalog::Catalog;
use crate::question::dates::year_of;
use crate::unit::{Facet, flag};

pub(super) const THREAD: f32 = 0.3;
const AUTHOR: f32 = 0.4;
const DATE: f32 = 0.8;
const TIME_CUE: f32 = 0.3;
/// Each of these is more than everything below it can add up to.
const WHOLE_NAME: f32 = 16.0;
const WHOLE_IDENTIFIER: f32 = 6.0;
/// For a name or identifier among other words.
const INNER_NAME: f32 = 1.0;

/// Further than this from a named date, the signal is too small to work out.
const DATE_REACH: Millis = 42 * DAY;

const BY_AUTHOR: u8 = 1;
const EXACT: u8 = 2;

pub(super) struct Signals<'a> {
    pub related: bool,
    exact: FxHashMap<u32, f32>,
    dates: Vec<Range<Millis>>,
    /// Outside this, no time is near any of `dates`.
    reach: Range<Millis>,
    /// Empty if the question names no date.
    times: &'a [Millis],
    asks_when: bool,
}

impl<'a> Signals<'a> {
    pub fn new(corpus: &'a Corpus, search: &Search, found: &[Found], scratch: &mut Scratch) -> Result<Self> {
        let (catalog, question) = (&corpus.catalog, search.question);
        let dates = named_spans(catalog, search);
        let reach = dates
            .iter()
            .map(|span| span.start - DATE_REACH / 7..span.end + DATE_REACH)
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let mut signals = Signals {
            related: search.matching == Matching::Related,
            exact: FxHashMap::default(),
            times: if dates.is_empty() { &[] } else { catalog.times() },
            reach: reach.unwrap_or_default(),
            dates,
            asks_when: question.dates.asks_when,
        };
        // With few matches, "what did Ana say?" should still find what Ana said.
        let nominates = signals.related && scratch.matches() < super::SEEDS;
        for clause in &question.clauses {
            for posting in corpus.postings(&Facet::AuthorWord.term(&clause.term))? {
                scratch.mark(posting.unit, BY_AUTHOR);
                if nominates {
                    scratch.nominate(posting.unit);
                }
            }
        }

        let identifiers: Vec<&Found> = found.iter().filter(|term| term.query.is_exact).collect();
        for term in &identifiers {
            let rarity = term.idf / idf(1, catalog.totals.units);
            let worth = if question.is_one_word { WHOLE_IDENTIFIER } else { INNER_NAME * rarity };
            term.postings
                .iter()
                .for_each(|posting| signals.add_exact(scratch, posting.unit, worth / identifiers.len() as f32));
        }
        for (names, worth) in [(&question.whole_names, WHOLE_NAME), (&question.inner_names, INNER_NAME)] {
            for name in names {
                corpus.postings(name)?.iter().for_each(|posting| signals.add_exact(scratch, posting.unit, worth));
            }
        }

        // A named day or month picks out few enough units for all of them to be worth a look.
        let short: Vec<_> = signals.dates.iter().filter(|span| span.end - span.start <= 31 * DAY).collect();
        if signals.related && !short.is_empty() {
            for (unit, time) in (0..).zip(catalog.times()) {
                if signals.reach.contains(time)
                    && short.iter().any(|span| span.contains(time))
                    && catalog.shape(unit).flags & (flag::DATED | flag::DEAD) == flag::DATED
                {
                    scratch.nominate(unit);
                }
            }
        }
        Ok(signals)
    }

    fn add_exact(&mut self, scratch: &mut Scratch, unit: u32, worth: f32) {
        *self.exact.entry(unit).or_default() += worth;
        scratch.mark(unit, EXACT);
        scratch.nominate(unit);
    }

    /// The most that [`Signals::total`] adds to a lexical score of up to 1. It reads nothing of the unit's.
    #[inline]
    pub fn most(&self, marks: u8) -> f32 {
        const ROUNDING: f32 = 1e-3;
        let for_any =
            THREAD + ROUNDING + TIME_CUE * f32::from(self.asks_when) + DATE * f32::from(!self.dates.is_empty());
        if marks & EXACT == 0 { for_any + AUTHOR * f32::from(marks & BY_AUTHOR) } else { f32::INFINITY }
    }

    #[inline]
    pub fn total(&self, catalog: &Catalog, scratch: &Scratch, unit: u32, lexical: f32) -> f32 {
        let (shape, marks) = (catalog.shape(unit), scratch.marks[unit as usize]);
        // A note has no thread to vouch for it, and must not lose to a turn for that alone.
        let mut score = lexical
            + THREAD * scratch.thread_score(shape.thread).unwrap_or(lexical)
            + AUTHOR * f32::from(marks & BY_AUTHOR)
            + TIME_CUE * f32::from(self.asks_when & shape.has(flag::MENTIONS_TIME));
        if self.reach.contains(self.times.get(unit as usize).unwrap_or(&Millis::MAX)) {
            score += DATE * self.date_score(catalog, unit);
        }
        if marks & EXACT != 0 {
            score += self.exact.get(&unit).copied().unwrap_or(0.0);
        }
        score
    }

    /// 1 within a named date. It fades slowly afterwards, because people report events later.
    fn date_score(&self, catalog: &Catalog, unit: u32) -> f32 {
        let Some(time) = self.times.get(unit as usize).filter(|_| catalog.shape(unit).has(flag::DATED)) else {
            return 0.0;
        };
        let distance = |span: &Range<Millis>| match *time {
            _ if span.contains(time) => 0,
            time if time < span.start => span.start.saturating_sub(time).saturating_mul(7),
            time => time.saturating_sub(span.end - DAY / 2),
        };
        let distance = self.dates.iter().map(distance).min().filter(|distance| *distance < DATE_REACH);
        distance.map_or(0.0, |distance| (distance as f32 / (-7 * DAY) as f32).exp())
    }

    pub fn reasons(&self, catalog: &Catalog, scratch: &Scratch, unit: u32) -> Vec<Signal> {
        let marks = scratch.marks[unit as usize];
        let reasons = [
            (marks & EXACT != 0, Signal::Exact),
            (marks & BY_AUTHOR != 0, Signal::Author),
            (self.date_score(catalog, unit) > 0.1, Signal::Date),
            (self.asks_when && catalog.shape(unit).has(flag::MENTIONS_TIME), Signal::Time),
        ];
        reasons.into_iter().filter_map(|(applies, signal)| applies.then_some(signal)).collect()
    }
}

/// A date with no year is taken in each year that the space covers, up to the latest 30.
fn named_spans(catalog: &Catalog, search: &Search) -> Vec<Range<Millis>> {
    let dates = &search.question.dates;
    if dates.is_empty() {
        return Vec::new();
    }
    let mut years = 0..=0;
    if dates.lacks_year() {
        let (first, last) = catalog.times().iter().fold((search.now, 0), |(a, b), time| (a.min(*time), b.max(*time)));
        years = year_of(first).max(year_of(last) - 30)..=year_of(last);
    }
    dates.spans(search.now, years)
}
