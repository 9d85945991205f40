//! Languages that share the Latin alphabet with English, and so can be told only from a text's function words.
//!
//! Every such word is indexed by its English stem. In a text of another language it gets that language's stem as well,
//! under a prefix of its own, and a question asks for its words in each language that the space holds.

use frostem::{Algorithm, Stemmer};

use super::lexicon::WordClass;
use super::words::fold;

pub(super) struct Language {
    /// ISO 639-1, by which its function words are looked up.
    pub code: &'static str,
    algorithm: Algorithm,
    /// Letters that suggest it.
    letters: &'static str,
    /// It writes compounds as one word.
    has_compounds: bool,
}

pub(super) const LANGUAGES: [Language; 7] = [
    Language { code: "de", algorithm: Algorithm::German, letters: "äöüß", has_compounds: true },
    Language { code: "es", algorithm: Algorithm::Spanish, letters: "ñáéíóú", has_compounds: false },
    Language { code: "fr", algorithm: Algorithm::French, letters: "àâçèéêëîôùûœ", has_compounds: false },
    Language { code: "it", algorithm: Algorithm::Italian, letters: "àèéìòù", has_compounds: false },
    Language { code: "nl", algorithm: Algorithm::DutchPorter, letters: "ëï", has_compounds: true },
    Language { code: "pt", algorithm: Algorithm::Portuguese, letters: "áâãçéêíóôõú", has_compounds: false },
    Language { code: "tr", algorithm: Algorithm::Turkish, letters: "çğıİöşü", has_compounds: false },
];

/// The prefix of the stems of a text that is too short to tell its language.
const UNKNOWN_PREFIX: &str = "~?";
/// The most words in such a text.
const UNKNOWN_WORDS: usize = 12;
/// Turkish piles up suffixes, and its stemmer cuts one root at different places. So a word's start is a stem too.
const TURKISH_ROOT_LETTERS: usize = 6;
const WORD_BYTES: std::ops::RangeInclusive<usize> = 4..=64;

/// A set of [`LANGUAGES`], with one more member for a language that could not be told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Languages(u8);

impl Languages {
    pub const NONE: Self = Self(0);
    pub const UNKNOWN: Self = Self(1 << LANGUAGES.len());

    pub(super) fn matching(test: impl Fn(&Language) -> bool) -> Self {
        let members = LANGUAGES.iter().enumerate().filter(|(_, language)| test(language));
        Self(members.map(|(at, _)| 1 << at).sum())
    }

    pub(super) fn by_letters(word: &str) -> Self {
        if word.is_ascii() {
            return Self::NONE;
        }
        let spelling = format!("{word}{}", lower_case(word));
        Self::matching(|language| spelling.contains(|letter| language.letters.contains(letter)))
    }

    /// Each possible member, as a set of its own.
    pub fn each() -> impl Iterator<Item = Self> {
        (0..=LANGUAGES.len()).map(|at| Self(1 << at))
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Each member's prefix, and the languages whose stems go under it. The prefix alone marks a text that has them.
    fn namespaces(self) -> impl Iterator<Item = (String, &'static [Language])> {
        (0..=LANGUAGES.len()).filter(move |at| self.0 & (1 << at) != 0).map(|at| match LANGUAGES.get(at) {
            Some(language) => (format!("~{}", language.code), std::slice::from_ref(language)),
            None => (UNKNOWN_PREFIX.to_owned(), &LANGUAGES[..]),
        })
    }

    pub fn markers(self) -> impl Iterator<Item = String> {
        self.namespaces().map(|(prefix, _)| prefix)
    }

    /// The members whose terms may be compounds.
    pub fn with_compounds(self) -> Self {
        Self(self.0 & Self::matching(|language| language.has_compounds).with(Self::UNKNOWN).0)
    }

    /// The word's terms in these languages, each once.
    pub fn stems(self, word: &str) -> Vec<String> {
        let mut terms = Vec::new();
        if self == Self::NONE || !WORD_BYTES.contains(&word.len()) {
            return terms;
        }
        let folded = fold(word);
        if !folded.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return terms;
        }
        // Stemmers go by accents, and people leave them out.
        let plain = folded.clone();
        let spellings = if word.is_ascii() { [with_accents(&folded), plain] } else { [lower_case(word), plain] };
        for (prefix, languages) in self.namespaces() {
            let mut stems = Vec::new();
            for language in languages {
                let stemmer = Stemmer::new(language.algorithm);
                let spellings = spellings.iter().filter(|spelling| !spelling.is_empty());
                stems.extend(spellings.map(|spelling| fold(&stemmer.stem(spelling))));
            }
            if matches!(languages, [Language { code: "tr", .. }]) {
                stems.push(folded.chars().take(TURKISH_ROOT_LETTERS).collect());
            }
            for term in stems.iter().map(|stem| format!("{prefix}:{stem}")) {
                if !terms.contains(&term) {
                    terms.push(term);
                }
            }
        }
        terms
    }
}

fn lower_case(word: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(word).collect::<String>().replace('İ', "i").to_lowercase()
}

/// The word with the accents of an ending that always has them. Empty if it has no such ending.
fn with_accents(word: &str) -> String {
    const ENDINGS: [(&str, &str); 3] = [("cao", "ção"), ("coes", "ções"), ("cion", "ción")];
    let restored =
        ENDINGS.iter().find_map(|(plain, accented)| Some(format!("{}{accented}", word.strip_suffix(plain)?)));
    restored.unwrap_or_default()
}

/// What one word says of its text's language.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LanguageClue {
    /// The languages in which it is a function word, whatever it is in English.
    pub function_word_in: Languages,
    pub letters_of: Languages,
}

/// Counts the clues of a run of words.
#[derive(Default)]
pub(crate) struct LanguageTally {
    words: usize,
    english: usize,
    /// English function words that no other language shares.
    only_english: usize,
    others: [usize; LANGUAGES.len()],
    /// Those with a clue that English cannot explain.
    proven: Languages,
}

impl LanguageTally {
    #[inline]
    pub fn add(&mut self, class: WordClass, clue: LanguageClue) {
        self.words += 1;
        if class.is_stop() {
            self.english += 1;
            self.only_english += usize::from(clue.function_word_in == Languages::NONE);
        }
        let suggested = clue.function_word_in.with(clue.letters_of);
        if suggested == Languages::NONE {
            return;
        }
        self.proven = self.proven.with(if class == WordClass::Foreign { suggested } else { clue.letters_of });
        for (count, language) in self.others.iter_mut().zip(Languages::each()) {
            *count += usize::from(suggested.overlaps(language));
        }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    pub fn has_english(&self) -> bool {
        self.only_english > 0
    }

    /// The likeliest languages, unless English is likelier.
    pub fn likeliest(&self) -> Languages {
        let proven =
            || self.others.iter().zip(Languages::each()).filter(|(_, language)| self.proven.overlaps(*language));
        let most = proven().map(|(count, _)| *count).max().unwrap_or(0);
        let close = proven().filter(|(count, _)| **count >= self.english && 4 * **count >= 3 * most);
        close.fold(Languages::NONE, |all, (_, language)| all.with(language))
    }

    /// The same for a whole text, which may be too short to tell.
    pub fn of_whole_text(&self) -> Languages {
        match self.likeliest() {
            Languages::NONE if self.words <= UNKNOWN_WORDS && !self.has_english() => Languages::UNKNOWN,
            languages => languages,
        }
    }
}
