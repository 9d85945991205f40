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
        let (limit, kind) = (check::number("limit", self.limit, 1..=100, 20)?, self.kind.unwrap_or_default());
        let wanted = [ReviewKind::Stale, ReviewKind::Competing, ReviewKind::Pending]
            .map(|one| kind == one || kind == ReviewKind::All);
        context.read(|reader| {
            let cursors = Cursors::new(reader, &("review", kind));
            let mut after = self.cursor.as_deref().map_or(Ok(""), |cursor| cursors.read(cursor))?.to_owned();
            let mut items: Vec<ReviewItem> = Vec::new();
            'pages: loop {
                let page = reader.review_candidates(wanted, &after, PAGE)?;
                let Some(last) = page.last() else { break };
                after.clone_from(&last.id);
                for record in page {
                    let item = examine(reader, record)?;
                    let is_pending =
                        item.resolution.as_ref().is_some_and(|standing| standing.status == ResolutionStatus::Pending);
                    let applies =
                        [item.record.freshness == Freshness::Stale, !item.competing_records.is_empty(), is_pending];
                    items
                        .extend(wanted.iter().zip(applies).any(|(wanted, applies)| *wanted && applies).then_some(item));
                    if items.len() > limit {
                        break 'pages;
                    }
                }
            }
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

fn examine(reader: &SpaceReader, record: StoredRecord) -> Result<ReviewItem> {
    let (said, resolution) = (record.statement(), reader.standing(&record)?);
    let premises = said.depends_on().iter().map(|id| {
        let premise = reader.record(id)?.filter(|premise| premise.retraction.is_none());
        let (pinned_version, current_version) =
            (said.dependency_versions.get(id).copied(), premise.as_ref().map(|p| p.current.version));
        let state = match premise {
            None => "missing",
            Some(_) if pinned_version.is_none() => "unbound",
            Some(premise) if reader.has_changed_since(&premise, pinned_version.unwrap_or(0))? => "changed",
            Some(premise) if premise.stale.is_some() || premise.marks.is_defeated => "stale",
            Some(_) => "current",
        };
        Ok(PremiseReview { id: id.clone(), pinned_version, current_version, state: state.into() })
    });
    let premises = premises.collect::<Result<_>>()?;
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
    let (mut found, mut after) = (Vec::new(), String::new());
    let Some(claim) = record.statement().claim.as_ref().filter(|_| !are_settled(standing, None)) else {
        return Ok(found);
    };
    if reader.is_superseded(&record.id)? {
        return Ok(found);
    }
    while found.len() <= MOST_COMPETING {
        let (subject, predicate) = (Some(claim.subject.as_str()), Some(claim.predicate.as_str()));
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
