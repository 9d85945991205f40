//! The hashes that pins hold. Stores and documents keep them, so none may change.

use std::ops::Range;

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Any of its bits can stand for the rest.
pub(super) fn of_text(text: &str) -> u64 {
    let (words, rest) = text.as_bytes().as_chunks::<8>();
    let last = rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
    let words = words.iter().map(|bytes| u64::from_le_bytes(*bytes)).chain([last, 0]);
    words.fold(text.len() as u64 ^ BASE, |hash, word| {
        let product = (hash ^ word).wrapping_mul(BASE);
        product ^ (product >> 32)
    })
}

/// The same for `maxRetries`, `MAX_RETRIES` and `max retries`.
pub(super) fn of_name<'a>(words: impl IntoIterator<Item = &'a str>) -> u64 {
    let letters = words.into_iter().flat_map(str::bytes).filter(|byte| !matches!(byte, b'_' | b'-'));
    combined(letters.map(|byte| u64::from(byte.to_ascii_lowercase())))
}

fn append(hash: u64, next: u64) -> u64 {
    hash.wrapping_mul(BASE).wrapping_add(next)
}

pub(super) fn combined(hashes: impl IntoIterator<Item = u64>) -> u64 {
    hashes.into_iter().fold(0, append)
}

/// Gives [`combined`] for any run of a sequence, without reading the run.
pub(super) struct RollingHash {
    prefixes: Vec<u64>,
}

impl RollingHash {
    pub fn new(hashes: impl IntoIterator<Item = u64>) -> Self {
        let mut prefixes = vec![0];
        for hash in hashes {
            prefixes.push(append(prefixes[prefixes.len() - 1], hash));
        }
        Self { prefixes }
    }

    pub fn of(&self, run: Range<usize>) -> u64 {
        let weight = BASE.wrapping_pow(run.len() as u32);
        self.prefixes[run.end].wrapping_sub(self.prefixes[run.start].wrapping_mul(weight))
    }
}
