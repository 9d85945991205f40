//! The one path by which every operation writes: changes, events and receipt in one transaction.

use std::cell::RefCell;

use keepsake_model::{Code, Error, Result, json};
use keepsake_store::{SavedReceipt, SpaceWriter, StoredSpace, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::core::access::Need;
use crate::core::context::Context;
use crate::core::verdicts::settle;

const KEY_CHARACTERS: usize = 128;

/// A write transaction, which may change several spaces.
pub(crate) struct Writing<'a> {
    pub context: &'a Context<'a>,
    pub transaction: Transaction<'a>,
    changed: RefCell<Vec<ChangedSpace>>,
}

struct ChangedSpace {
    id: String,
    generation_before: i64,
    generation_after: i64,
}

fn key_required() -> Error {
    Error::new(Code::IdempotencyRequired, "a write needs a key of 1 to 128 characters")
}

pub(crate) fn key_reused() -> Error {
    Error::new(Code::IdempotencyConflict, "this key was used for another request")
}

impl Context<'_> {
    /// The call's idempotency key, with the digest of its request.
    pub(crate) fn checked_key(&self) -> Result<Option<(&str, [u8; 32])>> {
        match self.key.as_deref().zip(self.digest) {
            Some((key, _)) if !(1..=KEY_CHARACTERS).contains(&key.chars().count()) => Err(key_required()),
            keyed => Ok(keyed),
        }
    }

    /// Commits if `write` succeeds.
    pub(crate) fn writing<T>(&self, write: impl FnOnce(&Writing) -> Result<T>) -> Result<T> {
        let transaction = self.engine.store.write_unless(&self.cancellation)?;
        let writing = Writing { context: self, transaction, changed: RefCell::default() };
        let output = write(&writing)?;
        if self.remote_client.as_ref().is_some_and(|client| client.has_open_questions()) {
            return Err(Error::invalid("the client has not answered about its files"));
        }
        writing.transaction.commit()?;
        self.engine.waiters.wake();
        self.engine.indexes.look_for_orphans();
        for space in writing.changed.into_inner() {
            self.engine.indexes.written(&space.id, space.generation_before, space.generation_after);
            if let Some(semantic_search) = &self.engine.semantic_search {
                semantic_search.wake(&space.id);
            }
        }
        Ok(output)
    }

    /// Changes the call's own space, once for each key. `T` is kept as the receipt, so it holds ids and never text.
    pub(crate) fn write<T: Serialize + DeserializeOwned>(
        &self,
        write: impl FnOnce(&mut SpaceWriter) -> Result<T>,
    ) -> Result<T> {
        self.writing(|writing| {
            let space = self.note_space(writing.open(&self.target, Need::Write)?);
            writing.once(&space, "", || writing.change(space.clone(), write))
        })
    }

    /// Runs `write` and then undoes it.
    pub(crate) fn writing_dry_run<T>(&self, write: impl FnOnce(&Writing) -> Result<T>) -> Result<T> {
        write(&Writing { context: self, transaction: self.engine.store.dry_run()?, changed: RefCell::default() })
    }

    /// For operations that are safe to repeat as they are, and that call [`Context::index_now`] at their end.
    pub(crate) fn write_in_bulk<T>(
        &self,
        need: Need,
        write: impl FnOnce(&Writing, &mut SpaceWriter) -> Result<T>,
    ) -> Result<T> {
        self.writing(|writing| {
            let space = self.note_space(writing.open(&self.target, need)?);
            let output = writing.change(space, |writer| write(writing, writer))?;
            writing.leave_indexing_to_caller();
            Ok(output)
        })
    }
}

impl Writing<'_> {
    /// `space` must have been opened for writing in this transaction, and not changed since.
    pub fn change<T>(&self, space: StoredSpace, write: impl FnOnce(&mut SpaceWriter) -> Result<T>) -> Result<T> {
        let mut writer = self.transaction.writer(space.clone(), self.context.stamp());
        let output = write(&mut writer)?;
        self.finish(&space, writer)?;
        Ok(output)
    }

    /// Ends a change to the space that stood as `before`.
    pub fn finish(&self, before: &StoredSpace, mut writer: SpaceWriter) -> Result<()> {
        settle(&mut writer)?;
        let after = writer.finish()?;
        self.check_quotas(Some(before.usage), &after)?;
        self.changed.borrow_mut().push(ChangedSpace {
            id: after.space.id,
            generation_before: before.space.generation,
            generation_after: after.space.generation,
        });
        Ok(())
    }

    /// For bulk changes, whose indexing shows progress. Returns the ids of the spaces that changed.
    pub fn leave_indexing_to_caller(&self) -> Vec<String> {
        self.changed.take().into_iter().map(|space| space.id).collect()
    }

    /// Runs `write` unless the call's key has a receipt in `scope`, whose lock must be held.
    /// Keys with different `family` names never meet.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        scope: &StoredSpace,
        family: &str,
        write: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let context = self.context;
        let (key, digest) = match context.checked_key()? {
            Some((key, digest)) => (format!("{family}:{key}"), digest),
            None if context.requires_key => return Err(key_required()),
            None => return write(),
        };
        if let Some(saved) = self.transaction.receipt(scope, &context.principal, &key)? {
            if saved.digest == digest
                && let Ok(output) = serde_json::from_str(&saved.reply)
            {
                return Ok(output);
            }
            return Err(key_reused());
        }
        let output = write()?;
        let receipt = SavedReceipt { digest, reply: json::compact(&output) };
        self.transaction.save_receipt(scope, &context.principal, &key, &receipt)?;
        Ok(output)
    }
}
