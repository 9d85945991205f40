//! How alike two texts are.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{TokenKind, analyze, content_terms};

/// Whether two short statements are alike but for a few words in one place, as a fact and its correction are.
pub fn differ_in_one_value(a: &str, b: &str) -> bool {
    const SHORT_BYTES: usize = 200;
    const VALUE_WORDS: usize = 3;
    if a.len().max(b.len()) > SHORT_BYTES {
        return false;
    }
    let a = statement_words(a);
    let b = statement_words(b);
    let before = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    let after = a[before..].iter().rev().zip(b[before..].iter().rev()).take_while(|(a, b)| a == b).count();
    let shared = before + after;
    let values = [a.len() - before - after, b.len() - before - after];
    let has_a_subject = a[..before].iter().chain(&a[a.len() - after..]).any(|(_, is_content)| *is_content);
    // "Editor: vim" has only the one word to share.
    let is_setting = (before, after) == (1, 0) && values == [1, 1];
    has_a_subject && (is_setting || shared >= 2) && values.iter().all(|words| *words <= VALUE_WORDS.min(shared))
}

/// Each word's term, and whether it is a content word.
fn statement_words(text: &str) -> Vec<(String, bool)> {
    // "Actually," and "Sorry," announce a correction, and are no part of it.
    let text = match text.split_once(", ") {
        Some((opening, rest)) if !opening.contains(' ') => rest,
        _ => text,
    };
    let mut words = Vec::new();
    analyze(text, |token| {
        if token.kind == TokenKind::Word {
            words.push((token.term.to_owned(), token.is_content()));
        }
    });
    words
}

/// One text's content words, to compare others with.
pub struct Resemblance(FxHashSet<String>);

impl Resemblance {
    pub fn to(text: &str) -> Self {
        Self(content_terms(text))
    }

    /// From 0 to 1: how many of the other text's content words this one has.
    pub fn share_of(&self, other: &str) -> f32 {
        let other = content_terms(other);
        self.0.intersection(&other).count() as f32 / other.len().max(1) as f32
    }

    /// From 0 to 1: the Dice coefficient of the two texts' content words.
    pub fn of(&self, other: &str) -> f32 {
        let other = content_terms(other);
        2.0 * self.0.intersection(&other).count() as f32 / (self.0.len() + other.len()).max(1) as f32
    }
}

/// Whether `other` says what `text` does and little more, so that it could stand for both.
pub fn says_no_more_than(text: &str, other: &str) -> bool {
    let (terms, others) = (content_terms(text), content_terms(other));
    let (wording, others_wording) = (Wording::of(text), Wording::of(other));
    let unmatched: Vec<&String> = terms.difference(&others).collect();
    // One word in ten may be a synonym, but never a number or a name from the code.
    let is_covered = 10 * unmatched.len() <= terms.len()
        && unmatched.iter().all(|term| term.chars().all(char::is_alphabetic))
        && !differ_in_one_value(text, other);
    // "Tabs, not spaces" has all the words of "spaces, not tabs".
    let is_in_like_order = 2 * wording.pairs.intersection(&others_wording.pairs).count() >= wording.pairs.len();
    terms.len() >= 2
        && (is_covered || unmatched.is_empty())
        && is_in_like_order
        && 5 * terms.len() >= 3 * others.len()
        && wording.negations == others_wording.negations
}

/// A text's words and their order, to tell its near copies.
pub struct Wording {
    words: FxHashSet<u64>,
    /// Each word with the one before it.
    pairs: FxHashSet<(u64, u64)>,
    negations: usize,
}

impl Wording {
    pub fn of(text: &str) -> Self {
        const NEGATIONS: [&str; 12] =
            [".not", ".no", "never", "dont", "doesnt", "didnt", "isnt", "cant", "cannot", "wont", ".off", "without"];
        let mut wording = Self { words: FxHashSet::default(), pairs: FxHashSet::default(), negations: 0 };
        let mut previous = 0;
        analyze(text, |token| {
            wording.negations += usize::from(NEGATIONS.contains(&token.term));
            // "Before" and "after" are function words, and differ in meaning. Articles do not.
            if token.kind == TokenKind::Word && !matches!(token.term, ".the" | ".a" | ".an") {
                let word = FxBuildHasher.hash_one(token.term);
                wording.words.insert(word);
                wording.pairs.insert((std::mem::replace(&mut previous, word), word));
            }
        });
        wording
    }

    /// Whether four fifths of their pairs of words are in both, and neither denies the other.
    pub fn is_near(&self, other: &Self) -> bool {
        let shared = self.pairs.intersection(&other.pairs).count();
        self.negations == other.negations && 5 * shared >= 4 * (self.pairs.len() + other.pairs.len() - shared)
    }

    /// Whether the other has every word of this.
    pub fn is_within(&self, other: &Self) -> bool {
        self.words.is_subset(&other.words)
    }
}
