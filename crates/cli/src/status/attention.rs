//! All that waits for a person, counted to the end.

use std::collections::HashSet;

use keepsake_engine::{
    Briefing, Call, Code, DocSummary, DocsList, Evidence, GraphContradictions, LearnCheckInstructions, List,
    MissingPath, Result, Review, ReviewKind, TaskStatus, Tasks,
};
use serde::Serialize;

use crate::notes;

#[derive(Serialize)]
pub struct Attention {
    pub proposals: usize,
    pub contradictions: usize,
    /// The groups of notes whose claims compete.
    pub contests: usize,
    pub stale_notes: usize,
    /// The ids of the other notes whose files have changed.
    pub changed_notes: Vec<String>,
    /// A server cannot judge files for a list, so there the brief's few must do.
    pub has_judged_all_files: bool,
    /// By name.
    pub changed_documents: Vec<String>,
    pub broken_documents: Vec<DocSummary>,
    pub unfinished_tasks: usize,
    /// Those that CLAUDE.md, AGENTS.md and the like name, and that are no longer there.
    pub missing_paths: Vec<MissingPath>,
}

impl Attention {
    pub fn gather(call: &Call, briefing: &Briefing) -> Result<Self> {
        let (changed_notes, has_judged_all_files) = match notes::with_changed_files(call) {
            Ok(changed) => (changed.into_iter().map(|note| note.id).collect(), true),
            Err(error) if error.code() == Code::LocalOnly => (flagged_in(briefing), false),
            Err(error) => return Err(error),
        };
        let changed_documents = notes::documents_in_doubt(call).into_iter().map(|found| found.place.name);
        Ok(Self {
            proposals: briefing.proposals,
            contradictions: call.run(GraphContradictions { offset: 0, limit: Some(0) })?.total,
            contests: count_contests(call)?,
            stale_notes: notes::every_page(call, List { stale: true, ..List::default() })?.len(),
            changed_notes,
            has_judged_all_files,
            changed_documents: changed_documents.collect(),
            broken_documents: notes::documents(call, DocsList { broken: true, ..DocsList::default() }),
            unfinished_tasks: if briefing.tasks.is_empty() { 0 } else { count_unfinished_tasks(call)? },
            // That is refused to a token, which has no checkout.
            missing_paths: call.run(LearnCheckInstructions::default()).map(|report| report.missing).unwrap_or_default(),
        })
    }
}

fn flagged_in(briefing: &Briefing) -> Vec<String> {
    let is_flagged = |item: &&Evidence| {
        let is_stale = matches!(item, Evidence::Record(note) if note.record.stale_reason.is_some());
        item.is_record() && !is_stale && item.file_premises().iter().any(|file| file.state.has_changed())
    };
    briefing.pinned.iter().chain(&briefing.out_of_date).filter(is_flagged).map(|note| note.id().to_owned()).collect()
}

/// Every side of a contest is listed, each with the others.
fn count_contests(call: &Call) -> Result<usize> {
    let mut request = Review { kind: Some(ReviewKind::Competing), limit: Some(100), cursor: None };
    let mut seen = HashSet::new();
    let mut contests = 0;
    loop {
        let page = call.run(request.clone())?;
        for item in page.items {
            contests += usize::from(seen.insert(item.record.id));
            seen.extend(item.competing_records.into_iter().map(|rival| rival.id));
        }
        request.cursor = page.next_cursor;
        if request.cursor.is_none() {
            return Ok(contests);
        }
    }
}

fn count_unfinished_tasks(call: &Call) -> Result<usize> {
    let mut request = Tasks::default();
    let mut unfinished = 0;
    loop {
        let page = call.run(request.clone())?;
        unfinished += page.tasks.iter().filter(|task| task.status != TaskStatus::Completed).count();
        request.cursor = page.next_cursor;
        if request.cursor.is_none() {
            return Ok(unfinished);
        }
    }
}
