//! Reading, approving and rejecting proposals.

use keepsake_model::learning::MemoryOperation;
use keepsake_model::rules::{self, Lookup};
use keepsake_model::{Code, Error, Proposal, ProposalState, ProposedChange, Result, StoredRecord, check};
use keepsake_store::{SpaceReader, SpaceWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::conflicts::reinstate;
use crate::memory::records::{RecordInput, create, revise, version_of};
use crate::support::diff::diff;
use crate::support::prefixes::complete;

/// Lists proposals, oldest first, each with its diffs and its evidence.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Proposals {
    /// By default those that wait, quarantined or not.
    pub state: Option<ProposalState>,
    /// From 1 to 1000. Default 100.
    #[schemars(range(min = 1, max = 1000))]
    pub limit: Option<usize>,
    /// An earlier reply's `next_cursor`.
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ProposalList {
    pub proposals: Vec<ProposalView>,
    /// How many wait in all.
    pub waiting: usize,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("required" = [
    "id", "kind", "state", "reason", "changes", "citations", "quarantine_reasons", "created_at", "diffs", "outdated",
]))]
#[non_exhaustive]
pub struct ProposalView {
    #[serde(flatten)]
    pub proposal: Proposal,
    /// A unified diff for each change.
    pub diffs: Vec<String>,
    /// A target has changed since it was planned, so it cannot be approved.
    pub outdated: bool,
}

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

/// What the target said when the change was planned.
fn planned_content(reader: &SpaceReader, change: &ProposedChange) -> Result<Option<String>> {
    if let Some(id) = &change.target_id
        && let Some(record) = reader.record(id)?
        && let Some(version) = change.target_version
    {
        return Ok(version_of(reader, record, Some(version)).ok().map(|record| record.content));
    }
    Ok(None)
}

fn view(reader: &SpaceReader, proposal: Proposal) -> Result<ProposalView> {
    let mut diffs = Vec::new();
    let mut outdated = false;
    let lines = |text: Option<String>| text.map(|text| format!("{}\n", text.trim_end())).unwrap_or_default();
    for change in &proposal.changes {
        match planned_target(reader, change) {
            Err(error) if error.code() == Code::ProposalOutdated => outdated = proposal.is_waiting(),
            Err(error) => return Err(error),
            Ok(_) => {}
        }
        let before = planned_content(reader, change)?;
        diffs.push(diff(&lines(before), &lines(change.content.clone())));
    }
    Ok(ProposalView { proposal, diffs, outdated })
}

impl Perform for Proposals {
    type Output = ProposalList;

    fn perform(self, context: &Context) -> Result<ProposalList> {
        let limit = check::number("limit", self.limit, 1..=1000, 100)?;
        context.read(|reader| {
            let found = reader.proposals(self.state, self.cursor.as_deref().unwrap_or_default(), limit + 1)?;
            Ok(ProposalList {
                next_cursor: (found.len() > limit).then(|| found[limit - 1].id.clone()),
                proposals: found.into_iter().take(limit).map(|one| view(reader, one)).collect::<Result<_>>()?,
                waiting: reader.count_waiting_proposals()?,
            })
        })
    }
}

/// Makes a proposal's changes, all or none. It fails if a target has changed since they were planned.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Approve {
    pub id: String,
    /// Approve it although it is quarantined.
    #[serde(default)]
    pub force: bool,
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
    source_ids.dedup();
    let session_id = match source_ids.first() {
        Some(id) => writer.source(id)?.and_then(|source| source.session_id),
        None => None,
    };
    for change in &mut proposal.changes {
        let reason = Some(change.reason.clone().unwrap_or_else(|| proposal.reason.clone()));
        let input = RecordInput {
            source_ids: Some(source_ids.clone()),
            file_pins: (!change.file_pins.is_empty()).then(|| change.file_pins.clone()),
            reason: reason.clone(),
            ..RecordInput::text(change.content.clone().unwrap_or_default())
        };
        match (planned_target(writer, change)?, change.operation) {
            (Some(record), MemoryOperation::Delete) => {
                writer.apply(rules::retract(&**writer, record, reason, writer.stamp())?)?
            }
            (Some(record), _) => {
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
