//! Conversations as things to read: a session, the turns that bear its id, and the actions that follow them.

mod page;
mod steps;
mod summary;
mod title;
mod tombstones;

pub use page::{ConversationEntry, ConversationPage};
pub(crate) use page::{Paging, PagingStart};
pub use summary::{Commit, Conversation};
pub(crate) use title::{title_from, title_of};
pub(crate) use tombstones::{erased_whole_at, remember_erased_whole, title_tombstone};

use keepsake_model::{Code, Error, Result, Session, StoredSource, TurnExcerpt};
use keepsake_search::{is_by_agent, is_filler_turn};
use keepsake_store::SpaceReader;

const SHORTEST_PREFIX: usize = 4;

pub(crate) fn is_conversation(reader: &SpaceReader, principal: &str, id: &str) -> Result<bool> {
    Ok(reader.session(principal, id)?.is_some() || reader.has_turns(id)?)
}

/// Turns may be added with a session's id alone, and then stand for it.
pub(crate) fn session_or_stand_in(reader: &SpaceReader, principal: &str, id: &str) -> Result<Session> {
    if let Some(session) = reader.visible_session(principal, id)? {
        return Ok(session);
    }
    let (first, last) = reader.span_of_turns(id)?;
    Ok(Session { seen_at: last, ..Session::new(id, first) })
}

/// The conversation with this id, or else the one whose id starts so. Hosts word their ids, so any may be shortened.
pub(crate) fn conversation_meant(reader: &SpaceReader, principal: &str, name: &str) -> Result<Option<String>> {
    if is_conversation(reader, principal, name)? {
        return Ok(Some(name.to_owned()));
    }
    if name.len() < SHORTEST_PREFIX {
        return Ok(None);
    }
    let mut ids = reader.session_ids_starting_with(principal, name)?;
    if ids.len() > 1 {
        ids.truncate(8);
        return Err(Error::new(
            Code::AmbiguousId,
            format!("several conversations start with {name}: {}", ids.join(", ")),
        ));
    }
    Ok(ids.pop())
}

/// Whether an agent only says what it is about to do, or the turn is a tool's output that a proposal cites.
pub(crate) fn is_narration(turn: &StoredSource) -> bool {
    turn.author.as_deref() == Some("tool") || (is_by_agent(turn) && is_filler_turn(turn))
}

/// The turn, with at most `bytes` of its text.
pub(crate) fn opening_of(turn: &StoredSource, bytes: usize) -> TurnExcerpt {
    let text = &turn.body.text;
    TurnExcerpt {
        id: turn.id.clone(),
        author: turn.author.clone(),
        time: turn.time,
        start: 0,
        total_bytes: text.len(),
        text: text[..text.floor_char_boundary(bytes)].to_owned(),
    }
}
