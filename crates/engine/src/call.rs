//! The one path by which every operation reads, searches and writes.

use std::cell::RefCell;
use std::sync::Arc;

use keepsake_model::rules::Stamp;
use keepsake_model::{Code, Error, Result, check, json};
use keepsake_search::Corpus;
use keepsake_store::{SavedReceipt, SpaceReader, SpaceWriter, StoredSpace, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Engine, Operation, Project, Target};

/// The principal that local commands act as. The store file's permissions decide who that is.
const LOCAL_PRINCIPAL: &str = "local";

/// How far a long operation has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub stage: Stage,
    pub done: u64,
    pub total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Counted in bytes.
    Reading,
    /// Counted in events.
    Indexing,
}

/// Who is asking, and in which space.
#[derive(Clone)]
pub struct Call<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) principal: String,
    pub(crate) target: Target,
    pub(crate) here: Option<Arc<Project>>,
    pub(crate) key: Option<String>,
    progress: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Call<'a> {
    pub(crate) fn local(engine: &'a Engine, target: Target) -> Self {
        let here = if let Target::Project(project) = &target { Some(Arc::clone(project)) } else { None };
        Self { engine, principal: LOCAL_PRINCIPAL.into(), target, here, key: None, progress: &|_| {} }
    }

    /// Makes a write safe to repeat: the same key and input return the first reply and write nothing.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// The same caller in another space.
    pub fn to(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// The project that the caller works in. Added files are cited by their paths within it.
    pub fn from_project(self, project: Arc<Project>) -> Self {
        Self { here: Some(project), ..self }
    }

    pub fn on_progress(self, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress, ..self }
    }

    pub fn run<O: Operation>(&self, operation: O) -> Result<O::Output> {
        Ok(self.run_in_space(operation)?.0)
    }

    /// Also returns the id of the space that was used, if there was one.
    pub(crate) fn run_in_space<O: Operation>(&self, operation: O) -> Result<(O::Output, Option<String>)> {
        check::optional_text("the idempotency key", &self.key, check::ID_BYTES)?;
        let digest = self.key.as_ref().map(|_| json::canonical_hash(&json::value(&(O::NAME, &operation))));
        let context = Context { call: self, digest, space_id: RefCell::default() };
        Ok((operation.perform(&context)?, context.space_id.into_inner()))
    }
}

/// One operation in progress.
pub struct Context<'a> {
    call: &'a Call<'a>,
    /// Of the operation and its input, if the call has a key.
    digest: Option<[u8; 32]>,
    space_id: RefCell<Option<String>>,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = Call<'a>;

    fn deref(&self) -> &Self::Target {
        self.call
    }
}

impl Context<'_> {
    pub(crate) fn report(&self, stage: Stage, done: u64, total: u64) {
        (self.progress)(Progress { stage, done, total });
    }

    pub(crate) fn stamp(&self) -> Stamp {
        Stamp { actor: self.principal.clone(), at: self.engine.now() }
    }

    fn note(&self, space: StoredSpace) -> StoredSpace {
        self.space_id.replace(space.exists().then(|| space.space.id.clone()));
        space
    }

    /// Runs on one snapshot. A project that has no space yet reads as an empty one.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&SpaceReader) -> Result<T>) -> Result<T> {
        let transaction = self.engine.store.read()?;
        read(&transaction.reader(self.note(self.find_space(&transaction)?)))
    }

    /// Runs on one snapshot, with a corpus that covers exactly that snapshot's events.
    pub(crate) fn search<T>(&self, search: impl FnOnce(&SpaceReader, &Corpus) -> Result<T>) -> Result<T> {
        let find = |transaction: &Transaction| Ok(self.note(self.find_space(transaction)?));
        self.engine.indexes.search(&find, &|done, total| self.report(Stage::Indexing, done, total), search)
    }

    /// Commits the changes, their events and the receipt together. `T` must hold ids, never text.
    pub(crate) fn write<T: Serialize + DeserializeOwned>(
        &self,
        write: impl FnOnce(&mut SpaceWriter) -> Result<T>,
    ) -> Result<T> {
        self.transact(|transaction, space, run| self.once(transaction, space, run), true, write)
    }

    /// For operations that are safe to repeat as they are, and that call [`Context::index_now`] at their end.
    pub(crate) fn write_in_bulk<T>(&self, write: impl FnOnce(&mut SpaceWriter) -> Result<T>) -> Result<T> {
        self.transact(|_, _, run| run(), false, write)
    }

    fn transact<T>(
        &self,
        guard: impl FnOnce(&Transaction, &StoredSpace, Box<dyn FnOnce() -> Result<T> + '_>) -> Result<T>,
        then_index: bool,
        write: impl FnOnce(&mut SpaceWriter) -> Result<T>,
    ) -> Result<T> {
        let transaction = self.engine.store.write()?;
        let before = self.find_or_create_space(&transaction)?;
        let mut writer = transaction.writer(before.clone(), self.stamp());
        let output = guard(&transaction, &before, Box::new(|| write(&mut writer)))?;
        let after = writer.finish()?;
        transaction.commit()?;
        if then_index {
            self.engine.indexes.written(&after.space.id, before.space.generation, after.space.generation);
        }
        self.note(after);
        Ok(output)
    }

    /// Runs `write` unless the call's key has a receipt in `scope`.
    pub(crate) fn once<T: Serialize + DeserializeOwned>(
        &self,
        transaction: &Transaction,
        scope: &StoredSpace,
        write: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some((key, digest)) = self.key.as_ref().zip(self.digest) else { return write() };
        if let Some(saved) = transaction.receipt(scope, &self.principal, key)? {
            let replay = (saved.digest == digest).then(|| serde_json::from_str(&saved.reply).ok()).flatten();
            return replay
                .ok_or_else(|| Error::new(Code::IdempotencyConflict, "this key was used for another request"));
        }
        let output = write()?;
        transaction.save_receipt(
            scope,
            &self.principal,
            key,
            &SavedReceipt { digest, reply: json::compact(&output) },
        )?;
        Ok(output)
    }

    /// Brings the index of the space just written up to date. False if it could not be.
    pub(crate) fn index_now(&self) -> bool {
        let progress = |done, total| self.report(Stage::Indexing, done, total);
        self.space_id.borrow().as_ref().is_none_or(|id| self.engine.indexes.update(id, &progress))
    }
}
