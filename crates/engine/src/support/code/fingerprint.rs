//! Making a pin, and judging a text by one.

use std::collections::HashSet;
use std::ops::Range;

use keepsake_model::{Error, FilePin, Lines, Result};
use sha2::{Digest, Sha256};

use super::edges::Edges;
use super::hash::{self, RollingHash};
use super::named::{self, Names};
use super::text::{FileText, lines_of, run_of};

/// How many of a file's lines stand for it, if its note names nothing in it.
const SAMPLE: usize = 32;
/// Such a file has changed once this share of its lines is gone, or is new.
const MUCH: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Holds,
    Broken,
    /// The text as it was pinned would settle it.
    Unsure {
        seems_to_hold: bool,
    },
}

/// A pin's `fingerprint` is these fields in hexadecimal, with dots between them.
enum Fingerprint {
    /// `copies` is how often the lines stood in their file.
    Lines { key: u64, copies: usize, edges: Edges },
    /// `line_count` and `sample` are 0 and empty if the note named something.
    File { named: u64, note: u16, line_count: usize, sample: Vec<u16> },
}

fn packed(parts: &[u16]) -> String {
    parts.iter().map(|part| format!("{part:04x}")).collect()
}

fn unpacked(digits: &str) -> Option<Vec<u16>> {
    (0..digits.len()).step_by(4).map(|at| u16::from_str_radix(digits.get(at..at + 4)?, 16).ok()).collect()
}

impl Fingerprint {
    fn of(pin: &FilePin) -> Option<Self> {
        let fields: Vec<&str> = pin.fingerprint.as_deref()?.split('.').collect();
        let key = u64::from_str_radix(fields[0], 16).ok()?;
        let count = |digits: &str| usize::from_str_radix(digits, 16).ok();
        let file = |note: &str, line_count, sample| {
            Some(Self::File { named: key, note: u16::from_str_radix(note, 16).ok()?, line_count, sample })
        };
        match (pin.lines, &fields[1..]) {
            (Some(_), [copies, edges]) => Some(Self::Lines {
                key,
                copies: count(copies)?,
                edges: Edges::from_parts(unpacked(edges)?.try_into().ok()?),
            }),
            (None, [note]) => file(note, 0, Vec::new()),
            (None, [note, line_count, sample]) => file(note, count(line_count)?, unpacked(sample)?),
            _ => None,
        }
    }

    fn to_text(&self) -> String {
        match self {
            Self::Lines { key, copies, edges } => format!("{key:016x}.{copies:x}.{}", packed(&edges.to_parts())),
            Self::File { named, note, line_count: 0, .. } => format!("{named:016x}.{note:04x}"),
            Self::File { named, note, line_count, sample } => {
                format!("{named:016x}.{note:04x}.{line_count:x}.{}", packed(sample))
            }
        }
    }
}

fn exact_hash(line: &str) -> u64 {
    Sha256::digest(line).first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

/// Keys are ordered by their high bits, and a line's depth is in the low ones.
fn abridged(key: u64) -> u16 {
    key as u16
}

impl FileText {
    fn hash_of(&self, lines: Option<Lines>) -> String {
        match lines {
            None => hex::encode(&Sha256::digest(self.as_str().trim_end_matches('\n'))[..16]),
            Some(lines) => format!("{:016x}", hash::combined(run_of(lines).map(|at| exact_hash(self.line(at))))),
        }
    }

    /// A range that runs past the end stops there. `note` is what is said of the text.
    pub fn pin(&self, path: &str, lines: Option<Lines>, note: &str) -> Result<FilePin> {
        let count = self.line_count();
        let lines = match lines {
            Some(Lines { from, to }) if from == 0 || from > to || from > count => {
                return Err(Error::invalid(format!(
                    "{from}-{to} is not a rising range within the file's {count} lines"
                )));
            }
            lines => lines.map(|Lines { from, to }| Lines { from, to: to.min(count) }),
        };
        let fingerprint = match lines.map(run_of) {
            Some(run) => {
                let key = self.run_key(run.clone());
                let edges = Edges::of(self, &run);
                let mut copies = self.runs_with(key, run.len());
                edges.keep_in_scope(self, &mut copies);
                Fingerprint::Lines { key, copies: copies.len(), edges }
            }
            None => {
                let named = Names::in_note(note, path).find_in(self);
                let keys = if named.is_specific { Vec::new() } else { self.distinct_keys() };
                let sample = keys.iter().copied().take(SAMPLE).map(abridged).collect();
                Fingerprint::File { named: named.key(self), note: named::digest(note), line_count: keys.len(), sample }
            }
        };
        let fingerprint = Some(fingerprint.to_text());
        Ok(FilePin { path: path.to_owned(), lines, hash: self.hash_of(lines), fingerprint, blob: None })
    }

    /// For a text that is as it was pinned: the pin, with a fingerprint that is made for these words if it lacks one.
    pub fn completed(&self, pin: &FilePin, note: &str) -> Option<FilePin> {
        match Fingerprint::of(pin) {
            Some(Fingerprint::Lines { .. }) => Some(pin.clone()),
            Some(Fingerprint::File { note: digest, .. }) if digest == named::digest(note) => Some(pin.clone()),
            _ => self.pin(&pin.path, pin.lines, note).ok(),
        }
    }

    /// Whether the pinned text stands where it stood, space for space.
    pub fn is_as_pinned(&self, pin: &FilePin) -> bool {
        let has_grown = || match (Fingerprint::of(pin), pin.lines) {
            (Some(Fingerprint::Lines { edges, .. }), Some(lines)) => edges.has_grown(self, &run_of(lines)),
            _ => false,
        };
        pin.lines.is_none_or(|lines| lines.to <= self.line_count())
            && self.hash_of(pin.lines) == pin.hash
            && !has_grown()
    }

    /// Each place where the pinned lines stand.
    fn copies_of(&self, pin: &FilePin) -> Vec<Range<usize>> {
        let Some(length) = pin.lines.map(|lines| run_of(lines).len()) else { return Vec::new() };
        if let Some(Fingerprint::Lines { key, edges, .. }) = Fingerprint::of(pin) {
            let mut runs = self.runs_with(key, length);
            edges.keep_in_scope(self, &mut runs);
            runs.retain(|run| !edges.has_grown(self, run));
            return runs;
        }
        let wanted = u64::from_str_radix(&pin.hash, 16).ok().filter(|_| length > 0);
        let exact = RollingHash::new(self.lines().map(exact_hash));
        let runs = (length..=self.line_count()).map(|end| end - length..end);
        runs.filter(|run| Some(exact.of(run.clone())) == wanted).collect()
    }

    pub fn judge(&self, pin: &FilePin, note: &str) -> Verdict {
        if self.is_as_pinned(pin) {
            return Verdict::Holds;
        }
        let certain = |holds: bool| if holds { Verdict::Holds } else { Verdict::Broken };
        match Fingerprint::of(pin) {
            None => match self.copies_of(pin).pop() {
                Some(run) if !self.is_slight(run.clone()) => Verdict::Holds,
                copy => Verdict::Unsure { seems_to_hold: copy.is_some() },
            },
            Some(Fingerprint::Lines { copies, edges, .. }) => match &self.copies_of(pin)[..] {
                // The copy that has gone may be the one that was pinned.
                left @ [_, ..] if left.len() < copies => {
                    Verdict::Unsure { seems_to_hold: left.iter().any(|run| edges.surround(self, run)) }
                }
                left => certain(!left.is_empty()),
            },
            Some(Fingerprint::File { named, note: digest, line_count, sample }) => {
                // A title may be given later, or carried over from an earlier version.
                let untitled = note.split_once('\n').map(|(_, content)| content);
                let note = untitled.filter(|content| named::digest(content) == digest).unwrap_or(note);
                let was_empty = named == 0 && line_count == 0;
                let holds = Names::in_note(note, &pin.path).find_in(self).key(self) == named
                    && !self.differs_much_from(line_count, &sample)
                    && !was_empty;
                if digest == named::digest(note) { certain(holds) } else { Verdict::Unsure { seems_to_hold: holds } }
            }
        }
    }

    fn differs_much_from(&self, line_count: usize, sample: &[u16]) -> bool {
        if sample.is_empty() {
            return false;
        }
        let keys = self.distinct_keys();
        // The sample is the smallest keys, so what is left of it is among the smallest still.
        let smallest: HashSet<u16> = keys.iter().copied().take(32 * SAMPLE).map(abridged).collect();
        let kept = sample.iter().filter(|key| smallest.contains(key)).count() as f64 / sample.len() as f64;
        kept * line_count as f64 <= (1.0 - MUCH) * line_count.max(keys.len()) as f64
    }

    /// Where the pinned lines stand unchanged, if there is no doubt which they are.
    pub fn find(&self, pin: &FilePin) -> Option<Lines> {
        let runs = self.copies_of(pin);
        let (copies, edges) = match Fingerprint::of(pin) {
            Some(Fingerprint::Lines { copies, edges, .. }) => (copies, Some(edges)),
            _ => (1, None),
        };
        if let ([only], 1) = (&runs[..], copies) {
            return Some(lines_of(only));
        }
        let surrounded: Vec<_> =
            runs.iter().filter(|run| edges.is_some_and(|edges| edges.surround(self, run))).collect();
        match surrounded[..] {
            [only] => Some(lines_of(only)),
            _ => pin.lines.filter(|_| self.is_as_pinned(pin)),
        }
    }

    /// Whether it holds enough of the pinned file to be that file, and not one that happens to share a line.
    pub fn is_home_of(&self, pin: &FilePin, note: &str) -> bool {
        let is_enough = || match Fingerprint::of(pin) {
            Some(Fingerprint::File { line_count: 0, .. }) => {
                Names::in_note(note, &pin.path).find_in(self).parts.into_iter().any(|part| !self.is_slight(part))
            }
            Some(Fingerprint::File { .. }) => true,
            Some(Fingerprint::Lines { edges, .. }) => {
                self.copies_of(pin).into_iter().any(|run| edges.surround(self, &run) || !self.is_slight(run))
            }
            None => self.copies_of(pin).into_iter().any(|run| !self.is_slight(run)),
        };
        (pin.lines.is_none() && self.is_as_pinned(pin)) || (self.judge(pin, note) == Verdict::Holds && is_enough())
    }

    /// For a pin of the whole file: the parts by which it is judged, if the note names any.
    pub fn named_parts(&self, pin: &FilePin, note: &str) -> Vec<Lines> {
        let named = Names::in_note(note, &pin.path).find_in(self);
        named.outermost().iter().filter(|_| named.is_specific).map(lines_of).collect()
    }

    /// For a pin of the whole file: the first part of it that the note names.
    pub fn first_named(&self, pin: &FilePin, note: &str) -> Option<Lines> {
        let named = pin.lines.is_none().then(|| Names::in_note(note, &pin.path).find_in(self))?;
        named.parts.first().map(lines_of)
    }

    /// Where the pinned lines stand though they have changed, if their edges leave no doubt.
    pub fn find_changed(&self, pin: &FilePin) -> Option<Lines> {
        let Fingerprint::Lines { edges, .. } = Fingerprint::of(pin)? else { return None };
        edges.find(self, run_of(pin.lines?).len()).as_ref().map(lines_of)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn file(path: &str, lines: &[String], around: [&str; 2]) -> FileText {
        FileText::new(path, lines.iter().map(|line| format!("{}{line}{}", around[0], around[1])).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn a_pin_holds_exactly_when_its_lines_are_there(
            pinned in prop::collection::vec("[ab]?", 1..4),
            later in prop::collection::vec("[ab]?", 0..12),
        ) {
            let pin = file("f.c", &pinned, ["", "\n"]).pin("f.c", Some(Lines { from: 1, to: 99 }), "").unwrap();
            let is_there = later.windows(pinned.len()).any(|window| window == pinned);
            prop_assert_eq!(file("f.c", &later, ["\t", " \r\n"]).judge(&pin, "") == Verdict::Holds, is_there);
            let bare = FilePin { fingerprint: None, ..pin };
            let verdict = file("f.c", &later, ["", "\r\n"]).judge(&bare, "");
            prop_assert_eq!(verdict != Verdict::Unsure { seems_to_hold: false }, is_there);
        }

        #[test]
        fn no_text_note_or_pin_causes_a_panic(
            texts in prop::collection::vec("([ \t\n\n\r`\"'(){}=:.#@é字-]|fn |func |def |var |if |aB|80|ab){0,60}", 3),
            path in "f\\.(go|py|yml|mk)",
            lines in prop::option::of((0..6usize, 0..9usize)),
            fingerprint in "[0-9a-f.é]{0,40}",
        ) {
            let (old, new) = (FileText::new(&path, texts[0].clone()), FileText::new(&path, texts[1].clone()));
            let note = &texts[2];
            if let Ok(pin) = old.pin(&path, lines.map(|(from, to)| Lines { from, to }), note) {
                prop_assert_eq!(old.judge(&pin, note), Verdict::Holds);
                let changes = super::super::Changes::between(&old, &new, &pin, note);
                let _ = (changes.diff(), changes.summary());
                for pin in [FilePin { fingerprint: Some(fingerprint), ..pin.clone() }, pin] {
                    new.judge(&pin, note);
                    for lines in [new.find(&pin), new.find_changed(&pin)].into_iter().flatten() {
                        prop_assert!(lines.from <= lines.to && lines.to <= new.line_count());
                    }
                }
            }
        }
    }
}
