//! Memory documents as evidence.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use jiff::ZonedDateTime;
use keepsake_model::{Evidence, Item, Result, SourceEvidence};
use keepsake_search::{Filter, Hit, Matching, Question, Search};

use super::candidates::{Candidate, WindowPolicy, explain};
use super::copies::DistinctHits;
use super::finder::LoadedHit;
use super::gather::Gathered;
use super::{Budget, Retrieve};
use crate::core::context::Context;
use crate::core::derived::QueryEmbedding;
use crate::core::place::Detail;
use crate::documents::{DocumentHit, DocumentReach, DocumentSearch, SharedNotes};

/// With no more than `most_bytes` of its passage.
pub(crate) fn document_evidence(hit: DocumentHit, space_id: &str, most_bytes: usize) -> Evidence {
    let DocumentHit { source, passage, label, title, why } = hit;
    let end = source.body.text.floor_char_boundary(passage.end.min(passage.start.saturating_add(most_bytes)));
    let plain = SourceEvidence::new(space_id, source.range(passage.start..end));
    Evidence::Source(Box::new(SourceEvidence { document: Some(label), title, ..explain(&source, plain, why) }))
}

/// A retrieval that leaves documents out still says which of its notes lead to one.
pub(super) fn name_documents(context: &Context, candidates: &mut [Evidence]) -> Result<()> {
    if context.caller.is_some() || !candidates.iter().any(Evidence::is_record) {
        return Ok(());
    }
    let Some(documents) = DocumentSearch::open(context, DocumentReach::OWN_PROJECT)? else { return Ok(()) };
    name_documents_in(&documents.shared_notes(), candidates);
    Ok(())
}

fn name_documents_in(shared: &SharedNotes, candidates: &mut [Evidence]) {
    for candidate in candidates {
        if let Evidence::Record(note) = candidate {
            note.shared_as = shared.document_of(&note.record);
        }
    }
}

/// Flags each passage of a document with the files that the document is pinned to.
fn judge_documents(documents: &DocumentSearch, candidates: &mut [Evidence]) {
    let mut judged = HashMap::new();
    for candidate in candidates {
        if matches!(candidate, Evidence::Source(passage) if passage.document.is_some()) {
            let id = candidate.id().to_owned();
            let files = judged.entry(id).or_insert_with_key(|id| documents.judge(id, Detail::Summary));
            candidate.set_file_premises(files.clone());
        }
    }
}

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

    /// Ranks the documents' passages among the candidates, so that a shared note and its document are given once.
    pub(super) fn join_documents(
        &self,
        documents: &DocumentSearch,
        gathered: &mut Gathered,
        mut passages: Vec<Evidence>,
        budget: Budget,
    ) {
        let shared = documents.shared_notes();
        for candidate in &mut gathered.candidates {
            let Evidence::Record(note) = &*candidate else { continue };
            let Some(document) = shared.document_of(&note.record) else { continue };
            // Only the note can say that it is contradicted, or meet a requirement.
            let says_more = document.is_note_changed || !note.contradicted_by.is_empty() || self.requirements.is_some();
            if says_more && !document.is_document_changed {
                passages.retain(|passage| passage.id() != document.id);
            } else if !says_more
                && let Some(mut hit) = documents.hit_for(&shared, &note.record, note.why.clone().unwrap_or_default())
            {
                if let Some(Evidence::Source(best)) = passages.iter().find(|passage| passage.id() == document.id) {
                    hit.passage = best.range.start..best.range.end;
                }
                *candidate = document_evidence(hit, &gathered.space_id, budget.source_bytes);
            }
        }
        gathered.merge(passages);
        let mut seen = HashSet::new();
        gathered.candidates.retain(|candidate| match candidate {
            Evidence::Source(passage) if passage.document.is_some() => {
                seen.insert((passage.range.id.clone(), passage.range.start))
            }
            _ => true,
        });
        name_documents_in(&shared, &mut gathered.candidates);
        judge_documents(documents, &mut gathered.candidates);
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
        for DocumentHit { source, passage, label, title, why } in hits {
            labels.insert(source.id.clone(), (label, title));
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
            if let Some((label, title)) = labels.get(&source.id).cloned() {
                (explained.document, explained.title) = (Some(label), title);
            }
            evidence.push(Evidence::Source(Box::new(explained)));
        }
        Ok((evidence, searched))
    }
}
