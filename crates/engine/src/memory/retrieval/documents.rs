//! Memory documents as evidence.

use std::collections::HashMap;
use std::rc::Rc;

use jiff::ZonedDateTime;
use keepsake_model::{Evidence, Item, Result, SourceEvidence};
use keepsake_search::{Filter, Hit, Matching, Question, Search};

use super::candidates::{Candidate, WindowPolicy, explain};
use super::copies::DistinctHits;
use super::finder::LoadedHit;
use super::{Budget, Retrieve};
use crate::core::derived::QueryEmbedding;
use crate::documents::{DocumentHit, DocumentSearch};

impl Retrieve {
    /// A document has no session, author, type or time, so none passes a filter.
    pub(super) fn is_filtered(&self) -> bool {
        self.session_id.is_some()
            || self.file.is_some()
            || self.author.is_some()
            || self.kind.is_some()
            || self.since.is_some()
            || self.until.is_some()
    }

    /// The best windows, and how many passages were searched.
    pub(super) fn in_documents(
        &self,
        recall: &DocumentSearch,
        embedding: &QueryEmbedding,
        space_id: &str,
        budget: Budget,
        now: &ZonedDateTime,
    ) -> Result<(Vec<Evidence>, usize)> {
        let question = Rc::new(Question::new(&self.task));
        let matching = if self.only_clear == Some(true) { Matching::Clear } else { Matching::Any };
        let filter = Filter::default();
        let search = Search { matching, ..Search::new(&question, &filter, budget.max_results + 4, now) };
        let (hits, searched) = recall.rank(search, embedding)?;
        let mut labels = HashMap::new();
        let mut distinct = DistinctHits::default();
        for DocumentHit { source, passage, label, why } in hits {
            labels.insert(source.id.clone(), label);
            distinct.push_if_new(LoadedHit {
                item: Rc::new(Item::Source(Box::new(source))),
                hit: Hit { passage: Some(passage), why, ..Hit::default() },
                ranks: Default::default(),
                question: Rc::clone(&question),
                phrase_at: None,
            });
        }
        let windows = WindowPolicy { bytes: budget.source_bytes, by_passage: true };
        let candidates = distinct.into_hits().into_iter().map(|found| windows.candidate(found, space_id));
        let mut evidence = Vec::new();
        for candidate in windows.merge(candidates.collect()) {
            let Candidate::Window { item, span, why, .. } = candidate else { continue };
            let Item::Source(source) = &*item else { continue };
            let mut explained = explain(source, SourceEvidence::new(space_id, source.range(span)), why);
            explained.document = labels.get(&source.id).cloned();
            evidence.push(Evidence::Source(Box::new(explained)));
        }
        Ok((evidence, searched))
    }
}
