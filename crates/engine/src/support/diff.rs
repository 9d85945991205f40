//! The difference between two texts.

use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffableStr, group_diff_ops};

const DIFF_BYTES: usize = 16 * 1024;

/// A unified diff, cut at 16 KiB.
pub(crate) fn diff(older: &str, newer: &str) -> String {
    let mut diff = unified_diff(older, newer, 2);
    if diff.len() > DIFF_BYTES {
        diff.truncate(diff.floor_char_boundary(DIFF_BYTES));
        diff += "\n[the diff is cut here; get both versions to compare them whole]\n";
    }
    diff
}

/// With `context` unchanged lines around each change.
pub fn unified_diff(older: &str, newer: &str, context: usize) -> String {
    let old = older.tokenize_lines();
    let new = newer.tokenize_lines();
    // `TextDiff` would compile every one of the library's algorithms, several times over.
    let mut hook = Compact::new(Replace::new(Capture::new()), &old, &new);
    let deadline = Instant::now() + Duration::from_secs(1);
    let Ok(()) = myers::diff_deadline(&mut hook, &old, 0..old.len(), &new, 0..new.len(), Some(deadline));

    let mut diff = String::new();
    for hunk in group_diff_ops(hook.into_inner().into_inner().into_ops(), context) {
        diff += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            diff += &format!("{}{}", change.tag(), change.value());
            if !change.value().ends_with(['\n', '\r']) {
                diff.push('\n');
            }
        }
    }
    diff
}

#[cfg(test)]
mod tests {
    use super::diff;

    #[test]
    fn hunks_have_headers_two_lines_of_context_and_whole_lines() {
        let older = "a\nb\nc\nd\ne\nf\ng\nh\ni";
        let expected = "@@ -1,3 +1,3 @@\n-a\n+A\n b\n c\n@@ -7,3 +7,3 @@\n g\n h\n-i\n+I\n";
        assert_eq!(diff(older, &older.replace('a', "A").replace('i', "I")), expected);
        assert_eq!(diff("", "new\n"), "@@ -0,0 +1 @@\n+new\n");
        assert_eq!(diff(older, older), "");
    }
}
