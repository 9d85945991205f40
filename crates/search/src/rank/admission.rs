//! Which units a search may return.

use keepsake_model::{Result, Tier};

use super::{Filter, Kinds, Matching, Search};
use crate::Corpus;
use crate::corpus::catalog::Catalog;
use crate::question::Clause;
use crate::unit::{Facet, flag};

/// A set of units.
struct Bits(Vec<u64>);

impl Bits {
    fn of(catalog: &Catalog, units: impl Iterator<Item = u32>) -> Self {
        let mut words = vec![0; catalog.shapes.len().div_ceil(64)];
        units.for_each(|unit| words[unit as usize / 64] |= 1 << (unit % 64));
        Self(words)
    }

    fn has(&self, unit: u32) -> bool {
        self.0[unit as usize / 64] & 1 << (unit % 64) != 0
    }

    fn and(mut self, other: Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word &= other);
        self
    }

    fn or(mut self, other: Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
        self
    }
}

pub(super) struct Admission<'a> {
    catalog: &'a Catalog,
    filter: &'a Filter<'a>,
    /// None if neither facets nor required words narrow the search.
    allowed: Option<Bits>,
    /// No condition but being current applies.
    is_open: bool,
}

impl<'a> Admission<'a> {
    pub fn new(corpus: &'a Corpus, search: &'a Search) -> Result<Self> {
        let (catalog, filter) = (&corpus.catalog, search.filter);
        let facets = [
            (Facet::Session, filter.session),
            (Facet::Author, filter.author),
            (Facet::Type, filter.kind),
            (Facet::Tier, filter.tier.map(Tier::as_str)),
            (Facet::Subject, filter.subject),
        ];
        let mut allowed: Option<Bits> = None;
        let mut require = |units: Bits| allowed = Some(allowed.take().into_iter().fold(units, Bits::and));
        for term in facets.into_iter().filter_map(|(facet, value)| Some(facet.term(value?))) {
            require(Bits::of(catalog, corpus.postings(&term)?.into_iter().map(|posting| posting.unit)));
        }
        if search.matching == Matching::All {
            for clause in &search.question.clauses {
                require(items_with_word(corpus, clause)?);
            }
        }
        let is_open = allowed.is_none() && filter.kinds == Kinds::All && filter.since.or(filter.until).is_none();
        Ok(Self { catalog, filter, allowed, is_open })
    }

    /// Nothing can pass, so there is no need to score.
    pub fn is_closed(&self) -> bool {
        let totals = &self.catalog.totals;
        let of_kind = match self.filter.kinds {
            Kinds::All => totals.units,
            Kinds::Sources => totals.units - totals.records,
            Kinds::Records => totals.records,
        };
        of_kind == 0 || self.allowed.as_ref().is_some_and(|units| units.0.iter().all(|word| *word == 0))
    }

    #[inline]
    pub fn admits(&self, unit: u32) -> bool {
        self.is_wanted(unit) && self.is_current(unit)
    }

    #[inline]
    pub fn is_wanted(&self, unit: u32) -> bool {
        if self.is_open {
            return true;
        }
        let is_record = self.catalog.shape(unit).has(flag::RECORD);
        let time = || self.catalog.times()[unit as usize];
        (self.filter.kinds == Kinds::All || is_record == (self.filter.kinds == Kinds::Records))
            && self.allowed.as_ref().is_none_or(|units| units.has(unit))
            && self.filter.since.is_none_or(|since| since <= time())
            && self.filter.until.is_none_or(|until| time() < until)
    }

    #[inline]
    pub fn is_current(&self, unit: u32) -> bool {
        let shape = self.catalog.shape(unit);
        let holds = |time| self.catalog.validity.get(&unit).is_none_or(|validity| validity.holds_at(time));
        !shape.has(flag::STALE | flag::BOUNDED)
            || ((self.filter.include_stale || !shape.has(flag::STALE)) && self.filter.valid_at.is_none_or(holds))
    }

    /// With an author filter, the words are often in the other speaker's turn.
    pub fn reaches_through_neighbours(&self) -> bool {
        self.filter.author.is_some()
    }
}

/// Every unit of the items that hold the word anywhere.
fn items_with_word(corpus: &Corpus, clause: &Clause) -> Result<Bits> {
    let catalog = &corpus.catalog;
    let items_with = |term: &String| -> Result<Bits> {
        let mut covered = 0;
        let units = corpus.postings(term)?.into_iter().flat_map(|posting| {
            let place = catalog.place(posting.unit);
            let item = match place.end {
                _ if posting.unit < covered => return 0..0,
                0 => posting.unit..posting.unit + 1,
                _ => catalog.units_at(place.position),
            };
            covered = item.end;
            item
        });
        Ok(Bits::of(catalog, units))
    };
    let by_humps = clause.humps.iter().map(items_with).reduce(|a, b| Ok(a?.and(b?))).transpose()?;
    Ok(by_humps.into_iter().fold(items_with(&clause.term)?, Bits::or))
}
