//! Memory documents as evidence.

use std::rc::Rc;

use keepsake_model::{Evidence, Item, Millis, Result, SourceEvidence};
use keepsake_search::{Filter, Hit, Matching, Question, Search};

use super::candidates::{Candidate, WindowPolicy, explain};
use super::finder::LoadedHit;
use super::{Budget, Retrieve};
use crate::documents::{DocumentHit, DocumentSearch};

impl Retrieve {
    /// A document has no session, author, type or time, so none passes a filter.
    pub(super) fn is_filtered(&self) -> bool {
        self.session_id.is_some()
            || self.author.is_some()
            || self.kind.is_some()
            || self.since.is_some()
            || self.until.is_some()
    }

    /// The best windows, and how many passages were searched.
    pub(super) fn in_documents(
        &self,
        recall: &DocumentSearch,
        space_id: &str,
        budget: Budget,
        now: Millis,
    ) -> Result<(Vec<Evidence>, usize)> {
        let question = Rc::new(Question::new(&self.task));
        let matching = if self.only_clear == Some(true) { Matching::Clear } else { Matching::Any };
        let (hits, searched) = recall.rank(&Search {
            question: &question,
            filter: &Filter::default(),
            matching,
            meaning: None,
            limit: budget.max_results + 4,
            now,
        })?;
        let labels: Vec<(String, String)> = hits.iter().map(|hit| (hit.source.id.clone(), hit.label.clone())).collect();
        let windows = WindowPolicy { bytes: budget.source_bytes, by_passage: true };
        let mut candidates = Vec::with_capacity(hits.len());
        for DocumentHit { source, passage, why, .. } in hits {
            let found = LoadedHit {
                item: Rc::new(Item::Source(Box::new(source))),
                hit: Hit { position: 0, is_record: false, passage: Some(passage), why },
                ranks: Default::default(),
                question: Rc::clone(&question),
                phrase_at: None,
            };
            candidates.push(windows.candidate(found, space_id));
        }
        let mut evidence = Vec::new();
        for candidate in windows.merge(candidates) {
            let Candidate::Window { item, span, why } = candidate else { continue };
            let Item::Source(source) = &*item else { continue };
            let mut explained = explain(source, SourceEvidence::new(space_id, source.range(span)), why);
            explained.document = labels.iter().find(|(id, _)| *id == source.id).map(|(_, label)| label.clone());
            evidence.push(Evidence::Source(Box::new(explained)));
        }
        Ok((evidence, searched))
    }
}
