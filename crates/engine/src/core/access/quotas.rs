//! Limits on what one principal may store.

use keepsake_model::{Code, Error, Result};
use keepsake_store::{StoredSpace, Usage};

use crate::core::context::Context;
use crate::core::writing::Writing;

/// The most that one principal's spaces may hold in all. They bind calls made with a token, never local ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quotas {
    /// Of sources, record versions and checkpoints.
    pub bytes: u64,
    pub sources: u64,
    /// Record versions.
    pub versions: u64,
    pub spaces: u64,
}

impl Default for Quotas {
    fn default() -> Self {
        Self { bytes: 100 << 30, sources: 100_000_000, versions: 100_000_000, spaces: 100_000 }
    }
}

impl Context<'_> {
    /// Whether no quota could refuse an input of this size in the call's space, whatever it holds.
    pub(crate) fn has_quota_for(&self, bytes: u64) -> Result<bool> {
        if self.caller.is_none() {
            return Ok(true);
        }
        let transaction = self.engine.store.read()?;
        let space = self.find_space(&transaction, &self.target, super::Need::Read).ok();
        let (_, used) = transaction.usage(space.as_ref().map_or(&self.principal, |found| &found.space.owner_id))?;
        let quotas = self.engine.quotas;
        let limits = [(used.bytes, quotas.bytes), (used.sources, quotas.sources), (used.versions, quotas.versions)];
        Ok(limits.into_iter().all(|(used, quota)| used.unsigned_abs().saturating_add(bytes) <= quota))
    }
}

impl Writing<'_> {
    /// Only what a write made larger can refuse it, so forgetting and revoking always pass. `before` is None for a new space.
    pub fn check_quotas(&self, before: Option<Usage>, after: &StoredSpace) -> Result<()> {
        let old = before.unwrap_or_default();
        let new = after.usage;
        let grew = [before.is_none(), new.bytes > old.bytes, new.sources > old.sources, new.versions > old.versions];
        if self.context.caller.is_none() || !grew.contains(&true) {
            return Ok(());
        }
        let quotas = self.context.engine.quotas;
        let (spaces, used) = self.transaction.usage(&after.space.owner_id)?;
        let totals = [
            (spaces, quotas.spaces, "spaces"),
            (used.bytes, quotas.bytes, "bytes"),
            (used.sources, quotas.sources, "sources"),
            (used.versions, quotas.versions, "record versions"),
        ];
        for ((total, quota, what), grew) in totals.into_iter().zip(grew) {
            if grew && total.unsigned_abs() > quota {
                return Err(Error::new(Code::QuotaExceeded, format!("the owner's quota of {quota} {what} is used up")));
            }
        }
        Ok(())
    }
}
