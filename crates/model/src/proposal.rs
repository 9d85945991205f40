//! Proposals: changes to records that wait for review.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::learning::MemoryOperation;
use crate::{FilePin, Millis, check, json};

const TITLE_CHARACTERS: usize = 80;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProposalState {
    #[default]
    Proposed,
    /// It held a secret, or an instruction from a tool's output. No policy approves it.
    Quarantined,
    Approved,
    Rejected,
}

impl ProposalState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Proposed => "proposed",
            Self::Quarantined => "quarantined",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProposedChange {
    /// A delete retracts the record, which keeps its history.
    pub operation: MemoryOperation,
    /// The record's id. An add that names none gets one when it is approved.
    pub target_id: Option<String>,
    /// The target's version when the change was planned.
    pub target_version: Option<i64>,
    /// The title that the record gets.
    pub title: Option<String>,
    pub content: Option<String>,
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub file_pins: Vec<FilePin>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub source_id: String,
    /// Words that the source holds.
    #[serde(default)]
    pub quote: String,
    /// The source's own `ref`, such as a transcript's name and line.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Proposal {
    pub id: String,
    /// Such as `fix`, `correction`, `decision` or `merge`, or the proposer's own word. A policy approves by it.
    pub kind: String,
    /// By default the title of its first change, or the start of that change's content.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// Names what it is about, if its wording may change. Nothing else is proposed under the same key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub state: ProposalState,
    pub reason: String,
    pub changes: Vec<ProposedChange>,
    pub citations: Vec<Citation>,
    /// Why it was quarantined: `contains_secret`, `external_instruction`.
    pub quarantine_reasons: Vec<String>,
    pub created_at: Millis,
}

impl Proposal {
    pub fn is_waiting(&self) -> bool {
        matches!(self.state, ProposalState::Proposed | ProposalState::Quarantined)
    }

    /// For one that has none. `target` is what its first change's record says, which is all that a retraction has.
    pub fn default_title(&self, target: Option<&str>) -> String {
        let change = self.changes.first();
        let own = change.and_then(|change| change.title.as_deref().or(change.content.as_deref()));
        match (own, target) {
            (Some(own), _) => Self::shortened(own),
            (None, Some(target)) => Self::shortened(&format!("Retract: {target}")),
            (None, None) => Self::shortened(&self.reason),
        }
    }

    /// As much of `text` as a title holds.
    pub fn shortened(text: &str) -> String {
        check::preview(text, TITLE_CHARACTERS)
    }

    /// Equal for proposals that would do the same, whatever they cite and however they are spaced or punctuated.
    pub fn fingerprint(&self) -> [u8; 32] {
        if let Some(key) = &self.key {
            return json::hash(key);
        }
        let effect = |change: &ProposedChange| {
            let target = if change.operation == MemoryOperation::Add { None } else { change.target_id.clone() };
            (change.operation, target, change.target_version, change.content.as_deref().map(bare_words))
        };
        json::hash(&self.changes.iter().map(effect).collect::<Vec<_>>())
    }

    /// The id under which a reviewed proposal is remembered, even once its text is erased.
    pub fn tombstone(&self) -> String {
        format!("proposal:{}", hex::encode(&self.fingerprint()[..16]))
    }

    /// The sources and records whose erasure takes it along.
    pub fn items(&self) -> impl Iterator<Item = &String> {
        let targets = self.changes.iter().filter_map(|change| change.target_id.as_ref());
        self.citations.iter().map(|citation| &citation.source_id).chain(targets)
    }
}

pub fn bare_words(text: &str) -> Vec<String> {
    let words = text.split_whitespace().map(|word| word.trim_matches(|c| ".,;:!`*\"'".contains(c)).to_lowercase());
    words.filter(|word| !word.is_empty()).collect()
}
