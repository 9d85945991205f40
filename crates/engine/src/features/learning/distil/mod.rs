//! Having a model suggest notes from a conversation's words, and checking what it suggests.

mod background;
mod checks;
mod parts;
mod pins;
mod prompt;
mod quotes;
mod shown;

pub(crate) use background::DistilBackground;
pub(super) use background::{Background, note_progress};
pub(super) use checks::{Checked, Checker, KINDS};
pub use checks::{DropReason, SuggestedOperation, Suggestion};
pub(super) use parts::parts_after;
pub(super) use prompt::{ask, is_own_prompt, prompt_for};
use shown::ShownNote;

use std::collections::BTreeMap;

use keepsake_model::LineHashes;

use super::Turn;

/// What was said in one conversation, and written.
#[derive(Default)]
pub(super) struct Words {
    pub turns: Vec<Turn>,
    /// The lines that it added to each file.
    pub edits: BTreeMap<String, Vec<LineHashes>>,
}
