//! One word at a time: case, accents, contractions and stems.

use frostem::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::lexicon::{self, WordClass};

/// Longer runs, such as base64, are indexed by their start. A SHA-256 in hex fits.
const TERM_BYTES: usize = 64;
/// Names that would be function words in lower case.
const ACRONYMS: [&str; 5] = ["IT", "US", "WHO", "LA", "ES"];

/// Lower case, without accents, in one Unicode form.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for character in text.nfkd().flat_map(char::to_lowercase) {
        match character {
            // й is a letter of its own, on which Russian endings depend.
            '\u{306}' if folded.ends_with('и') => folded.push(character),
            '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{64b}'..='\u{65f}' | '\u{ad}' => {}
            '’' | 'ʼ' => folded.push('\''),
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(character),
        }
    }
    folded.nfc().collect()
}

/// Remembers each spelling's term, because stemming costs more than all the rest of analysis.
pub(super) struct TermCache {
    cache: FxHashMap<Box<str>, (Box<str>, WordClass)>,
    capacity: usize,
}

impl TermCache {
    pub fn new(capacity: usize) -> Self {
        Self { cache: FxHashMap::default(), capacity }
    }

    pub fn with_term(&mut self, word: &str, then: impl FnOnce(&str, WordClass)) {
        let word = &word[..word.floor_char_boundary(TERM_BYTES)];
        if let Some((term, class)) = self.cache.get(word) {
            return then(term, *class);
        }
        let (term, class) = term(word);
        then(&term, class);
        if self.cache.len() >= self.capacity {
            self.cache.clear();
        }
        self.cache.insert(word.into(), (term.into(), class));
    }
}

fn term(word: &str) -> (String, WordClass) {
    let folded = fold(word);
    let clipped = ["'s", "'re", "'ve", "'ll", "'d", "'m"].iter().find_map(|ending| folded.strip_suffix(ending));
    // Folding can yield spaces, which separate terms in the index.
    let plain = clipped.unwrap_or(&folded).replace(['\'', ' '], "");
    let class = if ACRONYMS.contains(&word) { WordClass::Plain } else { lexicon::class(&plain) };
    let stem = |algorithm, word| Stemmer::new(algorithm).stem(word).into_owned();
    let term = match plain.chars().next() {
        // Marked, so that "cans" does not inherit the frequency of "can".
        _ if class.is_stop() => format!(".{plain}"),
        Some('v') if plain.contains('.') => plain[1..].to_owned(),
        Some('а'..='я') => stem(Algorithm::Russian, &plain),
        _ if plain.bytes().all(|byte| byte.is_ascii_lowercase()) => {
            stem(Algorithm::English, lexicon::base_form(&plain))
        }
        _ => plain,
    };
    (term, class)
}
