//! A question, read as words to look for. Nothing in it is ever syntax.

pub(crate) mod dates;

use std::ops::Range;

use crate::text::{Token, TokenKind, analyze, spanish_term};
use crate::unit::Facet;
use dates::Dates;

/// A longer question keeps its first terms.
const MAX_TERMS: usize = 128;
/// "parse http header" also asks for `parseHttpHeader`, for runs up to this many words.
const JOINED_WORDS: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct QueryTerm {
    pub term: String,
    pub weight: f32,
    /// The words that it stands for, as typed. None for a term that only refines another.
    pub typed: Option<String>,
    /// Part of an identifier, which should be found exactly.
    pub is_exact: bool,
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
    /// It is not all function words.
    pub(crate) has_content: bool,
    pub(crate) dates: Dates,
    /// Every word's term in order, function words too.
    phrase: Vec<String>,
}

struct QuestionToken {
    term: String,
    kind: TokenKind,
    is_stop: bool,
    span: Range<usize>,
}

impl Question {
    pub fn new(text: &str) -> Self {
        let mut tokens = Vec::new();
        analyze(text, |Token { term, kind, class, span }| {
            tokens.push(QuestionToken { term: term.to_owned(), kind, is_stop: class.is_stop(), span });
        });
        let words: Vec<&QuestionToken> = tokens.iter().filter(|token| token.kind == TokenKind::Word).collect();
        let only_stops = words.iter().all(|word| word.is_stop);
        let mut question = Question {
            is_one_word: text.split_whitespace().nth(1).is_none(),
            has_content: !only_stops,
            dates: Dates::read(text),
            phrase: words.iter().map(|word| word.term.clone()).collect(),
            ..Question::default()
        };
        for token in tokens.iter().filter(|token| only_stops || !token.is_stop) {
            question.add_token(token, &text[token.span.clone()]);
        }
        for word in words.iter().filter(|word| !word.is_stop).take(MAX_TERMS) {
            let typed = &text[word.span.clone()];
            if let Some(term) = spanish_term(typed) {
                question.add(&term, 0.7, Some(typed), false);
            }
        }
        question.add_joined_runs(text, &words);
        question.add_names(text);
        question
    }

    fn add(&mut self, term: &str, weight: f32, typed: Option<&str>, is_exact: bool) {
        if let Some(known) = self.terms.iter_mut().find(|known| known.term == term) {
            known.weight = known.weight.max(weight);
        } else if self.terms.len() < MAX_TERMS {
            self.terms.push(QueryTerm { term: term.to_owned(), weight, typed: typed.map(str::to_owned), is_exact });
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
                if !first.is_stop && !last.is_stop {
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

    /// The words that are searched for, as typed, each once.
    pub fn words(&self) -> Vec<&str> {
        let whole = self.terms.iter().filter(|term| self.clauses.iter().any(|clause| clause.term == term.term));
        whole.filter_map(|term| term.typed.as_deref()).collect()
    }

    /// Where the question's words stand together and in order in `text`.
    pub fn find_phrase(&self, text: &str) -> Option<usize> {
        let mut recent = std::collections::VecDeque::new();
        let mut found = None;
        analyze(text, |token| {
            if token.kind != TokenKind::Word || found.is_some() {
                return;
            }
            recent.push_back((self.phrase.iter().find(|term| *term == token.term), token.span.start));
            if recent.len() > self.phrase.len() {
                recent.pop_front();
            }
            if recent.iter().map(|(term, _)| *term).eq(self.phrase.iter().map(Some)) {
                found = recent.front().map(|(_, start)| *start);
            }
        });
        found
    }

    /// Where the `width` bytes that hold the most of the question begin. It is the start of a matching word, or 0.
    pub fn focus(&self, text: &str, width: usize) -> usize {
        let mut matches: Vec<(usize, usize)> = Vec::new();
        analyze(text, |token| {
            if let Some(at) = self.terms.iter().position(|wanted| wanted.term == token.term) {
                matches.push((token.span.start, at));
            }
        });
        matches.sort_unstable();
        let mut best = 0;
        let mut best_weight = 0.0;
        for (first, (start, _)) in matches.iter().enumerate() {
            let mut seen = [false; MAX_TERMS];
            let within = matches[first..].iter().take(64).take_while(|(at, _)| at - start <= width);
            let mut weight = 0.0;
            for &(_, term) in within {
                if !seen[term] {
                    seen[term] = true;
                    weight += self.terms[term].weight;
                }
            }
            if weight > best_weight {
                best = *start;
                best_weight = weight;
            }
        }
        best
    }
}

/// A version, an error code or a name like `C++`, as opposed to a word, a quantity or an ordinal.
fn is_code(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    word.ends_with(['+', '#'])
        || word.matches('.').count() > 1
        || word.starts_with("0x")
        || (digits > 1 && (word.starts_with(char::is_alphabetic) || (word.len() >= 7 && digits < word.len())))
}
