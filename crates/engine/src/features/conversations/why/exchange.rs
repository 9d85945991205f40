//! The talk around an edit.

use keepsake_model::{Result, StoredSource, TurnExcerpt};
use keepsake_search::is_by_agent;
use keepsake_store::SpaceReader;

use crate::memory::conversations::{is_narration, opening_of};

/// A shorter request, such as "yes, do that", needs what it answers.
const PLAIN_REQUEST_CHARACTERS: usize = 40;
const EXCERPT_BYTES: usize = 700;

#[derive(Default)]
pub(super) struct Exchange {
    pub before: Option<TurnExcerpt>,
    pub request: Option<TurnExcerpt>,
    pub conclusion: Option<TurnExcerpt>,
}

impl Exchange {
    /// Around an edit that follows this turn.
    pub fn after(reader: &SpaceReader, session_id: &str, turn_id: &str) -> Result<Self> {
        let turns = reader.turns_of(session_id, usize::MAX)?;
        let Some(edited_at) = turns.iter().position(|turn| turn.id == turn_id) else { return Ok(Self::default()) };
        // A conversation may open with a plan that the agent brought from another.
        let asked_at = turns[..=edited_at].iter().rposition(|turn| !is_by_agent(turn)).unwrap_or(0);
        let request = &turns[asked_at];
        let is_short = request.body.text.chars().count() < PLAIN_REQUEST_CHARACTERS;
        let before = turns[..asked_at].iter().rfind(|turn| is_short && tells(turn));
        let replies = turns[asked_at + 1..].iter().take_while(|turn| is_by_agent(turn));
        Ok(Self {
            before: before.map(ending_of),
            request: Some(opening_of(request, EXCERPT_BYTES)),
            conclusion: replies.filter(|turn| tells(turn)).last().map(|turn| opening_of(turn, EXCERPT_BYTES)),
        })
    }
}

fn tells(turn: &StoredSource) -> bool {
    is_by_agent(turn) && !is_narration(turn)
}

/// An offer or a question comes last.
fn ending_of(turn: &StoredSource) -> TurnExcerpt {
    let text = &turn.body.text;
    let earliest = text.ceil_char_boundary(text.len().saturating_sub(EXCERPT_BYTES));
    let line_start = text[earliest..].find('\n').filter(|_| earliest > 0).map(|newline| earliest + newline + 1);
    let start = line_start.unwrap_or(earliest);
    TurnExcerpt { start, text: text[start..].to_owned(), ..opening_of(turn, 0) }
}
