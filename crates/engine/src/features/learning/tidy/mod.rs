//! Looking across a whole space, for what no one conversation shows.

mod fixes;
mod merges;

pub(super) use merges::{carry_over, is_merge};

use keepsake_model::{Proposal, Result};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kept;
use super::propose::submit;
use super::review::is_outdated;
use super::rules::{CORRECTION_REASON, corrections};
use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::operation::Perform;
use fixes::FoundFixes;

/// What the first release gave as the reason for a fix, which it proposed after a single failure.
const SINGLE_FIX_REASON: &str = "A command failed, something changed, and then it passed.";

/// Proposes the fixes that several conversations show and merges of near-duplicate notes, and withdraws the waiting
/// proposals that the rules would not make now.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LearnTidy {
    /// The kinds to approve without review. A merge always waits.
    pub approve: Vec<String>,
    /// Leave notes and other proposals alone.
    pub only_fixes: bool,
}

/// Whether it is one that the rules for a single conversation made, and would not make now.
fn is_unfounded(reader: &SpaceReader, proposal: &Proposal) -> Result<bool> {
    match (proposal.kind.as_str(), proposal.reason.as_str(), proposal.citations.first()) {
        ("fix", SINGLE_FIX_REASON, _) => Ok(true),
        ("correction", CORRECTION_REASON, Some(citation)) => {
            let content = proposal.changes.first().and_then(|change| change.content.as_deref());
            let turn = reader.source(&citation.source_id)?;
            Ok(turn.is_some_and(|turn| !corrections(&turn.body.text).into_iter().any(|rule| Some(rule) == content)))
        }
        _ => Ok(false),
    }
}

impl Perform for LearnTidy {
    type Output = Kept;

    fn perform(self, context: &Context) -> Result<Kept> {
        // It writes only if it finds something, and who may ask must not depend on that.
        context.find_space(&context.engine.store.read()?, &context.target, Need::Write)?;
        let mut kept = Kept::default();
        let mut waiting = Vec::new();
        let (FoundFixes { new: fixes, .. }, unfounded) = context.read(|reader| {
            kept.space_id.clone_from(&reader.space().id);
            let all = reader.proposals(None, "", usize::MAX)?;
            let fixes = FoundFixes::of(context, reader, &all)?;
            let mut unfounded = Vec::new();
            for proposal in all {
                let is_gone = fixes.has_gone(&proposal) || (is_merge(&proposal) && is_outdated(reader, &proposal)?);
                if is_gone || (!self.only_fixes && is_unfounded(reader, &proposal)?) {
                    unfounded.push(proposal.id);
                } else {
                    waiting.push(proposal);
                }
            }
            Ok((fixes, unfounded))
        })?;
        let merges = if self.only_fixes { Vec::new() } else { merges::find(context, &waiting)? };
        if fixes.is_empty() && unfounded.is_empty() && merges.is_empty() {
            return Ok(kept);
        }
        context.write(|writer| {
            for id in unfounded {
                if writer.withdraw_proposal(&id)? {
                    kept.withdrawn.push(id);
                }
            }
            for fix in fixes {
                fix.submit(context, writer, &self.approve, &mut kept)?;
            }
            for merge in merges {
                kept.note(submit(context, writer, merge, &[])?);
            }
            Ok(kept)
        })
    }
}
