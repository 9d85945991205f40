//! Following lines from one version of a file to another.

use std::ops::Range;
use std::time::Duration;

use keepsake_model::Lines;
use similar::DiffOp;

use super::outline::{block_end, definition_at, definitions_of, is_whole_definition, words};
use super::text::{FileText, lines_of, run_of};
use crate::support::diff::operations;

/// Beyond this a diff is finished roughly, and lines are then not followed.
const DIFF_TIME: Duration = Duration::from_millis(200);
/// How alike a changed line must be to the one that it was.
const ALIKE: f64 = 0.5;
const MOST_COMPARISONS: usize = 20_000;
/// How far code may grow beyond the lines by which it was found.
const SLACK: usize = 10;
/// A body with fewer words does not tell one function from another.
const BODY_WORDS: usize = 8;

pub(crate) enum Followed {
    To(Lines),
    /// Too little is left to say. These lines, counted from 0, stand in its place.
    Lost(Range<usize>),
}

pub(super) fn diff(old: &[u64], old_run: Range<usize>, new: &[u64], new_run: Range<usize>) -> Vec<DiffOp> {
    operations(old, old_run, new, new_run, DIFF_TIME)
}

pub(super) fn is_change(operation: &&DiffOp) -> bool {
    !matches!(operation, DiffOp::Equal { .. })
}

/// The share of their words that two lines have in common. A line's first word says most about what it is.
pub(super) fn likeness(one: &str, other: &str) -> f64 {
    let [own, others] = [one, other].map(|line| words(line).take(50).collect::<Vec<_>>());
    let shared = own.iter().filter(|word| others.contains(word)).count().min(others.len());
    let start_alike = !own.is_empty() && own.first() == others.first();
    2.0 * (shared + usize::from(start_alike)) as f64 / (own.len() + others.len() + 2) as f64
}

/// Where these lines of `old`, which has them, stand in `new`.
pub(crate) fn follow(old: &FileText, lines: Lines, new: &FileText) -> Followed {
    let run = run_of(lines);
    let [old_window, new_window] = scope_of(old, &run, new).unwrap_or_else(|| windows(old, &run, new));
    let alignment = Alignment::new(old, run, new, diff(old.wordings(), old_window, new.wordings(), new_window));
    match alignment.place() {
        Some(place) if alignment.is_certain() => Followed::To(lines_of(&place)),
        _ => Followed::Lost(alignment.replacement()),
    }
}

/// For a slight run: the lines of its function, key or section in each text, if that is still there.
fn scope_of(old: &FileText, run: &Range<usize>, new: &FileText) -> Option<[Range<usize>; 2]> {
    let scope = old.is_slight(run.clone()).then(|| old.scopes()[run.start]).filter(|scope| *scope != 0)?;
    let extent = |text: &FileText| {
        let is_in = |own: &u64| *own == scope;
        Some(text.scopes().iter().position(is_in)?..text.scopes().iter().rposition(is_in)? + 1)
    };
    Some([extent(old).filter(|extent| extent.end >= run.end)?, extent(new)?])
}

/// The parts of the two texts to compare. They are chosen by the lines that stand once in each, so code may have moved.
fn windows(old: &FileText, run: &Range<usize>, new: &FileText) -> [Range<usize>; 2] {
    let (in_old, in_new) = (old.single_lines(), new.single_lines());
    let anchor = |at: usize| {
        let wording = old.wordings()[at];
        in_old[&wording].zip(*in_new.get(&wording)?)
    };
    let above = (0..run.start).rev().find_map(anchor);
    let below = (run.end..old.line_count()).find_map(anchor);
    let (old_start, new_start) = above.unwrap_or_default();
    let (old_end, new_end) = below.map_or((old.line_count(), new.line_count()), |(old, new)| (old + 1, new + 1));

    let mut own: Vec<(usize, usize)> = run.clone().filter_map(anchor).collect();
    own.sort_by_key(|(old, new)| *new as isize - *old as isize);
    match own.get(own.len() / 2) {
        Some((_, middle)) if (new_start..new_end).contains(middle) => [old_start..old_end, new_start..new_end],
        Some((old_at, new_at)) => {
            let start = new_at.saturating_sub(2 * (old_at - run.start) + SLACK);
            [run.clone(), start..new.line_count().min(new_at + 2 * (run.end - old_at) + SLACK)]
        }
        None if new_start < new_end => [old_start..old_end, new_start..new_end],
        None => [0..old.line_count(), 0..new.line_count()],
    }
}

struct Alignment<'a> {
    old: &'a FileText,
    run: Range<usize>,
    new: &'a FileText,
    operations: Vec<DiffOp>,
    /// Each line of the run that is left, changed or not, and where it stands.
    pairs: Vec<(usize, usize)>,
}

impl<'a> Alignment<'a> {
    fn new(old: &'a FileText, run: Range<usize>, new: &'a FileText, operations: Vec<DiffOp>) -> Self {
        let mut pairs = Vec::new();
        for operation in &operations {
            let (before, after) = (operation.old_range(), operation.new_range());
            match operation {
                DiffOp::Equal { .. } => pairs.extend(before.zip(after).filter(|(at, _)| run.contains(at))),
                DiffOp::Replace { .. } if before.start < run.end && run.start < before.end => {
                    pairs.extend(changed_pairs(old, before, new, after).filter(|(at, _)| run.contains(at)));
                }
                _ => {}
            }
        }
        Self { old, run, new, operations, pairs }
    }

    fn is_certain(&self) -> bool {
        // A brace or a blank line is found anywhere, so lines count by their words.
        let weight = |at: usize| words(self.old.line(at)).take(8).count();
        let Some(heading) = self.heading() else {
            let left: usize = self.pairs.iter().map(|(at, _)| weight(*at)).sum();
            return !self.pairs.is_empty() && 2 * left >= self.run.clone().map(weight).sum();
        };
        if self.namesake(heading).is_some_and(|now| self.subject().is_some() || self.counterpart(heading) == Some(now))
        {
            return true;
        }
        // Functions share their boilerplate, so one that has lost its name must have kept most of a real body.
        let is_same =
            |(was, now): &&(usize, usize)| *was > heading && self.old.wordings()[*was] == self.new.wordings()[*now];
        let left: usize = self.pairs.iter().filter(is_same).map(|(at, _)| weight(*at)).sum();
        let is_renamed = self
            .counterpart(heading)
            .and_then(|now| definition_at(self.new, now))
            .is_some_and(|renamed| definitions_of(self.old, renamed.name(self.new)).next().is_none());
        is_renamed && left >= BODY_WORDS && 3 * left >= 2 * (heading + 1..self.run.end).map(weight).sum::<usize>()
    }

    /// The line of the function or type with which the run starts, after any comments.
    fn heading(&self) -> Option<usize> {
        let first = self.run.clone().find_map(|at| definition_at(self.old, at))?;
        first.is_declared.then_some(first.line)
    }

    /// The same, if the run ends where that does.
    fn subject(&self) -> Option<usize> {
        self.heading().filter(|_| is_whole_definition(self.old, &self.run))
    }

    /// The line that defines the same name now.
    fn namesake(&self, subject: usize) -> Option<usize> {
        let name = definition_at(self.old, subject)?.name(self.old);
        let defines_it = |at: &usize| definition_at(self.new, *at).is_some_and(|found| found.name(self.new) == name);
        self.counterpart(subject).filter(defines_it).or_else(|| {
            let only = |text: &FileText| {
                let mut all = definitions_of(text, name).filter(|found| found.is_declared);
                all.next().filter(|_| all.next().is_none()).map(|found| found.line)
            };
            only(self.old).and(only(self.new))
        })
    }

    fn counterpart(&self, line: usize) -> Option<usize> {
        self.pairs.iter().find(|(at, _)| *at == line).map(|(_, now)| *now)
    }

    fn place(&self) -> Option<Range<usize>> {
        // A diff often takes one function's last brace for another's, so a definition is followed as a whole.
        if let Some(subject) = self.subject()
            && let Some(now) = self.namesake(subject).or(self.counterpart(subject))
        {
            let is_preamble = |at: &usize| !self.new.is_blank(*at) && block_end(self.new, *at) == at + 1;
            let preamble = (0..now).rev().take_while(|at| subject > self.run.start && is_preamble(at));
            let reach =
                self.counterpart(self.run.start).map_or(subject - self.run.start, |first| now.saturating_sub(first));
            return Some(preamble.take(reach).last().unwrap_or(now)..block_end(self.new, now));
        }
        let ((first, mut start), (last, end)) = (*self.pairs.first()?, *self.pairs.last()?);
        let mut end = end + 1;
        // What has replaced its first or last lines belongs to it, if that is about as long.
        for operation in &self.operations {
            let (before, after) = (operation.old_range(), operation.new_range());
            let is_own = self.run.start <= before.start && before.end <= self.run.end;
            if is_own && !after.is_empty() && after.len() <= 2 * before.len() {
                start = if before.start < first { start.min(after.start) } else { start };
                end = if before.end > last + 1 { end.max(after.end) } else { end };
            }
        }
        Some(start..end)
    }

    /// Empty unless what is around the run is still there, since other code would then be taken for its change.
    fn replacement(&self) -> Range<usize> {
        let (Some(first), Some(last)) = (self.operations.first(), self.operations.last()) else { return 0..0 };
        let changes = || self.operations.iter().filter(is_change);
        let is_own =
            |change: &&DiffOp| change.old_range().start < self.run.end && self.run.start < change.old_range().end;
        let start = changes().find(is_own).map_or(first.new_range().start, |change| change.new_range().start);
        let end = changes().rfind(is_own).map_or(start, |change| change.new_range().end);
        let is_framed = last.old_range().end.saturating_sub(first.old_range().start) <= self.run.len() + SLACK;
        let is_alike_in_size = end.saturating_sub(start) <= 2 * self.run.len() + SLACK;
        if is_framed && is_alike_in_size && self.subject().is_none() { start..end.max(start) } else { start..start }
    }
}

/// Pairs lines that were replaced with their replacements, where each is clearly the other's best match.
fn changed_pairs(
    old: &FileText,
    before: Range<usize>,
    new: &FileText,
    after: Range<usize>,
) -> impl Iterator<Item = (usize, usize)> {
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    if before.len() * after.len() <= MOST_COMPARISONS {
        let alike = |was: usize, now: usize| likeness(old.line(was), new.line(now));
        for was in before.clone() {
            if let Some(now) = clear_best(after.clone(), |now| alike(was, now))
                && pairs.last().is_none_or(|(_, last)| *last < now)
                && clear_best(before.clone(), |other| alike(other, now)) == Some(was)
            {
                pairs.push((was, now));
            }
        }
    }
    pairs.into_iter()
}

fn clear_best(lines: Range<usize>, likeness: impl Fn(usize) -> f64) -> Option<usize> {
    let mut scored: Vec<(f64, usize)> =
        lines.map(|at| (likeness(at), at)).filter(|(score, _)| *score >= ALIKE).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    match scored[..] {
        [(best, _), (next, _), ..] if best == next => None,
        _ => scored.first().map(|(_, at)| *at),
    }
}
