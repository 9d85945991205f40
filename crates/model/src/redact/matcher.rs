//! Finding many short strings at once, whatever the case of their ASCII letters.
//!
//! An Aho-Corasick automaton would do, but it takes longer to build than a hook takes to read its text.

use super::Span;

/// A byte's low five bits, which are the same for a letter in either case.
fn fold(byte: u8) -> usize {
    usize::from(byte & 31)
}

fn bucket(first: u8, second: u8) -> usize {
    fold(first) * 32 + fold(second)
}

/// The first four bytes, or as many as there are, with letters in lower case.
fn head(bytes: &[u8]) -> u32 {
    let four =
        bytes.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)));
    u32::from_le_bytes(four) | 0x2020_2020
}

#[derive(Clone)]
struct Needle<T> {
    /// Tells it from most of its bucket in one comparison.
    head: u32,
    /// The bits of `head` that it has bytes for.
    mask: u32,
    string: String,
    meaning: T,
}

pub struct MultiMatcher<T> {
    /// By their first two bytes.
    buckets: Vec<Vec<Needle<T>>>,
    /// For each bucket, a bit for each byte that may come third. It rules out most places in a text.
    thirds: [u32; 1024],
}

impl<T: Copy> MultiMatcher<T> {
    /// Each string has at least two bytes.
    pub fn new(strings: Vec<(String, T)>) -> Self {
        let mut matcher = Self { buckets: vec![Vec::new(); 1024], thirds: [0; 1024] };
        for (string, meaning) in strings {
            let bytes = string.as_bytes();
            let bucket = bucket(bytes[0], bytes[1]);
            matcher.thirds[bucket] |= bytes.get(2).map_or(u32::MAX, |third| 1 << fold(*third));
            let mask = u32::MAX >> (8 * 4usize.saturating_sub(bytes.len()));
            matcher.buckets[bucket].push(Needle { head: head(bytes) & mask, mask, string, meaning });
        }
        matcher
    }

    /// The first place from `from` on at which some string may start. On its own, the loop fits in registers.
    #[inline(never)]
    fn next_candidate(&self, bytes: &[u8], from: usize) -> Option<usize> {
        let rest = bytes.get(from..).filter(|rest| rest.len() >= 2)?;
        let may_start = |three: &[u8]| self.thirds[bucket(three[0], three[1])] & (1 << fold(three[2])) != 0;
        // The last two bytes have no third to rule them out.
        Some(from + rest.windows(3).position(may_start).unwrap_or(rest.len() - 2))
    }

    /// Visits every match, overlapping or not, in the order of their starts.
    pub fn each_match(&self, text: &str, mut visit: impl FnMut(Span, T)) {
        let bytes = text.as_bytes();
        let mut from = 0;
        while let Some(at) = self.next_candidate(bytes, from) {
            from = at + 1;
            let bucket = bucket(bytes[at], bytes[at + 1]);
            let head = head(&bytes[at..]);
            for needle in self.buckets[bucket].iter().filter(|needle| head & needle.mask == needle.head) {
                let span = at..at + needle.string.len();
                if bytes.get(span.clone()).is_some_and(|here| here.eq_ignore_ascii_case(needle.string.as_bytes())) {
                    visit(span, needle.meaning);
                }
            }
        }
    }
}
