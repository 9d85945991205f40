//! One question to several peers in turn, under one budget.

use keepsake_model::compat::schema;
use keepsake_model::{Code, Error, Evidence, Millis, Result, check, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::client::{PeerAnswer, PeerClient};
use crate::core::access::authenticate_again;
use crate::core::context::Context;
use crate::core::mount::Mount;
use crate::core::operation::Perform;
use crate::memory::retrieval::{Budget, Retrieve};

/// Kept back from each peer, for the alias that its items gain.
const MARGIN_BYTES: usize = 128;
const MIN_BYTES: usize = 256;

/// Lists the aliases of the peers that the operator has mounted for you.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FederationMounts {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MountList {
    pub mounts: Vec<String>,
}

/// The call's space is not searched, but must be open to the caller.
fn own_mounts<'a>(context: &'a Context) -> Result<impl Iterator<Item = &'a Mount> + Clone> {
    context.read(|_| Ok(context.engine.mounts.iter().filter(|mount| mount.owner_id == context.principal)))
}

fn has_duplicates(aliases: &[String]) -> bool {
    (1..aliases.len()).any(|at| aliases[..at].contains(&aliases[at]))
}

pub(super) fn mounts_named<'a>(context: &'a Context, aliases: &[String]) -> Result<Vec<&'a Mount>> {
    let own = own_mounts(context)?;
    if !(1..=8).contains(&aliases.len()) || has_duplicates(aliases) {
        return Err(Error::new(Code::InvalidMounts, "mounts must be 1 to 8 different aliases"));
    }
    let missing = |alias| Error::new(Code::MountNotFound, format!("you have no mount {}", check::preview(alias, 80)));
    aliases.iter().map(|alias| own.clone().find(|mount| mount.alias == *alias).ok_or_else(|| missing(alias))).collect()
}

impl Perform for FederationMounts {
    type Output = MountList;

    fn perform(self, context: &Context) -> Result<MountList> {
        Ok(MountList { mounts: own_mounts(context)?.map(|mount| mount.alias.clone()).collect() })
    }
}

/// Asks peers in the order given, until the budget is spent. Each answers from its own snapshot.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FederatedRetrieve {
    /// From 1 to 8 aliases.
    pub mounts: Vec<String>,
    /// As for `retrieve`, without `use_model` or `observe`.
    pub retrieval: Retrieve,
    /// Report a peer that fails, and go on.
    #[serde(default)]
    pub allow_partial: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Federated {
    pub schema: String,
    pub evidence: Vec<PeerEvidence>,
    pub peers: Vec<PeerReport>,
    pub bytes: usize,
    pub consistency: String,
    pub answer_sufficiency: String,
    /// Some peer's status is not `ok`.
    pub truncated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PeerEvidence {
    #[serde(flatten)]
    pub evidence: Evidence,
    pub mount: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PeerStatus {
    Ok,
    Truncated,
    Unavailable,
    /// It was not asked.
    #[default]
    BudgetExhausted,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct PeerReport {
    pub mount: String,
    pub status: PeerStatus,
    pub space_id: Option<String>,
    pub retrieval_generation: Option<i64>,
    pub vocabulary_version: Option<i64>,
    pub valid_at: Option<Millis>,
    /// Why it is unavailable.
    pub code: Option<String>,
}

pub(super) fn check_reusable(retrieval: &Retrieve) -> Result<Budget> {
    if retrieval.use_model == Some(true) || retrieval.observe == Some(true) {
        return Err(Error::invalid("use_model and observe cannot be used here"));
    }
    retrieval.check()
}

/// Adds as much of a peer's answer as the budget has room for, and fills in that peer's report.
fn merge_answer(answer: PeerAnswer, budget: Budget, evidence: &mut Vec<PeerEvidence>, report: &mut PeerReport) {
    let mut is_truncated = answer.truncated;
    let mut size = json::size(evidence);
    for item in answer.evidence {
        let item = PeerEvidence { evidence: item, mount: report.mount.clone() };
        let grown = size + json::size(&item) + usize::from(!evidence.is_empty());
        if evidence.len() < budget.max_results && grown <= budget.max_bytes {
            size = grown;
            evidence.push(item);
        } else {
            is_truncated = true;
        }
    }
    report.status = if is_truncated { PeerStatus::Truncated } else { PeerStatus::Ok };
    report.space_id = Some(answer.space_id);
    report.retrieval_generation = Some(answer.retrieval_generation);
    report.vocabulary_version = Some(answer.vocabulary_version);
    report.valid_at = Some(answer.valid_at);
}

impl Perform for FederatedRetrieve {
    type Output = Federated;

    fn perform(self, context: &Context) -> Result<Federated> {
        let mounts = mounts_named(context, &self.mounts)?;
        let budget = check_reusable(&self.retrieval)?;
        self.retrieval.check_by_dry_run(context)?;
        let valid_at = self.retrieval.valid_at.or(Some(context.engine.now()));
        let mut evidence = Vec::new();
        let mut peers = Vec::new();
        for mount in mounts {
            let mut report = PeerReport { mount: mount.alias.clone(), ..PeerReport::default() };
            let results = budget.max_results - evidence.len();
            let bytes = budget.max_bytes.saturating_sub(json::size(&evidence) + MARGIN_BYTES);
            if results > 0 && bytes >= MIN_BYTES {
                let request =
                    Retrieve { max_results: Some(results), max_bytes: Some(bytes), valid_at, ..self.retrieval.clone() };
                match PeerClient::new(mount).retrieve(&request) {
                    Ok(answer) => merge_answer(answer, budget, &mut evidence, &mut report),
                    Err(error) if self.allow_partial => {
                        report.status = PeerStatus::Unavailable;
                        report.code = Some(error.code().as_str().into());
                    }
                    Err(error) => return Err(Error::new(Code::PeerUnavailable, error.message())),
                }
            }
            peers.push(report);
        }
        // The peers may have taken a while, in which the caller may have lost its token or the space.
        authenticate_again(context)?;
        context.read(|_| Ok(()))?;
        Ok(Federated {
            schema: schema::FEDERATED_RETRIEVAL.into(),
            bytes: json::size(&evidence),
            truncated: peers.iter().any(|peer| peer.status != PeerStatus::Ok),
            consistency: "per-peer".into(),
            answer_sufficiency: "not_assessed".into(),
            evidence,
            peers,
        })
    }
}
