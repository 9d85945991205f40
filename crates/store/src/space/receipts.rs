//! The replies to keyed writes, kept so that a retry writes nothing.

use keepsake_model::Result;

use crate::sql::params;
use crate::{StoredSpace, Transaction};

pub struct SavedReceipt {
    /// Of the operation and its input.
    pub digest: [u8; 32],
    pub reply: String,
}

/// Keys that belong to no space, such as those that create one, use `StoredSpace::default()`.
impl Transaction<'_> {
    pub fn receipt(&self, space: &StoredSpace, principal_id: &str, key: &str) -> Result<Option<SavedReceipt>> {
        let sql = "SELECT digest, receipt FROM receipts WHERE space = ?1 AND principal_id = ?2 AND key = ?3";
        self.sql().first(sql, params![space.key, principal_id, key], |row| {
            Ok(SavedReceipt { digest: row.get()?, reply: row.get()? })
        })
    }

    pub fn save_receipt(
        &self,
        space: &StoredSpace,
        principal_id: &str,
        key: &str,
        receipt: &SavedReceipt,
    ) -> Result<()> {
        let sql = "INSERT INTO receipts (space, principal_id, key, digest, receipt) VALUES (?1, ?2, ?3, ?4, ?5)";
        self.sql().execute(sql, params![space.key, principal_id, key, receipt.digest, receipt.reply])?;
        Ok(())
    }
}
