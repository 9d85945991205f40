//! Recording where a conversation stands.

use keepsake_model::{Result, Session, SessionEnding, redact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::call::Call;
use crate::core::connection::Connection;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::Target;
use crate::memory::conversations::title_from;

const KEPT_BYTES: usize = 2000;
/// Older conversations in a worktree lose their last words, which no brief would show.
const KEPT_CONVERSATIONS: usize = 8;

/// Notes where a conversation in this worktree stands, so that the next can go on from there.
///
/// The first request gives its title. Only the last request and the last reply are kept, redacted, and shortened in the
/// middle if long.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TrackSession {
    /// The session's id. A request or a reply starts the session, or opens it again.
    pub id: String,
    /// The program that runs the agent.
    pub host: Option<String>,
    /// What the user has just asked.
    pub request: Option<String>,
    /// What the agent has just answered.
    pub reply: Option<String>,
    pub ended: bool,
}

fn redacted_excerpt(text: Option<String>) -> Option<String> {
    let mut text = text.filter(|text| !text.trim().is_empty())?;
    redact::redact(&mut text);
    let text = text.trim();
    if text.len() <= KEPT_BYTES {
        return Some(text.to_owned());
    }
    let head = text.floor_char_boundary(KEPT_BYTES / 2);
    let tail = text.ceil_char_boundary(text.len() - KEPT_BYTES / 2);
    Some(format!("{} […] {}", &text[..head], &text[tail..]))
}

impl Perform for TrackSession {
    /// The session as it then stands, or null if there is none.
    type Output = Option<Session>;

    fn perform(self, context: &Context) -> Result<Option<Session>> {
        let request = redacted_excerpt(self.request);
        let reply = redacted_excerpt(self.reply);
        let principal = &context.principal;
        let has_spoken = request.is_some() || reply.is_some();
        if !has_spoken {
            let known = context.read(|reader| reader.session(principal, &self.id))?;
            if known.is_none() || !self.ended {
                return Ok(known);
            }
        }
        let directory = context.here.as_ref().map(|project| project.root().display().to_string());
        let branch = context.here.as_ref().and_then(|project| project.branch());
        context.write_in_bulk(|writer| {
            let now = writer.stamp().at;
            let before = writer.session(principal, &self.id)?.unwrap_or_else(|| Session::new(&self.id, now));
            let is_new = before.ending.is_none() && before.learned_from.is_none();
            let ending = if reply.is_some() { SessionEnding::Completed } else { SessionEnding::Unfinished };
            let session = Session {
                title: before.title.or_else(|| request.as_deref().filter(|_| is_new).and_then(title_from)),
                branch: branch.or(before.branch),
                ending: if has_spoken { Some(ending) } else { before.ending },
                host: self.host.or(before.host),
                directory: directory.or(before.directory),
                // Closing an old window must not make its conversation the latest.
                seen_at: if has_spoken { now } else { before.seen_at },
                ended_at: self.ended.then_some(now),
                awaits_reply: if has_spoken { reply.is_none() } else { before.awaits_reply },
                last_request: request.or(before.last_request),
                last_reply: reply.or(before.last_reply),
                ..before
            };
            writer.put_session(&session)?;
            let all = writer.conversations(principal, session.directory.as_deref().unwrap_or_default())?;
            for old in all.into_iter().skip(KEPT_CONVERSATIONS) {
                writer.put_session(&old.without_exchange())?;
            }
            Ok(Some(session))
        })
    }
}

/// Ends the session that the call's connection had to itself.
pub fn close_connection(call: Call) -> Result<()> {
    let connection = Connection::of(&call);
    let spaces = std::mem::take(&mut connection.state().own_in);
    for space in spaces {
        let end = TrackSession { id: connection.id.clone(), ended: true, ..TrackSession::default() };
        call.clone().to(Target::Existing(space)).run(end)?;
    }
    Ok(())
}
