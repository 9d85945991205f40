//! Counting how common each word is across the sets.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use keepsake_engine::internal::content_terms;

use crate::data::Set;

/// Only a text's start is counted, so that sets of long texts weigh no more.
const BYTES: usize = 600;
/// The rarest band that is listed.
const MOST_BITS: u32 = 10;

/// A line for each N, with the stems that about one text in 2^N holds.
///
/// A stem must be in half of the sets, and the set that has most of it is ignored, so no project's own words get in.
pub fn run(sets: &[Set]) -> String {
    let mut shares = HashMap::<String, Vec<f64>>::new();
    for set in sets {
        let mut holders = HashMap::<String, usize>::new();
        for turn in &set.turns {
            for term in content_terms(&turn.text[..turn.text.floor_char_boundary(BYTES)]) {
                *holders.entry(term).or_default() += 1;
            }
        }
        for (term, count) in holders {
            shares.entry(term).or_default().push(count as f64 / set.turns.len() as f64);
        }
    }
    let mut bands = BTreeMap::<u32, BTreeSet<String>>::new();
    for (term, shares) in shares {
        let rest = shares.iter().sum::<f64>() - shares.iter().copied().fold(0.0, f64::max);
        let bits = -(rest / (sets.len() - 1) as f64).log2() as u32;
        let is_word = term.len() > 1 && term.bytes().all(|byte| byte.is_ascii_lowercase());
        if is_word && 2 * shares.len() >= sets.len() && bits <= MOST_BITS {
            bands.entry(bits).or_default().insert(term);
        }
    }
    bands.into_iter().map(|(bits, terms)| format!("{bits} {}\n", Vec::from_iter(terms).join(" "))).collect()
}
