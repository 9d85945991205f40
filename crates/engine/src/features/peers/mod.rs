//! Retrieving from other servers that the operator has mounted, and reusing a result while its basis holds.

mod cache;
mod client;
mod federated;

pub use cache::{CacheMode, CacheReport, Cached, CachedRetrieval, RetrieveCached};
pub use federated::{Federated, FederatedRetrieve, FederationMounts, MountList, PeerEvidence, PeerReport, PeerStatus};
