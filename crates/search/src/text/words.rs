//! One word at a time: case, accents, contractions and stems.

use compact_str::CompactString;
use frostem::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::languages::{LanguageClue, Languages};
use super::lexicon::{self, WordClass};

/// Longer runs, such as base64, are indexed by their start. A SHA-256 in hex fits.
const TERM_BYTES: usize = 64;
/// Names that would be function words in lower case.
const ACRONYMS: [&str; 3] = ["IT", "US", "WHO"];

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
            '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{64b}'..='\u{65f}' | '\u{640}' | '\u{ad}' => {}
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

/// A word, analysed.
pub(super) struct Term {
    pub text: CompactString,
    pub class: WordClass,
    pub clue: LanguageClue,
}

/// Remembers each spelling's term, because stemming costs more than all the rest of analysis.
pub(super) struct TermCache {
    /// Short strings are held inline, which saves a look-up two cache misses.
    cache: FxHashMap<CompactString, Term>,
    capacity: usize,
}

impl TermCache {
    pub fn new(capacity: usize) -> Self {
        Self { cache: FxHashMap::default(), capacity }
    }

    pub fn with_term(&mut self, word: &str, then: impl FnOnce(&Term)) {
        let word = &word[..word.floor_char_boundary(TERM_BYTES)];
        if let Some(term) = self.cache.get(word) {
            return then(term);
        }
        let term = term(word);
        then(&term);
        if self.cache.len() >= self.capacity {
            self.cache.clear();
        }
        self.cache.insert(word.into(), term);
    }
}

/// The stemmer takes off "and" and "the", but not the one before the other.
fn without_arabic_and(word: &str) -> &str {
    word.strip_prefix('و').filter(|rest| rest.starts_with("ال") && rest.chars().count() > 4).unwrap_or(word)
}

pub(super) fn term(word: &str) -> Term {
    let folded = fold(word);
    if let Some(languages) = lexicon::clitic_languages(&folded) {
        let clue = LanguageClue { function_word_in: languages, letters_of: Languages::NONE };
        return Term { text: format!(".{}", folded.replace(' ', "")).into(), class: WordClass::Foreign, clue };
    }
    // Folding can yield spaces, which separate terms in the index.
    let plain = folded.replace(['\'', ' ', ','], "");
    let (class, function_word_in) = match lexicon::look_up(&plain) {
        _ if ACRONYMS.contains(&word) => (WordClass::Plain, Languages::NONE),
        // In capitals it is likelier an acronym.
        (WordClass::Foreign, languages) if word.bytes().all(|byte| byte.is_ascii_uppercase()) => {
            (WordClass::Plain, languages)
        }
        found => found,
    };
    let stem = |algorithm, word| Stemmer::new(algorithm).stem(word).into_owned();
    let text = match plain.chars().next() {
        // Marked, so that "cans" does not inherit the frequency of "can".
        _ if class.is_stop() => format!(".{plain}"),
        Some('v') if plain.contains('.') && plain[1..].starts_with(|c: char| c.is_ascii_digit()) => {
            plain[1..].to_owned()
        }
        Some('а'..='я') => stem(Algorithm::Russian, &plain),
        Some('\u{621}'..='\u{64a}') => stem(Algorithm::Arabic, without_arabic_and(&plain)),
        _ if plain.bytes().all(|byte| byte.is_ascii_lowercase()) => {
            stem(Algorithm::English, lexicon::base_form(&plain))
        }
        _ => plain,
    };
    Term { text: text.into(), class, clue: LanguageClue { function_word_in, letters_of: Languages::by_letters(word) } }
}
