//! Which ids each conversation was given. It stays on this machine, and holds no stored text.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use keepsake_model::{Millis, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::recent_files::RecentFiles;

/// About 3,000 ids. A conversation's log ends there.
const MOST_BYTES: u64 = 64 << 10;

/// What a conversation was given at one time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Given {
    pub at: Millis,
    pub by: GivenBy,
    /// The space that was asked. Global notes and documents come with it.
    pub space_id: String,
    pub ids: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GivenBy {
    Brief,
    /// The hook at a prompt.
    Recall,
    /// The agent asked.
    Tool,
}

pub struct GivenLog(RecentFiles);

impl GivenLog {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self(RecentFiles { folder, extension: "jsonl" })
    }

    pub fn add(&self, conversation: &str, given: &Given) -> std::io::Result<()> {
        if given.ids.is_empty() {
            return Ok(());
        }
        let mut file = File::options().append(true).create(true).open(self.0.prepare(conversation)?)?;
        if file.metadata()?.len() < MOST_BYTES {
            // In one write, since a hook and a tool may add at the same time.
            file.write_all((json::compact(given) + "\n").as_bytes())?;
        }
        Ok(())
    }

    pub fn of(&self, conversation: &str) -> Vec<Given> {
        read(&self.0.path_of(conversation))
    }

    /// A list for each conversation.
    pub fn all(&self) -> impl Iterator<Item = Vec<Given>> {
        self.0.newest_first().into_iter().map(|path| read(&path))
    }
}

fn read(path: &Path) -> Vec<Given> {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}
