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

/// The words of a statement that carry its meaning, signs and small words such as "before" among them.
fn telling_words(text: &str) -> Vec<String> {
    const FILLERS: [&str; 17] = [
        "the", "a", "an", "our", "we", "is", "are", "that", "please", "on", "at", "in", "with", "using", "via", "of",
        "",
    ];
    let word = |typed: &str| {
        let bare = typed.trim_matches(|c| ".,;:`*\"'()".contains(c)).trim_end_matches('!');
        if !bare.chars().all(char::is_alphabetic) {
            return Some(bare.to_owned());
        }
        let lower = bare.to_lowercase();
        (!FILLERS.contains(&lower.as_str())).then(|| content_terms(&lower).into_iter().min().unwrap_or(lower))
    };
    text.split_whitespace().filter_map(word).collect()
}

/// Whether `other` says all that `text` does and little more, so that it could stand for both.
pub fn says_no_more_than(text: &str, other: &str) -> bool {
    /// In the languages that are stemmed.
    #[rustfmt::skip]
    const REVERSALS: &[&str] = &[
        "not", "no", "never", "cannot", "off", "without", "except", "unless", "longer", "avoid", "stop", "nicht", "nie",
        "kein", "keine", "ohne", "pas", "jamais", "sans", "nunca", "sin", "não", "sem", "non", "mai", "senza", "niet",
        "nooit", "geen", "zonder", "не", "нет", "без", "değil", "لا", "ليس",
    ];
    let reversals = |text: &str| {
        let lower = text.to_lowercase().replace('’', "'");
        let words = lower.split(|c: char| !c.is_alphanumeric() && c != '\'');
        words.filter(|word| REVERSALS.contains(word) || word.ends_with("n't")).count()
    };
    let (words, others) = (telling_words(text), telling_words(other));
    if words.len() < 2 || words.len() > others.len() || 5 * words.len() < 3 * others.len() {
        return false;
    }
    // A clause may have moved, once. "Tabs, not spaces" has all the words of "spaces, not tabs" too.
    let mut next = 0;
    let mut moves = 0;
    for word in &words {
        let ahead = others[next..].iter().position(|other| other == word).map(|at| next + at);
        moves += usize::from(ahead.is_none());
        match ahead.or_else(|| others.iter().position(|other| other == word)) {
            Some(at) if moves <= 1 => next = at + 1,
            _ => return false,
        }
    }
    reversals(text) == reversals(other)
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
