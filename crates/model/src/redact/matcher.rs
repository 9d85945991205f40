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

pub struct MultiMatcher<T> {
    /// Each string and its meaning, by its first two bytes.
    buckets: Vec<Vec<(String, T)>>,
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
            matcher.buckets[bucket].push((string, meaning));
        }
        matcher
    }

    /// Visits every match, overlapping or not, in the order of their starts.
    pub fn each_match(&self, text: &str, mut visit: impl FnMut(Span, T)) {
        let bytes = text.as_bytes();
        let Some(([first, second], rest)) = bytes.split_first_chunk() else { return };
        // The bucket rolls along the text, so that each byte is read once.
        let mut next_bucket = bucket(*first, *second);
        for at in 0..=rest.len() {
            let third = rest.get(at).copied().unwrap_or_default();
            let bucket = next_bucket;
            next_bucket = (bucket * 32 + fold(third)) % 1024;
            if self.thirds[bucket] & (1 << fold(third)) == 0 {
                continue;
            }
            for (string, meaning) in &self.buckets[bucket] {
                let span = at..at + string.len();
                // Strings of one bucket start alike, so the last byte tells most of them apart.
                if bytes.get(span.end - 1).map(|last| fold(*last)) != string.bytes().last().map(fold) {
                    continue;
                }
                if bytes.get(span.clone()).is_some_and(|here| here.eq_ignore_ascii_case(string.as_bytes())) {
                    visit(span, *meaning);
                }
            }
        }
    }
}
