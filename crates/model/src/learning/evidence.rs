//! Whether citations point at text that is there.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Error, Result};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ArtifactRef {
    pub artifact_id: String,
    pub revision: String,
    pub unit_id: Option<String>,
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Artifact {
    #[serde(rename = "ref")]
    pub reference: ArtifactRef,
    pub text: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ArtifactEvidence {
    #[serde(rename = "ref")]
    pub reference: ArtifactRef,
    pub quote: Option<String>,
    /// In code points. `end` is exclusive, and comes with `start`.
    pub start: Option<usize>,
    pub end: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EvidenceIssue {
    /// `not_visible`, `unresolved`, `invalid_span` or `quote_mismatch`.
    pub kind: String,
    pub evidence: ArtifactEvidence,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EvidenceReport {
    pub valid: Vec<ArtifactEvidence>,
    pub issues: Vec<EvidenceIssue>,
    /// Some evidence is valid, and none has an issue.
    pub accepted: bool,
}

fn issue(text: &str, quote: &str, span: Option<(usize, usize)>) -> Option<&'static str> {
    let matches = match span {
        Some((_, end)) if end > text.chars().count() => return Some("invalid_span"),
        Some((start, end)) => quote.is_empty() || text.chars().take(end).skip(start).eq(quote.chars()),
        None => text.contains(quote),
    };
    (!matches).then_some("quote_mismatch")
}

/// With `visible`, evidence from any other artifact is an issue.
pub fn validate_artifact_evidence(
    evidence: &[ArtifactEvidence],
    artifacts: &[Artifact],
    visible: Option<&[ArtifactRef]>,
) -> Result<EvidenceReport> {
    let texts: HashMap<_, _> = artifacts.iter().map(|artifact| (&artifact.reference, &artifact.text)).collect();
    let visible: Option<HashSet<_>> = visible.map(|visible| visible.iter().collect());
    let mut report = EvidenceReport::default();
    for one in evidence {
        if one.start.is_some() != one.end.is_some() || one.start > one.end {
            return Err(Error::invalid("start and end come together, and start is not after end"));
        }
        let issue = match texts.get(&one.reference) {
            _ if visible.as_ref().is_some_and(|visible| !visible.contains(&one.reference)) => Some("not_visible"),
            None => Some("unresolved"),
            Some(text) => issue(text, one.quote.as_deref().unwrap_or_default(), one.start.zip(one.end)),
        };
        match issue {
            Some(kind) => report.issues.push(EvidenceIssue { kind: kind.into(), evidence: one.clone() }),
            None => report.valid.push(one.clone()),
        }
    }
    Ok(EvidenceReport { accepted: !report.valid.is_empty() && report.issues.is_empty(), ..report })
}
