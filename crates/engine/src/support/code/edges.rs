//! Finding changed lines from short hashes of their edges, for when git does not have them as they were.

use std::ops::Range;

use super::hash;
use super::outline::{definition_at, is_whole_definition, words};
use super::spacing::Spacing;
use super::text::FileText;

/// How many lines on either side count as a run's surroundings.
const AROUND: usize = 2;
/// A run may grow to twice its length, and by this much more.
const GROWTH: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct Edges {
    above: u16,
    /// What the first line defines, or else its first word.
    head: u16,
    first: u16,
    last: u16,
    below: u16,
    /// What a slight run stands in, or else 0.
    scope: u16,
    /// It is a whole function that no bracket ends, so lines that are added after it are added to it.
    is_open_ended: bool,
}

fn above(text: &FileText, start: usize) -> u16 {
    hash::combined(text.wordings()[start.saturating_sub(AROUND)..start].iter().copied()) as u16
}

fn below(text: &FileText, end: usize) -> u16 {
    hash::combined(text.wordings()[end..].iter().take(AROUND).copied()) as u16
}

fn wording(text: &FileText, at: usize) -> u16 {
    text.wordings()[at] as u16
}

fn head(text: &FileText, at: usize) -> u16 {
    let defined = definition_at(text, at).map(|definition| definition.name(text));
    hash::of_text(defined.or(words(text.line(at)).next()).unwrap_or_default()) as u16
}

impl Edges {
    pub fn of(text: &FileText, run: &Range<usize>) -> Self {
        Self {
            above: above(text, run.start),
            head: head(text, run.start),
            first: wording(text, run.start),
            last: wording(text, run.end - 1),
            below: below(text, run.end),
            scope: if text.is_slight(run.clone()) { text.scopes()[run.start] as u16 } else { 0 },
            is_open_ended: text.spacing == Spacing::Blocks && is_whole_definition(text, run),
        }
    }

    pub fn to_parts(self) -> [u16; 7] {
        [self.above, self.head, self.first, self.last, self.below, self.scope, self.is_open_ended.into()]
    }

    pub fn from_parts([above, head, first, last, below, scope, is_open_ended]: [u16; 7]) -> Self {
        Self { above, head, first, last, below, scope, is_open_ended: is_open_ended != 0 }
    }

    /// `debug: false` under another key is other code. If its own key is gone, that may only have been renamed.
    pub fn keep_in_scope(&self, text: &FileText, runs: &mut Vec<Range<usize>>) {
        if self.scope != 0 && !runs.is_empty() && text.scopes().iter().any(|scope| *scope as u16 == self.scope) {
            runs.retain(|run| text.scopes()[run.start] as u16 == self.scope);
        }
    }

    pub fn has_grown(&self, text: &FileText, run: &Range<usize>) -> bool {
        self.is_open_ended && !is_whole_definition(text, run)
    }

    pub fn surround(&self, text: &FileText, run: &Range<usize>) -> bool {
        above(text, run.start) == self.above && below(text, run.end) == self.below
    }

    /// None unless one place fits, and better than any other. `length` is the run's as it was.
    pub fn find(&self, text: &FileText, length: usize) -> Option<Range<usize>> {
        let ends_as_before =
            |start: usize| start + length <= text.line_count() && below(text, start + length) == self.below;
        let fit = |start: usize| {
            let is_definition = definition_at(text, start).is_some();
            let signs = [
                is_definition,
                wording(text, start) == self.first,
                above(text, start) == self.above,
                ends_as_before(start),
            ];
            (signs.into_iter().filter(|sign| *sign).count(), start)
        };
        let mut starts =
            (0..text.line_count()).filter(|at| head(text, *at) == self.head).map(|at| at..at + 1).collect();
        self.keep_in_scope(text, &mut starts);
        let mut fits: Vec<(usize, usize)> = starts.iter().map(|line| fit(line.start)).collect();
        fits.sort_unstable();
        let start = match fits[..] {
            [.., (next, _), (best, _)] if next == best => return None,
            [.., (2.., start)] => start,
            _ => return None,
        };
        if length == 1 {
            return Some(start..start + 1);
        }
        let ends = || start + 1..=text.line_count().min(start + 2 * length + GROWTH);
        let has_below = |end: &usize| below(text, *end) == self.below;
        let has_last = |end: &usize| wording(text, end - 1) == self.last;
        let end = ends().find(|end| has_below(end) && has_last(end)).or_else(|| ends().find(has_below));
        Some(start..end.or_else(|| ends().find(|end| end - start == length && has_last(end)))?)
    }
}
