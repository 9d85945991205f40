//! What a conversation is called.

use keepsake_model::check::preview;
use keepsake_model::redact::redacted;
use keepsake_model::{Result, Session, StoredSource};
use keepsake_search::{is_by_agent, is_filler_turn};
use keepsake_store::SpaceReader;

const TITLE_CHARACTERS: usize = 100;
/// A shorter first line is a greeting, or a label such as "Context".
const TITLE_WORDS: usize = 3;
const OPENING_TURNS: usize = 6;

/// Its own title, or else the start of the first request or plan that says anything, or of its summary.
pub(crate) fn title_of(reader: &SpaceReader, session: &Session) -> Result<Option<String>> {
    if session.title.is_some() {
        return Ok(session.title.clone());
    }
    let turns = reader.turns_of(&session.id, OPENING_TURNS)?;
    let mut telling = turns.iter().filter(|turn| !is_filler_turn(turn));
    let is_request = |turn: &&StoredSource| !is_by_agent(turn) || turn.body.text.starts_with("# ");
    let opening = telling.clone().find(is_request).or(telling.next()).or(turns.first());
    let texts = [opening.map(|turn| &turn.body.text), session.summary.as_ref(), session.last_request.as_ref()];
    Ok(texts.into_iter().flatten().find_map(|text| title_from(text)))
}

/// None if the text is blank.
pub(crate) fn title_from(opening: &str) -> Option<String> {
    // It is said unasked, and once it is cut a credential may no longer look like one.
    let opening = &*redacted(&opening[..opening.floor_char_boundary(16 << 10)]);
    let lines = || opening.lines().map(|line| line.trim_start_matches(['#', ' ']).trim_end());
    let is_word = |word: &&str| word.contains(char::is_alphanumeric);
    let says_enough = |line: &&str| line.split_whitespace().filter(is_word).count() >= TITLE_WORDS;
    let is_label = |line: &str| line.ends_with(':') && line.len() <= TITLE_CHARACTERS / 2;
    let line = lines().take(5).filter(says_enough).find(|line| !is_label(line));
    Some(preview(line.unwrap_or(opening), TITLE_CHARACTERS)).filter(|title| !title.is_empty())
}
