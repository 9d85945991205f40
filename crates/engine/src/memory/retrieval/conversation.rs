//! What evidence says of the conversation that it comes from.

use keepsake_model::check::preview;
use keepsake_model::redact::redacted;
use keepsake_model::{Item, LaterTurn, Result};
use keepsake_search::excerpt;

use super::finder::{Finder, LoadedHit};

const OUTCOME_BYTES: usize = 480;
const TITLE_BYTES: usize = 100;
/// A shorter first line is a greeting, or a label such as "Implement the following plan:".
const TITLE_WORDS: usize = 3;

#[derive(Default)]
pub(super) struct ConversationContext {
    pub title: Option<String>,
    pub outcome: Option<LaterTurn>,
}

impl ConversationContext {
    pub fn of(finder: &Finder, found: &LoadedHit) -> Result<Self> {
        let mut context = Self::default();
        if let Some(position) = found.hit.opening
            && let Some(Item::Source(opening)) = finder.source_at(position)?.as_deref()
        {
            context.title = Some(title(&opening.body.text));
        }
        if let Some(position) = found.hit.outcome
            && let Some(Item::Source(later)) = finder.source_at(position)?.as_deref()
        {
            let text = &later.body.text;
            // A conclusion comes first, and often in none of the question's words.
            let focus = if text.len() > 3 * OUTCOME_BYTES { found.question.focus(text, OUTCOME_BYTES) } else { 0 };
            let span = excerpt(text, focus, OUTCOME_BYTES);
            context.outcome = Some(LaterTurn {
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

fn title(opening: &str) -> String {
    // It is said unasked, and once it is cut a credential may no longer look like one.
    let opening = &*redacted(&opening[..opening.floor_char_boundary(16 << 10)]);
    let lines = || opening.lines().map(|line| line.trim_start_matches(['#', ' ']).trim_end());
    let says_enough = |line: &&str| line.split_whitespace().count() >= TITLE_WORDS;
    let line = lines().take(5).filter(says_enough).find(|line| !line.ends_with(':') || line.len() > TITLE_BYTES / 2);
    preview(line.unwrap_or(opening), TITLE_BYTES)
}
