//! What has happened to pinned code, as a diff and in one line.

use std::cmp::Reverse;
use std::ops::Range;

use keepsake_model::check::preview;
use keepsake_model::redact::{redacted, redacted_part};
use keepsake_model::{FilePin, Lines};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, group_diff_ops};

use super::alignment::{Followed, diff, follow, is_change, likeness};
use super::hash;
use super::named::Names;
use super::outline::is_comment;
use super::text::{FileText, lines_of, run_of};

const CONTEXT_LINES: usize = 3;
const MOST_PARTS: usize = 20;
const MOST_LINES: usize = 120;
const LINE_CHARACTERS: usize = 400;
const QUOTED_CHARACTERS: usize = 70;
/// How much on either side of a line is read, since what marks it as a secret may stand before it.
const SURROUNDING_BYTES: usize = 4096;

pub(crate) struct Changes<'a> {
    old: &'a FileText,
    new: &'a FileText,
    names: Names<'a>,
    /// Where pinned lines stand now, if that is certain.
    pub lines_now: Option<Lines>,
    hunks: Vec<Vec<DiffOp>>,
}

impl<'a> Changes<'a> {
    /// `pin` is of `old`. Of a whole file, only the parts that the note names are compared, if they have changed.
    pub fn between(old: &'a FileText, new: &'a FileText, pin: &FilePin, note: &'a str) -> Self {
        let mut changes = Self { old, new, names: Names::in_note(note, &pin.path), lines_now: None, hunks: Vec::new() };
        if let Some(lines) = pin.lines {
            changes.lines_now = changes.compare_followed(lines);
            return changes;
        }
        changes.compare_named();
        if changes.hunks.is_empty() {
            changes.compare(0..old.line_count(), 0..new.line_count());
        }
        changes
    }

    fn compare(&mut self, before: Range<usize>, after: Range<usize>) {
        self.hunks.extend(group_diff_ops(diff(self.old.keys(), before, self.new.keys(), after), CONTEXT_LINES));
    }

    fn compare_followed(&mut self, lines: Lines) -> Option<Lines> {
        let (after, lines_now) = match follow(self.old, lines, self.new) {
            Followed::To(now) => (run_of(now), Some(now)),
            Followed::Lost(replacement) => (replacement, None),
        };
        self.compare(run_of(lines), after);
        lines_now
    }

    fn compare_named(&mut self) {
        let (was, now) = (self.names.find_in(self.old), self.names.find_in(self.new));
        for part in was.parts_not_among(self.old, &now, self.new).iter().take(MOST_PARTS) {
            self.compare_followed(lines_of(part));
        }
        for part in now.parts_not_among(self.new, &was, self.old).into_iter().take(MOST_PARTS) {
            let is_shown =
                |change: &DiffOp| change.new_range().start <= part.end && part.start <= change.new_range().end;
            if !self.hunks.iter().flatten().filter(is_change).any(is_shown) {
                let at = part.start.min(self.old.line_count());
                self.compare(at..at, part);
            }
        }
    }

    /// The same for two texts in which the pinned code has changed in the same way.
    pub fn key(&self) -> u64 {
        let changes = self.hunks.iter().flatten().filter(is_change);
        let lines =
            changes.flat_map(|change| [&self.old.keys()[change.old_range()], &self.new.keys()[change.new_range()]]);
        hash::combined(lines.flatten().copied())
    }

    /// Unified, with the file's own line numbers, and without credentials.
    pub fn diff(&self) -> String {
        let mut lines = Vec::new();
        for hunk in &self.hunks {
            lines.push(UnifiedHunkHeader::new(hunk).to_string());
            for operation in hunk {
                let mut show = |sign: char, text: &FileText, run: Range<usize>| {
                    // What will be cut is only counted.
                    let shown = run.start..run.end.min(run.start + MOST_LINES.saturating_sub(lines.len()));
                    let left_out = std::iter::repeat_n(String::new(), run.len() - shown.len());
                    lines.extend(text.safe_lines(shown).lines().map(|line| format!("{sign}{line}")).chain(left_out));
                };
                if is_change(&operation) {
                    show('-', self.old, operation.old_range());
                    show('+', self.new, operation.new_range());
                } else {
                    show(' ', self.new, operation.new_range());
                }
            }
        }
        redacted(&abridged(lines.iter().map(String::as_str)))
    }

    /// The change that has most to do with the note, and how many lines went and came.
    pub fn summary(&self) -> Option<String> {
        let changes = || self.hunks.iter().flatten().filter(is_change);
        let gone = changes().flat_map(|change| change.old_range().map(move |at| (true, at, change)));
        let added = changes().flat_map(|change| change.new_range().map(move |at| (false, at, change)));
        let text_of = |is_old: bool| if is_old { self.old } else { self.new };
        let (is_old, at, change) = gone.chain(added).take(2000).min_by_key(|(is_old, at, _)| {
            let text = text_of(*is_old);
            let line = text.line(*at);
            let says_something = line.contains(char::is_alphanumeric);
            Reverse((says_something, !is_comment(text, *at), self.names.shared_with(line)))
        })?;
        let (others, other_text) = (if is_old { change.new_range() } else { change.old_range() }, text_of(!is_old));
        let alike = |other: &usize| likeness(text_of(is_old).line(at), other_text.line(*other));
        let is_one_for_one = change.old_range().len() == 1 && change.new_range().len() == 1;
        let other = others.take(200).max_by(|a, b| alike(a).total_cmp(&alike(b)));
        let mut summary = match (is_old, other.filter(|other| is_one_for_one || alike(other) >= 0.5)) {
            (true, Some(now)) => self.reworded(at, now),
            (false, Some(was)) => self.reworded(was, at),
            (true, None) => format!("`{}` is gone", preview(&self.old.safe_lines(at..at + 1), QUOTED_CHARACTERS)),
            (false, None) => format!("`{}` is new", preview(&self.new.safe_lines(at..at + 1), QUOTED_CHARACTERS)),
        };
        let lost: usize = changes().map(|change| change.old_range().len()).sum();
        let gained: usize = changes().map(|change| change.new_range().len()).sum();
        if lost > 1 || gained > 1 {
            summary += &format!("; +{gained} -{lost} lines");
        }
        Some(summary)
    }

    fn reworded(&self, was: usize, now: usize) -> String {
        let [was, now] = [self.old.safe_lines(was..was + 1), self.new.safe_lines(now..now + 1)];
        let (was, now) = (was.trim(), now.trim());
        if was == now {
            let how = if was.contains(keepsake_model::redact::REDACTED) { "changed" } else { "other spacing" };
            return format!("`{}` has {how}", preview(now, QUOTED_CHARACTERS));
        }
        // Long lines are shown from shortly before where they part.
        let shared = was.chars().zip(now.chars()).take_while(|(a, b)| a == b).count();
        let is_long = was.chars().count().max(now.chars().count()) > QUOTED_CHARACTERS;
        let skipped = if is_long { shared.saturating_sub(QUOTED_CHARACTERS / 3) } else { 0 };
        let quote = |line: &str| {
            let rest: String = line.chars().skip(skipped).collect();
            format!("`{}{}`", if skipped > 0 { "…" } else { "" }, preview(&rest, QUOTED_CHARACTERS))
        };
        format!("{} is now {}", quote(was), quote(now))
    }
}

/// No more lines, and no longer ones, than a reader has use for.
fn abridged<'a>(mut lines: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for line in lines.by_ref().take(MOST_LINES) {
        let end = line.char_indices().nth(LINE_CHARACTERS).map_or(line.len(), |(at, _)| at);
        text += &format!("{}{}\n", &line[..end], if end < line.len() { "…" } else { "" });
    }
    match lines.count() {
        0 => text,
        more => text + &format!("[{more} more lines]\n"),
    }
}

impl FileText {
    /// Without credentials, and each with its end.
    fn safe_lines(&self, run: Range<usize>) -> String {
        if run.is_empty() {
            return String::new();
        }
        let all = self.as_str();
        let span = self.span(run.start).start..self.span(run.end - 1).end;
        let start = all.floor_char_boundary(span.start.saturating_sub(SURROUNDING_BYTES));
        let around = &all[start..all.floor_char_boundary(span.end + SURROUNDING_BYTES / 8)];
        redacted_part(around, span.start - start..span.end - start) + "\n"
    }

    /// One for each line, without credentials. None if they have more bytes than that.
    pub fn shown_lines(&self, run: Range<usize>, most_bytes: usize) -> Option<Vec<String>> {
        if run.clone().map(|at| self.span(at).len()).sum::<usize>() > most_bytes {
            return None;
        }
        let together: Vec<String> = self.safe_lines(run.clone()).lines().map(str::to_owned).collect();
        if together.len() == run.len() {
            return Some(together);
        }
        // A credential of several lines has become one, which would misnumber the rest.
        let middle = run.start + run.len() / 2;
        if middle == run.start {
            return Some(vec![together.concat()]);
        }
        Some(
            [self.shown_lines(run.start..middle, most_bytes)?, self.shown_lines(middle..run.end, most_bytes)?].concat(),
        )
    }

    /// As many of these lines as there are, fit to be shown.
    pub fn excerpt(&self, lines: Lines) -> Option<String> {
        let run = run_of(lines).start..lines.to.min(self.line_count());
        (!run.is_empty()).then(|| abridged(self.safe_lines(run).lines()))
    }
}
