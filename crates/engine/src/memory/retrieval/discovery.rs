//! Finding a retrieval's candidates: by one ranking, or by running a plan's steps.

use keepsake_model::selection::Selection;
use keepsake_model::{Freshness, Record, Result, json};
use keepsake_search::{Filter, Matching, Question};
use serde_json::{Value, json};

use super::candidates::{Candidate, WindowPolicy};
use super::conversation::ConversationContext;
use super::finder::{Finder, TextQuery};
use super::plan::{NARROW_RESULTS, StepHits};
use super::{Budget, Diagnostics, DiscoveryBudget, Retrieve, Step, StepOperation, Trace};

pub(super) const DISCOVERY_BYTES: usize = 128 * 1024;

pub(super) struct Discovery<'a> {
    finder: &'a Finder<'a>,
    request: &'a Retrieve,
    filter: Filter<'a>,
    selection: Selection,
    budget: Budget,
    windows: WindowPolicy,
    pub trace: Vec<Trace>,
    pub diagnostics: Diagnostics,
}

impl<'a> Discovery<'a> {
    pub fn new(finder: &'a Finder, request: &'a Retrieve, budget: Budget, filter: Filter<'a>) -> Self {
        let selection = request.selection.unwrap_or_default();
        let windows = WindowPolicy { bytes: budget.source_bytes, by_passage: selection == Selection::Relevance };
        Self {
            finder,
            request,
            filter,
            selection,
            budget,
            windows,
            trace: Vec::new(),
            diagnostics: Diagnostics::default(),
        }
    }

    pub fn allowance(&self) -> DiscoveryBudget {
        let wanted = self.budget.max_results;
        let max_results = match self.selection {
            Selection::SourcesFirst => 2 * wanted,
            _ if wanted > NARROW_RESULTS => 100.max(2 * wanted),
            _ => 100,
        };
        DiscoveryBudget { max_results, max_bytes: DISCOVERY_BYTES }
    }

    fn note(&mut self, operation: &str, input: Value, returned: usize, truncated: bool, reason: &str) {
        self.diagnostics.discovery_truncated |= truncated;
        self.trace.push(Trace { operation: operation.into(), input, returned, truncated, reason: reason.into() });
    }

    /// Records and passages in one order. With a principal, turns also say what it may see of their conversations.
    pub fn rank(&mut self, principal: Option<&str>) -> Result<Vec<Candidate>> {
        let task = &self.request.task;
        let alternatives =
            &self.request.expansion.as_ref().map(|expansion| expansion.alternatives(task)).unwrap_or_default();
        // A few spares stand in for windows that merge and records that do not fit.
        let limit = self.budget.max_results + 4;
        let matching = if self.request.only_clear == Some(true) { Matching::Clear } else { Matching::Related };
        let findings = self.finder.find(&TextQuery {
            alternatives,
            matching,
            drops_copies: true,
            follows_conversations: principal.is_some() && matching != Matching::Clear,
            ..TextQuery::new(task, self.filter.clone(), limit)
        })?;
        self.note("rank", json!({"query": task, "limit": limit}), findings.found.len(), findings.truncated, "planned");
        self.diagnostics.filtered_records = findings.out_of_date;
        let space_id = &self.finder.reader.space().id;
        let mut candidates = Vec::with_capacity(findings.found.len());
        for found in findings.found {
            let context = match principal {
                Some(principal) => ConversationContext::of(self.finder, &found, principal, matching)?,
                None => ConversationContext::default(),
            };
            let mut candidate = self.windows.candidate(found, space_id);
            if let Candidate::Window { conversation, .. } = &mut candidate {
                **conversation = context;
            }
            candidates.push(candidate);
        }
        Ok(self.windows.merge(candidates))
    }

    /// Windows, then records, each in the order found; under `relevance`, each step's best first.
    pub fn run(&mut self, steps: &[Step]) -> Result<Vec<Candidate>> {
        let mut left = self.allowance();
        let per_step = left.max_results / if self.selection == Selection::SourcesFirst { 1 } else { steps.len() };
        let mut found = Vec::new();
        let mut sparse = None;
        for step in steps {
            let hits = self.read(step, step.limit().min(per_step), &mut left, "planned")?;
            let wanted = self.budget.max_results.min(step.limit());
            if sparse.is_none() && !hits.truncated && hits.hits.len() < wanted && can_broaden(step) {
                sparse = Some((step.clone(), hits.hits.is_empty()));
            }
            found.extend(hits.hits.into_iter().enumerate());
        }
        if let Some((mut step, was_empty)) = sparse
            && self.request.broaden != Some(false)
        {
            step.input.insert("match".into(), "any".into());
            let reason = if was_empty { "empty_source_search" } else { "sparse_source_search" };
            let hits = self.read(&step, step.limit(), &mut self.allowance(), reason)?;
            self.diagnostics.broadened = true;
            found.extend(hits.hits.into_iter().enumerate());
        }

        if self.selection == Selection::Relevance {
            found.sort_by_key(|(rank, _)| *rank);
        }
        let mut candidates = self.windows.merge(found.into_iter().flat_map(|(_, hit)| hit).collect());
        if self.selection != Selection::Relevance {
            candidates.sort_by_key(|candidate| matches!(candidate, Candidate::Record { .. }));
        }
        self.retain_within_budget(&mut candidates);
        Ok(candidates)
    }

    /// Drops the records that the request filters out, and the windows that there is no room for.
    fn retain_within_budget(&mut self, candidates: &mut Vec<Candidate>) {
        let window_bytes =
            if self.selection == Selection::SourcesFirst { DISCOVERY_BYTES } else { DISCOVERY_BYTES / 2 };
        let mut room = DiscoveryBudget { max_results: 2 * self.budget.max_results, max_bytes: window_bytes };
        candidates.retain(|candidate| match candidate {
            Candidate::Record { record, .. } => self.keeps_record(record),
            Candidate::Window { item, span, .. } => {
                let fits = room.take(span.len());
                if fits {
                    let input = json!({"id": item.id(), "start": span.start, "end": span.end});
                    self.note("source_range", input, 1, false, "read_original");
                }
                self.diagnostics.discovery_truncated |= !fits;
                fits
            }
        });
    }

    fn read(&mut self, step: &Step, limit: usize, left: &mut DiscoveryBudget, reason: &str) -> Result<StepHits> {
        let mut hits = step.read(self.finder, &self.filter, self.windows, limit.min(left.max_results))?;
        let size = |candidate: &Candidate| match candidate {
            Candidate::Record { record, .. } => json::size(record),
            Candidate::Window { span, .. } => span.len().min(512),
        };
        let returned = hits.hits.len();
        hits.hits.retain(|hit| left.take(hit.iter().map(size).sum()));
        hits.truncated |= hits.hits.len() < returned;
        self.note(&step.name(), step.input.clone().into(), hits.hits.len(), hits.truncated, reason);
        Ok(hits)
    }

    fn keeps_record(&mut self, record: &Record) -> bool {
        let Filter { session, author, kind, since, until, valid_at, .. } = self.filter;
        let same = |wanted: &str, value: Option<&str>| {
            value.is_some_and(|value| value.to_lowercase() == wanted.to_lowercase())
        };
        let is_wanted = session.is_none_or(|session| record.session_id.as_deref() == Some(session))
            && author.is_none_or(|author| same(author, record.author.as_deref()))
            && kind.is_none_or(|kind| same(kind, Some(&record.kind)))
            && since.is_none_or(|since| since <= record.created_at)
            && until.is_none_or(|until| record.created_at < until)
            && self.filter.among.is_none_or(|among| {
                let positions = self.finder.reader.positions_of(&record.id).unwrap_or_default();
                positions.iter().any(|position| among.positions.contains(position))
                    || record.session_id.as_ref().is_some_and(|session| among.sessions.contains(session))
            });
        let is_current = record.freshness == Freshness::Current && valid_at.is_none_or(|time| record.holds_at(time));
        self.diagnostics.filtered_records += usize::from(is_wanted && !is_current);
        is_wanted && is_current
    }
}

impl DiscoveryBudget {
    /// Spends one result of `bytes`, if there is room.
    pub(super) fn take(&mut self, bytes: usize) -> bool {
        let fits = self.max_results > 0 && bytes <= self.max_bytes;
        if fits {
            self.max_results -= 1;
            self.max_bytes -= bytes;
        }
        fits
    }
}

fn can_broaden(step: &Step) -> bool {
    let text = |field: &str| step.input.get(field).and_then(Value::as_str);
    step.operation == StepOperation::SourceSearch
        && text("match").is_none_or(|mode| mode == "all")
        && Question::new(text("query").unwrap_or_default()).words().len() > 1
}
