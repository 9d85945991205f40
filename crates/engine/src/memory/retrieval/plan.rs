//! Plans: the default one, and turning a step into a read.

use keepsake_model::rules::Lookup;
use keepsake_model::{Code, Error, Millis, Record, Result, check, json};
use keepsake_search::{Filter, keywords};
use serde_json::{Value, json};

use super::candidates::{Candidate, WindowPolicy};
use super::finder::{Finder, SearchHits};
use super::{Retrieve, Search, SourceSearch, Step, StepOperation};
use crate::memory::claims::{Join, Query, Walk};
use crate::support::parse::parse;

const PLAN_WORDS: usize = 16;
/// The most that a caller's step may return. Where `max_results` is larger, the default plan widens to match.
pub(super) const NARROW_RESULTS: usize = 20;

pub(super) struct StepHits {
    /// A join's hit has several witnesses; the others have one candidate each.
    pub hits: Vec<Vec<Candidate>>,
    pub truncated: bool,
}

pub(super) fn default_steps(task: &str, max_results: usize) -> Vec<Step> {
    let query = keywords(task).into_iter().take(PLAN_WORDS).collect::<Vec<_>>().join(" ");
    let limit = if max_results > NARROW_RESULTS { max_results } else { 10 };
    let step = |operation, input: Value| Step { operation, input: input.as_object().cloned().unwrap_or_default() };
    vec![
        step(StepOperation::SourceSearch, json!({"query": query, "match": "all", "limit": limit})),
        step(StepOperation::Search, json!({"query": query, "limit": limit})),
    ]
}

impl Step {
    /// Checks a caller's step, and gives it its default limit.
    pub(super) fn checked(&self, valid_at: Millis) -> Result<Step> {
        let allowed: &[&str] = match self.operation {
            StepOperation::SourceSearch => &["query", "match", "session_id", "expansion"],
            StepOperation::Search => &["query", "subject", "include_stale", "expansion", "mode"],
            StepOperation::Query => &["subject", "predicate", "object", "type", "tier", "include_stale"],
            StepOperation::Graph => &["subject", "predicates", "direction", "max_depth", "include_stale"],
            StepOperation::Join => &["patterns", "select"],
        };
        let fault = |message: String| Err(Error::new(Code::InvalidPlan, message));
        let is_allowed = |field: &str| allowed.contains(&field) || matches!(field, "limit" | "valid_at");
        if let Some(field) = self.input.keys().find(|field| !is_allowed(field)) {
            return fault(format!("a {} step cannot have {}", self.name(), check::preview(field, 64)));
        }
        if self.input.get("valid_at").is_some_and(|own| own.as_i64() != Some(valid_at)) {
            return fault("a step's valid_at differs from the retrieval's".into());
        }
        let mut step = self.clone();
        let limit = step.input.entry("limit").or_insert(5.into()).as_u64().and_then(|limit| limit.try_into().ok());
        check::number("a step's limit", limit, 1..=NARROW_RESULTS, 0)?;
        Ok(step)
    }

    /// The step with the retrieval's own time and expansion.
    pub(super) fn within(mut self, request: &Retrieve, valid_at: Millis) -> Step {
        match (self.operation, &request.expansion) {
            (StepOperation::SourceSearch | StepOperation::Search, None) => {}
            (StepOperation::SourceSearch | StepOperation::Search, Some(expansion)) => {
                self.input.insert("expansion".into(), json::value(expansion));
            }
            _ => {
                self.input.insert("valid_at".into(), valid_at.into());
            }
        }
        self
    }

    pub(super) fn name(&self) -> String {
        json::value(&self.operation).as_str().unwrap_or_default().to_owned()
    }

    pub(super) fn limit(&self) -> usize {
        self.input.get("limit").and_then(Value::as_u64).map_or(0, |limit| limit as usize)
    }

    /// Each hit's candidates, and whether there were more than `limit` hits.
    pub(super) fn read(
        &self,
        finder: &Finder,
        within: &Filter,
        windows: WindowPolicy,
        limit: usize,
    ) -> Result<StepHits> {
        let mut input = self.input.clone();
        input.insert("limit".into(), limit.max(1).into());
        let input = Value::Object(input);
        let reader = finder.reader;
        let space_id = &reader.space().id;
        let of_text = |findings: SearchHits| StepHits {
            truncated: findings.truncated,
            hits: findings.found.into_iter().map(|found| vec![windows.candidate(found, space_id)]).collect(),
        };
        let record = |record: Record| Candidate::Record { record: Box::new(record), why: None };
        let mut hits = match self.operation {
            StepOperation::SourceSearch => of_text(parse::<SourceSearch>(input)?.find(finder, within, false)?),
            StepOperation::Search => of_text(parse::<Search>(input)?.find(finder, within)?),
            StepOperation::Query => {
                let page = parse::<Query>(input)?.read(reader)?;
                StepHits {
                    truncated: page.next_cursor.is_some(),
                    hits: page.results.into_iter().map(|r| vec![record(r)]).collect(),
                }
            }
            StepOperation::Graph => {
                let walk = parse::<Walk>(input)?.read(reader)?;
                StepHits {
                    truncated: walk.truncated,
                    hits: walk.edges.into_iter().map(|edge| vec![record(edge.record)]).collect(),
                }
            }
            StepOperation::Join => {
                let joined = parse::<Join>(input)?.read(reader)?;
                let witness = |id: &str| Ok(record(reader.existing_record(id)?.view(space_id)));
                let hits = joined.results.iter().map(|found| found.witnesses.iter().map(|w| witness(&w.id)).collect());
                StepHits { truncated: joined.truncated, hits: hits.collect::<Result<_>>()? }
            }
        };
        // A step with no room is still read, so that bad input fails and `truncated` is true only if it matched.
        hits.truncated |= hits.hits.len() > limit;
        hits.hits.truncate(limit);
        Ok(hits)
    }
}
