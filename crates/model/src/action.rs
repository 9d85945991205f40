//! What an agent did in a conversation: its edits, commands and commits.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::check::{self, ID_BYTES, INDEXED_BYTES};
use crate::{Error, Millis, Result, json, redact};

/// A shorter line, such as `return err`, is written by everyone.
const TELLING_CHARACTERS: usize = 20;
const TEXT_BYTES: usize = 2000;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    /// The same action always has the same id, so that it is stored once.
    pub id: String,
    /// The turn that it follows, and is forgotten with. If empty, the conversation's last turn up to `time`.
    #[serde(default)]
    pub turn_id: String,
    pub time: Option<Millis>,
    #[serde(flatten)]
    pub deed: Deed,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Deed {
    Edit {
        /// From the project's root, if the file is within it.
        path: String,
        #[serde(default, skip_serializing_if = "LineHashes::is_empty")]
        added: LineHashes,
        #[serde(default, skip_serializing_if = "LineHashes::is_empty")]
        removed: LineHashes,
        /// Of what it added, what may be only part of a line, or is too short for `added`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        fragments: Vec<Fragment>,
        /// It wrote the whole file.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_whole: bool,
    },
    Command {
        command: String,
        /// Absent if the transcript does not say.
        ok: Option<bool>,
        /// The line of its output that best says why it failed.
        error: Option<String>,
    },
    Commit {
        hash: String,
        subject: String,
    },
}

impl Action {
    pub fn check(&self) -> Result<()> {
        check::text("an action's id", &self.id, ID_BYTES)?;
        match &self.deed {
            Deed::Edit { path, added, removed, fragments, .. } => {
                check::count("an edit's fragments", fragments, 0..=Fragment::MOST)?;
                for fragment in fragments {
                    check::optional_text("a fragment's line", &fragment.line, LineHashes::DIGITS)?;
                }
                check::text("an edit's path", path, INDEXED_BYTES)?;
                added.check().and(removed.check())
            }
            Deed::Command { command, error, .. } => {
                check::text("a command", command, TEXT_BYTES)?;
                check::optional_text("a command's error", error, TEXT_BYTES)
            }
            Deed::Commit { hash, subject } => {
                check::text("a commit's hash", hash, ID_BYTES)?;
                check::text("a commit's subject", subject, TEXT_BYTES)
            }
        }
    }
}

impl Deed {
    /// Without its lines.
    pub fn edit_of(path: String) -> Self {
        Deed::Edit {
            path,
            added: LineHashes::default(),
            removed: LineHashes::default(),
            fragments: Vec::new(),
            is_whole: false,
        }
    }

    pub fn path(&self) -> Option<&str> {
        if let Deed::Edit { path, .. } = self { Some(path) } else { None }
    }

    pub fn redact(&mut self) {
        let texts = match self {
            Deed::Edit { path, .. } => [Some(path), None],
            Deed::Command { command, error, .. } => [Some(command), error.as_mut()],
            Deed::Commit { subject, .. } => [Some(subject), None],
        };
        for text in texts.into_iter().flatten() {
            redact::redact(text);
        }
    }
}

/// Eight hexadecimal digits for each line of 20 or more characters. They tell lines apart, and hold none of their text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LineHashes(String);

impl LineHashes {
    const DIGITS: usize = 8;
    const MOST: usize = 5000;

    /// None if the line is too short to tell. Formatters change spacing, so it does not count.
    pub fn of_line(line: &str) -> Option<String> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let packed = words.concat();
        let characters = packed.chars().count() + words.len().saturating_sub(1);
        (characters >= TELLING_CHARACTERS).then(|| json::fingerprint(&packed, Self::DIGITS / 2))
    }

    pub fn of<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let hashes: BTreeSet<String> = lines.into_iter().filter_map(Self::of_line).take(Self::MOST).collect();
        Self(hashes.into_iter().collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.0.len()).step_by(Self::DIGITS).filter_map(|start| self.0.get(start..start + Self::DIGITS))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn check(&self) -> Result<()> {
        if self.0.len() > Self::MOST * Self::DIGITS || !self.0.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Error::invalid(format!(
                "an edit's added and removed must be the hashes of up to {} lines",
                Self::MOST
            )));
        }
        Ok(())
    }
}

/// A piece of code that can be found within a line, without its spaces. It holds none of its text.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Fragment {
    /// Its hash as a whole line, if it is long enough to have one.
    pub line: Option<String>,
    bytes: usize,
    hash: u32,
}

impl Fragment {
    pub const MOST: usize = 16;
    const SHORTEST: usize = 6;
    const BASE: u32 = 0x0100_0193;

    fn extended(hash: u32, byte: &u8) -> u32 {
        hash.wrapping_mul(Self::BASE).wrapping_add(u32::from(*byte))
    }

    /// None for a secret, which a short hash would not hide.
    pub fn of(line: &str) -> Option<Self> {
        let packed: String = line.split_whitespace().collect();
        let hash = packed.as_bytes().iter().fold(0, Self::extended);
        (packed.len() >= Self::SHORTEST && !redact::has_credential(line)).then(|| Self {
            line: LineHashes::of_line(line),
            bytes: packed.len(),
            hash,
        })
    }

    /// `packed` is a text without its spaces.
    pub fn is_in(&self, packed: &str) -> bool {
        let Some((first, rest)) = packed.as_bytes().split_at_checked(self.bytes) else { return false };
        let weight_of_oldest = Self::BASE.wrapping_pow(self.bytes as u32);
        let mut hash = first.iter().fold(0, Self::extended);
        hash == self.hash
            || rest.iter().zip(packed.bytes()).any(|(newest, oldest)| {
                hash = Self::extended(hash, newest).wrapping_sub(u32::from(oldest).wrapping_mul(weight_of_oldest));
                hash == self.hash
            })
    }
}
