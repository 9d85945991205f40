//! Finding the words, identifiers and paths in a text.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::lexicon::{WordClass, is_elision};
use super::variants::{ForeignStems, is_grouped_number};
use super::words::{TermCache, fold};
use super::{Token, TokenKind};

const LITERAL_BYTES: usize = 128;
/// Bounds the work that one endless path or identifier can cause.
const CHAIN_WORDS: usize = 48;
const PATH_SUFFIXES: usize = 6;
const CONTRACTIONS: [&str; 6] = ["s", "re", "ve", "ll", "d", "m"];

pub(crate) struct Analyzer {
    words: TermCache,
    pub(super) foreign_stems: ForeignStems,
    /// Words joined by connectors, as in `src/http_header.rs`.
    chain: Vec<Range<usize>>,
}

impl Analyzer {
    pub fn with_cache(words: usize) -> Self {
        Self { words: TermCache::new(words), foreign_stems: ForeignStems::default(), chain: Vec::new() }
    }

    pub fn analyze(&mut self, text: &str, mut emit: impl FnMut(Token)) {
        let mut at = 0;
        while let Some(character) = char_at(text, at) {
            at = if is_unspaced(character) {
                unspaced_run(text, at, &mut emit)
            } else if character.is_alphanumeric() {
                self.chain(text, at, &mut emit)
            } else if character == '\u{1b}' {
                escape_end(text, at)
            } else {
                at + character.len_utf8()
            };
        }
    }

    /// Returns where the chain ends.
    fn chain(&mut self, text: &str, mut start: usize, emit: &mut impl FnMut(Token)) -> usize {
        self.chain.clear();
        let end = loop {
            let ScannedWord { end, has_capital, has_marks } = scan_word(text, start);
            let span = if has_marks { self.cut_clitics(text, start..end, emit) } else { start..end };
            self.word(text, span.clone(), TokenKind::Word, emit);
            if has_capital {
                self.subwords(text, span.clone(), emit);
            }
            if has_marks {
                self.name_and_version(text, span.clone(), emit);
            }
            self.chain.push(span);
            match connector_end(text, end) {
                Some(next) if self.chain.len() < CHAIN_WORDS => start = next,
                _ => break end,
            }
        };
        if self.chain.len() > 1 {
            self.compounds(text, emit);
        }
        end
    }

    fn word(&mut self, text: &str, span: Range<usize>, kind: TokenKind, emit: &mut impl FnMut(Token)) {
        self.words.with_term(&text[span.clone()], |term| {
            if !term.text.is_empty() {
                emit(Token { term: &term.text, kind, class: term.class, clue: term.clue, span });
            }
        });
    }

    /// The word itself in `l'erreur`, `Ana's` and `API'nin`. The rest is emitted as a clue to the language.
    fn cut_clitics(&mut self, text: &str, span: Range<usize>, emit: &mut impl FnMut(Token)) -> Range<usize> {
        let Some((before, after)) = text[span.clone()].split_once(['\'', '’']) else { return span };
        let apostrophe = span.start + before.len()..span.end - after.len();
        if CONTRACTIONS.iter().any(|ending| ending.eq_ignore_ascii_case(after)) {
            span.start..apostrophe.start
        } else if is_elision(before) {
            self.word(text, span.start..apostrophe.end, TokenKind::Word, emit);
            apostrophe.end..span.end
        } else if before.len() > 1 && after != "t" && after.len() <= 12 && after.chars().all(char::is_lowercase) {
            self.word(text, apostrophe.start..span.end, TokenKind::Word, emit);
            span.start..apostrophe.start
        } else {
            span
        }
    }

    /// The two parts of `python3.12`.
    fn name_and_version(&mut self, text: &str, span: Range<usize>, emit: &mut impl FnMut(Token)) {
        let word = &text[span.clone()];
        let Some((first, _)) = word.split_once('.') else { return };
        let name = first.trim_end_matches(|c: char| c.is_ascii_digit());
        if name.len() > 1 {
            self.word(text, span.start..span.start + name.len(), TokenKind::Subword, emit);
            self.word(text, span.start + name.len()..span.end, TokenKind::Subword, emit);
        }
    }

    fn subwords(&mut self, text: &str, span: Range<usize>, emit: &mut impl FnMut(Token)) {
        let word = &text[span.clone()];
        let mut starts = subword_starts(word).map(|offset| span.start + offset).peekable();
        if word.len() > LITERAL_BYTES || starts.peek().is_none() {
            return;
        }
        let mut from = span.start;
        for to in starts.chain([span.end]) {
            self.word(text, from..to, TokenKind::Subword, emit);
            from = to;
        }
        literal(text, span, emit);
    }

    fn compounds(&mut self, text: &str, emit: &mut impl FnMut(Token)) {
        let chain = std::mem::take(&mut self.chain);
        let gap = |a: &Range<usize>, b: &Range<usize>| &text[a.end..b.start];
        let extent = |words: &[Range<usize>]| words.first().map_or(0, |w| w.start)..words.last().map_or(0, |w| w.end);

        let mut names = 0;
        for name in chain.chunk_by(|a, b| gap(a, b).bytes().all(|byte| matches!(byte, b'_' | b'-'))) {
            names += 1;
            if name.len() > 1 {
                let joined: String = name.iter().map(|word| &text[word.clone()]).collect();
                self.words.with_term(&joined, |term| {
                    let kind = TokenKind::Joined;
                    emit(Token { term: &term.text, kind, class: term.class, clue: term.clue, span: extent(name) });
                });
                literal(text, extent(name), emit);
            }
        }
        if names > 1 {
            // A relative path and its absolute form share their endings.
            let end = extent(&chain).end;
            let parts = chain.chunk_by(|a, b| !gap(a, b).contains(['/', '\\', ':']));
            for part in parts.rev().take(PATH_SUFFIXES) {
                let suffix = extent(part).start..end;
                if text[suffix.clone()].contains(['/', '\\', ':', '.']) {
                    literal(text, suffix, emit);
                }
            }
        }
        self.chain = chain;
    }
}

fn literal(text: &str, span: Range<usize>, emit: &mut impl FnMut(Token)) {
    if span.len() <= LITERAL_BYTES {
        let term = format!("={}", fold(&text[span.clone()]).replace("\\\\", "/").replace(['\\', ' '], "/"));
        emit(Token { term: &term, kind: TokenKind::Literal, class: WordClass::Plain, clue: Default::default(), span });
    }
}

#[inline]
fn char_at(text: &str, at: usize) -> Option<char> {
    match text.as_bytes().get(at) {
        Some(byte) if byte.is_ascii() => Some(char::from(*byte)),
        _ => text.get(at..)?.chars().next(),
    }
}

/// Logs hold terminal colour codes, whose last letter would be glued to the next word.
fn escape_end(text: &str, at: usize) -> usize {
    let code =
        text[at + 1..].strip_prefix('[').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';'));
    code.and_then(|rest| rest.strip_prefix('m')).map_or(at + 1, |rest| text.len() - rest.len())
}

fn starts_word(text: &str, at: usize) -> bool {
    char_at(text, at).is_some_and(|character| character.is_alphanumeric() && !is_unspaced(character))
}

struct ScannedWord {
    end: usize,
    /// A capital follows its first letter.
    has_capital: bool,
    /// It holds an apostrophe or a full stop.
    has_marks: bool,
}

/// `don't`, `v1.2.3`, `10,000` and `C++` are each one word.
#[inline]
fn scan_word(text: &str, start: usize) -> ScannedWord {
    let mut at = start;
    let mut has_capital = false;
    let mut has_marks = false;
    while let Some(character) = char_at(text, at) {
        let next = at + character.len_utf8();
        let continues = match character {
            'a'..='z' | '0'..='9' => true,
            ' ' => false,
            '\'' | '’' => {
                let joins = char_at(text, next).is_some_and(|c| c.is_alphabetic() && !is_unspaced(c));
                has_marks |= joins;
                joins
            }
            '.' => {
                let joins = char_at(text, next).is_some_and(|c| c.is_ascii_digit()) && is_version(&text[start..at]);
                has_marks |= joins;
                joins
            }
            ',' | '\u{a0}' | '\u{202f}' => starts_thousands(text, start..at, next),
            '+' if text[at..].starts_with("++") && at - start <= 7 => {
                return ScannedWord { end: at + 2, has_capital, has_marks };
            }
            '#' if at - start == 1 && !starts_word(text, next) => {
                return ScannedWord { end: next, has_capital, has_marks };
            }
            _ => {
                has_capital |= at > start && character.is_uppercase();
                !is_unspaced(character) && (character.is_alphanumeric() || is_attached(character))
            }
        };
        if !continues {
            break;
        }
        at = next;
    }
    ScannedWord { end: at, has_capital, has_marks }
}

/// Whether a group of three digits starts at `next`, and goes on with the number before it.
fn starts_thousands(text: &str, number: Range<usize>, next: usize) -> bool {
    let digits = text.as_bytes()[next..].iter().take(4).take_while(|byte| byte.is_ascii_digit()).count();
    digits == 3
        && number.len() < 24
        && !starts_word(text, next + 3)
        && is_grouped_number(&text[number].replace(['\u{a0}', '\u{202f}'], ","), ',')
}

/// An accent typed apart from its letter, or a soft hyphen.
fn is_attached(character: char) -> bool {
    !character.is_ascii() && (character == '\u{ad}' || (is_combining_mark(character) && character != '\u{fe0f}'))
}

/// Digits and full stops, perhaps after a name.
fn is_version(word: &str) -> bool {
    let digits = word.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    (1..32).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// Where the next word of the chain starts, if a connector at `at` leads to one.
#[inline]
fn connector_end(text: &str, at: usize) -> Option<usize> {
    let rest = text.as_bytes().get(at..)?;
    let length =
        rest.iter().take(4).take_while(|byte| matches!(byte, b'_' | b'-' | b'.' | b'/' | b'\\' | b':')).count();
    let is_punctuation = matches!(&rest[..length], b"" | b":" | b"--" | b"---" | b".." | b"...");
    (!is_punctuation && starts_word(text, at + length)).then_some(at + length)
}

/// `parseHTTPHeader` has new parts at `H` and at the second `H`; `URLs` has none.
fn subword_starts(word: &str) -> impl Iterator<Item = usize> {
    word.char_indices().skip(1).zip(word.chars()).filter_map(move |((at, this), before)| {
        let lower_case_follows = || word[at..].chars().skip(1).take(2).filter(|c| c.is_lowercase()).count() == 2;
        let starts = before.is_lowercase() || (before.is_alphanumeric() && lower_case_follows());
        (this.is_uppercase() && starts).then_some(at)
    })
}

fn is_han(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Scripts whose words are not set apart by spaces, or, in Korean, not apart from their particles.
#[inline]
fn is_unspaced(character: char) -> bool {
    character >= '\u{e00}'
        && (is_han(character)
            || matches!(character,
                '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1100}'..='\u{11ff}' | '\u{1780}'..='\u{17d3}'
                | '\u{3005}' | '\u{3041}'..='\u{309a}' | '\u{30a1}'..='\u{30fa}' | '\u{30fc}'
                | '\u{ac00}'..='\u{d7a3}' | '\u{ff66}'..='\u{ff9f}'))
}

/// Emits each pair of neighbouring characters, and returns where the run ends.
fn unspaced_run(text: &str, start: usize, emit: &mut impl FnMut(Token)) -> usize {
    let end = text[start..].find(|character| !is_unspaced(character)).map_or(text.len(), |length| start + length);
    let run: String = text[start..end].nfkc().collect();
    let mut token = |part: Range<usize>, kind| {
        // Normalising may change the length, so the span is the nearest one in the original.
        let from = text.floor_char_boundary(end.min(start + part.start));
        let to = text.floor_char_boundary(end.min(start + part.end));
        emit(Token { term: &run[part], kind, class: WordClass::Plain, clue: Default::default(), span: from..to });
    };
    let mut previous = None;
    for (at, character) in run.char_indices() {
        let next = at + character.len_utf8();
        if let Some(previous) = previous {
            token(previous..next, TokenKind::Word);
        }
        if at == 0 && next == run.len() {
            token(at..next, TokenKind::Word);
        } else if is_han(character) || (at == 0 && ('\u{ac00}'..='\u{d7a3}').contains(&character)) {
            token(at..next, TokenKind::Character);
        }
        previous = Some(at);
    }
    end
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn terms(text: &str) -> String {
        let mut terms = Vec::new();
        Analyzer::with_cache(4).analyze(text, |token| terms.push(token.term.to_owned()));
        terms.join(" ")
    }

    #[test]
    fn identifiers_yield_their_parts_and_their_whole() {
        assert_eq!(terms("parseHTTPHeader"), "parsehttphead pars http header =parsehttpheader");
        assert_eq!(terms("parse_http-header"), "pars http header parsehttphead =parse_http-header");
        assert_eq!(
            terms(r"C:\app\src\db.rs:12"),
            "c app src db rs =db.rs =src/db.rs =app/src/db.rs =c:/app/src/db.rs 12"
        );
        assert_eq!(terms("C++, C# and v1.2.3. URLs E0308"), "c++ c# .and 1.2.3 url e0308");
        assert_eq!(terms("python3.12, 10,000 or 1,2"), "python3.12 python 3.12 10000 .or 1 2");
    }

    #[test]
    fn spelling_differences_vanish() {
        assert_eq!(terms("Don’t; Ana's CAFÉ went"), terms("dont ana cafe\u{301} go"));
        assert_eq!(terms("l’erreur dell'API İzmir'de O'Brien"), ".l' erreur .dell' api .'de izmir obrien");
        assert_eq!(terms("Ёлками Straße ＡＰＩ ｻｰﾊﾞｰ"), terms("елка strasse api サーバー"));
        assert_eq!(terms("\u{1b}[1;31merror\u{1b}[0m"), "error");
        assert_eq!(terms("用Rust写缓存"), "用 rust 写 写缓 缓 缓存 存");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn any_text_gives_whole_terms(text in "(\\PC|[a-dA-C1v.,'’+#_/:\\\\ \u{301}\u{3099}ﾞ한漢ﷺ-]){0,40}") {
            Analyzer::with_cache(4).analyze(&text, |token| {
                assert!(text.get(token.span.clone()).is_some(), "{token:?}");
                assert!(!token.term.contains(' '), "{token:?}");
            });
        }
    }
}
