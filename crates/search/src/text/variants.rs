//! Further terms by which a stored word is found: its stem in its own language, and its other spellings.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::languages::{LanguageTally, Languages};
use super::{Analyzer, Token, TokenKind, WordClass, fold};

/// The language is told afresh after this many words, since one text may hold several.
const RUN_WORDS: usize = 48;
const CACHED_WORDS: usize = 10_000;

impl Analyzer {
    /// Emits each token, and each variant some time after its word. Returns the languages beside English that it met.
    pub fn analyze_with_variants(&mut self, text: &str, mut emit: impl FnMut(Token)) -> Languages {
        let mut met = Languages::NONE;
        let mut latest = None;
        let mut tally = LanguageTally::default();
        let mut run: Vec<Range<usize>> = Vec::with_capacity(RUN_WORDS);
        let mut stems = std::mem::take(&mut self.foreign_stems);
        self.analyze(text, |token| {
            if token.kind != TokenKind::Word {
                return emit(token);
            }
            let span = token.span.clone();
            tally.add(token.class, token.clue);
            if token.is_content() {
                run.push(span.clone());
            }
            let may_vary = token.clue.letters_of != Languages::NONE
                || token.term.ends_with(|c: char| c.is_ascii_digit() || c == 'k');
            emit(token);
            if may_vary {
                let word = &text[span.clone()];
                for term in other_spellings(word).into_iter().chain(parts_of_number(word)) {
                    emit(Token::variant(&term, span.clone()));
                }
            }
            if tally.words() == RUN_WORDS {
                let languages = std::mem::take(&mut tally).likeliest();
                stems.emit(text, &run, languages, &mut emit);
                run.clear();
                met = met.with(languages);
                latest = Some(languages);
            }
        });
        let languages = match latest {
            None => tally.of_whole_text(),
            // The last few words may hold no clue.
            Some(latest) if !tally.has_english() => latest.with(tally.likeliest()),
            Some(_) => tally.likeliest(),
        };
        stems.emit(text, &run, languages, &mut emit);
        self.foreign_stems = stems;
        met.with(languages)
    }
}

/// Remembers the stems of the words that were last met in other languages.
#[derive(Default)]
pub(super) struct ForeignStems(FxHashMap<Box<str>, (Languages, Vec<String>)>);

impl ForeignStems {
    fn emit(&mut self, text: &str, words: &[Range<usize>], languages: Languages, emit: &mut impl FnMut(Token)) {
        if languages == Languages::NONE {
            return;
        }
        if self.0.len() > CACHED_WORDS {
            self.0.clear();
        }
        for span in words {
            let word = &text[span.clone()];
            if self.0.get(word).is_none_or(|(known, _)| *known != languages) {
                let stems = languages.stems(word);
                if stems.is_empty() {
                    continue;
                }
                self.0.insert(word.into(), (languages, stems));
            }
            for term in &self.0[word].1 {
                emit(Token::variant(term, span.clone()));
            }
        }
    }
}

impl<'a> Token<'a> {
    fn variant(term: &'a str, span: Range<usize>) -> Self {
        Token { term, kind: TokenKind::Variant, class: WordClass::Plain, clue: Default::default(), span }
    }
}

/// The terms of the same word or number as others write it: `Mueller` for `Müller`, `10000` for `10.000` and `10k`.
pub(crate) fn other_spellings(word: &str) -> Vec<String> {
    const UMLAUTS: [(&str, &str); 3] = [("a\u{308}", "ae"), ("o\u{308}", "oe"), ("u\u{308}", "ue")];
    if !word.is_ascii() {
        let decomposed: String = unicode_normalization::UnicodeNormalization::nfd(word).collect();
        let lower = decomposed.to_lowercase();
        let spelled = UMLAUTS.iter().fold(lower.clone(), |word, (umlaut, letters)| word.replace(umlaut, letters));
        return if spelled == lower { Vec::new() } else { vec![super::words::term(&spelled).text.into()] };
    }
    if word.contains('.') && is_grouped_number(word, '.') {
        return vec![word.replace('.', "")];
    }
    match word.strip_suffix(['k', 'K']) {
        Some(thousands) if is_grouped_number(thousands, ',') => vec![format!("{}000", thousands.replace(',', ""))],
        _ => Vec::new(),
    }
}

/// `80,443` may be a list, and `python3.12` is a `python3`.
fn parts_of_number(word: &str) -> Vec<String> {
    if word.contains(',') {
        return word.split(',').filter(|part| !part.starts_with('0')).map(str::to_owned).collect();
    }
    match word.split_once('.') {
        Some((name, _)) if name.starts_with(char::is_alphabetic) => vec![fold(name)],
        _ => Vec::new(),
    }
}

/// Whether it is up to three digits, and then any groups of three.
pub(super) fn is_grouped_number(word: &str, separator: char) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = word.split(separator);
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}
