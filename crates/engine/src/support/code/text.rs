//! A file's text, line by line. Lines count from 0 here, and from 1 in [`Lines`].

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

use keepsake_model::{Fragment, LineHashes, Lines, with_plain_line_ends};
use rustc_hash::FxHashMap;

use super::hash::{self, RollingHash};

use super::outline::{self, words};
use super::spacing::{self, Spacing};

const DISTINCTIVE_WORDS: usize = 10;

pub(crate) struct FileText {
    text: String,
    /// The bytes of each line, without its end.
    spans: Vec<Range<usize>>,
    pub(super) spacing: Spacing,
    wordings: OnceCell<Vec<u64>>,
    keys: OnceCell<Keys>,

    scopes: OnceCell<Vec<u64>>,
    packed: OnceCell<String>,
    single_lines: OnceCell<FxHashMap<u64, Option<usize>>>,
    line_hashes: OnceCell<HashSet<String>>,
}

/// What each line says, with its depth where that matters.
struct Keys {
    each: Vec<u64>,
    rolling: RollingHash,
    depths: Vec<u64>,
}

pub(super) fn run_of(lines: Lines) -> Range<usize> {
    lines.from.saturating_sub(1)..lines.to
}

pub(super) fn lines_of(run: &Range<usize>) -> Lines {
    Lines { from: run.start + 1, to: run.end }
}

impl FileText {
    pub fn new(path: &str, text: String) -> Self {
        let text = if text.contains('\r') { with_plain_line_ends(&text) } else { text };
        let mut spans = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
            spans.push(start..end);
            start = end + 1;
        }
        spans.extend((start < text.len()).then_some(start..text.len()));
        Self {
            text,
            spans,
            spacing: Spacing::of(path),
            wordings: OnceCell::new(),
            keys: OnceCell::new(),

            scopes: OnceCell::new(),
            packed: OnceCell::new(),
            single_lines: OnceCell::new(),
            line_hashes: OnceCell::new(),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn digest(&self) -> u64 {
        hash::of_text(&self.text)
    }

    pub fn line_count(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn line(&self, at: usize) -> &str {
        &self.text[self.span(at)]
    }

    pub(super) fn span(&self, at: usize) -> Range<usize> {
        self.spans[at].clone()
    }

    /// The line that holds this byte.
    pub(super) fn line_at(&self, byte: usize) -> usize {
        self.spans.partition_point(|span| span.end < byte)
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|span| &self.text[span.clone()])
    }

    pub fn holds(&self, passage: &str) -> bool {
        self.text.contains(with_plain_line_ends(passage).trim_matches('\n'))
    }

    pub(super) fn is_blank(&self, at: usize) -> bool {
        self.line(at).trim().is_empty()
    }

    /// A hash of each line without its margins.
    pub(super) fn wordings(&self) -> &[u64] {
        self.wordings.get_or_init(|| self.lines().map(|line| hash::of_text(self.spacing.significant(line))).collect())
    }

    fn all_keys(&self) -> &Keys {
        self.keys.get_or_init(|| {
            let depths =
                if self.spacing.counts_depth() { spacing::depths(self.lines()) } else { vec![0; self.line_count()] };
            let with_depth = |(wording, depth): (&u64, &u64)| wording.wrapping_add(*depth);
            let each: Vec<u64> = self.wordings().iter().zip(&depths).map(with_depth).collect();
            Keys { rolling: RollingHash::new(each.iter().copied()), each, depths }
        })
    }

    /// Two lines have the same key if they differ only in spacing that has no meaning.
    pub(super) fn keys(&self) -> &[u64] {
        &self.all_keys().each
    }

    /// A hash of a run of lines, for [`Self::runs_with`].
    pub(super) fn run_key(&self, run: Range<usize>) -> u64 {
        let Keys { rolling, depths, .. } = self.all_keys();
        let own = &depths[run.clone()];
        let is_block = own.iter().all(|depth| *depth >= own[0]) && own.iter().any(|depth| *depth > own[0]);
        if self.spacing == Spacing::Blocks && is_block {
            return self.key_at_any_depth(run.clone(), one_level(run.len()));
        }
        rolling.of(run)
    }

    /// The hash is linear, so taking off the first line's depth takes it off every line.
    fn key_at_any_depth(&self, run: Range<usize>, one_level: u64) -> u64 {
        let Keys { rolling, depths, .. } = self.all_keys();
        !rolling.of(run.clone()).wrapping_sub(depths[run.start].wrapping_mul(one_level))
    }

    /// Every run of this length that has this key.
    pub(super) fn runs_with(&self, key: u64, length: usize) -> Vec<Range<usize>> {
        if length == 0 || length > self.line_count() {
            return Vec::new();
        }
        let one_level = one_level(length);
        let has_key = |run: &Range<usize>| {
            self.all_keys().rolling.of(run.clone()) == key
                || (self.spacing == Spacing::Blocks && self.key_at_any_depth(run.clone(), one_level) == key)
        };
        (0..=self.line_count() - length).map(|start| start..start + length).filter(has_key).collect()
    }

    pub(super) fn scopes(&self) -> &[u64] {
        self.scopes.get_or_init(|| outline::scopes(self))
    }

    /// Whether so few words could well stand somewhere else too, and mean something else there.
    pub(super) fn is_slight(&self, run: Range<usize>) -> bool {
        run.flat_map(|at| words(self.line(at))).nth(DISTINCTIVE_WORDS - 1).is_none()
    }

    /// For each wording, where it stands, if it stands only once.
    pub(super) fn single_lines(&self) -> &FxHashMap<u64, Option<usize>> {
        self.single_lines.get_or_init(|| {
            let mut places = FxHashMap::with_capacity_and_hasher(self.line_count(), Default::default());
            for (at, wording) in self.wordings().iter().enumerate() {
                places.entry(*wording).and_modify(|place| *place = None).or_insert(Some(at));
            }
            places
        })
    }

    /// The longest of these lines, by which a copy of them can be looked for. None if they are too few to tell.
    pub fn landmark(&self, lines: Lines) -> Option<&str> {
        let longest =
            run_of(lines).map(|at| self.line(at).trim()).filter(|line| line.len() <= 200).max_by_key(|line| line.len());
        longest.filter(|line| line.len() >= 8 && !line.contains('\0'))
    }

    /// As a conversation's edits keep them.
    pub fn line_hashes(&self) -> &HashSet<String> {
        self.line_hashes.get_or_init(|| self.lines().filter_map(LineHashes::of_line).collect())
    }

    pub fn has_fragment(&self, fragment: &Fragment) -> bool {
        fragment.is_in(self.packed.get_or_init(|| self.text.split_whitespace().collect()))
    }

    /// Whether these lines differ from those of the other text only in spacing that has no meaning.
    pub fn says_the_same(&self, lines: Lines, other: &FileText, others: Lines) -> bool {
        self.run_key(run_of(lines)) == other.run_key(run_of(others))
    }

    /// The share of the longer text's lines that the other has too.
    pub fn likeness(&self, other: &FileText) -> f64 {
        let [own, others] = [self, other].map(FileText::distinct_keys);
        let shared = own.iter().filter(|key| others.binary_search(key).is_ok()).count();
        shared as f64 / own.len().max(others.len()).max(1) as f64
    }

    /// Of the lines that are not blank, in order of size.
    pub(super) fn distinct_keys(&self) -> Vec<u64> {
        let mut keys: Vec<u64> =
            (0..self.line_count()).filter(|at| !self.is_blank(*at)).map(|at| self.keys()[at]).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

/// What one more level of depth adds to the hash of so many lines.
fn one_level(length: usize) -> u64 {
    hash::combined(std::iter::repeat_n(1, length))
}
