//! Observations that are due to be checked again.

use keepsake_model::{Error, Marks, Result, next_review};
use keepsake_store::RecordList;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::observation::{self, ObservationView};
use super::resolve::{ResolvedProject, projects_and_global};
use super::{Envelope, given, timestamp};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::records::mark;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ReviewAction {
    #[default]
    List,
    MarkReviewed,
}

/// Lists the decisions, policies and preferences that are due to be checked again, or marks one as checked.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct MemReview {
    action: ReviewAction,
    /// For list. By default, every project.
    project: Option<String>,
    /// Default 10, and at most 100.
    limit: Option<usize>,
    /// For mark_reviewed.
    observation_id: Option<i64>,
    #[schemars(skip)]
    id: Option<i64>,
}

impl MemReview {
    fn list(&self, context: &Context) -> Result<Envelope> {
        let now = context.engine.now();
        let limit = self.limit.filter(|limit| *limit > 0).unwrap_or(10).min(100);
        let resolved = match given(&self.project) {
            Some(_) => Some(ResolvedProject::to_read(context, &self.project)?),
            None => None,
        };
        let transaction = context.engine.store.read()?;
        let mut due = Vec::new();
        for space in projects_and_global(context, &transaction)? {
            let reader = transaction.reader(space);
            for record in reader.listed_records(RecordList::DueBy(now), 100)? {
                due.push(ObservationView::new(&reader, record));
            }
        }
        due.retain(|found| resolved.as_ref().is_none_or(|resolved| resolved.name == found.project));
        due.sort_by_key(|found| found.record.review_after());
        due.truncate(limit);
        let mut result = format!("Found {} memories needing review.", due.len());
        for found in &due {
            let due_at = timestamp(found.record.review_after().unwrap_or(now));
            result += &format!("\n#{} ({}) — {}, due {due_at}", found.number(), found.kind(), found.title());
        }
        let answer =
            if let Some(resolved) = resolved { resolved.answer(result) } else { Envelope::for_all_projects(result) };
        Ok(answer.with(json!({"observations": due.iter().map(|found| found.entry(now)).collect::<Vec<_>>()})))
    }
}

impl Perform for MemReview {
    type Output = Envelope;

    fn perform(self, context: &Context) -> Result<Envelope> {
        if let ReviewAction::List = self.action {
            return self.list(context);
        }
        let id = self.observation_id.or(self.id).ok_or_else(|| Error::invalid("mark_reviewed needs observation_id"))?;
        let found = observation::change(context, id, |writer, found| {
            let marks = Marks {
                review_after: next_review(found.record.statement().kind(), writer.stamp().at),
                ..found.record.marks
            };
            mark(writer, found.record, marks)?;
            Ok(())
        })?;
        Ok(found.answer(context, format!("Memory #{id} marked reviewed"))?.with(found.receipt(context.engine.now())))
    }
}
