//! A call: who is asking and in which space, and how it gets an operation run.

use std::path::Path;
use std::sync::Arc;

use keepsake_model::{Code, Error, Result, Scope, json};
use keepsake_store::Cancellation;
use serde_json::Value;

use crate::core::access::Caller;
use crate::core::connection::Connection;
use crate::core::context::Context;
use crate::core::engine::Engine;
use crate::core::operation::{Operation, Reach, Reply, RunsAt};
use crate::core::place::{Project, Target, where_global};
use crate::core::relay::{RemoteClient, parse_reply};
use crate::support::redaction::Redacted;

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
    /// Counted in files.
    Finding,
    /// Counted in transcripts.
    Placing,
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
    /// Set on a server, for an operation that may ask about its client's files.
    pub(crate) remote_client: Option<Arc<RemoteClient>>,
    pub(crate) key: Option<String>,
    pub(crate) cancellation: Cancellation,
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
            remote_client: None,
            key: None,
            cancellation: Cancellation::default(),
            progress: &|_| {},
        }
    }

    /// Makes a write safe to repeat: the same key and input return the first reply and write nothing.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// The call stops waiting for a lock or an event once this is cancelled.
    #[doc(hidden)]
    pub fn unless(self, cancellation: Cancellation) -> Self {
        Self { cancellation, ..self }
    }

    /// Refuses a write that has no key, as the HTTP routes do.
    #[doc(hidden)]
    pub fn requiring_key(self) -> Self {
        Self { requires_key: true, ..self }
    }

    /// Removes `<private>` spans and recognisable credentials from every [`Request`](super::operation::Request) that writes.
    pub fn redacting(self) -> Self {
        Self { redacts: true, ..self }
    }

    /// Lets a token use the operations that are for Keepsake's own client and console.
    #[doc(hidden)]
    pub fn relayed(self) -> Self {
        Self { is_relayed: true, ..self }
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
        let row = O::descriptor();
        self.permit(row.scope, row.reach)?;
        let (output, _) = self.dispatch(operation)?;
        Ok(output)
    }

    /// Builds what is missing of the space's index, so that hooks need not. For a process that has time.
    #[doc(hidden)]
    pub fn repair_index(&self) -> Result<()> {
        if self.engine.relay.is_some() {
            return Ok(());
        }
        let space = Context::new(self).own_space(&self.engine.store.read()?)?;
        if space.exists() { self.engine.indexes.repair(&space.space.id) } else { Ok(()) }
    }

    /// Where a local caller stands, as the `docs_` operations take it.
    #[doc(hidden)]
    pub fn folder(&self) -> Option<&Path> {
        self.project().filter(|_| self.caller.is_none()).map(|project| project.folder())
    }

    /// The project whose files the call means: its space's, or else the one that the caller is in.
    pub(crate) fn project(&self) -> Option<&Arc<Project>> {
        match &self.target {
            Target::Project(project) => Some(project),
            _ => self.here.as_ref(),
        }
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

    /// Runs an operation that is permitted, here or at the server. Also returns the id of the space that it used.
    pub(crate) fn dispatch<O: Operation>(&self, mut operation: O) -> Result<(O::Output, Option<String>)> {
        match self.relay(&mut operation)? {
            Some(reply) => Ok((parse_reply(reply.result)?, reply.space_id)),
            None => self.perform(operation),
        }
    }

    /// As [`Self::dispatch`], for a caller that wants JSON. It spares the build a parser for every result.
    pub(crate) fn dispatch_as_json<O: Operation>(&self, mut operation: O) -> Result<Reply> {
        if let Some(reply) = self.relay(&mut operation)? {
            return Ok(reply);
        }
        let (output, space_id) = self.perform(operation)?;
        Ok(Reply { space_id, result: json::value(&output) })
    }

    /// The server's reply, or None if the operation is to be performed here.
    fn relay<O: Operation>(&self, operation: &mut O) -> Result<Option<Reply>> {
        let row = O::descriptor();
        match &self.engine.relay {
            Some(relay) if row.runs_at != RunsAt::Caller => {
                operation.load_attachments()?;
                relay.send(&Context::new(self), row, json::value(operation)).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn perform<O: Operation>(&self, mut operation: O) -> Result<(O::Output, Option<String>)> {
        let row = O::descriptor();
        let mut digest = None;
        if self.key.is_some() && row.key.keeps_receipt() {
            let request = Value::Array(vec![row.name.into(), json::value(&operation)]);
            digest = Some(json::canonical_hash(&request));
        }
        let here = Context::new(self);
        operation.complete_ids(&here)?;
        let global = operation.subject().and_then(|name| where_global(&here, name));
        let mut context = Context::new(global.as_ref().unwrap_or(self));
        context.digest = digest;
        let output = operation.perform(&context).map_err(|error| row.vocabulary.reword(error))?;
        Ok((output, context.space_id.into_inner()))
    }
}
