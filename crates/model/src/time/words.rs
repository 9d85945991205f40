//! Cutting text into the words that may spell a date.

use std::ops::Range;

pub(super) struct Word {
    /// In lower case, with no possessive. Empty for punctuation, which no phrase crosses.
    pub text: String,
    pub span: Range<usize>,
    pub is_capitalised: bool,
}

/// Paths and identifiers stay whole, so that `last_week`, `Date.today` and `today()` are no dates.
pub(super) fn words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut at = 0;
    for piece in text.split_inclusive(|c: char| c.is_whitespace() || "-–—,;?!".contains(c)) {
        let is_edge = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | '/' | '\\');
        let rest = piece.trim_start_matches(is_edge);
        let typed = rest.trim_end_matches(is_edge);
        let after = &rest[typed.len()..];
        let start = at + piece.len() - rest.len();
        at += piece.len();
        if !typed.is_empty() && !after.starts_with("()") {
            let lower = typed.to_lowercase();
            let bare = ["'s", "’s"].iter().find_map(|ending| lower.strip_suffix(ending)).unwrap_or(&lower);
            let is_capitalised = typed.starts_with(char::is_uppercase) && typed.contains(char::is_lowercase);
            words.push(Word { text: bare.to_owned(), span: start..start + typed.len(), is_capitalised });
        }
        if piece.ends_with([',', ';', '?', '!', '—']) || after.contains(['.', ':', '(', ')']) {
            words.push(Word { text: String::new(), span: at..at, is_capitalised: false });
        }
    }
    words
}
