//! Approving and rejecting proposals.

use std::collections::HashSet;

use keepsake_model::learning::MemoryOperation;
use keepsake_model::rules::{self, Lookup};
use keepsake_model::{Code, Error, Proposal, ProposalState, ProposedChange, Result, StoredRecord, check};
use keepsake_store::{SpaceReader, SpaceWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check_proposal;
use super::tidy::{carry_over, is_merge};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::conflicts::reinstate;
use crate::memory::records::{RecordInput, create, revise};
use crate::support::prefixes::complete;

/// The record that a change names, unless it is missing or retracted.
pub(super) fn live_target(reader: &SpaceReader, change: &ProposedChange) -> Result<Option<StoredRecord>> {
    let Some(id) = &change.target_id else { return Ok(None) };
    Ok(reader.record(id)?.filter(|record| record.retraction.is_none()))
}

pub(super) fn is_already_applied(change: &ProposedChange, target: &StoredRecord) -> bool {
    change.content.as_deref() == Some(&*target.statement().content.text())
}

/// The target, or an error if it is not as it was when the change was planned.
fn planned_target(reader: &SpaceReader, change: &ProposedChange) -> Result<Option<StoredRecord>> {
    let Some(id) = &change.target_id else { return Ok(None) };
    let live = live_target(reader, change)?;
    if live.as_ref().map(|record| record.current.version) != change.target_version {
        return Err(Error::new(Code::ProposalOutdated, format!("record {id} has changed since this was planned")));
    }
    Ok(live)
}

pub(super) fn is_outdated(reader: &SpaceReader, proposal: &Proposal) -> Result<bool> {
    for change in &proposal.changes {
        match planned_target(reader, change) {
            Err(error) if error.code() == Code::ProposalOutdated => return Ok(proposal.is_waiting()),
            other => drop(other?),
        }
    }
    Ok(false)
}

/// Makes a proposal's changes, all or none. It fails if a target has changed since they were planned.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Approve {
    pub id: String,
    /// Approve it although it is quarantined.
    #[serde(default)]
    pub force: bool,
    /// Your own wording for the note that it adds or updates, if it is only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// With `content`, that note's title. By default one that it was to get is replaced by the start of `content`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

impl Approve {
    fn edit(&self, writer: &SpaceWriter, mut proposal: Proposal) -> Result<Proposal> {
        let Some(content) = &self.content else { return Ok(proposal) };
        // Its first wording is not to come back.
        writer.know_forgotten(&proposal.tombstone(), 1)?;
        let mut writes = proposal.changes.iter_mut().filter(|change| change.operation != MemoryOperation::Delete);
        let (Some(change), None) = (writes.next(), writes.next()) else {
            return Err(Error::invalid("only a proposal that adds or updates one note can be edited")
                .with_next("Approve it as it is, and then revise its notes."));
        };
        change.title = self.title.clone().or(change.title.as_ref().map(|_| Proposal::shortened(content)));
        change.content = Some(content.clone());
        proposal.title.clear();
        check_proposal(&proposal)?;
        Ok(proposal)
    }
}

/// Turns a proposal down. The same is not proposed again.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Reject {
    pub id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reviewal {
    pub id: String,
    pub state: ProposalState,
    /// The records that it added, updated or retracted.
    pub record_ids: Vec<String>,
}

/// Giving the same verdict again changes nothing.
fn review(
    context: &Context,
    id: &str,
    verdict: ProposalState,
    decide: impl FnOnce(&mut SpaceWriter, Proposal) -> Result<Proposal>,
) -> Result<Reviewal> {
    check::text("id", id, check::ID_BYTES)?;
    context.write(|writer| {
        let id = &complete(id, writer.proposal_ids_starting_with(id)?)?.unwrap_or_else(|| id.to_owned());
        let missing = || Error::new(Code::ProposalNotFound, format!("no proposal has the id {id}"));
        let Proposal { id, state, changes, .. } = match writer.proposal(id)?.ok_or_else(missing)? {
            proposal if proposal.is_waiting() => decide(writer, proposal)?,
            proposal if proposal.state == verdict => proposal,
            other => return Err(Error::new(Code::ProposalReviewed, format!("it was {}", other.state.as_str()))),
        };
        let record_ids = match state {
            ProposalState::Approved => changes.into_iter().filter_map(|change| change.target_id).collect(),
            _ => Vec::new(),
        };
        Ok(Reviewal { id, state, record_ids })
    })
}

impl Perform for Approve {
    type Output = Reviewal;

    fn perform(self, context: &Context) -> Result<Reviewal> {
        review(context, &self.id, ProposalState::Approved, |writer, proposal| {
            if proposal.state == ProposalState::Quarantined && !self.force {
                let reasons = proposal.quarantine_reasons.join(", ");
                return Err(Error::new(Code::ProposalQuarantined, format!("it is quarantined: {reasons}")));
            }
            let proposal = self.edit(writer, proposal)?;
            approve(context, writer, proposal)
        })
    }
}

impl Perform for Reject {
    type Output = Reviewal;

    fn perform(self, context: &Context) -> Result<Reviewal> {
        review(context, &self.id, ProposalState::Rejected, |writer, proposal| {
            let rejected = Proposal { state: ProposalState::Rejected, ..proposal };
            writer.put_proposal(&rejected)?;
            Ok(rejected)
        })
    }
}

pub(super) fn approve(context: &Context, writer: &mut SpaceWriter, mut proposal: Proposal) -> Result<Proposal> {
    let mut source_ids: Vec<String> = proposal.citations.iter().map(|one| one.source_id.clone()).collect();
    let mut seen = HashSet::new();
    source_ids.retain(|id| seen.insert(id.clone()));
    let absorbed = proposal.changes.last().and_then(|change| change.target_id.clone()).filter(|_| is_merge(&proposal));
    for change in &proposal.changes {
        planned_target(writer, change)?;
    }
    let session_id = match source_ids.first() {
        Some(id) => writer.source(id)?.and_then(|source| source.session_id),
        None => None,
    };
    for change in &mut proposal.changes {
        let reason = Some(change.reason.clone().unwrap_or_else(|| proposal.reason.clone()));
        let input = RecordInput {
            source_ids: Some(source_ids.clone()),
            file_pins: (!change.file_pins.is_empty()).then(|| change.file_pins.clone()),
            title: change.title.clone(),
            reason: reason.clone(),
            ..RecordInput::text(change.content.clone().unwrap_or_default())
        };
        match (planned_target(writer, change)?, change.operation) {
            (Some(record), MemoryOperation::Delete) => {
                writer.apply(rules::retract(&**writer, record, reason, writer.stamp())?)?
            }
            (Some(record), _) => {
                let input = match &absorbed {
                    Some(other) => carry_over(writer, &record.id, other, input)?,
                    // An exact claim would go on saying what the text no longer does.
                    None => RecordInput { claim: Some(None), ..input },
                };
                let record = writer.existing_record(&record.id)?;
                let receipt = revise(writer, record, input)?;
                reinstate(writer, &receipt.id)?;
            }
            (None, _) => {
                let id = change.target_id.get_or_insert_with(|| context.engine.new_id());
                let input = RecordInput { kind: Some(proposal.kind.clone()), session_id: session_id.clone(), ..input };
                create(writer, id, input)?;
            }
        }
    }
    proposal.state = ProposalState::Approved;
    writer.put_proposal(&proposal)?;
    Ok(proposal)
}
