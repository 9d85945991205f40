//! What a reader searches: a space's index as it was opened, plus the later events in memory.

pub(crate) mod catalog;
pub(crate) mod meanings;

use keepsake_model::Result;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::Log;
use crate::index::{OpenIndex, Posting, SeenFile, Segment};
use crate::rank::Scratch;
use crate::text::Analyzer;
use crate::unit::{flag, units};
use catalog::Catalog;
use meanings::Meanings;

/// Past this many terms in the tail, opening the index again saves more memory than it costs time.
const TAIL_POSTINGS: usize = 200_000;
const CACHED_FREQUENCIES: usize = 14_000;

/// The default is empty, and catches up from the first event.
#[derive(Default)]
pub struct Corpus {
    pub(crate) catalog: Catalog,
    pub(crate) meanings: RwLock<Meanings>,
    segments: Vec<Segment>,
    files: Vec<SeenFile>,
    tail: FxHashMap<Box<str>, Vec<Posting>>,
    tail_postings: usize,
    holds_erased_text: bool,
    /// The last event that it covers.
    seq: i64,
    token: i64,
    /// Feedback asks after hundreds of terms for each question, and mostly the same ones.
    indexed_frequencies: Mutex<FxHashMap<Box<str>, usize>>,
    pub(crate) scratch: Mutex<Vec<Scratch>>,
}

impl Corpus {
    pub(crate) fn load(index: OpenIndex) -> tantivy::Result<Self> {
        let mut catalog = Catalog::default();
        catalog.reserve(index.readers.iter().map(|reader| reader.max_doc() as usize).sum::<usize>() + 1024);
        let segments =
            index.readers.iter().map(|reader| Segment::load(reader, &mut catalog)).collect::<tantivy::Result<_>>()?;
        let (seq, token) = (index.watermark.seq, index.watermark.token);
        Ok(Self { catalog, segments, files: index.files, seq, token, ..Self::default() })
    }

    pub fn seq(&self) -> i64 {
        self.seq
    }

    /// Roughly how much memory it holds, mapped files aside.
    pub fn bytes(&self) -> usize {
        let vectors = &self.meanings.read().vectors;
        let terms = self.tail.len() + self.indexed_frequencies.lock().len();
        let lists = 32 * self.catalog.shapes.len() + 12 * self.tail_postings + 112 * terms;
        lists + vectors.rows() as usize * vectors.dimensions() + 32_000 * (1 + self.segments.len())
    }

    /// False if the store was restored or replaced, so that this corpus describes another history.
    pub fn follows(&self, log: &impl Log) -> Result<bool> {
        Ok(log.token(self.seq)? == self.token)
    }

    /// Whether the index should be opened afresh before the next search.
    ///
    /// A mapped file that was overwritten would give wrong answers, and one cut short would kill the process.
    pub fn is_worn(&self) -> bool {
        self.tail_postings > TAIL_POSTINGS || self.holds_erased_text || self.files.iter().any(SeenFile::was_overwritten)
    }

    /// After a failure, the corpus must be dropped.
    pub fn catch_up(&mut self, log: &impl Log) -> Result<()> {
        let (after, head) = (self.seq, log.head());
        if head <= after {
            return Ok(());
        }
        let vacated = log.vacated(after, head)?;
        self.holds_erased_text |= !vacated.is_empty() && log.has_erased(after, head)?;
        vacated.into_iter().for_each(|position| self.catalog.kill(position));
        let mut analyzer = Analyzer::with_cache(50_000);
        log.each_item(after, head, &mut |position, item| {
            units(&mut analyzer, position, &item, |unit, place, terms| {
                let number = self.catalog.len();
                self.catalog.push_to_tail(unit, place);
                terms.split_ascii_whitespace().for_each(|term| self.add_to_tail(term, number));
            });
            Ok(())
        })?;
        (self.seq, self.token) = (head, log.token(head)?);
        Ok(())
    }

    fn add_to_tail(&mut self, term: &str, unit: u32) {
        self.tail_postings += 1;
        let Some(postings) = self.tail.get_mut(term) else {
            self.tail.insert(term.into(), vec![Posting { unit, count: 1 }]);
            return;
        };
        match postings.last_mut() {
            Some(last) if last.unit == unit => last.count += 1,
            _ => postings.push(Posting { unit, count: 1 }),
        }
    }

    fn tail_postings(&self, term: &str) -> &[Posting] {
        self.tail.get(term).map_or(&[], Vec::as_slice)
    }

    /// The living units that hold `term`, in order.
    pub(crate) fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        let mut postings = Vec::new();
        self.segments.iter().try_for_each(|segment| segment.read_postings(term, &mut postings))?;
        postings.extend(self.tail_postings(term));
        if self.catalog.totals.units < self.catalog.shapes.len() {
            postings.retain(|posting| !self.catalog.shape(posting.unit).has(flag::DEAD));
        }
        Ok(postings)
    }

    /// How many units hold `term`, counting dead ones that no merge has dropped yet.
    pub(crate) fn frequency(&self, term: &str) -> Result<usize> {
        let known = self.indexed_frequencies.lock().get(term).copied();
        let indexed = known.map_or_else(|| self.segments.iter().map(|segment| segment.frequency(term)).sum(), Ok)?;
        if known.is_none() && !self.segments.is_empty() {
            let mut cache = self.indexed_frequencies.lock();
            if cache.len() >= CACHED_FREQUENCIES {
                cache.clear();
            }
            cache.insert(term.into(), indexed);
        }
        Ok(indexed + self.tail_postings(term).len())
    }

    /// The same without the dead, where they tell: a note that is saved again would make its own rare words seem common.
    pub(crate) fn living_frequency(&self, term: &str) -> Result<usize> {
        const RARE: usize = 128;
        let (frequency, has_dead) = (self.frequency(term)?, self.catalog.totals.units < self.catalog.shapes.len());
        Ok(if has_dead && frequency <= RARE { self.postings(term)?.len() } else { frequency })
    }

    /// Sets `counts` to how often each of `units`, which are in order, holds `term`.
    pub(crate) fn seek_counts(&self, term: &str, units: &[u32], counts: &mut [f32]) -> Result<()> {
        look_up_counts(self.tail_postings(term), units, counts);
        self.segments.iter().try_for_each(|segment| segment.seek_counts(term, units, counts))
    }
}

/// Sets `counts` to the count in `postings` of each of `units`. Both are in order.
pub(crate) fn look_up_counts(mut postings: &[Posting], units: &[u32], counts: &mut [f32]) {
    counts.fill(0.0);
    for (unit, count) in units.iter().zip(counts) {
        let mut reach = 1;
        while postings.get(reach).is_some_and(|posting| posting.unit < *unit) {
            reach *= 2;
        }
        let skipped = postings[..postings.len().min(reach)].partition_point(|posting| posting.unit < *unit);
        postings = &postings[skipped..];
        match postings.first() {
            None => return,
            Some(posting) if posting.unit == *unit => *count = posting.count as f32,
            Some(_) => {}
        }
    }
}
