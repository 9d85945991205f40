//! The lines that a suggested note is about.

use std::collections::HashSet;

use keepsake_model::{FilePin, LineHashes, Lines};
use keepsake_search::content_terms;

use super::Words;
use crate::core::place::{CallerFiles, Worktree, split_lines};

const MOST_FILES: usize = 5;
/// Lines that are too short to have a hash lie between those that have one.
const LONGEST_GAP: usize = 4;
const MOST_LINES: usize = 30;

/// Names from the code: those in code marks, and those whose spelling is no word's.
fn identifiers(note: &str) -> Vec<&str> {
    let is_spelled_as_code = |word: &str| word.contains('_') || word.chars().skip(1).any(char::is_uppercase);
    let words = note.split('`').enumerate().flat_map(|(at, text)| {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.filter(move |word| at % 2 == 1 || is_spelled_as_code(word))
    });
    words.filter(|word| word.len() >= 5).collect()
}

/// Of the stretches that the conversation wrote, or else that hold a name from the note, the one most like the note.
fn lines_concerned(text: &str, written: &HashSet<&str>, note: &str) -> Option<Lines> {
    let lines: Vec<&str> = text.lines().collect();
    let numbers = |is_anchor: &dyn Fn(&str) -> bool| (0..lines.len()).filter(|at| is_anchor(lines[*at])).collect();
    let mut anchors: Vec<usize> =
        numbers(&|line| LineHashes::of_line(line).is_some_and(|hash| written.contains(hash.as_str())));
    if anchors.is_empty() {
        let names = identifiers(note);
        anchors = numbers(&|line| names.iter().any(|name| line.contains(name)));
    }
    let mut stretches: Vec<(usize, usize)> = Vec::new();
    for at in anchors {
        match stretches.last_mut() {
            Some((first, last)) if at - *last <= LONGEST_GAP && at - *first < MOST_LINES => *last = at,
            _ => stretches.push((at, at)),
        }
    }
    let terms = content_terms(note);
    let likeness =
        |(first, last): &&(usize, usize)| content_terms(&lines[*first..=*last].join("\n")).intersection(&terms).count();
    stretches.iter().rev().max_by_key(likeness).map(|(first, last)| Lines { from: first + 1, to: last + 1 })
}

/// A file that is not in the checkout is left out.
pub fn pins_for(tree: &Worktree, words: &Words, files: &[String], note: &str) -> Vec<FilePin> {
    let pin = |place: &str| tree.pin(&[place.to_owned()], note).ok()?.pop();
    let named = files.iter().take(MOST_FILES).filter_map(|place| {
        let ending = format!("/{}", split_lines(place).0);
        pin(place).or_else(|| pin(words.edits.keys().find(|path| path.ends_with(&ending))?))
    });
    let named = if files.is_empty() { tree.pin_mentions(note, note) } else { named.collect() };
    let narrow = |whole: &FilePin| {
        let written = words.edits.get(&whole.path).into_iter().flatten().flat_map(LineHashes::iter).collect();
        let Lines { from, to } = lines_concerned(&tree.contents(&whole.path).ok()?, &written, note)?;
        pin(&format!("{}:{from}-{to}", whole.path))
    };
    let narrowed = |pin: FilePin| if pin.lines.is_none() { narrow(&pin).unwrap_or(pin) } else { pin };
    let mut pins: Vec<FilePin> = named.into_iter().take(MOST_FILES).map(narrowed).collect();
    pins.dedup();
    pins
}
