//! The candidates that selection chooses from: windows of sources, and whole records.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use keepsake_model::{Evidence, Item, Millis, Record, Result, SourceEvidence, StoredSource, Why};
use keepsake_search::excerpt;
use keepsake_store::{RecordFilter, SpaceReader};

use super::Conflict;
use super::conversation::ConversationContext;
use super::finder::{Finder, LoadedHit};
use crate::core::place::FileJudge;
use crate::memory::sources::file_lines;

const MOST_CONTRADICTIONS: usize = 20;
const VERSIONS_COMPARED: usize = 20;

pub(super) enum Candidate {
    Window { item: Rc<Item>, span: Range<usize>, why: Why, conversation: Box<ConversationContext> },
    Record { record: Box<Record>, why: Option<Why> },
}

/// Leaves out the turns that a note among these once rested on, before it came to say something else.
///
/// That note answers the question now, and they are in its history.
pub(super) fn drop_overtaken_turns(reader: &SpaceReader, candidates: &mut Vec<Candidate>) -> Result<()> {
    let mut overtaken = HashSet::new();
    for candidate in candidates.iter() {
        let Candidate::Record { record, .. } = candidate else { continue };
        if record.version == 1 || record.source_ids.is_empty() {
            continue;
        }
        for past in reader.past_versions(&record.id, i64::MAX, VERSIONS_COMPARED)? {
            if past.statement.content.text() != record.content {
                let ids = past.statement.source_ids().iter().filter(|id| !record.source_ids.contains(id));
                overtaken.extend(ids.cloned());
            }
        }
    }
    candidates.retain(|candidate| match candidate {
        Candidate::Window { item, .. } => {
            !matches!(&**item, Item::Source(turn) if turn.session_id.is_some() && overtaken.contains(&turn.id))
        }
        Candidate::Record { .. } => true,
    });
    Ok(())
}

/// How a hit in a source becomes a window.
#[derive(Clone, Copy)]
pub(super) struct WindowPolicy {
    pub bytes: usize,
    /// Show the passage that was ranked, if it fits, rather than what surrounds the match.
    pub by_passage: bool,
}

impl WindowPolicy {
    pub fn candidate(self, found: LoadedHit, space_id: &str) -> Candidate {
        let text = match &*found.item {
            Item::Source(source) => &source.body.text,
            Item::Record(record) => {
                return Candidate::Record { record: Box::new(record.clone().view(space_id)), why: Some(found.hit.why) };
            }
        };
        let span = self.span_around(&found, text);
        Candidate::Window { item: Rc::clone(&found.item), span, why: found.hit.why, conversation: Box::default() }
    }

    fn span_around(self, found: &LoadedHit, text: &str) -> Range<usize> {
        if self.by_passage {
            let passage = found.hit.span(text);
            if passage.len() <= self.bytes {
                return passage;
            }
            let focus = found.focus(text, self.bytes * 3 / 4).clamp(passage.start, passage.end);
            let within = excerpt(&text[passage.clone()], focus - passage.start, self.bytes);
            return passage.start + within.start..passage.start + within.end;
        }
        let lead = self.bytes / 4;
        if text.len() <= lead {
            return 0..text.len();
        }
        let start = text.ceil_char_boundary(found.focus(text, self.bytes - lead).saturating_sub(lead));
        start..text.floor_char_boundary(start + self.bytes)
    }

    /// Drops repeated records, and joins windows of one source that touch and fit together.
    pub fn merge(self, candidates: Vec<Candidate>) -> Vec<Candidate> {
        let mut merged: Vec<Candidate> = Vec::with_capacity(candidates.len());
        for candidate in candidates {
            if !merged.iter_mut().any(|earlier| self.absorb(earlier, &candidate)) {
                merged.push(candidate);
            }
        }
        merged
    }

    fn absorb(self, earlier: &mut Candidate, later: &Candidate) -> bool {
        match (earlier, later) {
            (Candidate::Record { record, .. }, Candidate::Record { record: other, .. }) => record.id == other.id,
            (
                Candidate::Window { item, span, why, .. },
                Candidate::Window { item: other, span: next, why: more, .. },
            ) => {
                let union = span.start.min(next.start)..span.end.max(next.end);
                let touch = span.start <= next.end && next.start <= span.end;
                let joins = item.id() == other.id() && touch && union.len() <= self.bytes;
                if joins {
                    *span = union;
                    let terms: Vec<_> = more.terms.iter().filter(|term| !why.terms.contains(term)).cloned().collect();
                    why.terms.extend(terms);
                }
                joins
            }
            _ => false,
        }
    }
}

impl Candidate {
    /// `explained_at` is the time at which claims are compared, if the evidence is to say where it is from and why.
    pub fn into_evidence(
        self,
        finder: &Finder,
        judge: &FileJudge,
        explained_at: Option<Millis>,
    ) -> Result<Option<Evidence>> {
        let reader = finder.reader;
        Ok(match self {
            Candidate::Window { item, span, why, conversation } => {
                let Item::Source(source) = &*item else { return Ok(None) };
                let plain = SourceEvidence::new(&reader.space().id, source.range(span));
                let files = judge.passage(source, &plain.range.text)?;
                let mut shown = if explained_at.is_some() { explain(source, plain, why) } else { plain };
                shown.conversation = conversation.title;
                shown.outcome = conversation.outcome;
                let mut evidence = Evidence::Source(Box::new(shown));
                evidence.set_file_premises(files);
                Some(evidence)
            }
            Candidate::Record { record, why } => {
                // A step that reads claims does not pass through the finder.
                if why.is_none() && finder.is_superseded(&record.id)? {
                    return Ok(None);
                }
                let mut evidence = Evidence::of_record(*record);
                if let Evidence::Record(item) = &mut evidence {
                    if finder.has_conflicts()? {
                        item.contradicted_by = reader.contradictors(&item.record.id, MOST_CONTRADICTIONS)?;
                    }
                    if let Some(valid_at) = explained_at {
                        let mut by_claim = contradictions(finder, &item.record, valid_at)?;
                        by_claim.retain(|id| !item.contradicted_by.contains(id));
                        item.contradicted_by.extend(by_claim);
                        item.reference = item.record.key.clone();
                        item.why = Some(why.unwrap_or_default());
                    }
                }
                judge.flag(&mut evidence)?;
                Some(evidence)
            }
        })
    }
}

pub(crate) fn explain(source: &StoredSource, plain: SourceEvidence, why: Why) -> SourceEvidence {
    SourceEvidence {
        lines: file_lines(source, &plain.range),
        reference: source.reference.clone(),
        author: source.author.clone(),
        time: source.written_at(),
        why: Some(why),
        ..plain
    }
}

fn contradictions(finder: &Finder, record: &Record, valid_at: Millis) -> Result<Vec<String>> {
    let Some(claim) = &record.claim else { return Ok(Vec::new()) };
    let filter = RecordFilter {
        subject: Some(&claim.subject),
        predicate: Some(&claim.predicate),
        valid_at: Some(valid_at),
        ..Default::default()
    };
    let mut ids = Vec::new();
    for rival in finder.reader.find_records(&filter, 100)? {
        if rival.statement().claim.as_ref() != Some(claim) && !finder.is_superseded(&rival.id)? {
            ids.push(rival.id);
        }
        if ids.len() == MOST_CONTRADICTIONS {
            break;
        }
    }
    Ok(ids)
}

pub(super) fn conflicts(candidates: &[Candidate]) -> Vec<Conflict> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for candidate in candidates {
        if let Candidate::Record { record, .. } = candidate
            && let Some(claim) = &record.claim
        {
            groups.entry((&claim.subject, &claim.predicate)).or_default().push((&record.id, &claim.object));
        }
    }
    let disagreeing = groups.into_iter().filter(|(_, claims)| claims.iter().any(|(_, object)| *object != claims[0].1));
    disagreeing
        .map(|((subject, predicate), claims)| Conflict {
            subject: subject.clone(),
            predicate: predicate.clone(),
            records: claims.into_iter().map(|(id, _)| id.clone()).collect(),
        })
        .collect()
}
