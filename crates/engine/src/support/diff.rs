//! The difference between two texts.

use std::time::Duration;

const DIFF_BYTES: usize = 16 * 1024;

pub(crate) fn diff(older: &str, newer: &str) -> String {
    let lines = similar::TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(older, newer);
    let mut diff = lines.unified_diff().context_radius(2).missing_newline_hint(false).to_string();
    if diff.len() > DIFF_BYTES {
        diff.truncate(diff.floor_char_boundary(DIFF_BYTES));
        diff += "\n[the diff is cut here; get both versions to compare them whole]\n";
    }
    diff
}
