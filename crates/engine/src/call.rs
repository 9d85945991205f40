//! A call, and the one path by which its operation reads and searches. Writes go through `writing.rs`.

use std::cell::RefCell;
use std::sync::Arc;

use keepsake_model::rules::Stamp;
use keepsake_model::{Code, Error, Result, Scope, json};
use keepsake_search::Corpus;
use keepsake_store::{SpaceReader, StoredSpace, Transaction};

use crate::access::Need;
use crate::internal::Connection;
use crate::redaction::Redacted;
use crate::{Caller, Engine, Operation, Project, Reach, Target};

/// The principal that local commands act as. The store file's permissions decide who that is.
pub(crate) const LOCAL_PRINCIPAL: &str = "local";

/// How far a long operation has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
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
    /// Counted in rows.
    Copying,
    /// Counted in texts.
    Embedding,
}

/// Who is asking, and in which space.
#[derive(Clone)]
pub struct Call<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) principal: String,
    /// None for a local call.
    pub(crate) caller: Option<&'a Caller>,
    pub(crate) requires_key: bool,
    pub(crate) trusts_name: bool,
    /// It came from Keepsake's own client.
    pub(crate) is_relayed: bool,
    /// It came from an agent's tool.
    pub(crate) redacts: bool,
    /// What was removed from the request before it became an operation.
    pub(crate) redacted: Redacted,
    pub(crate) target: Target,
    pub(crate) here: Option<Arc<Project>>,
    pub(crate) connection: Option<Arc<Connection>>,
    pub(crate) key: Option<String>,
    pub(crate) progress: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Call<'a> {
    pub(crate) fn local(engine: &'a Engine, target: Target) -> Self {
        let here = if let Target::Project(project) = &target { Some(Arc::clone(project)) } else { None };
        Self {
            engine,
            principal: LOCAL_PRINCIPAL.into(),
            caller: None,
            requires_key: false,
            trusts_name: false,
            is_relayed: false,
            redacts: false,
            redacted: Redacted::default(),
            target,
            here,
            connection: None,
            key: None,
            progress: &|_| {},
        }
    }

    /// Makes a write safe to repeat: the same key and input return the first reply and write nothing.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Refuses a write that has no key, as the HTTP routes do.
    #[doc(hidden)]
    pub fn requiring_key(self) -> Self {
        Self { requires_key: true, ..self }
    }

    /// Removes `<private>` spans and recognisable credentials from every [`crate::Request`] that writes.
    pub fn redacting(self) -> Self {
        Self { redacts: true, ..self }
    }

    /// The same caller in another space.
    pub fn to(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// A [`Target::Name`] that has no space yet reads as empty, where it would be taken for a typing mistake.
    pub fn trusting_name(self) -> Self {
        Self { trusts_name: true, ..self }
    }

    /// The project that the caller works in. Added files are cited by their paths within it.
    pub fn from_project(self, project: Arc<Project>) -> Self {
        Self { here: Some(project), ..self }
    }

    /// The connection that the call came through. The `mem_` operations tell its project and its session from it.
    #[doc(hidden)]
    pub fn through(self, connection: Arc<Connection>) -> Self {
        Self { connection: Some(connection), ..self }
    }

    pub fn on_progress(self, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress, ..self }
    }

    pub fn run<O: Operation>(&self, operation: O) -> Result<O::Output> {
        Ok(self.run_in_space(operation)?.0)
    }

    /// Checks what the token allows. Which spaces it may use is checked when one is opened.
    pub(crate) fn permit(&self, scope: Option<Scope>, reach: Reach) -> Result<()> {
        let Some(caller) = self.caller else { return Ok(()) };
        if reach == Reach::Client && !self.is_relayed {
            return Err(Error::new(Code::LocalOnly, "only Keepsake's own client may use this operation")
                .with_next("Run `keepsake api` with --url."));
        } else if reach == Reach::Local {
            return Err(Error::new(
                Code::LocalOnly,
                "this operation opens paths on the server, so only local commands may use it",
            ));
        }
        let mut needed = scope.into_iter().chain((reach == Reach::Workflow).then_some(Scope::Read));
        match needed.find(|scope| !caller.credential().scopes.contains(scope)) {
            Some(scope) => {
                Err(Error::new(Code::ScopeRequired, format!("this token lacks the scope {}", scope.as_str())))
            }
            None => Ok(()),
        }
    }

    /// Also returns the id of the space that was used, if there was one.
    pub(crate) fn run_in_space<O: Operation>(&self, operation: O) -> Result<(O::Output, Option<String>)> {
        self.permit(O::SCOPE, O::REACH)?;
        if let Some(remote) = self.engine.remote.as_ref().filter(|_| !crate::remote::stays_here::<O>()) {
            let context = Context::bare(self);
            return Ok((remote.perform(&context, O::NAME, json::value(&operation))?, context.space_id.into_inner()));
        }
        let is_keyed = self.key.is_some() && (O::TAKES_KEY || matches!(O::SCOPE, Some(Scope::Write | Scope::Share)));
        let digest = is_keyed.then(|| json::canonical_hash(&json::value(&(O::NAME, &operation))));
        let global = operation.names().and_then(|name| Context::bare(self).where_global(name));
        let context = Context { digest, ..Context::bare(global.as_ref().unwrap_or(self)) };
        Ok((
            operation.perform(&context).map_err(crate::operation::in_vocabulary_of::<O>)?,
            context.space_id.into_inner(),
        ))
    }
}

/// One operation in progress.
pub struct Context<'a> {
    call: &'a Call<'a>,
    /// Of the operation and its input, if the call has a key.
    pub(crate) digest: Option<[u8; 32]>,
    pub(crate) space_id: RefCell<Option<String>>,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = Call<'a>;

    fn deref(&self) -> &Self::Target {
        self.call
    }
}

impl<'a> Context<'a> {
    /// For work that is no operation, and so has no key.
    pub(crate) fn bare(call: &'a Call<'a>) -> Self {
        Self { call, digest: None, space_id: RefCell::default() }
    }

    /// The same caller in another space.
    pub(crate) fn within<T>(&self, target: Target, work: impl FnOnce(&Context) -> Result<T>) -> Result<T> {
        work(&Context::bare(&self.call.clone().to(target)))
    }

    /// The same call, for operations that are parts of this one and safe to repeat as they are.
    pub(crate) fn unkeyed(&self) -> Call<'a> {
        Call { key: None, requires_key: false, ..self.call.clone() }
    }

    pub(crate) fn report(&self, stage: Stage, done: u64, total: u64) {
        (self.progress)(Progress { stage, done, total });
    }

    pub(crate) fn stamp(&self) -> Stamp {
        Stamp { actor: self.principal.clone(), at: self.engine.now() }
    }

    /// The call's own space, which the reply will name.
    pub(crate) fn own_space(&self, transaction: &Transaction) -> Result<StoredSpace> {
        Ok(self.note(self.find_space(transaction, &self.target, Need::Read)?))
    }

    pub(crate) fn note(&self, space: StoredSpace) -> StoredSpace {
        self.space_id.replace(space.exists().then(|| space.space.id.clone()));
        space
    }

    /// Runs on one snapshot. A project that has no space yet reads as an empty one.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&SpaceReader) -> Result<T>) -> Result<T> {
        let transaction = self.engine.store.read()?;
        read(&transaction.reader(self.own_space(&transaction)?))
    }

    /// Runs on one snapshot, with a corpus that covers exactly that snapshot's events.
    pub(crate) fn search<T>(&self, search: impl FnOnce(&SpaceReader, &Corpus) -> Result<T>) -> Result<T> {
        let find = |transaction: &Transaction| self.own_space(transaction);
        let progress = |done, total| self.report(Stage::Indexing, done, total);
        self.engine.indexes.search(&find, &progress, |log, corpus| search(&log.reader, corpus))
    }

    /// Brings the index of the space just written up to date. False if it could not be.
    pub(crate) fn index_now(&self) -> bool {
        let progress = |done, total| self.report(Stage::Indexing, done, total);
        self.space_id.borrow().as_ref().is_none_or(|id| self.engine.indexes.update(id, &progress))
    }
}
