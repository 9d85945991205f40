//! File premises: a note pinned to text in a repository, by its hash alone.

use std::cell::OnceCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use sha2::{Digest, Sha256};

use crate::{Error, Lines, Result, check};

/// The multiplier of the rolling hash. Stored pins depend on it.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FilePin {
    /// From the repository's root, with forward slashes.
    pub path: String,
    /// Where the text was when it was pinned. Absent for the whole file.
    pub lines: Option<Lines>,
    pub hash: String,
}

impl FilePin {
    pub fn check(&self) -> Result<()> {
        check::text("a pin's path", &self.path, 4096)?;
        check::text("a pin's hash", &self.hash, 64)?;
        if self.lines.is_some_and(|lines| lines.from == 0 || lines.from > lines.to) {
            return Err(Error::invalid("a pin's lines must count from 1, and not run backwards"));
        }
        Ok(())
    }
}

/// How a file that evidence rests on stands in the caller's working tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FilePremise {
    pub path: String,
    pub state: FileState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileState {
    /// The text is still there, though it may have moved or changed its line ends.
    Current,
    Changed,
    Missing,
    /// A hook had no time to read it.
    Unchecked,
}

impl FileState {
    pub fn has_changed(self) -> bool {
        matches!(self, Self::Changed | Self::Missing)
    }
}

impl std::fmt::Display for FilePremise {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let state = match self.state {
            FileState::Current => "is unchanged",
            FileState::Changed => "has changed",
            FileState::Missing => "is missing",
            FileState::Unchecked => "was not checked",
        };
        write!(f, "{} {state}", check::preview(&self.path, 200))
    }
}

/// A file's text as it is now.
pub struct FileText {
    text: String,
    line_hashes: OnceCell<Vec<u64>>,
}

pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn combine(lines: &[u64]) -> u64 {
    lines.iter().fold(0, |hash, line| hash.wrapping_mul(BASE).wrapping_add(*line))
}

impl FileText {
    pub fn new(text: &str) -> Self {
        Self { text: with_plain_line_ends(text), line_hashes: OnceCell::new() }
    }

    fn lines(&self) -> &[u64] {
        let hash = |line: &str| Sha256::digest(line).first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
        self.line_hashes.get_or_init(|| self.text.lines().map(hash).collect())
    }

    /// A range that runs past the end stops there.
    pub fn pin(&self, path: &str, lines: Option<Lines>) -> Result<FilePin> {
        let Some(Lines { from, to }) = lines else {
            let hash = hex::encode(&Sha256::digest(self.text.trim_end_matches('\n'))[..16]);
            return Ok(FilePin { path: path.to_owned(), lines, hash });
        };
        let count = self.lines().len();
        if from == 0 || from > to || from > count {
            return Err(Error::invalid(format!("{from}-{to} is not a rising range within the file's {count} lines")));
        }
        let to = to.min(count);
        let hash = format!("{:016x}", combine(&self.lines()[from - 1..to]));
        Ok(FilePin { path: path.to_owned(), lines: Some(Lines { from, to }), hash })
    }

    /// The same pin, with the lines where its text is now. None if that text is gone.
    pub fn find(&self, pin: &FilePin) -> Option<FilePin> {
        if self.pin(&pin.path, pin.lines).is_ok_and(|here| here == *pin) {
            return Some(pin.clone());
        }
        let Lines { from, to } = pin.lines?;
        let wanted = u64::from_str_radix(&pin.hash, 16).ok()?;
        let lines = self.lines();
        let length = to.checked_sub(from)?.checked_add(1)?;
        let mut hash = combine(lines.get(..length)?);
        let weight_of_first = BASE.wrapping_pow(length as u32 - 1);
        for start in 0.. {
            if hash == wanted {
                return Some(FilePin { lines: Some(Lines { from: start + 1, to: start + length }), ..pin.clone() });
            }
            let without_first = hash.wrapping_sub(lines[start].wrapping_mul(weight_of_first));
            hash = without_first.wrapping_mul(BASE).wrapping_add(*lines.get(start + length)?);
        }
        None
    }

    pub fn holds(&self, passage: &str) -> bool {
        self.text.contains(with_plain_line_ends(passage).trim_matches('\n'))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn a_pin_is_found_exactly_when_its_lines_are_there(
            pinned in prop::collection::vec("[ab]?", 1..4),
            later in prop::collection::vec("[ab]?", 0..12),
        ) {
            let file = |lines: &[String], end: &str| FileText::new(&lines.iter().map(|line| format!("{line}{end}")).collect::<String>());
            let pin = file(&pinned, "\n").pin("f", Some(Lines { from: 1, to: 99 })).unwrap();
            let found = file(&later, "\r\n").find(&pin).map(|found| found.lines.unwrap().from - 1);
            prop_assert_eq!(found, later.windows(pinned.len()).position(|window| window == pinned));
        }
    }
}
