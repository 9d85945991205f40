//! Finding a quotation in a conversation.

use unicode_normalization::char::decompose_compatible;

use super::super::Turn;

/// A shorter one, such as "yes", proves nothing.
const SHORTEST_BYTES: usize = 10;

/// A text without what copying it changes: spacing, letter case, Markdown's emphasis, and the forms of accents, quotes and dashes.
struct Bare {
    text: String,
    /// For each of its bytes, where that character starts in the original.
    origins: Vec<usize>,
}

impl Bare {
    fn of(original: &str) -> Self {
        let mut bare = Self { text: String::new(), origins: Vec::new() };
        for (at, c) in original.char_indices() {
            match c {
                '*' | '`' => {}
                '‘' | '’' | '“' | '”' | '"' => bare.text.push('\''),
                '–' | '—' => bare.text.push('-'),
                c if c.is_whitespace() => bare.text.extend((!bare.text.ends_with(' ')).then_some(' ')),
                c => decompose_compatible(c, |part| bare.text.extend(part.to_lowercase())),
            }
            bare.origins.resize(bare.text.len(), at);
        }
        bare
    }
}

/// The turn that holds it, with its own spelling of those words. The user's turns come before the assistant's, which repeat them.
pub fn find_quote<'a>(turns: &[&'a Turn], quote: &str) -> Option<(&'a Turn, &'a str)> {
    let wanted = Bare::of(quote).text;
    let wanted = wanted.trim_matches([' ', '.', ',', '\'']);
    if wanted.len() < SHORTEST_BYTES {
        return None;
    }
    let (users, others): (Vec<&Turn>, Vec<&Turn>) = turns.iter().rev().partition(|turn| turn.author == "user");
    users.into_iter().chain(others).find_map(|turn| {
        if let Some(at) = turn.text.find(quote.trim()) {
            return Some((turn, &turn.text[at..at + quote.trim().len()]));
        }
        let bare = Bare::of(&turn.text);
        let start = bare.text.find(wanted)?;
        let last = bare.origins[start + wanted.len() - 1];
        Some((turn, &turn.text[bare.origins[start]..turn.text.ceil_char_boundary(last + 1)]))
    })
}
