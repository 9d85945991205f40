//! The part of `retrieve` that needs the store: finding the candidates that its evidence is chosen from.

use jiff::ZonedDateTime;
use keepsake_model::selection::Selection;
use keepsake_model::time::zoned;
use keepsake_model::{Evidence, Millis, Result, json};
use keepsake_search::{Filter, keywords};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::about_file::items_about;
use super::across::{interleave, strength};
use super::discovery::{DISCOVERY_BYTES, Discovery};
use super::finder::Finder;
use super::zone::CallerZone;
use super::{Budget, Conflict, Diagnostics, DiscoveryBudget, Retrieve, Searched, Step, Trace, candidates, plan};
use crate::core::context::Context;
use crate::core::derived::QueryEmbedding;
use crate::core::operation::Perform;
use crate::core::place::{FileJudge, global_notes, likely_sibling, path_in_project};
use crate::documents::DocumentReach;

/// What discovery found, before selection.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Gathered {
    pub space_id: String,
    pub generation: i64,
    pub retrieval_generation: i64,
    pub valid_at: Millis,
    pub planner: String,
    pub steps: Vec<Step>,
    pub allowance: DiscoveryBudget,
    pub candidates: Vec<Evidence>,
    /// Each candidate's, which evidence does not carry in its JSON.
    pub strengths: Vec<f32>,
    pub known_conflicts: Vec<Conflict>,
    pub trace: Vec<Trace>,
    pub diagnostics: Diagnostics,
    pub degraded: Vec<String>,
    /// None if the request leaves documents out.
    pub documents: Option<DocumentReach>,
}

impl Gathered {
    /// Ranks more candidates among these.
    pub(super) fn merge(&mut self, more: Vec<Evidence>) {
        let own = self.candidates.drain(..).zip(self.strengths.drain(..)).collect();
        let more = more.into_iter().map(|evidence| {
            let strength = strength(&evidence);
            (evidence, strength)
        });
        let merged = interleave(vec![own, more.collect()], |(_, strength)| *strength);
        for (evidence, strength) in merged {
            self.candidates.push(evidence);
            self.strengths.push(strength);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// One list for the caller. It adds global notes and other turns of each conversation, and documents may join it.
    Ranking,
    /// What a plan finds in the space, for the caller.
    Plan,
    /// The same, for a result that is kept where others may read it. It quotes none of the caller's files.
    Keeping,
}

/// Finds a retrieval's candidates in the space and in the caller's global notes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct GatherCandidates {
    pub retrieval: Retrieve,
    pub zone: CallerZone,
}

impl Perform for GatherCandidates {
    type Output = Gathered;

    fn perform(self, context: &Context) -> Result<Gathered> {
        let request = self.retrieval;
        let now = zoned(context.engine.now(), self.zone.resolve());
        let mut gathered = request.gather(context, &now, request.purpose())?;
        // What is said unasked has no use for advice.
        if request.only_clear != Some(true) {
            gathered.diagnostics.searched.sibling = likely_sibling(context)?;
        }
        Ok(gathered)
    }
}

impl Retrieve {
    fn purpose(&self) -> Purpose {
        if self.is_one_ranking() { Purpose::Ranking } else { Purpose::Plan }
    }

    fn is_one_ranking(&self) -> bool {
        self.selection == Some(Selection::Relevance) && self.steps.is_none()
    }

    pub(super) fn embedding(&self, context: &Context) -> QueryEmbedding {
        if self.is_one_ranking() && self.only_clear != Some(true) {
            QueryEmbedding::new(context.engine, &self.task)
        } else {
            QueryEmbedding::default()
        }
    }

    pub(super) fn gather(&self, context: &Context, now: &ZonedDateTime, purpose: Purpose) -> Result<Gathered> {
        let budget = self.check()?;
        let valid_at = self.valid_at.unwrap_or_else(|| context.engine.now());
        let embedding = self.embedding(context);
        let in_space = |finder: &Finder| self.gather_in(context, finder, budget, valid_at, purpose);
        let mut global = None;
        let mut gathered = Finder::open(context, &embedding, now, |finder| {
            let mut gathered = in_space(finder)?;
            if purpose == Purpose::Ranking {
                global = global_notes(context, finder.reader)?;
                if !self.is_filtered() {
                    gathered.documents = Some(DocumentReach::of(context, finder.reader)?);
                }
            }
            Ok(gathered)
        })?;
        if let Some(global) = global {
            let more = Finder::open(&Context::new(&global), &embedding, now, in_space)?;
            gathered.merge(more.candidates);
            gathered.diagnostics.searched.units += more.diagnostics.searched.units;
            gathered.diagnostics.filtered_records += more.diagnostics.filtered_records;
        }
        gathered.degraded = embedding.degraded();
        Ok(gathered)
    }

    /// Runs on an empty space, which finds every fault in the options, those inside steps too.
    pub(crate) fn check_by_dry_run(&self, context: &Context) -> Result<()> {
        let budget = self.check()?;
        let now = context.engine.now();
        self.now(context)?;
        let transaction = context.engine.store.read()?;
        let nowhere = transaction.reader(Default::default());
        let nothing = Default::default();
        let finder = Finder::new(&nowhere, &nothing, now);
        self.gather_in(context, &finder, budget, self.valid_at.unwrap_or(now), Purpose::Keeping)?;
        Ok(())
    }

    fn steps_to_run(&self, budget: Budget, valid_at: Millis) -> Result<(&'static str, Vec<Step>)> {
        let (planner, steps) = match &self.steps {
            Some(steps) => ("caller", steps.iter().map(|step| step.checked(valid_at)).collect::<Result<_>>()?),
            None if self.selection == Some(Selection::Relevance) => ("relevance-v1", Vec::new()),
            None => ("deterministic-keywords-v1", plan::default_steps(&self.task, budget.max_results)),
        };
        Ok((planner, steps.into_iter().map(|step| step.within(self, valid_at)).collect()))
    }

    fn gather_in(
        &self,
        context: &Context,
        finder: &Finder,
        budget: Budget,
        valid_at: Millis,
        purpose: Purpose,
    ) -> Result<Gathered> {
        let (planner, steps) = self.steps_to_run(budget, valid_at)?;
        let judge = &FileJudge::new(context, finder.reader);
        let among = match &self.file {
            Some(file) => Some(items_about(finder.reader, judge, &path_in_project(context, file)?)?),
            None => None,
        };
        let filter = Filter { among: among.as_ref(), ..self.filter(valid_at) };
        let mut discovery = Discovery::new(finder, self, budget, filter);
        let follower = (purpose == Purpose::Ranking).then_some(context.principal.as_str());
        let mut found = if steps.is_empty() { discovery.rank(follower)? } else { discovery.run(&steps)? };
        if self.steps.is_none() && self.valid_at.is_none() && self.until.is_none() {
            candidates::drop_overtaken_turns(finder.reader, &mut found)?;
        }
        let allowance = discovery.allowance();
        let Discovery { trace, mut diagnostics, .. } = discovery;

        let known_conflicts = candidates::conflicts(&found);
        let explained_at = (self.selection == Some(Selection::Relevance)).then_some(valid_at);
        let mut room = DiscoveryBudget { max_results: found.len(), max_bytes: DISCOVERY_BYTES };
        let mut candidates = Vec::with_capacity(found.len());
        for candidate in found {
            if let Some(evidence) = candidate.into_evidence(finder, judge, explained_at)?
                && room.take(json::size(&evidence) + 1)
            {
                candidates.push(evidence);
            }
        }
        diagnostics.discovery_truncated |= room.max_results > 0;
        if purpose != Purpose::Keeping {
            judge.summarise(&mut candidates);
        }

        let space = finder.reader.space();
        let words = keywords(&self.task).into_iter().take(32).map(str::to_owned).collect();
        diagnostics.searched =
            Searched { space: space.name.clone(), units: finder.corpus.units(), words, sibling: None };
        Ok(Gathered {
            space_id: space.id.clone(),
            generation: space.generation,
            retrieval_generation: space.retrieval_generation,
            valid_at,
            planner: planner.into(),
            steps,
            allowance,
            strengths: candidates.iter().map(strength).collect(),
            candidates,
            known_conflicts,
            trace,
            diagnostics,
            degraded: Vec::new(),
            documents: None,
        })
    }
}
