//! Where in a text a question's words stand.

use super::{MAX_TERMS, Question};
use crate::text::{TokenKind, analyze};

impl Question {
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
