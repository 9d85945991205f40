//! Storing a plan as a proposal. Every proposal, whoever made it, passes the checks here.

use std::collections::BTreeMap;

use keepsake_model::learning::{
    Disposition, MemoryDecision, MemoryOperation, Signals, Thresholds, admit_candidate, plan_memory_mutations,
};
use keepsake_model::rules::Lookup;
use keepsake_model::{
    Citation, Code, Content, Error, FilePin, Proposal, ProposalState, ProposedChange, Result, Statement, check, json,
    redact,
};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::review::approve;
use super::rules::{Echoes, TOOL};
use crate::core::context::Context;
use crate::core::lookup::find_record;
use crate::core::operation::Perform;
use crate::memory::sources::existing_source;

const MOST_CHANGES: usize = 100;
const REASON_BYTES: usize = 4096;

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
            let (mut decisions, mut existing) = (self.decisions, BTreeMap::new());
            for (id, decision) in decisions.iter_mut().take(MOST_CHANGES) {
                let named = Some(decision.target_id.trim()).filter(|name| !name.is_empty());
                let name = named.or((decision.operation == MemoryOperation::Add && !id.is_empty()).then_some(id));
                let record = name.map(|name| find_record(writer, name)).transpose()?.flatten();
                if let Some(record) = record.filter(|record| record.retraction.is_none()) {
                    decision.target_id.clone_from(&record.id);
                    existing.insert(record.id, record.current.version.into());
                }
            }
            let plan = plan_memory_mutations(&existing, &self.candidates, &decisions)?;
            let changes = plan.mutations.into_iter().filter(|one| one.operation != MemoryOperation::Noop);
            let changes = changes.map(|one| ProposedChange {
                operation: one.operation,
                target_version: existing.get(&one.target_id).and_then(Value::as_i64),
                target_id: Some(one.target_id),
                content: match one.value {
                    Value::Null => None,
                    Value::String(text) => Some(text),
                    other => Some(json::compact(&other)),
                },
                reason: Some(one.reason).filter(|reason| !reason.trim().is_empty()),
                file_pins: Vec::new(),
            });
            let draft = Proposal {
                kind: self.kind.unwrap_or_else(|| "learning".into()),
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

pub(crate) fn check_proposal(proposal: &Proposal) -> Result<()> {
    check::text("kind", &proposal.kind, check::NAME_BYTES)?;
    check::text("reason", &proposal.reason, REASON_BYTES)?;
    check::count("changes", &proposal.changes, 0..=MOST_CHANGES)?;
    check::count("citations", &proposal.citations, 1..=32)?;
    for change in &proposal.changes {
        check::optional_text("a target's id", &change.target_id, check::ID_BYTES)?;
        check::optional_text("a change's reason", &change.reason, REASON_BYTES)?;
        check::count("file_pins", &change.file_pins, 0..=Statement::MOST_FILES)?;
        change.file_pins.iter().try_for_each(FilePin::check)?;
        if matches!(change.operation, MemoryOperation::Add | MemoryOperation::Update) {
            check::text("a candidate's value", change.content.as_deref().unwrap_or_default(), Content::MAX_BYTES)?;
        }
    }
    proposal.citations.iter().try_for_each(|one| check::text("source_id", &one.source_id, check::ID_BYTES))
}

/// Removes secrets from all its text. Returns whether its content had any.
pub(super) fn clean(draft: &mut Proposal) -> bool {
    redact::redact(&mut draft.reason);
    let mut had_secret = false;
    for change in &mut draft.changes {
        change.reason.iter_mut().for_each(|reason| _ = redact::redact(reason));
        had_secret |= change.content.iter_mut().any(|text| redact::redact(text) > 0 || text.contains(redact::REDACTED));
    }
    had_secret
}

/// Stores the proposal, and approves it if its kind is in `policy`. None if there is nothing new to review.
pub(super) fn submit(
    context: &Context,
    writer: &mut SpaceWriter,
    mut draft: Proposal,
    policy: &[String],
) -> Result<Option<Proposal>> {
    let contains_secret = clean(&mut draft);
    check_proposal(&draft)?;
    let mut instructions = Echoes::default();
    for citation in &mut draft.citations {
        let source = existing_source(writer, &citation.source_id)?;
        if !source.body.text.contains(&citation.quote) {
            return Err(Error::new(Code::InvalidEvidence, format!("source {} does not hold the quote", source.id)));
        }
        if source.author.as_deref() == Some(TOOL) && draft.kind != "fix" {
            instructions.note_instructions(&source.body.text);
        }
        let quote = if citation.quote.is_empty() { &source.body.text } else { &citation.quote };
        (citation.quote, citation.reference) = (check::preview(&redact::redacted(quote), 600), source.reference);
    }
    let mut changes = Vec::new();
    for change in std::mem::take(&mut draft.changes) {
        let target = change.target_id.as_deref().map(|id| writer.record(id)).transpose()?.flatten();
        let so_far = target.as_ref().filter(|record| record.retraction.is_none());
        let is_same =
            so_far.is_some_and(|record| Some(&*record.statement().content.text()) == change.content.as_deref());
        changes.extend((!is_same).then_some(change));
    }
    draft.changes = changes;
    if draft.changes.is_empty() || writer.knows_proposal(&draft)? {
        return Ok(None);
    }

    let is_injected = draft.changes.iter().flat_map(|change| &change.content).any(|text| instructions.repeat(text));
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
    (draft.state, draft.quarantine_reasons) = match admission.disposition {
        Disposition::Quarantine => (ProposalState::Quarantined, admission.reasons),
        _ => (ProposalState::Proposed, Vec::new()),
    };
    (draft.id, draft.created_at) = (context.engine.new_id(), writer.stamp().at);
    writer.put_proposal(&draft)?;
    if draft.state == ProposalState::Proposed && policy.iter().any(|kind| kind.eq_ignore_ascii_case(&draft.kind)) {
        draft = approve(context, writer, draft)?;
    }
    Ok(Some(draft))
}

pub(super) const INJECTED: &str = "external_instruction";
