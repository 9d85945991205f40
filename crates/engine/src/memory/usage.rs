//! How much of the quotas a principal has used.

use keepsake_model::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::context::Context;
use crate::core::operation::Perform;

/// Says what your spaces hold in all, beside the quotas.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Usage {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Amounts {
    /// Of sources, record versions and checkpoints.
    pub logical_bytes: u64,
    pub sources: u64,
    /// Record versions.
    pub revisions: u64,
    pub spaces: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StorageUsage {
    pub owner_id: String,
    pub usage: Amounts,
    /// They bind only calls that are made with a token.
    pub limits: Amounts,
    /// The names of the amounts that are past their limits.
    pub over_limit: Vec<String>,
}

impl Perform for Usage {
    type Output = StorageUsage;

    fn perform(self, context: &Context) -> Result<StorageUsage> {
        let (spaces, used) = context.engine.store.read()?.usage(&context.principal)?;
        let [logical_bytes, sources, revisions, spaces] =
            [used.bytes, used.sources, used.versions, spaces].map(i64::unsigned_abs);
        let quotas = context.engine.quotas;
        let excesses = [
            ("logical_bytes", logical_bytes > quotas.bytes),
            ("sources", sources > quotas.sources),
            ("revisions", revisions > quotas.versions),
            ("spaces", spaces > quotas.spaces),
        ];
        Ok(StorageUsage {
            owner_id: context.principal.clone(),
            usage: Amounts { logical_bytes, sources, revisions, spaces },
            limits: Amounts {
                logical_bytes: quotas.bytes,
                sources: quotas.sources,
                revisions: quotas.versions,
                spaces: quotas.spaces,
            },
            over_limit: excesses.into_iter().filter(|(_, is_over)| *is_over).map(|(name, _)| name.into()).collect(),
        })
    }
}
