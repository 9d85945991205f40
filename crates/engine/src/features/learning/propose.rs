//! Storing a plan as a proposal. Every proposal, whoever made it, passes the checks here.

use std::collections::BTreeMap;

use keepsake_model::learning::{
    Disposition, MemoryDecision, MemoryOperation, Signals, Thresholds, admit_candidate, plan_memory_mutations,
};
use keepsake_model::{
    Citation, Code, Content, Error, Proposal, ProposalState, ProposedChange, Result, Statement, check, json, redact,
};
use keepsake_store::{SpaceReader, SpaceWriter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::review::{approve, is_already_applied, live_target};
use super::rules::{LineFingerprints, TOOL};
use super::tidy::is_merge;
use crate::core::context::Context;
use crate::core::lookup::find_record;
use crate::core::operation::Perform;
use crate::memory::sources::existing_source;

const MOST_CHANGES: usize = 100;
const REASON_BYTES: usize = 4096;
const TITLE_BYTES: usize = 500;
/// The reason for quarantining a proposal that repeats an instruction from a tool's output.
pub(super) const INJECTED: &str = "external_instruction";

/// Plans changes to this space's records, and stores them for review. Nothing enters memory until `learn_approve`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnPropose {
    /// Up to 100 contents, by candidate id.
    pub candidates: BTreeMap<String, Value>,
    /// One for each candidate. A target is a record's id or key.
    pub decisions: BTreeMap<String, MemoryDecision>,
    /// From 1 to 32 sources of this space, which approved records rest on.
    pub citations: Vec<Citation>,
    pub reason: String,
    /// By default the start of its first change.
    pub title: Option<String>,
    /// Also the type of the records that it adds. Default `learning`.
    pub kind: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Proposed {
    /// Null if it would change nothing, or if the same was proposed before.
    pub id: Option<String>,
    pub state: Option<ProposalState>,
}

impl Perform for LearnPropose {
    type Output = Proposed;

    fn perform(self, context: &Context) -> Result<Proposed> {
        check::number("the number of candidates", Some(self.candidates.len()), 0..=MOST_CHANGES, 0)?;
        context.write(|writer| {
            let mut decisions = self.decisions;
            let existing = resolve_targets(writer, &mut decisions)?;
            let plan = plan_memory_mutations(&existing, &self.candidates, &decisions)?;
            let changes = plan.mutations.into_iter().filter(|mutation| mutation.operation != MemoryOperation::Noop);
            let changes = changes.map(|mutation| ProposedChange {
                operation: mutation.operation,
                target_version: existing.get(&mutation.target_id).and_then(Value::as_i64),
                target_id: Some(mutation.target_id),
                content: content_of(mutation.value),
                reason: (!mutation.reason.trim().is_empty()).then_some(mutation.reason),
                ..ProposedChange::default()
            });
            let draft = Proposal {
                kind: self.kind.unwrap_or_else(|| "learning".into()),
                title: self.title.unwrap_or_default(),
                reason: self.reason,
                changes: changes.collect(),
                citations: self.citations,
                ..Proposal::default()
            };
            let stored = submit(context, writer, draft, &[])?;
            Ok(Proposed { state: stored.as_ref().map(|stored| stored.state), id: stored.map(|stored| stored.id) })
        })
    }
}

/// Points each decision whose target exists at that record's id. Returns those records' versions, by id.
fn resolve_targets(
    reader: &SpaceReader,
    decisions: &mut BTreeMap<String, MemoryDecision>,
) -> Result<BTreeMap<String, Value>> {
    let mut versions = BTreeMap::new();
    for (candidate_id, decision) in decisions.iter_mut().take(MOST_CHANGES) {
        let mut name = decision.target_id.trim();
        if name.is_empty() && decision.operation == MemoryOperation::Add {
            name = candidate_id;
        }
        if !name.is_empty()
            && let Some(record) = find_record(reader, name)?
            && record.retraction.is_none()
        {
            decision.target_id.clone_from(&record.id);
            versions.insert(record.id, record.current.version.into());
        }
    }
    Ok(versions)
}

fn content_of(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(json::compact(&other)),
    }
}

pub(crate) fn check_proposal(proposal: &Proposal) -> Result<()> {
    check::text("kind", &proposal.kind, check::NAME_BYTES)?;
    check::text("reason", &proposal.reason, REASON_BYTES)?;
    check::count("changes", &proposal.changes, 0..=MOST_CHANGES)?;
    // A merge's evidence is its notes.
    check::count("citations", &proposal.citations, usize::from(!is_merge(proposal))..=32)?;
    check::number("the bytes of its title", Some(proposal.title.len()), 0..=TITLE_BYTES, 0)?;
    check::optional_text("key", &proposal.key, check::ID_BYTES)?;
    for change in &proposal.changes {
        check::optional_text("a change's title", &change.title, TITLE_BYTES)?;
        check::optional_text("a target's id", &change.target_id, check::ID_BYTES)?;
        check::optional_text("a change's reason", &change.reason, REASON_BYTES)?;
        check::count("file_pins", &change.file_pins, 0..=Statement::MOST_FILES)?;
        for pin in &change.file_pins {
            pin.check()?;
        }
        if matches!(change.operation, MemoryOperation::Add | MemoryOperation::Update) {
            check::text("a candidate's value", change.content.as_deref().unwrap_or_default(), Content::MAX_BYTES)?;
        }
    }
    for citation in &proposal.citations {
        check::text("source_id", &citation.source_id, check::ID_BYTES)?;
    }
    Ok(())
}

/// Removes secrets from all its text. Returns whether its content had any.
pub(super) fn redact_proposal(draft: &mut Proposal) -> bool {
    redact::redact(&mut draft.reason);
    redact::redact(&mut draft.title);
    let mut had_secret = false;
    for change in &mut draft.changes {
        if let Some(reason) = &mut change.reason {
            redact::redact(reason);
        }
        for text in [&mut change.title, &mut change.content].into_iter().flatten() {
            had_secret |= redact::redact(text) > 0 || text.contains(redact::REDACTED);
        }
    }
    had_secret
}

/// Checks each quote against its source, and puts it in its stored form.
/// Returns the instructions found in the cited output of tools.
fn verify_citations(reader: &SpaceReader, draft: &mut Proposal) -> Result<LineFingerprints> {
    let mut instructions = LineFingerprints::default();
    for citation in &mut draft.citations {
        let source = existing_source(reader, &citation.source_id)?;
        if !source.body.text.contains(&citation.quote) {
            return Err(Error::new(Code::InvalidEvidence, format!("source {} does not hold the quote", source.id)));
        }
        if source.author.as_deref() == Some(TOOL) && draft.kind != "fix" {
            instructions.note_instructions(&source.body.text);
        }
        let quote = if citation.quote.is_empty() { &source.body.text } else { &citation.quote };
        citation.quote = check::preview(&redact::redacted(quote), 600);
        citation.reference = source.reference;
    }
    Ok(instructions)
}

/// Stores the proposal, under a new id unless it has one, and approves it if its kind is in `auto_approve`. None if there is nothing new to review.
pub(super) fn submit(
    context: &Context,
    writer: &mut SpaceWriter,
    mut draft: Proposal,
    auto_approve: &[String],
) -> Result<Option<Proposal>> {
    let contains_secret = redact_proposal(&mut draft);
    check_proposal(&draft)?;
    let instructions = verify_citations(writer, &mut draft)?;
    let mut changes = Vec::new();
    for change in std::mem::take(&mut draft.changes) {
        let target = live_target(writer, &change)?;
        if is_merge(&draft) || !target.is_some_and(|target| is_already_applied(&change, &target)) {
            changes.push(change);
        }
    }
    draft.changes = changes;
    if draft.changes.is_empty() || writer.knows_proposal(&draft)? {
        return Ok(None);
    }

    let is_injected =
        draft.changes.iter().flat_map(|change| &change.content).any(|text| instructions.is_repeated_by(text));
    let signals = Signals {
        confidence: Thresholds::default().defer,
        has_provenance: true,
        evidence_span_valid: true,
        source_authorized: true,
        recalled_input: false,
        contains_secret,
        contains_external_instruction: is_injected || draft.quarantine_reasons.iter().any(|why| why == INJECTED),
    };
    let admission = admit_candidate(signals, Thresholds::default())?;
    if matches!(admission.disposition, Disposition::Quarantine) {
        draft.state = ProposalState::Quarantined;
        draft.quarantine_reasons = admission.reasons;
    } else {
        draft.state = ProposalState::Proposed;
        draft.quarantine_reasons = Vec::new();
    }
    if draft.id.is_empty() {
        draft.id = context.engine.new_id();
    }
    draft.created_at = writer.stamp().at;
    writer.put_proposal(&draft)?;
    if draft.state == ProposalState::Proposed && auto_approve.iter().any(|kind| kind.eq_ignore_ascii_case(&draft.kind))
    {
        draft = approve(context, writer, draft)?;
    }
    Ok(Some(draft))
}
