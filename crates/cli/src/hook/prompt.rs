//! What to search for in a prompt. People paste hundreds of lines of log around one line of their own.

use std::collections::HashMap;

use keepsake_engine::internal::preview;

/// A shorter prompt is searched for whole.
const SHORT_BYTES: usize = 500;
const QUERY_BYTES: usize = 2000;
/// A longer line is taken a sentence at a time.
const LINE_BYTES: usize = 400;
const ERROR_LINES: usize = 2;
const ERROR_WORDS: [&str; 6] = ["error", "fatal", "panic", "exception", "failed", "denied"];
const LOG_LEVELS: [&str; 7] = ["INFO", "DEBUG", "TRACE", "WARN", "WARNING", "ERROR", "FATAL"];
/// This many lines that start alike come from a program.
const REPEATS: usize = 4;

/// The person's own words, then their closing question if it would be lost among those, then the errors that they pasted.
pub fn queries(prompt: &str) -> Vec<String> {
    let mut queries = Vec::new();
    if prompt.len() <= SHORT_BYTES {
        queries.push(preview(prompt, QUERY_BYTES));
    } else {
        let (typed, pasted) = split(prompt);
        let own_words = typed.join(" ");
        queries.push(preview(&own_words, QUERY_BYTES));
        if own_words.len() > SHORT_BYTES
            && let Some(question) = typed.iter().rev().take(3).find(|line| line.ends_with(['?', '？']))
        {
            queries.push(preview(question, QUERY_BYTES));
        }
        queries.extend(errors(&pasted));
    }
    queries.retain(|query| !query.is_empty());
    queries
}

/// The lines that a person typed, and those that they pasted.
fn split(prompt: &str) -> (Vec<&str>, Vec<&str>) {
    let lines: Vec<&str> = prompt.lines().flat_map(pieces).filter(|line| !line.trim().is_empty()).collect();
    let mut openings = HashMap::<String, usize>::new();
    for line in &lines {
        *openings.entry(opening(line)).or_default() += 1;
    }
    let mut typed = Vec::new();
    let mut pasted = Vec::new();
    let mut in_fence = false;
    for line in lines {
        let is_fence = line.trim_start().starts_with("```");
        in_fence ^= is_fence;
        let is_repeated = openings.get(&opening(line)).is_some_and(|count| *count >= REPEATS);
        if (!in_fence && !is_fence && !is_repeated && is_prose(line))
            || (!is_repeated && line.trim_end().ends_with('?'))
        {
            typed.push(line.trim());
        } else {
            pasted.push(line.trim());
        }
    }
    (typed, pasted)
}

fn pieces(line: &str) -> Vec<&str> {
    if line.len() <= LINE_BYTES {
        return vec![line];
    }
    let sentences = line.split_inclusive(". ").flat_map(|part| part.split_inclusive("? "));
    sentences.flat_map(|part| part.split_inclusive(['}', ']'])).map(str::trim).collect()
}

/// Its first three words, without their figures.
fn opening(line: &str) -> String {
    line.split_whitespace().take(3).flat_map(str::chars).filter(|c| !c.is_ascii_digit()).take(60).collect()
}

fn is_prose(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    let is_plain = |word: &str| {
        let bare = word.trim_matches(|c: char| ".,;:!?()\"*`".contains(c));
        !bare.is_empty() && bare.chars().all(|c| c.is_alphabetic() || !c.is_ascii() || "'-".contains(c))
    };
    let has_level =
        words.iter().take(4).any(|word| LOG_LEVELS.contains(&word.trim_matches(|c: char| !c.is_alphabetic())));
    let starts_with_time = words.first().is_some_and(|word| word.bytes().filter(u8::is_ascii_digit).count() >= 4);
    let plain = words.iter().filter(|word| is_plain(word)).count();
    !has_level
        && !starts_with_time
        && !line.starts_with("    ")
        && !line.starts_with('\t')
        && 5 * plain >= 3 * words.len()
}

/// The first and the last that differ: the cause is usually one of them.
fn errors(pasted: &[&str]) -> Vec<String> {
    let is_error = |line: &&&str| {
        let lower = preview(line, LINE_BYTES).to_lowercase();
        ERROR_WORDS.iter().any(|word| lower.contains(word))
    };
    let mut errors = pasted.iter().filter(is_error);
    let ends: [_; ERROR_LINES] = [errors.next(), errors.next_back()];
    let without_times = |line: &&str| {
        let words = line.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
        preview(&words.collect::<Vec<_>>().join(" "), LINE_BYTES)
    };
    let mut queries: Vec<String> = ends.into_iter().flatten().map(without_times).collect();
    queries.dedup();
    queries
}
