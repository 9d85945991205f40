//! Which session a write belongs to. It is never one that merely happens to be open.

use keepsake_model::{Code, Error, Result, Session};
use keepsake_store::StoredSpace;

use super::given;
use super::resolve::{ResolvedProject, unknown_session};
use crate::core::access::Need;
use crate::core::connection::Connection;
use crate::core::context::Context;
use crate::core::place::Target;
use crate::core::writing::Writing;

/// A write that has its session, and its project's space locked.
pub(super) struct SessionWrite<'a> {
    pub writing: &'a Writing<'a>,
    pub space: StoredSpace,
    pub session: Session,
}

impl ResolvedProject {
    /// `also` is another space that `write` will open.
    pub fn write<T>(
        &mut self,
        context: &Context,
        session_id: &Option<String>,
        also: Option<Target>,
        write: impl FnOnce(SessionWrite) -> Result<T>,
    ) -> Result<T> {
        context.writing(|writing| {
            let mut spaces = vec![self.target.clone()];
            if let Some(also) = also {
                spaces.push(also);
            }
            spaces.extend(session_homes(writing, session_id)?);
            writing.lock_in_order(&spaces)?;
            let space = context.note_space(writing.open(&self.target, Need::Write)?);
            // A new project's space may have had to take another name.
            self.name.clone_from(&space.space.name);
            let (home, session) = match given(session_id) {
                Some(id) => named_session(writing, &space, id)?,
                None => self.implied_session(writing, &space)?,
            };
            let session = Session {
                seen_at: context.engine.now(),
                host: session.host.or_else(|| Connection::of(context).state().host.clone()),
                branch: session.branch.or_else(|| context.project()?.branch().filter(|_| home == space.space.id)),
                ..session
            };
            let home = if home == space.space.id {
                space.clone()
            } else {
                writing.open(&Target::Existing(home), Need::Write)?
            };
            writing.change(home, |writer| writer.put_session(&session))?;
            write(SessionWrite { writing, space, session })
        })
    }

    /// The one that the connection started; else the one that its host names; else its own. With its space's id.
    fn implied_session(&self, writing: &Writing, space: &StoredSpace) -> Result<(String, Session)> {
        let context = writing.context;
        let transaction = &writing.transaction;
        let connection = Connection::of(context);
        let now = context.engine.now();
        let here = &space.space.id;
        let mut open = connection.started_sessions(&context.principal, transaction)?;
        open.retain(|(_, session)| session.is_open(now));
        if open.len() > 1 {
            let ids: Vec<&str> = open.iter().map(|(_, session)| session.id.as_str()).collect();
            let message = format!("this connection has multiple active runtime sessions: {}", ids.join(", "));
            return Err(Error::new(Code::AmbiguousSession, message).with("session_ids", ids));
        }
        if let Some(only) = open.pop() {
            return Ok(only);
        }
        let in_space = |id: &str| -> Result<Session> {
            let directory = Some(self.path.clone()).filter(|path| !path.is_empty());
            let stored = transaction.reader(space.clone()).session(&context.principal, id)?;
            Ok(stored.unwrap_or_else(|| Session { directory, ..Session::new(id, now) }))
        };
        // A host goes on naming its first session after the conversation has been cleared, and that one ended.
        if let Some(id) = &connection.host_session {
            let session = in_space(id)?;
            if session.ended_at.is_none() && session.check().is_ok() {
                return Ok((here.clone(), session));
            }
        }
        let own_in = &mut connection.state().own_in;
        if !own_in.contains(here) {
            own_in.push(here.clone());
        }
        Ok((here.clone(), Session { ended_at: None, ..in_space(&connection.id)? }))
    }
}

/// The spaces that may hold the write's session, apart from its own.
fn session_homes(writing: &Writing, session_id: &Option<String>) -> Result<Vec<Target>> {
    let context = writing.context;
    let sessions = match given(session_id) {
        Some(id) => writing.transaction.sessions_named(&context.principal, id)?,
        None => Connection::of(context).started_sessions(&context.principal, &writing.transaction)?,
    };
    let homes =
        sessions.into_iter().filter(|(_, session)| session.ended_at.is_none()).map(|(home, _)| Target::Existing(home));
    Ok(homes.filter(|home| context.find_space(&writing.transaction, home, Need::Write).is_ok()).collect())
}

/// Prefers the one of this space. One that has aged out is taken up again.
fn named_session(writing: &Writing, space: &StoredSpace, id: &str) -> Result<(String, Session)> {
    let all = writing.transaction.sessions_named(&writing.context.principal, id)?;
    let (home, session) =
        all.into_iter().min_by_key(|(home, _)| *home != space.space.id).ok_or_else(|| unknown_session(id))?;
    check_not_ended(&session)?;
    if session.is_confined && home != space.space.id {
        return Err(Error::new(Code::SessionProjectMismatch, format!("session {id} belongs to another project")));
    }
    Ok((home, session))
}

pub(super) fn check_not_ended(session: &Session) -> Result<()> {
    match session.ended_at {
        Some(_) => Err(Error::new(Code::SessionAlreadyEnded, format!("session {} has ended", session.id))),
        None => Ok(()),
    }
}
