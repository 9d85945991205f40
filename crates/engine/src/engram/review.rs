//! Observations that are due to be checked again.

use keepsake_model::{Error, Marks, Result, next_review};
use keepsake_store::RecordList;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::observation::{self, Observation};
use super::place::{Place, global_space, projects};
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
        let (now, limit) = (context.engine.now(), self.limit.filter(|limit| *limit > 0).unwrap_or(10).min(100));
        let place = given(&self.project).map(|_| Place::to_read(context, &self.project)).transpose()?;
        let (transaction, mut due) = (context.engine.store.read()?, Vec::new());
        for space in projects(context, &transaction)?.into_iter().chain(global_space(context, &transaction)?) {
            let reader = transaction.reader(space);
            due.extend(
                reader
                    .listed_records(RecordList::DueBy(now), 100)?
                    .into_iter()
                    .map(|record| Observation::new(&reader, record)),
            );
        }
        due.retain(|found| place.as_ref().is_none_or(|place| place.name == found.project));
        due.sort_by_key(|found| found.record.review_after());
        due.truncate(limit);
        let line = |found: &Observation| {
            format!(
                "\n#{} ({}) — {}, due {}",
                found.number(),
                found.kind(),
                found.title(),
                timestamp(found.record.review_after().unwrap_or(now))
            )
        };
        let result =
            format!("Found {} memories needing review.{}", due.len(), due.iter().map(line).collect::<String>());
        let answer = if let Some(place) = place {
            place.answer(result)
        } else {
            Envelope { project_source: "all_projects".into(), result, ..Envelope::default() }
        };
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
            mark(writer, found.record, marks).map(drop)
        })?;
        Ok(found.answer(context, format!("Memory #{id} marked reviewed"))?.with(found.receipt(context.engine.now())))
    }
}
