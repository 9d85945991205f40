//! Turning text into terms. The same analysis reads stored text and questions.

mod lexicon;
mod passages;
mod scanner;
mod words;

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashSet;

pub(crate) use lexicon::{Class, MONTHS};
pub(crate) use passages::{Passage, passages};
pub(crate) use scanner::Analyzer;
pub(crate) use words::fold;

/// What a term is to the text that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A word's stem, or two characters of an unspaced script.
    Word,
    /// One hump of a camelCase word, emitted after the word itself.
    Hump,
    /// A snake_case or kebab-case name run together, which is how its camelCase twin reads.
    Joined,
    /// An identifier or the end of a path, as spelled.
    Literal,
    /// One Han character of a longer run.
    Character,
}

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub term: &'a str,
    pub role: Role,
    pub class: Class,
    pub span: Range<usize>,
}

impl Token<'_> {
    /// Counts towards a text's length, and may be borrowed as a feedback term.
    pub fn is_content(&self) -> bool {
        matches!(self.role, Role::Word | Role::Hump) && !self.class.is_stop()
    }
}

/// Analyses with this thread's analyzer, whose stems are cached between calls.
pub(crate) fn analyze(text: &str, emit: impl FnMut(Token)) {
    thread_local!(static ANALYZER: RefCell<Analyzer> = RefCell::new(Analyzer::with_cache(14_000)));
    ANALYZER.with(|shared| match shared.try_borrow_mut() {
        Ok(mut analyzer) => analyzer.analyze(text, emit),
        Err(_) => Analyzer::with_cache(64).analyze(text, emit),
    });
}

/// The Spanish stem of a word, in a namespace of its own. Languages cannot be told apart in a
/// short question, so every question asks for these, and only Spanish text holds them.
pub(crate) fn spanish_term(word: &str) -> Option<String> {
    let folded = fold(word);
    (folded.len() > 3 && folded.len() < 32 && folded.bytes().all(|byte| byte.is_ascii_lowercase()))
        .then(|| format!("~{}", frostem::Stemmer::new(frostem::Algorithm::Spanish).stem(&folded)))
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
    analyze(text, |token| terms.extend(token.is_content().then(|| token.term.to_owned())));
    terms
}

/// The same stems in order, with repeats.
pub fn content_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    analyze(text, |token| {
        if token.role == Role::Word && token.is_content() {
            words.push(token.term.to_owned());
        }
    });
    words
}

/// Whether two short statements are alike but for a few words in one place, as a fact and its correction are.
pub fn differ_in_one_value(a: &str, b: &str) -> bool {
    const SHORT_BYTES: usize = 200;
    const VALUE_WORDS: usize = 3;
    if a.len().max(b.len()) > SHORT_BYTES {
        return false;
    }
    let [a, b] = [a, b].map(|text| {
        // "Actually," and "Sorry," announce a correction, and are no part of it.
        let text = text.split_once(", ").filter(|(opening, _)| !opening.contains(' ')).map_or(text, |(_, rest)| rest);
        let mut words = Vec::new();
        analyze(text, |token| {
            if token.role == Role::Word {
                words.push((token.term.to_owned(), token.is_content()));
            }
        });
        words
    });
    let before = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    let after = a[before..].iter().rev().zip(b[before..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (shared, values) = (before + after, [a.len() - before - after, b.len() - before - after]);
    let has_a_subject = a[..before].iter().chain(&a[a.len() - after..]).any(|(_, is_content)| *is_content);
    // "Editor: vim" has only the one word to share.
    let is_setting = (before, after) == (1, 0) && values == [1, 1];
    has_a_subject && (is_setting || shared >= 2) && values.iter().all(|words| *words <= VALUE_WORDS.min(shared))
}

/// How alike two texts are, from 0 to 1: the Dice coefficient of their content words.
pub fn resemblance(a: &str, b: &str) -> f32 {
    let [a, b] = [a, b].map(content_terms);
    2.0 * a.intersection(&b).count() as f32 / (a.len() + b.len()).max(1) as f32
}
