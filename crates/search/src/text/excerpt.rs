//! Where an excerpt may start and end.

use std::ops::Range;

/// At most `length` bytes of `text`, with about a quarter of them before `focus`.
///
/// It starts at a sentence or a line. Only where none starts near enough to reach `focus` does it start at a word.
pub fn excerpt(text: &str, focus: usize, length: usize) -> Range<usize> {
    if text.len() <= length {
        return 0..text.len();
    }
    let ideal = text.floor_char_boundary(focus.saturating_sub(length / 4).min(text.len() - length));
    let earliest = text.ceil_char_boundary(focus.saturating_sub(length * 3 / 4).min(ideal));
    let start = (ideal..=focus)
        .find(|at| starts_sentence(text, *at))
        .or_else(|| (earliest..ideal).rfind(|at| starts_sentence(text, *at)))
        .or_else(|| (ideal..=focus).find(|at| follows_space(text, *at)))
        .unwrap_or(focus);
    let part = &text[start..text.floor_char_boundary(start + length)];
    let reaches_the_end = start + part.len() == text.len();
    match part.rfind([' ', '\n']) {
        Some(end) if !reaches_the_end && end > part.len() * 3 / 4 => start..start + end,
        _ => start..start + part.len(),
    }
}

fn follows_space(text: &str, at: usize) -> bool {
    text.get(..at).is_some_and(|before| before.ends_with(char::is_whitespace))
}

fn starts_sentence(text: &str, at: usize) -> bool {
    let Some((before, rest)) = text.split_at_checked(at) else { return false };
    if before.is_empty() {
        return true;
    }
    if before.ends_with(['\n', '。', '！', '？']) {
        return !rest.starts_with(['\r', '\n']);
    }
    let ended = before.trim_end_matches(' ').trim_end_matches(['"', '”', ')', '*']);
    before.ends_with(' ')
        && !rest.starts_with(char::is_whitespace)
        && ended.ends_with(['.', '!', '?'])
        && !["e.g.", "i.e.", " vs."].iter().any(|short| ended.ends_with(short))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn an_excerpt_starts_a_sentence_and_reaches_its_focus(
            text in "(A( [a-zé]{1,6}){0,4}(\\. |\n|\r\n\r\n|。)){1,40}",
            word in 0..100usize,
            length in 120..300usize,
        ) {
            let focus = text.match_indices(' ').nth(word).map_or(0, |(at, _)| at + 1);
            let span = excerpt(&text, focus, length);
            prop_assert!(text[span.clone()].starts_with('A') && span.len() <= length);
            prop_assert!(span.start <= focus && focus <= span.end);
        }
    }
}
