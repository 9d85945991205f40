//! Turning text into terms. The same analysis reads stored text and questions.

mod common_words;
mod compare;
mod excerpt;
mod languages;
mod lexicon;
mod passages;
mod scanner;
mod small_talk;
mod variants;
mod words;

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashSet;

pub(crate) use common_words::general_rarity;
pub use compare::{Resemblance, Wording, differ_in_one_value, says_no_more_than};
pub use excerpt::excerpt;
pub(crate) use languages::{LanguageClue, LanguageTally, Languages};
pub(crate) use lexicon::{MONTHS, WordClass};
pub(crate) use passages::{Passage, passages};
pub(crate) use scanner::Analyzer;
pub(crate) use small_talk::{FILLER_BYTES, is_everyday, is_filler, objects};
pub(crate) use variants::other_spellings;
pub(crate) use words::fold;

/// What a term is to the text that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    /// A word's stem, or two characters of an unspaced script.
    Word,
    /// One part of a camelCase word, emitted after the word itself.
    Subword,
    /// A snake_case or kebab-case name run together, which is how its camelCase twin reads.
    Joined,
    /// An identifier or the end of a path, as spelled.
    Literal,
    /// One Han character of a longer run.
    Character,
    /// Another term for a word of a stored text.
    Variant,
}

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub term: &'a str,
    pub kind: TokenKind,
    pub class: WordClass,
    pub clue: LanguageClue,
    pub span: Range<usize>,
}

impl Token<'_> {
    /// Counts towards a text's length, and may be borrowed as a feedback term.
    pub fn is_content(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Subword) && !self.class.is_function_word()
    }
}

/// Lends this thread's analyzer, whose stems are cached between calls.
pub(crate) fn with_analyzer<T>(then: impl FnOnce(&mut Analyzer) -> T) -> T {
    thread_local!(static ANALYZER: RefCell<Analyzer> = RefCell::new(Analyzer::with_cache(14_000)));
    ANALYZER.with(|shared| match shared.try_borrow_mut() {
        Ok(mut analyzer) => then(&mut analyzer),
        Err(_) => then(&mut Analyzer::with_cache(64)),
    })
}

pub(crate) fn analyze(text: &str, emit: impl FnMut(Token)) {
    with_analyzer(|analyzer| analyzer.analyze(text, emit));
}

/// The words of `text`, as typed, without function words unless it has no others.
pub fn keywords(text: &str) -> Vec<&str> {
    let is_punctuation = |c: char| !c.is_alphanumeric() && !matches!(c, '+' | '#');
    let words: Vec<&str> = text.split_whitespace().map(|word| word.trim_matches(is_punctuation)).collect();
    let says_something = |word: &&str| {
        let mut content = false;
        analyze(word, |token| content |= token.is_content());
        content
    };
    let content: Vec<&str> = words.iter().copied().filter(says_something).collect();
    if content.is_empty() { text.split_whitespace().collect() } else { content }
}

/// The stems of its words, without function words.
pub fn content_terms(text: &str) -> FxHashSet<String> {
    let mut terms = FxHashSet::default();
    analyze(text, |token| {
        if token.is_content() {
            terms.insert(token.term.to_owned());
        }
    });
    terms
}

/// The same stems in order, with repeats.
pub fn content_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    analyze(text, |token| {
        if token.kind == TokenKind::Word && token.is_content() {
            words.push(token.term.to_owned());
        }
    });
    words
}
