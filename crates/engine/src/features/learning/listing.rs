//! Proposals as a reviewer reads them.

use keepsake_model::rules::Lookup;
use keepsake_model::{Proposal, ProposalState, ProposedChange, Result, check};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::review::is_outdated;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::records::version_of;
use crate::support::diff::diff;

const PAGE: usize = 1000;

/// Lists proposals, oldest first, each with its diffs and its evidence.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Proposals {
    /// By default those that wait, quarantined or not.
    pub state: Option<ProposalState>,
    /// Only those of this kind, such as `fix` or `decision`.
    pub kind: Option<String>,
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
    "id", "kind", "title", "state", "reason", "changes", "citations", "quarantine_reasons", "created_at", "diffs", "outdated",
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

fn view(reader: &SpaceReader, mut proposal: Proposal) -> Result<ProposalView> {
    let before = proposal.changes.iter().map(|change| planned_content(reader, change)).collect::<Result<Vec<_>>>()?;
    if proposal.title.is_empty() {
        proposal.title = proposal.default_title(before.first().and_then(Option::as_deref));
    }
    let lines = |text: &Option<String>| text.as_ref().map(|text| format!("{}\n", text.trim_end())).unwrap_or_default();
    let diff_of = |(before, change): (&Option<String>, &ProposedChange)| match (lines(before), lines(&change.content)) {
        // The note that a merge keeps as it is must still be read.
        (old, new) if old == new => old.split_inclusive('\n').map(|line| format!(" {line}")).collect(),
        (old, new) => diff(&old, &new),
    };
    let diffs = before.iter().zip(&proposal.changes).map(diff_of).collect();
    Ok(ProposalView { outdated: is_outdated(reader, &proposal)?, proposal, diffs })
}

impl Proposals {
    fn first(&self, reader: &SpaceReader, limit: usize) -> Result<Vec<Proposal>> {
        let Some(kind) = &self.kind else {
            return reader.proposals(self.state, self.cursor.as_deref().unwrap_or_default(), limit);
        };
        let mut found = Vec::new();
        let mut after = self.cursor.clone().unwrap_or_default();
        while found.len() < limit {
            let page = reader.proposals(self.state, &after, PAGE)?;
            let Some(last) = page.last() else { break };
            after = last.id.clone();
            found.extend(page.into_iter().filter(|proposal| proposal.kind.eq_ignore_ascii_case(kind.trim())));
        }
        Ok(found)
    }
}

impl Perform for Proposals {
    type Output = ProposalList;

    fn perform(self, context: &Context) -> Result<ProposalList> {
        let limit = check::number("limit", self.limit, 1..=1000, 100)?;
        context.read(|reader| {
            let found = self.first(reader, limit + 1)?;
            Ok(ProposalList {
                next_cursor: (found.len() > limit).then(|| found[limit - 1].id.clone()),
                proposals: found.into_iter().take(limit).map(|one| view(reader, one)).collect::<Result<_>>()?,
                waiting: reader.count_waiting_proposals()?,
            })
        })
    }
}
