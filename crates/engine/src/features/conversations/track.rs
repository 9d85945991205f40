//! Recording where a conversation stands.

use keepsake_model::{Millis, Result, Session, SessionEnding, redact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Utterance;
use crate::core::access::Need;
use crate::core::call::Call;
use crate::core::connection::Connection;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::Target;
use crate::memory::conversations::title_from;

const KEPT_BYTES: usize = 2000;
/// A shorter reply to no new request, such as "It has finished", means little without the one before it.
const WHOLE_REPLY_BYTES: usize = 200;
/// Older conversations in a worktree lose their last words, which no brief would show.
const KEPT_CONVERSATIONS: usize = 8;

/// Notes where a conversation in this worktree stands, so that the next can go on from there.
///
/// The first request gives its title. Only the last request and the last reply are kept, redacted, and shortened in the
/// middle if long. "Thanks", "go on" and a host's notices are no requests.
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
    /// When, if it could not be stored at the time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Millis>,
}

fn redacted_excerpt(mut text: String) -> Option<String> {
    redact::redact(&mut text);
    let text = text.trim();
    if text.len() <= KEPT_BYTES {
        return (!text.is_empty()).then(|| text.to_owned());
    }
    let head = text.floor_char_boundary(KEPT_BYTES / 2);
    let tail = text.ceil_char_boundary(text.len() - KEPT_BYTES / 2);
    Some(format!("{} […] {}", &text[..head], &text[tail..]))
}

impl TrackSession {
    /// With no more of its words than would be stored.
    #[doc(hidden)]
    pub fn trimmed(self) -> Self {
        let request = self.request.and_then(|prompt| redacted_excerpt(Utterance::of(&prompt).words()?.into()));
        let request = request.filter(|words| words != redact::REDACTED);
        Self { request, reply: self.reply.and_then(redacted_excerpt), ..self }
    }

    pub(super) fn has_words(&self) -> bool {
        self.request.is_some() || self.reply.is_some()
    }

    /// It must have been trimmed.
    pub(super) fn apply(&self, session: &mut Session, now: Millis) {
        let at = self.at.map_or(now, |at| at.min(now));
        session.host = self.host.clone().or(session.host.take());
        session.ended_at = self.ended.then_some(at);
        // Closing an old window must not make its conversation the latest.
        if self.has_words() {
            session.seen_at = at;
            session.started_at = session.started_at.min(at);
        }
        if let Some(request) = &self.request {
            if !matches!(Utterance::of(request), Utterance::Answer(_)) {
                if session.title.is_none() && session.last_request.is_none() && session.learned_from.is_none() {
                    session.title = title_from(request);
                }
                session.last_request = Some(request.clone());
                session.awaits_reply = true;
            } else if !session.awaits_reply && session.last_reply.is_some() {
                // Without it, a "no" would read as consent.
                session.last_reply = followed_by(session.last_reply.take(), &format!("[The user: {request}]"));
            }
            session.ending = Some(SessionEnding::Unfinished);
        }
        if let Some(reply) = &self.reply {
            session.last_reply = followed_by(session.last_reply.take().filter(|_| !session.awaits_reply), reply);
            session.awaits_reply = false;
            session.ending = Some(SessionEnding::Completed);
        }
    }

    /// A time that puts it after the worktree's other conversations, if the one at which it spoke does not.
    fn order_after(&self, others: &[Session], spoke_at: Millis, now: Millis) -> Option<Millis> {
        let latest = others.first()?;
        let is_overtaken = self.at.is_some() && spoke_at < latest.seen_at && latest.seen_at <= now;
        (latest.order() >= spoke_at && !is_overtaken).then(|| latest.order().saturating_add(1))
    }
}

/// Where the work stands, once these words have come with no new request.
pub(super) fn followed_by(reply: Option<String>, words: &str) -> Option<String> {
    match reply.filter(|_| words.len() < WHOLE_REPLY_BYTES) {
        Some(reply) if reply.ends_with(words) => Some(reply),
        Some(reply) => redacted_excerpt(format!("{reply}\n{words}")),
        None => Some(words.to_owned()),
    }
}

impl Perform for TrackSession {
    /// The session as it then stands, or null if there is none.
    type Output = Option<Session>;

    fn perform(self, context: &Context) -> Result<Option<Session>> {
        let step = self.trimmed();
        let principal = &context.principal;
        if !step.has_words() {
            let known = context.read(|reader| reader.session(principal, &step.id))?;
            if known.is_none() || !step.ended {
                return Ok(known);
            }
        }
        let directory = context.here.as_ref().map(|project| project.root().display().to_string());
        let branch = context.here.as_ref().and_then(|project| project.branch());
        context.write_in_bulk(Need::Track, |_, writer| {
            let now = writer.stamp().at;
            let mut session = writer.session(principal, &step.id)?.unwrap_or_else(|| Session::new(&step.id, now));
            session.branch = branch.or(session.branch);
            session.directory = directory.or(session.directory);
            step.apply(&mut session, now);
            if step.has_words() {
                let mut others = writer.conversations(principal, session.directory.as_deref().unwrap_or_default())?;
                others.retain(|other| other.id != session.id);
                session.ordered_as = step.order_after(&others, session.seen_at, now);
                for old in others.into_iter().skip(KEPT_CONVERSATIONS - 1) {
                    writer.put_session(&old.without_exchange())?;
                }
            }
            writer.put_session(&session)?;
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
