//! What one agent's connection knows that the store does not.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use keepsake_model::{Code, Error, Millis, Result, Session, check};
use keepsake_store::Transaction;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use crate::core::call::Call;
use crate::core::place::{Project, ProjectCard, Target};

/// How long the user has to choose among a folder's projects.
const RECOVERY_TOKEN_LIFETIME: Millis = 300_000;
const RECOVERY_TOKEN: &str = "recovery_token";

/// One agent's connection. It decides which session a write belongs to when the write names none.
pub struct Connection {
    pub(crate) folder: PathBuf,
    pub(crate) host_session: Option<String>,
    /// Also the id of the session that it has to itself.
    pub(crate) id: String,
    state: Mutex<ConnectionState>,
    /// Set on a server, which cannot look into the folder.
    given_candidates: Option<Vec<ProjectCard>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ConnectionState {
    /// The sessions that it started by name, each with its space's id.
    pub started: Vec<(String, String)>,
    /// The spaces in which its own session has been used.
    pub own_in: Vec<String>,
    /// Each with the time when it expires.
    pub recovery_tokens: HashMap<String, Millis>,
    /// What the client calls itself.
    #[serde(default)]
    pub host: Option<String>,
}

/// A connection as it travels with a call, since a server keeps nothing between calls.
#[derive(Serialize, Deserialize)]
pub(crate) struct ConnectionCard {
    id: String,
    host_session: Option<String>,
    folder: String,
    state: ConnectionState,
    candidates: Vec<ProjectCard>,
}

impl Connection {
    /// `host_session` is the id that the agent's host gives this conversation, if it gives one.
    pub fn new(folder: PathBuf, host_session: Option<String>) -> Self {
        let id = format!("mcp-{:016x}", rand::random::<u64>());
        Self { folder, host_session, id, state: Mutex::default(), given_candidates: None }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn host_session(&self) -> Option<&str> {
        self.host_session.as_deref()
    }

    pub fn name_host(&self, name: &str) {
        self.state().host = Some(check::preview(name, 40)).filter(|name| !name.is_empty());
    }

    /// A call that came through none is a connection of its own.
    pub(crate) fn of(call: &Call) -> Arc<Self> {
        if let Some(connection) = &call.connection {
            return Arc::clone(connection);
        }
        let folder = call.here.as_ref().map(|project| project.folder().to_owned());
        Arc::new(Self::new(folder.unwrap_or_default(), None))
    }

    pub(crate) fn card(&self, target: &Target) -> ConnectionCard {
        let candidates = if target.is_ambiguous() { self.candidates() } else { Vec::new() };
        ConnectionCard {
            id: self.id.clone(),
            host_session: self.host_session.clone(),
            folder: self.folder.display().to_string(),
            state: self.state().clone(),
            candidates: candidates.iter().map(Project::card).collect(),
        }
    }

    /// `call` as it was on the client: through that connection, and in no one project if its folder holds several.
    pub(crate) fn attach(card: ConnectionCard, mut call: Call<'_>) -> Result<Call<'_>> {
        let ConnectionCard { id, host_session, folder, state, candidates } = card;
        check::text("a connection's id", &id, check::ID_BYTES)?;
        check::count("sessions", &state.started, 0..=1000)?;
        if !candidates.is_empty() {
            call.target = Target::Unknown(Error::new(Code::AmbiguousProject, "this folder holds several projects"));
        }
        let connection =
            Self { folder: folder.into(), host_session, id, state: state.into(), given_candidates: Some(candidates) };
        Ok(call.through(Arc::new(connection)))
    }

    /// The projects that make its folder ambiguous.
    pub(crate) fn candidates(&self) -> Vec<Project> {
        match &self.given_candidates {
            Some(cards) => cards.iter().cloned().flat_map(Project::of_card).collect(),
            None => Project::all_in(&self.folder),
        }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, ConnectionState> {
        self.state.lock()
    }

    /// Adds a new token to `refusal`, with which the user's choice of project can be written to.
    pub(crate) fn offer_recovery(&self, refusal: Error, now: Millis) -> Error {
        let refusal = refusal.with(RECOVERY_TOKEN, hex::encode(rand::random::<[u8; 16]>()));
        self.keep_recovery_token(&refusal, now);
        refusal.with("token_ttl_seconds", RECOVERY_TOKEN_LIFETIME / 1000)
    }

    /// Remembers the token that `refusal` offers, if it has one.
    pub(crate) fn keep_recovery_token(&self, refusal: &Error, now: Millis) {
        let offered = refusal.details().find(|(field, _)| *field == RECOVERY_TOKEN);
        if let Some(token) = offered.and_then(|(_, token)| token.as_str()) {
            let tokens = &mut self.state().recovery_tokens;
            tokens.retain(|_, expiry| *expiry >= now);
            tokens.insert(token.to_owned(), now + RECOVERY_TOKEN_LIFETIME);
        }
    }

    /// Each with the id of its space, which a merge may have changed since.
    pub(crate) fn started_sessions(
        &self,
        principal: &str,
        transaction: &Transaction,
    ) -> Result<Vec<(String, Session)>> {
        let started = self.state().started.clone();
        let mut sessions = Vec::new();
        for (home, id) in started {
            let mut named = transaction.sessions_named(principal, &id)?;
            named.retain(|(space, session)| *space == home || session.started_by.as_ref() == Some(&self.id));
            if let Some(session) = named.into_iter().min_by_key(|(space, _)| *space != home) {
                sessions.push(session);
            }
        }
        Ok(sessions)
    }
}
