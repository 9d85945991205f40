//! What evidence says of the conversation that it comes from.

use keepsake_model::{Item, Result, Session, TurnExcerpt};
use keepsake_search::{Matching, excerpt};

use super::finder::{Finder, LoadedHit};
use crate::memory::conversations::title_of;

const OUTCOME_BYTES: usize = 480;

#[derive(Default)]
pub(super) struct ConversationContext {
    pub title: Option<String>,
    pub outcome: Option<TurnExcerpt>,
}

impl ConversationContext {
    pub fn of(finder: &Finder, found: &LoadedHit, principal: &str, matching: Matching) -> Result<Self> {
        let mut context = Self::default();
        if let Item::Source(turn) = &*found.item
            && let Some(id) = turn.session_id.as_ref().filter(|_| !turn.is_file)
        {
            // The first line of any chat that was added is worth its bytes only where the turn itself is not shown.
            let unlisted = || (matching == Matching::Clear).then(|| Session::new(id, 0));
            if let Some(session) = finder.reader.visible_session(principal, id)?.or_else(unlisted) {
                context.title = title_of(finder.reader, &session)?;
            }
        }
        if let Some(position) = found.hit.outcome
            && let Some(Item::Source(later)) = finder.source_at(position)?.as_deref()
        {
            let text = &later.body.text;
            // A conclusion comes first, and often in none of the question's words.
            let focus = if text.len() > 3 * OUTCOME_BYTES { found.question.focus(text, OUTCOME_BYTES) } else { 0 };
            let span = excerpt(text, focus, OUTCOME_BYTES);
            context.outcome = Some(TurnExcerpt {
                id: later.id.clone(),
                author: later.author.clone(),
                time: later.time,
                start: span.start,
                total_bytes: text.len(),
                text: text[span].to_owned(),
            });
        }
        Ok(context)
    }
}
