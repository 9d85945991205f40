//! The difference between two texts.

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffableStr, group_diff_ops};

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
    let operations = operations(&old, 0..old.len(), &new, 0..new.len(), Duration::from_secs(1));

    let mut diff = String::new();
    for hunk in group_diff_ops(operations, context) {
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

/// What turns one run into the other. Once `time` is up, the rest is compared roughly.
pub(super) fn operations<T: Hash + Eq>(
    old: &[T],
    old_run: Range<usize>,
    new: &[T],
    new_run: Range<usize>,
    time: Duration,
) -> Vec<DiffOp> {
    // `TextDiff` would compile every one of the library's algorithms, and its compaction misnumbers hunks.
    let mut hook = Replace::new(Capture::new());
    let Ok(()) = myers::diff_deadline(&mut hook, old, old_run, new, new_run, Some(Instant::now() + time));
    hook.into_inner().into_ops()
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::diff;

    #[test]
    fn hunks_have_headers_two_lines_of_context_and_whole_lines() {
        let older = "a\nb\nc\nd\ne\nf\ng\nh\ni";
        let expected = "@@ -1,3 +1,3 @@\n-a\n+A\n b\n c\n@@ -7,3 +7,3 @@\n g\n h\n-i\n+I\n";
        assert_eq!(diff(older, &older.replace('a', "A").replace('i', "I")), expected);
        assert_eq!(diff("", "new\n"), "@@ -0,0 +1 @@\n+new\n");
        assert_eq!(diff(older, older), "");
    }

    #[test]
    fn a_header_says_where_its_hunks_lines_stand_in_both_texts() {
        let mut random = StdRng::seed_from_u64(1);
        let mut lines = || {
            Vec::from_iter((0..random.random_range(1..16)).map(|_| ["a\n", "b\n", "c\n"][random.random_range(0..3)]))
        };
        for _ in 0..2000 {
            let (old, new) = (lines(), lines());
            let diff = diff(&old.concat(), &new.concat());
            for hunk in diff.split("@@ -").skip(1) {
                let (header, body) = hunk.split_once(" @@\n").unwrap();
                let (old_range, new_range) = header.split_once(" +").unwrap();
                for (text, range, other_side) in [(&old, old_range, '+'), (&new, new_range, '-')] {
                    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
                    let named = text
                        .iter()
                        .skip(start.parse::<usize>().unwrap().saturating_sub(1))
                        .take(count.parse().unwrap());
                    let shown = body.split_inclusive('\n').filter(|line| !line.starts_with(other_side));
                    assert!(named.copied().eq(shown.map(|line| &line[1..])), "{old:?} {new:?}\n{diff}");
                }
            }
        }
    }
}
