//! How rare a word is in general. A space of sixty notes cannot show that "value" is commoner than "webhook".

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Each line is a number N, then the stems that about one text in 2^N holds. The benchmark's `fit` writes it.
const BANDS: &str = include_str!("common_words.txt");
const UNLISTED_BITS: f32 = 12.0;

static BITS: LazyLock<FxHashMap<&str, f32>> = LazyLock::new(|| {
    let mut bits = FxHashMap::with_capacity_and_hasher(BANDS.len() / 6, Default::default());
    for line in BANDS.lines() {
        let mut words = line.split_ascii_whitespace();
        if let Some(Ok(band)) = words.next().map(str::parse::<f32>) {
            bits.extend(words.map(|word| (word, band)));
        }
    }
    bits
});

/// From near 0 for the commonest terms, to 1.
pub(crate) fn general_rarity(term: &str) -> f32 {
    BITS.get(term).map_or(1.0, |bits| bits / UNLISTED_BITS)
}
