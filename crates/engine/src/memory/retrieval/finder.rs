//! From the ranker's hits to items, which are loaded from the store and never from the index.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use keepsake_embed::Vector;
use keepsake_model::{Item, Millis, Result};
use keepsake_search::{Corpus, Filter, Hit, Matching, Question, Search, searchable_text};
use keepsake_store::SpaceReader;

use super::expansion::{Ranks, fuse};
use crate::core::context::Context;
use crate::core::derived::QueryEmbedding;

/// How far down the ranking a search looks for phrases, or for more items than one long text.
const DEEPEST: usize = 20_000;

#[derive(Clone)]
pub(crate) struct TextQuery<'a> {
    pub text: &'a str,
    pub alternatives: &'a [&'a str],
    pub filter: Filter<'a>,
    pub matching: Matching,
    pub is_phrase: bool,
    /// Keep only the best passage of each item.
    pub one_per_item: bool,
    pub keeps_superseded: bool,
    pub limit: usize,
}

impl<'a> TextQuery<'a> {
    pub fn new(text: &'a str, filter: Filter<'a>, limit: usize) -> Self {
        Self {
            text,
            alternatives: &[],
            filter,
            matching: Matching::Related,
            is_phrase: false,
            one_per_item: false,
            keeps_superseded: false,
            limit,
        }
    }
}

#[derive(Clone)]
pub(crate) struct LoadedHit {
    pub item: Rc<Item>,
    pub hit: Hit,
    pub ranks: Ranks,
    pub question: Rc<Question>,
    pub phrase_at: Option<usize>,
}

impl LoadedHit {
    /// Where in `text` the best `width` bytes of the hit begin.
    pub fn focus(&self, text: &str, width: usize) -> usize {
        let Range { start, end } = self.hit.span(text);
        self.phrase_at.unwrap_or_else(|| start + self.question.focus(&text[start..end], width))
    }
}

#[derive(Default)]
pub(crate) struct SearchHits {
    pub found: Vec<LoadedHit>,
    pub truncated: bool,
    /// Records that matched but were stale, superseded or not valid at the time.
    pub out_of_date: usize,
    /// How many hits the query, then each alternative, had.
    pub counts: Vec<usize>,
}

pub(crate) struct Finder<'a> {
    pub reader: &'a SpaceReader<'a>,
    pub corpus: &'a Corpus,
    now: Millis,
    /// The vector of the question that every query of this finder serves.
    meaning: Option<Vector<'a>>,
    has_conflicts: OnceCell<bool>,
    loaded: RefCell<HashMap<i64, Option<Rc<Item>>>>,
}

impl<'a> Finder<'a> {
    pub fn new(reader: &'a SpaceReader, corpus: &'a Corpus, now: Millis) -> Self {
        Self { reader, corpus, now, meaning: None, has_conflicts: OnceCell::new(), loaded: RefCell::default() }
    }

    /// As [`Context::search`], with a finder that ranks by meaning too.
    pub fn open<T>(
        context: &Context,
        embedding: &QueryEmbedding,
        find: impl FnOnce(&Finder) -> Result<T>,
    ) -> Result<T> {
        let now = context.engine.now();
        embedding
            .search(context, |reader, corpus, meaning| find(&Finder { meaning, ..Finder::new(reader, corpus, now) }))
    }

    fn load(&self, hits: &[Hit]) -> Result<()> {
        let mut loaded = self.loaded.borrow_mut();
        for are_records in [false, true] {
            let wanted = hits.iter().filter(|hit| hit.is_record == are_records && !loaded.contains_key(&hit.position));
            let positions: Vec<i64> = wanted.map(|hit| hit.position).collect();
            let items = self.reader.items_at(are_records, &positions)?;
            loaded.extend(positions.into_iter().map(|position| (position, None)));
            loaded.extend(items.into_iter().map(|(position, item)| (position, Some(Rc::new(item)))));
        }
        Ok(())
    }

    fn item(&self, hit: &Hit) -> Result<Option<Rc<Item>>> {
        self.load(std::slice::from_ref(hit))?;
        Ok(self.loaded.borrow().get(&hit.position).cloned().flatten())
    }

    pub fn has_conflicts(&self) -> Result<bool> {
        if let Some(known) = self.has_conflicts.get() {
            return Ok(*known);
        }
        let has_conflicts = self.reader.has_conflicts()?;
        Ok(*self.has_conflicts.get_or_init(|| has_conflicts))
    }

    pub fn is_superseded(&self, record_id: &str) -> Result<bool> {
        Ok(self.has_conflicts()? && self.reader.is_superseded(record_id)?)
    }

    pub fn find(&self, query: &TextQuery) -> Result<SearchHits> {
        if query.alternatives.is_empty() {
            return self.find_one(query, query.text, query.limit);
        }
        let lists = [query.text].into_iter().chain(query.alternatives.iter().copied());
        let lists =
            lists.map(|text| self.find_one(query, text, candidate_limit(query.limit))).collect::<Result<_>>()?;
        Ok(fuse(lists, query.one_per_item, query.limit))
    }

    /// The text of each hit, for the ranker.
    fn passages(&self, hits: &[Hit]) -> Result<Vec<String>> {
        self.load(hits)?;
        let mut passages = Vec::with_capacity(hits.len());
        for hit in hits {
            passages.push(match self.item(hit)? {
                Some(item) => {
                    let text = searchable_text(&item);
                    text[hit.span(&text)].to_owned()
                }
                None => String::new(),
            });
        }
        Ok(passages)
    }

    /// Ranks ever deeper, until `limit` hits are left after filtering or there are no more.
    fn find_one(&self, query: &TextQuery, text: &str, limit: usize) -> Result<SearchHits> {
        let question = Rc::new(Question::new(text));
        let meaning = if matches!(query.matching, Matching::Related | Matching::Any) { self.meaning } else { None };
        let mut depth = limit + 1;
        loop {
            let search = Search {
                question: &question,
                filter: &query.filter,
                matching: query.matching,
                meaning,
                limit: depth,
                now: self.now,
            };
            let ranking = self.corpus.rank(&search, &mut |hits| self.passages(hits))?;
            let ranked = ranking.hits.len();
            let (hits, is_crowded) = cap_passages_per_item(ranking.hits, limit, query.one_per_item || query.is_phrase);
            let is_cut = hits.len() < ranked;
            if is_crowded && ranking.has_more && depth == limit + 1 {
                depth *= 16;
                continue;
            }
            let mut findings = self.collect(query, &question, hits, limit)?;
            let is_full = findings.truncated || (is_cut && findings.found.len() == limit);
            if is_full || !ranking.has_more || depth >= DEEPEST {
                findings.out_of_date += ranking.out_of_date;
                findings.truncated |= ranking.has_more || is_cut;
                findings.counts = vec![findings.found.len()];
                return Ok(findings);
            }
            depth = DEEPEST.min(depth * 8);
        }
    }

    /// The first `limit` hits that pass the checks which the index cannot make.
    fn collect(&self, query: &TextQuery, question: &Rc<Question>, hits: Vec<Hit>, limit: usize) -> Result<SearchHits> {
        // A phrase search keeps only the texts that hold it, which may be few of many large ones.
        let preloaded = if query.is_phrase { 0 } else { hits.len().min(limit + 1) };
        self.load(&hits[..preloaded])?;
        let mut findings = SearchHits::default();
        let mut seen = HashSet::new();
        for hit in hits {
            if (query.one_per_item || query.is_phrase || hit.is_record) && !seen.insert(hit.position) {
                continue;
            }
            let Some(item) = self.item(&hit)? else { continue };
            if hit.is_record && !query.keeps_superseded && self.is_superseded(item.id())? {
                findings.out_of_date += 1;
                continue;
            }
            let phrase_at = if query.is_phrase { question.find_phrase(&searchable_text(&item)) } else { None };
            if query.is_phrase && phrase_at.is_none() {
                self.loaded.borrow_mut().remove(&hit.position);
                continue;
            }
            if findings.found.len() == limit {
                findings.truncated = true;
                break;
            }
            let ranks = Ranks { lexical: Some(findings.found.len() + 1), expansion: None };
            findings.found.push(LoadedHit { item, hit, ranks, question: Rc::clone(question), phrase_at });
        }
        Ok(findings)
    }
}

/// How many hits of each query take part in fusion.
pub(super) fn candidate_limit(limit: usize) -> usize {
    limit.max(50)
}

/// Drops passages of one long text that would take over half of the first `limit` places from other items' hits.
/// Also says whether any had over half.
fn cap_passages_per_item(mut hits: Vec<Hit>, limit: usize, is_one_each: bool) -> (Vec<Hit>, bool) {
    if is_one_each {
        return (hits, false);
    }
    let share = limit.div_ceil(2).max(3);
    let mut passages = HashMap::<i64, usize>::new();
    let mut extras = Vec::with_capacity(hits.len());
    for hit in &hits {
        let count = passages.entry(hit.position).or_default();
        *count += 1;
        extras.push(*count > share);
    }
    // Extra passages may fill the places that other hits leave empty.
    let mut room = limit.saturating_sub(extras.iter().filter(|is_extra| !**is_extra).count());
    let mut is_extra = extras.iter();
    hits.retain(|_| {
        if is_extra.next() != Some(&true) {
            return true;
        }
        let fits = room > 0;
        room = room.saturating_sub(1);
        fits
    });
    (hits, extras.contains(&true))
}
