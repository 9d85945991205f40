//! The proposals that come with a batch of turns: which are new, and what they would change now.

use keepsake_model::learning::MemoryOperation;
use keepsake_model::{Proposal, ProposalState, Result, bare_words, check, json};
use keepsake_store::{SpaceReader, SpaceWriter};

use super::distil::KINDS;
use super::propose::{redact_proposal, submit};
use super::review::{is_already_applied, live_target};
use super::{Kept, LearnKeep};
use crate::core::context::Context;
use crate::memory::records::{Neighbour, nearest_notes};

/// Whether a current note says just what the proposal would add. A failure to look only means one more to review.
fn is_in_memory(context: &Context, proposal: &Proposal) -> bool {
    let [change] = &proposal.changes[..] else { return false };
    if change.target_id.is_some() {
        return false;
    }
    let Some(content) = &change.content else { return false };
    let opening = |text: &str| bare_words(&check::preview(text, 200));
    let says_it = |note: &Neighbour| {
        note.has_like_content && opening(&note.record.statement().content.text()) == opening(content)
    };
    nearest_notes(context, content, content).is_ok_and(|notes| notes.iter().any(says_it))
}

/// Sets a suggestion apart from one in the same words whose note has since been changed or retracted.
fn key_if_true_again(reader: &SpaceReader, draft: &Proposal) -> Result<Option<String>> {
    if !KINDS.contains(&draft.kind.as_str()) {
        return Ok(None);
    }
    let Some(earlier) = reader.proposal_like(draft)? else { return Ok(None) };
    let Some(change) = earlier.changes.first().filter(|_| earlier.state == ProposalState::Approved) else {
        return Ok(None);
    };
    let is_unchanged = live_target(reader, change)?.is_some_and(|note| note.current.version == 1);
    let sources = |proposal: &Proposal| Vec::from_iter(proposal.citations.iter().map(|one| one.source_id.clone()));
    let key = json::fingerprint(&(draft.tombstone(), sources(draft)), 12);
    Ok((!is_unchanged && sources(&earlier) != sources(draft)).then_some(key))
}

/// Redacted, and without those that a proposal or a note already says. It searches, so no lock is held.
pub(super) fn new_drafts(context: &Context, mut drafts: Vec<Proposal>) -> Vec<Proposal> {
    for draft in &mut drafts {
        draft.id.clear();
        draft.key = None;
        redact_proposal(draft);
        draft.key = context.read(|reader| key_if_true_again(reader, draft)).unwrap_or_default();
    }
    let is_known = |draft: &Proposal| context.read(|reader| reader.knows_proposal(draft)).unwrap_or(false);
    drafts.retain(|draft| !is_known(draft) && !is_in_memory(context, draft));
    drafts
}

impl LearnKeep {
    pub(super) fn propose(
        &self,
        context: &Context,
        writer: &mut SpaceWriter,
        mut draft: Proposal,
        kept: &mut Kept,
    ) -> Result<()> {
        for change in &mut draft.changes {
            let target = live_target(writer, change)?;
            if target.as_ref().is_some_and(|target| is_already_applied(change, target)) {
                return Ok(());
            }
            let version = target.map(|record| record.current.version);
            if change.target_version.is_some() && change.target_version != version {
                return Ok(());
            }
            if change.operation == MemoryOperation::Delete && change.target_version.is_some() {
                continue;
            }
            change.target_version = version;
            change.operation =
                if change.target_version.is_some() { MemoryOperation::Update } else { MemoryOperation::Add };
        }
        let mut cites_forgotten = false;
        for citation in &draft.citations {
            cites_forgotten |= writer.was_forgotten(&citation.source_id)?;
        }
        if cites_forgotten || writer.knows_proposal(&draft)? {
            return Ok(());
        }
        for turn in self.turns.iter().filter(|turn| draft.citations.iter().any(|one| one.source_id == turn.id)) {
            kept.sources += usize::from(self.store(context, writer, turn)?);
        }
        kept.note(submit(context, writer, draft, &self.approve)?);
        Ok(())
    }
}
