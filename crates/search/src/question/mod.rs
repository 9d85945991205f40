//! A question, read as words to look for. Nothing in it is ever syntax.

pub(crate) mod dates;
pub(crate) mod days;
mod places;

use std::ops::Range;

use crate::text::{LanguageClue, LanguageTally, Languages, TokenKind, WordClass, analyze};
use crate::unit::Facet;
use dates::Dates;

/// A longer question keeps its first terms.
pub(crate) const MAX_TERMS: usize = 128;
/// "parse http header" also asks for `parseHttpHeader`, for runs up to this many words.
const JOINED_WORDS: usize = 4;
/// These two lists are of stems.
const ROLE_TERMS: [&str; 8] = ["user", "human", "assist", "agent", "ai", "model", "bot", "tool"];
const SAYING: [&str; 7] = ["say", "ask", "tell", "mention", "prefer", "suggest", "recommend"];

#[derive(Clone, Debug)]
pub(crate) struct QueryTerm {
    pub term: String,
    pub weight: f32,
    /// How often the question says it.
    pub repeats: u32,

    /// The words that it stands for, as typed. None for a term that only refines another.
    pub typed: Option<String>,
    /// Part of an identifier, which should be found exactly.
    pub is_exact: bool,
}

impl QueryTerm {
    /// It is a word of the question, and neither a part of one nor several run together.
    pub fn is_word(&self) -> bool {
        self.weight >= 1.0
    }
}

/// One word of the question: its term, or else all of its camelCase parts.
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub term: String,
    pub subwords: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub(crate) terms: Vec<QueryTerm>,
    pub(crate) clauses: Vec<Clause>,
    /// Facets that equal the whole question.
    pub(crate) whole_names: Vec<String>,
    /// Facets that equal a key or path within it.
    pub(crate) inner_names: Vec<String>,
    pub(crate) is_one_word: bool,
    /// It is not all function words, of any language.
    pub(crate) has_content: bool,
    pub(crate) is_english: bool,

    /// Those beside English that it seems to be in.
    pub(crate) languages: Languages,
    pub(crate) is_first_person: bool,
    pub(crate) dates: Dates,
    /// Every word's term in order, function words too.
    phrase: Vec<String>,
}

struct QuestionToken {
    term: String,
    kind: TokenKind,
    class: WordClass,
    clue: LanguageClue,
    span: Range<usize>,
}

impl QuestionToken {
    /// `languages` are the question's.
    fn is_function_word(&self, languages: Languages) -> bool {
        match self.class {
            WordClass::Stop(_) => true,
            _ if self.term.starts_with('.') => true,
            _ => self.kind == TokenKind::Word && self.clue.function_word_in.overlaps(languages),
        }
    }
}

impl Question {
    pub fn new(text: &str) -> Self {
        let mut tokens = Vec::new();
        let mut tally = LanguageTally::default();
        analyze(text, |token| {
            if token.kind == TokenKind::Word {
                tally.add(token.class, token.clue);
            }
            let term = token.term.to_owned();
            tokens.push(QuestionToken {
                term,
                kind: token.kind,
                class: token.class,
                clue: token.clue,
                span: token.span,
            });
        });
        let languages = tally.likeliest();
        let words: Vec<&QuestionToken> = tokens.iter().filter(|token| token.kind == TokenKind::Word).collect();
        let only_function_words = words.iter().all(|word| word.is_function_word(languages));
        let is_content =
            |word: &&QuestionToken| !word.class.is_function_word() && word.clue.function_word_in == Languages::NONE;
        let mut question = Question {
            is_one_word: text.split_whitespace().nth(1).is_none(),
            has_content: words.iter().any(is_content),
            is_english: languages == Languages::NONE && tally.has_english(),
            languages,
            is_first_person: speaks_of_self(&words),
            dates: Dates::read(text),
            phrase: words.iter().map(|word| word.term.clone()).collect(),
            ..Question::default()
        };
        for token in tokens.iter().filter(|token| only_function_words || !token.is_function_word(languages)) {
            question.add_token(token, &text[token.span.clone()]);
        }
        question.add_joined_runs(text, &words);
        question.add_names(text);
        question
    }

    fn add(&mut self, term: &str, weight: f32, typed: Option<&str>, is_exact: bool) {
        let typed = typed.map(str::to_owned);
        if let Some(known) = self.terms.iter_mut().find(|known| known.term == term) {
            known.repeats += 1;
            if weight > known.weight {
                known.weight = weight;
                known.typed = typed;
            }
        } else if self.terms.len() < MAX_TERMS {
            self.terms.push(QueryTerm { term: term.to_owned(), weight, repeats: 1, typed, is_exact });
        }
    }

    fn add_token(&mut self, token: &QuestionToken, typed: &str) {
        let term = &token.term;
        match token.kind {
            TokenKind::Word => {
                if self.clauses.len() < MAX_TERMS {
                    self.clauses.push(Clause { term: term.clone(), subwords: Vec::new() });
                }
                self.add(term, 1.0, Some(typed), is_code(typed));
            }
            TokenKind::Subword => {
                if let Some(clause) = self.clauses.last_mut() {
                    clause.subwords.push(term.clone());
                }
                self.add(term, 0.5, Some(typed), false);
            }
            TokenKind::Joined => self.add(term, 0.3, Some(typed), false),
            TokenKind::Literal => {
                // A hyphen between plain words is usually prose, as in "high-speed".
                let is_prose =
                    typed.contains(['-', '/']) && typed.chars().all(|c| c.is_alphabetic() || "-/".contains(c));
                let is_exact = self.is_one_word || !is_prose || typed.matches('/').count() > 1;
                self.add(term, if is_exact { 0.5 } else { 0.1 }, None, is_exact);
            }
            TokenKind::Character => self.add(term, 0.25, None, false),
            TokenKind::Variant => {}
        }
    }

    fn add_joined_runs(&mut self, text: &str, words: &[&QuestionToken]) {
        let is_plain = |word: &QuestionToken| text[word.span.clone()].bytes().all(|byte| byte.is_ascii_alphanumeric());
        let adjacent = |a: &&QuestionToken, b: &&QuestionToken| {
            text.get(a.span.end..b.span.start) == Some(" ") && is_plain(a) && is_plain(b)
        };
        for run in words[..words.len().min(24)].chunk_by(adjacent) {
            for window in (2..=JOINED_WORDS).flat_map(|size| run.windows(size)) {
                let [first, .., last] = window else { continue };
                if !first.class.is_stop() && !last.class.is_stop() {
                    let typed = &text[first.span.start..last.span.end];
                    analyze(&typed.replace(' ', "").to_ascii_lowercase(), |token| {
                        self.add(token.term, 0.3, Some(typed), false)
                    });
                }
            }
        }
    }

    fn add_names(&mut self, text: &str) {
        let path_endings = |path: &str| -> Vec<String> {
            let starts = path.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1).take(12);
            let endings = starts.map(|start| &path[start..]).filter(|ending| ending.contains(['/', '\\', '.']));
            endings.chain([path]).map(|name| Facet::Name.term(name)).collect()
        };
        if self.is_one_word {
            self.whole_names = path_endings(text.trim());
            return;
        }
        self.whole_names = vec![Facet::Name.term(text)];
        let names = text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let is_name =
            |word: &&str| word.contains(char::is_alphabetic) && word.contains(['/', '\\', '-', '_', '.', ':']);
        self.inner_names = names.filter(is_name).take(8).flat_map(path_endings).collect();
    }

    /// The terms that may be an author's name. "User" and "tool" are mostly ordinary words.
    pub(crate) fn author_words(&self) -> impl Iterator<Item = &str> {
        let terms = || self.clauses.iter().map(|clause| clause.term.as_str());
        let asks_who_said = terms().any(|term| SAYING.contains(&term));
        terms().filter(move |term| asks_who_said || !ROLE_TERMS.contains(term))
    }

    /// From 0 for two words or fewer, to 1 for 64 or more. It grows with their logarithm.
    pub fn length(&self) -> f32 {
        let words = self.terms.iter().filter(|term| term.is_word()).count();
        ((words as f32).log2() - 1.0).clamp(0.0, 5.0) / 5.0
    }

    /// The words that are searched for, as typed, each once.
    pub fn words(&self) -> Vec<&str> {
        let whole = self.terms.iter().filter(|term| self.clauses.iter().any(|clause| clause.term == term.term));
        whole.filter_map(|term| term.typed.as_deref()).collect()
    }
}

/// "What did I choose?" is about the asker. "How do I deploy?" and "tell me" are not.
fn speaks_of_self(words: &[&QuestionToken]) -> bool {
    let terms = || words.iter().map(|word| word.term.as_str());
    let mut with_previous = std::iter::once("").chain(terms()).zip(terms());
    with_previous.any(|pair| match pair {
        (".can" | ".could" | ".should" | ".would" | ".may", ".i") => false,
        (".do", ".i") => !terms().any(|term| term == ".how"),
        (_, term) => matches!(term, ".i" | ".my" | ".myself"),
    })
}

/// A version, an error code or a name like `C++`, as opposed to a word, a quantity or an ordinal.
fn is_code(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    word.ends_with(['+', '#'])
        || word.matches('.').count() > 1
        || word.starts_with("0x")
        || (digits > 1 && (word.starts_with(char::is_alphabetic) || (word.len() >= 7 && digits < word.len())))
}
