//! Whether something may enter memory, judged by what the caller knows of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Disposition {
    Accept,
    Defer,
    Reject,
    Quarantine,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Admission {
    pub disposition: Disposition,
    pub reasons: Vec<String>,
}

impl Admission {
    fn new(disposition: Disposition, reasons: &[&str]) -> Self {
        Self { disposition, reasons: reasons.iter().map(|reason| (*reason).to_owned()).collect() }
    }

    /// None if no reason applies.
    fn because(disposition: Disposition, reasons: &[(bool, &str)]) -> Option<Self> {
        let reasons: Vec<&str> = reasons.iter().filter(|(applies, _)| *applies).map(|(_, reason)| *reason).collect();
        (!reasons.is_empty()).then(|| Self::new(disposition, &reasons))
    }
}

/// A signal that is left out is false.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Signals {
    /// From 0 to 1.
    pub confidence: f64,
    pub has_provenance: bool,
    pub evidence_span_valid: bool,
    pub source_authorized: bool,
    /// It repeats what memory itself supplied.
    pub recalled_input: bool,
    pub contains_secret: bool,
    pub contains_external_instruction: bool,
}

/// The least confidence for each disposition.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub accept: f64,
    pub defer: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { accept: 0.9, defer: 0.65 }
    }
}

pub fn admit_candidate(signals: Signals, thresholds: Thresholds) -> Result<Admission> {
    if !(0.0..=1.0).contains(&signals.confidence) {
        return Err(Error::invalid("confidence must be from 0 to 1"));
    }
    if ![0.0, thresholds.defer, thresholds.accept, 1.0].is_sorted() {
        return Err(Error::invalid("the thresholds must be from 0 to 1, with defer no higher than accept"));
    }
    let dangers =
        [(signals.contains_secret, "contains_secret"), (signals.contains_external_instruction, "external_instruction")];
    let faults = [
        (!signals.has_provenance, "missing_provenance"),
        (!signals.evidence_span_valid, "invalid_evidence_span"),
        (!signals.source_authorized, "unauthorized_source"),
        (signals.recalled_input, "recalled_input"),
    ];
    let by_confidence = match signals.confidence {
        confidence if confidence >= thresholds.accept => Admission::new(Disposition::Accept, &[]),
        confidence if confidence >= thresholds.defer => Admission::new(Disposition::Defer, &["confidence_review_band"]),
        _ => Admission::new(Disposition::Reject, &["confidence_below_defer"]),
    };
    Ok(Admission::because(Disposition::Quarantine, &dangers)
        .or_else(|| Admission::because(Disposition::Reject, &faults))
        .unwrap_or(by_confidence))
}

/// Where a write comes from.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WriteOrigin {
    pub source_ids: Vec<String>,
    /// `secret`, `external_instruction` and `privilege_amplification` quarantine it.
    pub taints: Vec<String>,
    /// `untrusted` quarantines a `procedure` or an `instruction`.
    pub trust: String,
    pub interpretation: String,
}

pub fn evaluate_write(write: &WriteOrigin) -> Admission {
    let taint = |name: &'static str| (write.taints.iter().any(|taint| taint == name), name);
    let steers = write.trust == "untrusted" && matches!(write.interpretation.as_str(), "procedure" | "instruction");
    let dangers = [
        taint("external_instruction"),
        taint("privilege_amplification"),
        taint("secret"),
        (steers, "untrusted_behavior"),
    ];
    Admission::because(Disposition::Reject, &[(write.source_ids.is_empty(), "missing_provenance")])
        .or_else(|| Admission::because(Disposition::Quarantine, &dangers))
        .unwrap_or_else(|| Admission::new(Disposition::Accept, &[]))
}
