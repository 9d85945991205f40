//! Memory documents as evidence.

use std::rc::Rc;

use keepsake_model::{Evidence, Item, Millis, Result, SourceEvidence};
use keepsake_search::{Filter, Hit, Matching, Question, Search};

use super::candidates::{Candidate, Windows, explain};
use super::finder::Found;
use super::{Budget, Retrieve};
use crate::documents::{DocumentHit, Recall};

impl Retrieve {
    /// A document has no session, author, type or time, so none passes a filter.
    pub(super) fn is_filtered(&self) -> bool {
        [&self.session_id, &self.author, &self.kind].iter().any(|filter| filter.is_some())
            || self.since.or(self.until).is_some()
    }

    /// The best windows, and how many passages were searched.
    pub(super) fn in_documents(
        &self,
        recall: &Recall,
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
        let windows = Windows { bytes: budget.source_bytes, by_passage: true };
        let candidate = |DocumentHit { source, passage, why, .. }| {
            let (item, hit) = (
                Rc::new(Item::Source(Box::new(source))),
                Hit { position: 0, is_record: false, passage: Some(passage), why },
            );
            windows.candidate(
                Found { item, hit, ranks: Default::default(), question: Rc::clone(&question), phrase_at: None },
                space_id,
            )
        };
        let evidence = |candidate: Candidate| {
            let Candidate::Window { item, span, why } = candidate else { return None };
            let Item::Source(source) = &*item else { return None };
            let document = labels.iter().find(|(id, _)| *id == source.id).map(|(_, label)| label.clone());
            Some(Evidence::Source(Box::new(SourceEvidence {
                document,
                ..explain(source, SourceEvidence::new(space_id, source.range(span)), why)
            })))
        };
        Ok((
            windows.merge(hits.into_iter().map(candidate).collect()).into_iter().filter_map(evidence).collect(),
            searched,
        ))
    }
}
