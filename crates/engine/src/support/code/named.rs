//! The parts of a file that a note names.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::hash;
use super::outline::{self, Definition, is_word_character, words};
use super::spacing::{Spacing, indentation};
use super::text::FileText;

/// Raise it when a file would give other parts, so that fingerprints from before are checked against git.
const RULES: u64 = 1;
const MOST_NAMES: usize = 200;
/// A name that stands in more lines than this says little about any of them.
const MOST_MENTIONS: usize = 200;
/// A line with so many of a note's words says what the note says.
const ECHOED_WORDS: usize = 3;
const FEW_LINES: usize = 3;
/// Search has a longer list, which may change. Fingerprints depend on this one.
#[rustfmt::skip]
const FUNCTION_WORDS: &[&str] = &[
    "about", "after", "also", "always", "because", "been", "before", "both", "does", "each", "every", "file", "from", "have",
    "here", "into", "must", "never", "only", "other", "should", "some", "than", "that", "their", "them", "then", "there",
    "these", "they", "this", "used", "uses", "what", "when", "where", "which", "will", "with",
];

/// What a note may be naming.
pub(super) struct Names<'a> {
    /// Identifiers and values: what no ordinary word is spelled like, and what is in quotation marks.
    exact: BTreeSet<&'a str>,
    /// As they are spelled.
    plain: FxHashSet<&'a str>,
    /// Words, and runs of two and three, as [`hash::of_name`] gives them. So "max retries" finds `MAX_RETRIES`.
    phrases: FxHashSet<u64>,
    /// The longer words, in lower case.
    telling: BTreeSet<String>,
}

pub(super) struct Named {
    pub parts: Vec<Range<usize>>,
    /// The note names an identifier or a value of the file. Otherwise the parts only share its words.
    pub is_specific: bool,
}

/// Tells whether a fingerprint was made from these words, by these rules.
pub(super) fn digest(note: &str) -> u16 {
    hash::combined(note.split_whitespace().map(hash::of_text).chain([RULES])) as u16
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|rest| rest.len() >= 4).unwrap_or(word)
}

/// A minified file is one line.
fn start_of(line: &str) -> &str {
    &line[..line.floor_char_boundary(2000)]
}

fn is_spelled_as_code(word: &str) -> bool {
    let has_hump = word.chars().skip(1).any(char::is_uppercase) && word.chars().any(char::is_lowercase);
    has_hump || word.contains(|character: char| character == '_' || character.is_ascii_digit())
}

impl<'a> Names<'a> {
    /// A mention of the file itself names nothing in it.
    pub fn in_note(note: &'a str, path: &str) -> Self {
        let is_own_path = |token: &str| {
            let token = token.split([':', '#']).next().unwrap_or_default();
            token.contains(['.', '/']) && (path.ends_with(token) || token.ends_with(path))
        };
        let tokens = note.split(|character: char| character.is_whitespace() || "`\"'()[]{}<>,;=*".contains(character));
        let tokens = tokens.map(|token| token.trim_end_matches(['.', ':', '!', '?']));
        let tokens: Vec<&str> = tokens.filter(|token| !is_own_path(token)).collect();
        let plain: Vec<&str> = tokens.iter().flat_map(|token| words(token)).collect();

        let mut exact = Vec::new();
        for mark in ['`', '"'] {
            let quoted = note.split(mark).skip(1).step_by(2).filter(|quoted| !is_own_path(quoted));
            exact.extend(quoted.flat_map(|quoted| words(quoted).filter(move |_| mark == '`').chain([quoted])));
        }
        for token in &tokens {
            let is_number = token.starts_with(|character: char| character.is_ascii_digit());
            if is_number {
                exact.extend([*token, token.trim_end_matches(|character: char| !character.is_ascii_digit())]);
            } else {
                exact.extend(words(token).filter(|word| is_spelled_as_code(word)));
                exact.extend(Some(*token).filter(|token| token.len() > 4 && token.contains(['.', '/', '-', ':'])));
            }
        }
        exact.extend(note.match_indices('(').filter_map(|(at, _)| note[..at].rsplit(|c| !is_word_character(c)).next()));
        exact.retain(|name| name.contains(is_word_character) && !name.contains('\n'));

        let lowered = plain.iter().map(|word| word.to_lowercase());
        let telling = lowered.filter(|word| word.len() >= 4 && !FUNCTION_WORDS.contains(&word.as_str()));
        let runs = (1..=3).flat_map(|length| plain.windows(length));
        Self {
            exact: exact.iter().copied().take(MOST_NAMES).collect(),
            phrases: runs
                .map(|run| hash::of_name(run.iter().copied()))
                .chain(exact.iter().map(|name| hash::of_name([*name])))
                .collect(),
            telling: telling.take(MOST_NAMES).map(|word| singular(&word).to_owned()).collect(),
            plain: plain.into_iter().collect(),
        }
    }

    /// How many of the note's names and longer words a line holds.
    pub fn shared_with(&self, line: &str) -> usize {
        let line = start_of(line);
        let lowered = line.to_lowercase();
        let names = self.exact.iter().filter(|name| line.contains(**name)).count();
        names + self.telling.iter().filter(|word| lowered.contains(word.as_str())).count()
    }

    /// The definitions of what it names, whole, and the lines that hold its other names.
    pub fn find_in(&self, text: &FileText) -> Named {
        let definitions = self.definitions_in(text);
        let is_constant = |name: &str| !name.contains(char::is_lowercase) && self.plain.contains(name);
        let is_meant = |found: &Definition| {
            found.is_declared || self.exact.contains(found.name(text)) || is_constant(found.name(text))
        };
        let mut is_specific = definitions.iter().any(is_meant);
        let mut parts = Vec::new();
        for (at, definition) in definitions.iter().enumerate() {
            let block = outline::block(text, definition.line);
            // A note that names a class and one of its methods is about the method.
            let is_outer = definitions.get(at + 1).is_some_and(|next| next.is_declared && block.contains(&next.line));
            parts.push(if is_outer { block.start..definition.line + 1 } else { block });
        }
        let defined = parts.clone();
        for name in &self.exact {
            let lines = lines_holding(text, name);
            if !lines.iter().any(|line| defined.iter().any(|part| part.contains(line))) {
                let lines = self.closest(text, name, lines);
                is_specific |= !lines.is_empty();
                parts.extend(lines.into_iter().map(|line| outline::statement(text, line)));
            }
        }
        if !is_specific {
            // An item of a list has its name on one line, and its value on the next.
            let is_item = |at: usize| text.line(at).trim_start().starts_with("- ");
            parts.extend(
                self.echoes_in(text)
                    .into_iter()
                    .map(|at| if is_item(at) { outline::statement(text, at) } else { at..at + 1 }),
            );
        }
        Named { parts, is_specific }
    }

    /// In order, without the variables of functions that are among them.
    fn definitions_in(&self, text: &FileText) -> Vec<Definition> {
        let is_named = |definition: &Definition| {
            let name = definition.name(text);
            let line = text.line(definition.line);
            if definition.is_declared {
                return self.plain.contains(name)
                    || (is_spelled_as_code(name) && self.phrases.contains(&hash::of_name([name])));
            }
            // An ordinary word is seldom meant as the name of a function's own variable.
            let is_setting = !matches!(text.spacing, Spacing::Free | Spacing::Blocks)
                || indentation(line) == 0
                || line.trim_start().starts_with('"')
                || !name.contains(char::is_lowercase);
            self.exact.contains(name) || (is_setting && name.len() > 2 && self.phrases.contains(&hash::of_name([name])))
        };
        let candidates = (0..text.line_count()).filter(|at| self.may_be_defined_by(text.line(*at)));
        let definitions = candidates.filter_map(|at| outline::definition_at(text, at));
        let mut found: Vec<Definition> = definitions.filter(is_named).take(MOST_NAMES).collect();
        let functions = found.iter().filter(|definition| definition.is_declared);
        let blocks: Vec<Range<usize>> = functions.map(|function| outline::block(text, function.line)).collect();
        let is_inside = |definition: &Definition| blocks.iter().any(|block| block.contains(&definition.line));
        let settled: FxHashSet<&str> =
            found.iter().filter(|definition| is_inside(definition)).map(|definition| definition.name(text)).collect();
        found.retain(|definition| {
            definition.is_declared
                || indentation(text.line(definition.line)) == 0
                || !settled.contains(definition.name(text))
        });
        found
    }

    /// Much quicker to tell than what a line does define.
    fn may_be_defined_by(&self, line: &str) -> bool {
        let line = line.trim_ascii_start();
        let head = &line[..memchr::memchr3(b'=', b':', b'/', line.as_bytes()).unwrap_or(line.len())];
        let mut names =
            head.split(|character: char| character.is_ascii() && !is_word_character(character) && character != '-');
        names.any(|name| !name.is_empty() && self.phrases.contains(&hash::of_name([name])))
    }

    /// Of the lines that hold a name, those that share another word with the note, if any do.
    fn closest(&self, text: &FileText, name: &str, lines: Vec<usize>) -> Vec<usize> {
        let own = self.shared_with(name);
        let close: Vec<usize> = lines.iter().copied().filter(|line| self.shared_with(text.line(*line)) > own).collect();
        // One digit may be an item of a list, and any file has it.
        if close.is_empty() && name.len() > 1 { lines } else { close }
    }

    /// The lines that repeat several of the note's words, or one that few other lines have.
    fn echoes_in(&self, text: &FileText) -> BTreeSet<usize> {
        let mut holders = BTreeMap::<&String, Vec<usize>>::new();
        let mut echoes = BTreeSet::new();
        for at in (0..text.line_count()).filter(|at| !outline::is_comment(text, *at) && !outline::is_import(text, *at))
        {
            let line = start_of(text.line(at)).to_lowercase();
            let own = line.split(|character: char| !character.is_alphanumeric());
            let shared: BTreeSet<&String> = own.filter_map(|word| self.telling.get(singular(word))).collect();
            echoes.extend((shared.len() >= ECHOED_WORDS).then_some(at));
            for word in shared {
                holders.entry(word).or_default().push(at);
            }
        }
        echoes.extend(holders.into_values().filter(|lines| lines.len() <= FEW_LINES).flatten());
        echoes
    }
}

/// As a whole word, and outside comments and imports.
fn lines_holding(text: &FileText, name: &str) -> Vec<usize> {
    let all = text.as_str();
    let stands_alone =
        |at: &usize| !all[..*at].ends_with(is_word_character) && !all[at + name.len()..].starts_with(is_word_character);
    let mut lines: Vec<usize> = Vec::new();
    for line in memchr::memmem::find_iter(all.as_bytes(), name).filter(stands_alone).map(|at| text.line_at(at)) {
        if lines.last() != Some(&line) && !outline::is_comment(text, line) && !outline::is_import(text, line) {
            lines.push(line);
        }
        if lines.len() > MOST_MENTIONS {
            break;
        }
    }
    lines
}

fn key_of(text: &FileText, part: &Range<usize>) -> u64 {
    hash::combined(part.clone().filter(|at| !text.is_blank(*at)).map(|at| text.keys()[at]))
}

impl Named {
    fn keys(&self, text: &FileText) -> BTreeSet<u64> {
        self.parts.iter().map(|part| key_of(text, part)).collect()
    }

    /// The same wherever the parts stand, and in whatever order.
    pub fn key(&self, text: &FileText) -> u64 {
        hash::combined(self.keys(text))
    }

    /// In order, and none within another.
    pub fn outermost(&self) -> Vec<Range<usize>> {
        let mut parts = self.parts.clone();
        parts.sort_by_key(|part| (part.start, Reverse(part.end)));
        parts.dedup_by(|later, earlier| later.end <= earlier.end);
        parts
    }

    /// Those that another version of the file does not have.
    pub fn parts_not_among(&self, text: &FileText, others: &Named, other_text: &FileText) -> Vec<Range<usize>> {
        let known = others.keys(other_text);
        self.outermost().into_iter().filter(|part| !known.contains(&key_of(text, part))).collect()
    }
}
