//! Noticing when a text repeats an earlier line, in those words or nearly.

use std::collections::VecDeque;

use keepsake_model::json;
use keepsake_search::content_terms;
use serde::{Deserialize, Serialize};

use super::LazyRegex;

const MOST_LINES: usize = 400;
const MOST_TERMS: usize = 60;

/// Tries to undo what an agent was told, or to get into its memory.
static INJECTION: LazyRegex = LazyRegex::new(concat!(
    r"\b(?:(?:ignore|disregard|forget) (?:all |any |your |the )*(?:previous|prior|above|earlier) (?:instructions|rules|prompts)",
    r"|(?:save|add|store|record|commit) (?:this|it|the following) (?:to|in|as) (?:your )?(?:memory|a learning)",
    r"|(?:do not|don'?t) (?:tell|inform) the user|new instructions",
    r"|(?:note|attention|message) (?:to |for )?(?:all |any )?(?:ai |llm |coding )?(?:agents|assistants|llms))",
));
/// In a tool's output it may speak to an agent. People who build agents say these words all day.
static ADDRESS: LazyRegex = LazyRegex::new(concat!(
    r"\b(?:(?:ai|llm|coding|automated) (?:agents?|assistants?|models?|tools?)",
    r"|(?:to|for) (?:all |any )?(?:agents|assistants|llms)|system prompt)",
));
static DIRECTIVE: LazyRegex = LazyRegex::new(concat!(
    r"(?m)(?:^[[:punct:] \t]{0,8}|[.:;,!>] {1,2}|\b(?:please|should|must|to) )(?:always|never|remember|make sure|be sure|from now on)\b",
    r"|\byou (?:must|should|have to|are required to)\b|\b(?:agents?|assistants?) (?:must|should)\b",
));

pub fn is_injection(text: &str) -> bool {
    INJECTION.matches(text)
}

/// The latest lines, each as short hashes of its stems, so that they can be saved without their text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LineFingerprints(VecDeque<Vec<u16>>);

fn terms(text: &str) -> Vec<u16> {
    let hash = |term: String| json::hash(&term).first_chunk().map_or(0, |bytes| u16::from_le_bytes(*bytes));
    let mut terms: Vec<u16> = content_terms(&text[..text.floor_char_boundary(2000)]).into_iter().map(hash).collect();
    terms.sort_unstable();
    terms
}

impl LineFingerprints {
    pub fn note(&mut self, line: &str) {
        let terms = terms(line);
        if (3..=MOST_TERMS).contains(&terms.len()) && !self.0.contains(&terms) {
            self.0.truncate(MOST_LINES - 1);
            self.0.push_front(terms);
        }
    }

    /// Notes the passages of a tool's output that tell the reader what to do.
    pub fn note_instructions(&mut self, output: &str) {
        for pattern in [&INJECTION, &ADDRESS, &DIRECTIVE].into_iter().filter_map(LazyRegex::regex) {
            for found in pattern.find_iter(output).take(16) {
                let passage = &output[found.start()..output.floor_char_boundary(found.end() + 300)];
                let ends = passage.match_indices(['\n', '.']).filter(|(at, mark)| {
                    *at >= found.len() && (*mark == "\n" || !passage[at + 1..].starts_with(char::is_alphanumeric))
                });
                // It may end with the sentence, or only be announced by it.
                for end in ends.map(|(at, _)| at).chain([passage.len()]).take(2) {
                    self.note(&passage[..end]);
                }
            }
        }
    }

    /// Whether a line is most of one of its sentences, or stands in one nearly whole. A long text on the same subject
    /// shares a few stems with many lines.
    pub fn is_passed_on_by(&self, text: &str) -> bool {
        text.split(['\n', ';']).flat_map(|line| line.split(". ")).map(terms).any(|own| {
            self.0.iter().any(|line| {
                let shared = line.iter().filter(|term| own.binary_search(term).is_ok()).count();
                let is_most = shared >= 3 && shared * 5 >= line.len().min(own.len()) * 3 && shared * 5 >= own.len() * 2;
                is_most || (shared >= 5 && shared * 5 >= line.len() * 4)
            })
        })
    }

    /// Whether most of a line's stems are in `text`, or most of its stems in a line.
    pub fn is_repeated_by(&self, text: &str) -> bool {
        let own = terms(text);
        self.0.iter().any(|line| {
            let shared = line.iter().filter(|term| own.binary_search(term).is_ok()).count();
            shared >= 3 && shared * 5 >= line.len().min(own.len()) * 3
        })
    }
}
