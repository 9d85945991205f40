//! What one agent's connection knows that the store does not.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use keepsake_model::{Millis, Result, Session};
use keepsake_store::Transaction;
use parking_lot::{Mutex, MutexGuard};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::relay::Visitor;
use crate::call::Context;
use crate::{Call, Project, Target, TrackSession};

/// One agent's connection. It decides which session a write belongs to when the write names none.
pub struct Connection {
    pub(super) folder: PathBuf,
    pub(super) host_session: Option<String>,
    /// Also the id of the session that it has to itself.
    pub(super) id: String,
    pub(super) state: Mutex<State>,
    /// Set on a server, whose files are not the agent's.
    pub(super) visitor: Option<Visitor>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct State {
    /// The sessions that it started by name, each with its space's id.
    pub started: Vec<(String, String)>,
    /// The spaces in which its own session has been used.
    pub own_in: Vec<String>,
    /// Each with the time when it expires.
    pub recovery_tokens: HashMap<String, Millis>,
}

impl Connection {
    /// `host_session` is the id that the agent's host gives this conversation, if it gives one.
    pub fn new(folder: PathBuf, host_session: Option<String>) -> Self {
        Self {
            folder,
            host_session,
            id: format!("mcp-{:016x}", rand::random::<u64>()),
            state: Mutex::default(),
            visitor: None,
        }
    }

    /// The projects that make its folder ambiguous.
    pub(super) fn candidates(&self) -> Vec<Project> {
        match &self.visitor {
            Some(visitor) => visitor.candidates.iter().cloned().flat_map(Project::of_card).collect(),
            None => Project::all_in(&self.folder),
        }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Each with the id of its space, which a merge may have changed since.
    pub(super) fn started_sessions(
        &self,
        context: &Context,
        transaction: &Transaction,
    ) -> Result<Vec<(String, Session)>> {
        let (started, mut sessions) = (self.state().started.clone(), Vec::new());
        for (home, id) in started {
            let mut named = transaction.sessions_named(&context.principal, &id)?;
            named.retain(|(space, session)| *space == home || session.started_by.as_ref() == Some(&self.id));
            sessions.extend(named.into_iter().min_by_key(|(space, _)| *space != home));
        }
        Ok(sessions)
    }

    /// Ends the session that it had to itself.
    pub fn close(&self, call: Call) -> Result<()> {
        let spaces = std::mem::take(&mut self.state().own_in);
        let end = || TrackSession { id: self.id.clone(), ended: true, ..TrackSession::default() };
        spaces.into_iter().try_for_each(|space| call.clone().to(Target::Existing(space)).run(end()).map(drop))
    }
}

impl Context<'_> {
    /// A call that came through none is a connection of its own.
    pub(super) fn connection(&self) -> Arc<Connection> {
        let folder = || self.here.as_ref().map(|project| project.folder().to_owned()).unwrap_or_default();
        self.connection.clone().unwrap_or_else(|| Arc::new(Connection::new(folder(), None)))
    }
}
