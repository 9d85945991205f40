//! One pass over a text for every cue that a credential may be near.
//!
//! Time is linear because a form reads only a window around its cue, unless it removes what it reads, and cues in
//! removed text are skipped.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::LazyLock;

use super::matcher::MultiMatcher;
use super::names::{self, NameKind, SecretName};
use super::{REDACTED, Span, assignments, commands, layouts, prose, providers, urls};

/// Finds a credential, given a text and the place of a cue in it.
pub type Detector = fn(&str, Span) -> Option<Span>;

#[derive(Clone, Copy)]
enum Cue {
    Name,
    Translation(NameKind),
    Prefix(&'static str, usize),
    Client(&'static commands::ClientProgram),
    SecretManifest,
    Other(Detector),
}

static CUES: LazyLock<MultiMatcher<Cue>> = LazyLock::new(|| {
    let mut cues: Vec<(String, Cue)> = vec![("kind: Secret".into(), Cue::SecretManifest)];
    cues.extend(names::STEMS.split(' ').map(|stem| (stem.into(), Cue::Name)));
    for (word, kind) in names::translations() {
        cues.extend(spellings(word).into_iter().map(|spelling| (spelling, Cue::Translation(kind))));
    }
    cues.extend(providers::prefixes().map(|(prefix, min)| (prefix.into(), Cue::Prefix(prefix, min))));
    for client in commands::CLIENTS {
        cues.extend(client.programs.split(',').map(|program| (program.into(), Cue::Client(client))));
    }
    for (cue, detect) in [providers::DETECTORS, urls::DETECTORS, commands::DETECTORS].concat() {
        cues.push((cue.into(), Cue::Other(detect)));
    }
    MultiMatcher::new(cues)
});

/// The matcher ignores the case of ASCII letters only.
fn spellings(word: &str) -> Vec<String> {
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));
    let mut spellings = vec![word.to_owned(), first.to_uppercase() + rest, word.to_uppercase()];
    spellings.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    spellings
}

/// The spans are in no order, and may overlap.
pub fn credentials(text: &str) -> Vec<Span> {
    let mut found: Vec<Span> = Vec::new();
    // The spans that the scan has yet to reach, nearest first.
    let mut ahead = BinaryHeap::new();
    let mut removed_until = 0;
    let mut named_until = 0;
    CUES.each_match(text, |cue, meaning| {
        while let Some(&Reverse((start, end))) = ahead.peek()
            && start <= cue.start
        {
            removed_until = removed_until.max(end);
            ahead.pop();
        }
        if cue.end <= removed_until {
            return;
        }
        let known = found.len();
        match meaning {
            Cue::Name if cue.start < named_until => {}
            Cue::Name => {
                let span = names::span_around(text, cue);
                named_until = span.end;
                if let Some(name) = SecretName::at(text, span) {
                    found.extend(named(text, &name));
                }
            }
            Cue::Translation(kind) => {
                if let Some(name) = SecretName::translated(text, cue, kind) {
                    found.extend(named(text, &name));
                }
            }
            Cue::Prefix(prefix, min) => {
                if let Some(token) = providers::token(text, cue, prefix, min) {
                    found.push(token);
                }
            }
            Cue::Client(client) => found.extend(client.passwords(text, cue)),
            Cue::SecretManifest => found.extend(layouts::manifest_data(text, cue)),
            Cue::Other(detect) => {
                if let Some(span) = detect(text, cue) {
                    found.push(span);
                }
            }
        }
        ahead.extend(found[known..].iter().map(|span| Reverse((span.start, span.end))));
    });
    found.retain(|span| !span.is_empty() && &text[span.clone()] != REDACTED);
    found
}

/// The values that a secret's name stands for.
fn named(text: &str, name: &SecretName) -> Vec<Span> {
    let value =
        assignments::value(text, name).or_else(|| layouts::value(text, name)).or_else(|| prose::value(text, name));
    match value {
        Some(value) => vec![value],
        None => layouts::column(text, name),
    }
}
