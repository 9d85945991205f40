//! Idempotency keys for writes to documents. Documents are not in the store, so their receipts are files too.

use std::fs::File;
use std::io::{Read, Seek, Write};

use keepsake_model::{Result, json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::target::document_folders;
use crate::core::context::Context;
use crate::core::writing::key_reused;
use crate::support::recent_files::RecentFiles;

#[derive(Serialize, Deserialize)]
struct Receipt<T> {
    digest: String,
    reply: T,
}

/// Runs `write` unless the call's key has a receipt.
pub(super) fn once<T: Serialize + DeserializeOwned>(context: &Context, write: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some((key, digest)) = context.checked_key()? else { return write() };
    let digest = hex::encode(digest);
    // A folder each, so that nobody's receipts push out another's.
    let folder =
        document_folders(context)?.home.join("document-receipts").join(json::fingerprint(&context.principal, 8));
    let path = RecentFiles { folder, extension: "json" }.prepare(key)?;
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
    // A retry that overtakes the first request waits here for its reply.
    file.lock()?;
    let mut saved = Vec::new();
    file.read_to_end(&mut saved)?;
    if let Ok(saved) = serde_json::from_slice::<Receipt<serde_json::Value>>(&saved) {
        return T::deserialize(&saved.reply).ok().filter(|_| saved.digest == digest).ok_or_else(key_reused);
    }
    let receipt = Receipt { digest, reply: write()? };
    let mut save = || {
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(json::compact(&receipt).as_bytes())?;
        file.sync_all()
    };
    // The document is written, so this must not fail the call.
    if let Err(error) = save() {
        tracing::warn!("cannot keep the receipt of a write to a document: {error}");
    }
    Ok(receipt.reply)
}
