//! Reusing a retrieval, for as long as everything that it rests on is confirmed.

use keepsake_model::rules::Lookup;
use keepsake_model::{Code, Error, Evidence, Millis, Result, Scope, check, json};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::client::PeerClient;
use super::federated::{check_reusable, mounts_named};
use super::{Federated, FederatedRetrieve};
use crate::core::access::{Need, authenticate_again};
use crate::core::context::Context;
use crate::core::mount::Mount;
use crate::core::operation::{Operation, Perform};
use crate::core::place::FileJudge;
use crate::memory::retrieval::{Retrieval, Retrieve};
use crate::support::parse::parse;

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
struct CacheEntry {
    /// The software that ranked it.
    policy: String,
    retrieval_generation: i64,
    #[serde(rename = "seals")]
    peers: Vec<PeerIdentity>,
    retrieval: CachedRetrieval,
}

/// A peer's address, and the principal that we are there.
type PeerIdentity = (String, String);

enum CacheLookup {
    Hit(CachedRetrieval),
    /// With the reason to report.
    Miss(&'static str),
}

fn peer_identity(mount: &Mount, client: &PeerClient) -> Result<PeerIdentity> {
    Ok((mount.fingerprint(), client.principal()?))
}

fn peers_agree(mounts: &[&Mount], identities: &[PeerIdentity], found: &Federated) -> Result<bool> {
    for ((mount, identity), peer) in mounts.iter().zip(identities).zip(&found.peers) {
        let client = PeerClient::new(mount);
        if peer_identity(mount, &client)? != *identity || Some(client.generation()?) != peer.retrieval_generation {
            return Ok(false);
        }
        for item in found.evidence.iter().filter(|item| item.mount == mount.alias) {
            if !client.still_holds(&item.evidence)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Files change with no event.
fn files_agree(context: &Context, reader: &SpaceReader, found: &Retrieval) -> Result<bool> {
    let judge = FileJudge::new(context, reader);
    let mut now = found.evidence.clone();
    for item in &mut now {
        // Evidence keeps too little of its pins to be judged by.
        if let Evidence::Record(note) = item
            && let Some(stored) = reader.record(&note.record.id)?
        {
            note.record.file_pins = stored.current.statement.file_pins;
        }
        judge.flag(item)?;
    }
    Ok(now == found.evidence)
}

fn policy(context: &Context) -> String {
    format!("{} {}", env!("CARGO_PKG_VERSION"), context.engine.ranking_policy())
}

fn look_up(context: &Context, cache_key: &str, mounts: &[&Mount]) -> Result<CacheLookup> {
    let read = || context.read(|reader| Ok((reader.cached(cache_key)?, reader.space().retrieval_generation)));
    let before = read()?;
    let (Some((expires_at, text)), generation) = &before else { return Ok(CacheLookup::Miss("missing")) };
    let entry = match parse::<CacheEntry>(serde_json::from_str(text).unwrap_or_default()) {
        _ if *expires_at <= context.engine.now() => return Ok(CacheLookup::Miss("expired")),
        Ok(entry) if entry.retrieval_generation != *generation => return Ok(CacheLookup::Miss("memory_changed")),
        Ok(entry) if entry.policy == policy(context) => entry,
        _ => return Ok(CacheLookup::Miss("invalid")),
    };
    let invalidation = why_invalidated(context, mounts, &entry)?;
    // Asking the peers may have taken a while.
    authenticate_again(context)?;
    let after = read()?;
    Ok(match invalidation {
        Some(reason) => CacheLookup::Miss(reason),
        None if after != before => CacheLookup::Miss("cache_changed"),
        None => CacheLookup::Hit(entry.retrieval),
    })
}

/// None if the files or the peers that the entry rests on are as they were.
fn why_invalidated(context: &Context, mounts: &[&Mount], entry: &CacheEntry) -> Result<Option<&'static str>> {
    Ok(match &entry.retrieval {
        CachedRetrieval::Local(found) => {
            let agree = context.read(|reader| files_agree(context, reader, found))?;
            if agree { None } else { Some("basis_changed") }
        }
        CachedRetrieval::Federated(found) => match peers_agree(mounts, &entry.peers, found) {
            Ok(true) => None,
            Ok(false) => Some("peer_basis_changed"),
            Err(_) => Some("peer_unavailable"),
        },
    })
}

/// The peers that the result rests on, or the reason why it could not be confirmed later.
fn basis(mounts: &[&Mount], retrieval: &CachedRetrieval) -> std::result::Result<Vec<PeerIdentity>, &'static str> {
    match retrieval {
        CachedRetrieval::Local(found) if found.evidence.is_empty() || !found.degraded.is_empty() => {
            Err("incomplete_basis")
        }
        CachedRetrieval::Local(_) => Ok(Vec::new()),
        CachedRetrieval::Federated(found) => {
            let mut peers = Vec::new();
            for mount in mounts {
                if !found.evidence.iter().any(|item| item.mount == mount.alias) {
                    return Err("incomplete_peer_basis");
                }
                peers.push(peer_identity(mount, &PeerClient::new(mount)).map_err(|_| "incomplete_peer_basis")?);
            }
            Ok(peers)
        }
    }
}

/// Fails if the space has moved on from `retrieval_generation`.
fn store(context: &Context, cache_key: &str, text: &str, retrieval_generation: i64, ttl: Millis) -> Result<()> {
    context.writing(|writing| {
        let space = writing.open(&context.target, Need::Write)?;
        if space.space.retrieval_generation > retrieval_generation {
            return Err(Error::new(Code::CacheBasisChanged, "the space changed before the result could be stored"));
        }
        // Storing again does no harm, so the key is only held to its input.
        writing.once(&space, "", || Ok(()))?;
        writing.change(space, |writer| writer.put_cached(cache_key, writer.stamp().at + ttl, text))
    })
}

impl Cached {
    fn new(retrieval: CachedRetrieval, reason: &str, stored: Option<bool>) -> Self {
        Self { retrieval, cache: CacheReport { hit: reason == "validated", reason: reason.into(), stored } }
    }
}

impl RetrieveCached {
    fn cache_key(&self, principal: &str) -> String {
        let request = json::value(&(principal, &self.retrieval, &self.mounts, self.allow_partial));
        hex::encode(json::canonical_hash(&request))
    }

    fn retrieve_afresh(self, context: &Context) -> Result<CachedRetrieval> {
        let Some(mounts) = self.mounts else {
            return Ok(CachedRetrieval::Local(Box::new(self.retrieval.in_space_alone(context)?)));
        };
        let request = FederatedRetrieve { mounts, retrieval: self.retrieval, allow_partial: self.allow_partial };
        Ok(CachedRetrieval::Federated(request.perform(context)?))
    }
}

impl Perform for RetrieveCached {
    type Output = Cached;

    fn perform(self, context: &Context) -> Result<Cached> {
        let ttl = check::number("ttl_ms", self.ttl_ms, 1000..=86_400_000, 60_000)? as Millis;
        check_reusable(&self.retrieval)?;
        if self.retrieval.valid_at.is_none() {
            return Err(Error::invalid("a result can be reused only with an explicit valid_at"));
        }
        // Edits are recorded with no event, so nothing would show that the result is out of date.
        if self.retrieval.file.is_some() {
            return Err(Error::invalid("a result that is filtered by file cannot be reused").with_next("Use retrieve."));
        }
        let stores = self.cache != CacheMode::Read;
        if stores {
            context.permit(Some(Scope::Write), Self::descriptor().reach)?;
            context.find_space(&context.engine.store.read()?, &context.target, Need::Write)?;
        }
        let mounts = match &self.mounts {
            Some(aliases) => mounts_named(context, aliases)?,
            None => Vec::new(),
        };
        let cache_key = self.cache_key(&context.principal);
        let lookup = match self.cache {
            CacheMode::Refresh => CacheLookup::Miss("refresh"),
            CacheMode::Read | CacheMode::ReadWrite => look_up(context, &cache_key, &mounts)?,
        };
        let reason = match lookup {
            CacheLookup::Hit(retrieval) => return Ok(Cached::new(retrieval, "validated", None)),
            CacheLookup::Miss(reason) => reason,
        };

        let retrieval_generation = context.read(|reader| Ok(reader.space().retrieval_generation))?;
        let retrieval = self.retrieve_afresh(context)?;
        if !stores {
            return Ok(Cached::new(retrieval, reason, None));
        }
        let entry = match basis(&mounts, &retrieval) {
            Ok(peers) => CacheEntry { policy: policy(context), retrieval_generation, peers, retrieval },
            Err(reason) => return Ok(Cached::new(retrieval, reason, Some(false))),
        };
        let text = json::compact(&entry);
        if text.len() > ENTRY_BYTES {
            return Ok(Cached::new(entry.retrieval, "too_large", Some(false)));
        }
        store(context, &cache_key, &text, retrieval_generation, ttl)?;
        Ok(Cached::new(entry.retrieval, reason, Some(true)))
    }
}
