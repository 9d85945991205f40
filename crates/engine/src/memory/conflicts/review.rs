//! `review`: listing the records that need a decision.

use keepsake_model::resolution::{ResolutionStatus, Standing, are_settled, disagree};
use keepsake_model::rules::Lookup;
use keepsake_model::{Freshness, Record, Result, StoredRecord, check};
use keepsake_store::{RecordFilter, SpaceReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::support::cursors::Cursors;

const MOST_COMPETING: usize = 20;
const PAGE: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReviewKind {
    #[default]
    All,
    Stale,
    /// Another record claims a different object for the same subject, predicate and time.
    Competing,
    /// A resolution awaits confirmation.
    Pending,
}

/// Lists the records that are stale, that compete, or that await confirmation, in order of id.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    /// Default `all`.
    pub kind: Option<ReviewKind>,
    /// From 1 to 100. Default 20.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// An earlier reply's `next_cursor`.
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reviewed {
    pub space_id: String,
    pub retrieval_generation: i64,
    pub items: Vec<ReviewItem>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReviewItem {
    pub record: Record,
    pub premises: Vec<PremiseReview>,
    /// Up to 20.
    pub competing_records: Vec<Record>,
    pub competing_truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolution: Option<Standing>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PremiseReview {
    pub id: String,
    pub pinned_version: Option<i64>,
    pub current_version: Option<i64>,
    /// `current`, `changed`, `stale`, `missing` (also if retracted) or `unbound`.
    pub state: String,
}

impl Perform for Review {
    type Output = Reviewed;

    fn perform(self, context: &Context) -> Result<Reviewed> {
        let limit = check::number("limit", self.limit, 1..=100, 20)?;
        let kind = self.kind.unwrap_or_default();
        context.read(|reader| {
            let cursors = Cursors::new(reader, &("review", kind));
            let after = match &self.cursor {
                Some(cursor) => cursors.read(cursor)?,
                None => "",
            };
            let mut items = items_after(reader, kind, after.to_owned(), limit + 1)?;
            let next_cursor = (items.len() > limit).then(|| cursors.after(&items[limit - 1].record.id));
            items.truncate(limit);
            let space = reader.space();
            Ok(Reviewed {
                space_id: space.id.clone(),
                retrieval_generation: space.retrieval_generation,
                items,
                next_cursor,
            })
        })
    }
}

/// The first `limit` records of this kind whose ids come after `after`.
fn items_after(reader: &SpaceReader, kind: ReviewKind, mut after: String, limit: usize) -> Result<Vec<ReviewItem>> {
    let wants_stale = matches!(kind, ReviewKind::All | ReviewKind::Stale);
    let wants_competing = matches!(kind, ReviewKind::All | ReviewKind::Competing);
    let wants_pending = matches!(kind, ReviewKind::All | ReviewKind::Pending);
    let mut items = Vec::new();
    loop {
        let page = reader.review_candidates([wants_stale, wants_competing, wants_pending], &after, PAGE)?;
        let Some(last) = page.last() else { return Ok(items) };
        after.clone_from(&last.id);
        for record in page {
            let item = examine(reader, record)?;
            let is_stale = item.record.freshness == Freshness::Stale;
            let is_competing = !item.competing_records.is_empty();
            let is_pending =
                item.resolution.as_ref().is_some_and(|standing| standing.status == ResolutionStatus::Pending);
            if (wants_stale && is_stale) || (wants_competing && is_competing) || (wants_pending && is_pending) {
                items.push(item);
            }
            if items.len() == limit {
                return Ok(items);
            }
        }
    }
}

fn review_premise(reader: &SpaceReader, id: &str, pinned_version: Option<i64>) -> Result<PremiseReview> {
    let premise = reader.record(id)?.filter(|premise| premise.retraction.is_none());
    let current_version = premise.as_ref().map(|premise| premise.current.version);
    let state = match (premise, pinned_version) {
        (None, _) => "missing",
        (Some(_), None) => "unbound",
        (Some(premise), Some(pinned)) if reader.has_changed_since(&premise, pinned)? => "changed",
        (Some(premise), _) if premise.stale.is_some() || premise.marks.is_defeated => "stale",
        _ => "current",
    };
    Ok(PremiseReview { id: id.to_owned(), pinned_version, current_version, state: state.into() })
}

fn examine(reader: &SpaceReader, record: StoredRecord) -> Result<ReviewItem> {
    let said = record.statement();
    let resolution = reader.standing(&record)?;
    let mut premises = Vec::new();
    for id in said.depends_on() {
        premises.push(review_premise(reader, id, said.dependency_versions.get(id).copied())?);
    }
    let mut competing_records = competitors(reader, &record, resolution.as_ref())?;
    let competing_truncated = competing_records.len() > MOST_COMPETING;
    competing_records.truncate(MOST_COMPETING);
    Ok(ReviewItem {
        record: record.view(&reader.space().id),
        premises,
        competing_records,
        competing_truncated,
        resolution,
    })
}

/// Stops once it has more than it can report.
fn competitors(reader: &SpaceReader, record: &StoredRecord, standing: Option<&Standing>) -> Result<Vec<Record>> {
    let mut found = Vec::new();
    let mut after = String::new();
    let Some(claim) = &record.statement().claim else { return Ok(found) };
    if are_settled(standing, None) || reader.is_superseded(&record.id)? {
        return Ok(found);
    }
    while found.len() <= MOST_COMPETING {
        let subject = Some(claim.subject.as_str());
        let predicate = Some(claim.predicate.as_str());
        let filter =
            RecordFilter { subject, predicate, include_stale: true, after_id: Some(&after), ..RecordFilter::default() };
        let page = reader.find_records(&filter, PAGE)?;
        let last = page.get(PAGE - 1).map(|last| last.id.clone());
        for rival in page.into_iter().filter(|rival| disagree(record.statement(), rival.statement())) {
            if found.len() <= MOST_COMPETING
                && !are_settled(standing, reader.standing(&rival)?.as_ref())
                && !reader.is_superseded(&rival.id)?
            {
                found.push(rival.view(&reader.space().id));
            }
        }
        let Some(last) = last else { break };
        after = last;
    }
    Ok(found)
}
