//! Reusing a retrieval, for as long as everything that it rests on is confirmed.

use keepsake_model::{Code, Error, Millis, Result, Scope, check, json};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::federated::{check_reusable, mounts_named};
use super::peer::Visit;
use super::{Federated, FederatedRetrieve};
use crate::core::access::{Need, authenticate_again};
use crate::core::context::Context;
use crate::core::mount::Mount;
use crate::core::operation::{Operation, Perform};
use crate::core::place::FileJudge;
use crate::memory::retrieval::{Retrieval, Retrieve};

const ENTRY_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CacheMode {
    /// Never writes.
    #[default]
    Read,
    /// Stores a miss.
    ReadWrite,
    /// Does not look, and stores.
    Refresh,
}

/// Retrieves from this space or from peers, reusing an earlier result if nothing that it rests on has changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetrieveCached {
    /// As for `retrieve`, with `valid_at`, and without `use_model` or `observe`.
    pub retrieval: Retrieve,
    /// Ask these peers in place of this space.
    pub mounts: Option<Vec<String>>,
    #[serde(default)]
    pub allow_partial: bool,
    /// Storing needs write access and, over HTTP, a key.
    #[serde(default)]
    pub cache: CacheMode,
    /// From 1,000 to 86,400,000. Default 60,000.
    #[schemars(range(min = 1000, max = 86_400_000))]
    pub ttl_ms: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum CachedRetrieval {
    Local(Box<Retrieval>),
    Federated(Federated),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cached {
    pub retrieval: CachedRetrieval,
    pub cache: CacheReport,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CacheReport {
    pub hit: bool,
    /// `validated`, `missing`, `expired`, `memory_changed`, `basis_changed`, `peer_basis_changed`, `peer_unavailable`,
    /// `cache_changed`, `invalid`, `refresh`, `incomplete_peer_basis`, `incomplete_basis` or `too_large`.
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<bool>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// The software that ranked it.
    policy: String,
    retrieval_generation: i64,
    /// For each peer, where it was, and who we were to it.
    seals: Vec<(String, String)>,
    retrieval: CachedRetrieval,
}

type Lookup = std::result::Result<CachedRetrieval, &'static str>;

fn seal(mount: &Mount, visit: &Visit) -> Result<(String, String)> {
    Ok((mount.place(), visit.principal()?))
}

fn peers_agree(mounts: &[&Mount], seals: &[(String, String)], found: &Federated) -> Result<bool> {
    for ((mount, sealed), peer) in mounts.iter().zip(seals).zip(&found.peers) {
        let visit = Visit::new(mount);
        if seal(mount, &visit)? != *sealed || Some(visit.generation()?) != peer.retrieval_generation {
            return Ok(false);
        }
        for item in found.evidence.iter().filter(|item| item.mount == mount.alias) {
            if !visit.still_holds(&item.evidence)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Files change with no event.
fn files_agree(context: &Context, reader: &SpaceReader, found: &Retrieval) -> Result<bool> {
    let (judge, mut now) = (FileJudge::new(context, reader), found.evidence.clone());
    now.iter_mut().try_for_each(|item| judge.flag(item))?;
    Ok(now == found.evidence)
}

fn policy(context: &Context) -> String {
    format!("{} {}", env!("CARGO_PKG_VERSION"), context.engine.ranking_policy())
}

fn look_up(context: &Context, identity: &str, mounts: &[&Mount]) -> Result<Lookup> {
    let read = || context.read(|reader| Ok((reader.cached(identity)?, reader.space().retrieval_generation)));
    let before = read()?;
    let (Some((expires_at, text)), generation) = &before else { return Ok(Err("missing")) };
    let entry = match serde_json::from_str::<Entry>(text) {
        _ if *expires_at <= context.engine.now() => return Ok(Err("expired")),
        Ok(entry) if entry.retrieval_generation != *generation => return Ok(Err("memory_changed")),
        Ok(entry) if entry.policy == policy(context) => entry,
        _ => return Ok(Err("invalid")),
    };
    let fault = match &entry.retrieval {
        CachedRetrieval::Local(found) => {
            (!context.read(|reader| files_agree(context, reader, found))?).then_some("basis_changed")
        }
        CachedRetrieval::Federated(found) => peers_agree(mounts, &entry.seals, found)
            .map_or(Some("peer_unavailable"), |agree| (!agree).then_some("peer_basis_changed")),
    };
    authenticate_again(context)?;
    Ok(fault.or((read()? != before).then_some("cache_changed")).map_or(Ok(entry.retrieval), Err))
}

/// What the result rests on, if it can all be confirmed later.
fn seals(mounts: &[&Mount], retrieval: &CachedRetrieval) -> std::result::Result<Vec<(String, String)>, &'static str> {
    match retrieval {
        CachedRetrieval::Local(found) if found.evidence.is_empty() || !found.degraded.is_empty() => {
            Err("incomplete_basis")
        }
        CachedRetrieval::Local(_) => Ok(Vec::new()),
        CachedRetrieval::Federated(found) => {
            let has_given = |mount: &Mount| found.evidence.iter().any(|item| item.mount == mount.alias);
            let sealed = mounts.iter().map(|mount| has_given(mount).then(|| seal(mount, &Visit::new(mount)).ok())?);
            sealed.collect::<Option<_>>().ok_or("incomplete_peer_basis")
        }
    }
}

impl Perform for RetrieveCached {
    type Output = Cached;

    fn perform(self, context: &Context) -> Result<Cached> {
        let (lifetime, stores) =
            (check::number("ttl_ms", self.ttl_ms, 1000..=86_400_000, 60_000)?, self.cache != CacheMode::Read);
        check_reusable(&self.retrieval)?;
        self.retrieval
            .valid_at
            .ok_or_else(|| Error::invalid("a result can be reused only with an explicit valid_at"))?;
        if stores {
            context.permit(Some(Scope::Write), Self::descriptor().reach)?;
            context.find_space(&context.engine.store.read()?, &context.target, Need::Write)?;
        }
        let mounts =
            self.mounts.as_deref().map(|aliases| mounts_named(context, aliases)).transpose()?.unwrap_or_default();
        let asked = json::value(&(&context.principal, &self.retrieval, &self.mounts, self.allow_partial));
        let identity = hex::encode(json::canonical_hash(&asked));
        let report = |retrieval, reason: &str, stored| Cached {
            retrieval,
            cache: CacheReport { hit: reason == "validated", reason: reason.into(), stored },
        };
        let reason =
            match if self.cache == CacheMode::Refresh { Err("refresh") } else { look_up(context, &identity, &mounts)? }
            {
                Ok(retrieval) => return Ok(report(retrieval, "validated", None)),
                Err(reason) => reason,
            };

        let retrieval_generation = context.read(|reader| Ok(reader.space().retrieval_generation))?;
        let retrieval = match self.mounts {
            None => CachedRetrieval::Local(Box::new(self.retrieval.in_space_alone(context)?)),
            Some(mounts) => {
                let request =
                    FederatedRetrieve { mounts, retrieval: self.retrieval, allow_partial: self.allow_partial };
                CachedRetrieval::Federated(request.perform(context)?)
            }
        };
        let entry = match stores.then(|| seals(&mounts, &retrieval)) {
            None => return Ok(report(retrieval, reason, None)),
            Some(Err(reason)) => return Ok(report(retrieval, reason, Some(false))),
            Some(Ok(seals)) => Entry { policy: policy(context), retrieval_generation, seals, retrieval },
        };
        let text = json::compact(&entry);
        if text.len() > ENTRY_BYTES {
            return Ok(report(entry.retrieval, "too_large", Some(false)));
        }
        context.writing(|writing| {
            let space = writing.open(&context.target, Need::Write)?;
            if space.space.retrieval_generation > retrieval_generation {
                return Err(Error::new(Code::CacheBasisChanged, "the space changed before the result could be stored"));
            }
            // Storing again does no harm, so the key is only held to its input.
            writing.once(&space, "", || Ok(()))?;
            writing.change(space, |writer| writer.put_cached(&identity, writer.stamp().at + lifetime as Millis, &text))
        })?;
        Ok(report(entry.retrieval, reason, Some(true)))
    }
}
