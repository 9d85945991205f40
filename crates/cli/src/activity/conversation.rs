//! What hooks keep of a conversation between its events. It holds no stored text.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use keepsake_engine::Millis;
use keepsake_engine::internal::{RecentFiles, resolve};
use serde::{Deserialize, Serialize};

use crate::hosts::Host;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ConversationState {
    pub id: String,
    /// Where it runs, until it ends.
    pub open_in: Option<(Host, PathBuf)>,
    pub transcript: Option<PathBuf>,
    /// The evidence that it has been shown since it was last compacted.
    pub given: BTreeSet<String>,
    /// These wait for an event at which the host passes on what a hook says.
    pub owes_brief: bool,
    pub owes_recall: bool,
    /// A brief is in the history that the host would resume.
    pub has_brief: bool,
    pub has_spoken: bool,
    /// The brief that is owed is to hand over this conversation's own work.
    pub goes_on: bool,
    pub prompts_since_brief: u32,
    /// The last prompt was a thanks or a greeting.
    pub is_in_small_talk: bool,
    /// A digest of the last start or prompt, and when it came.
    pub last_heard: (String, Millis),
    pub was_told_of_failure: bool,
}

fn files(home: &Path) -> RecentFiles {
    RecentFiles { folder: super::folder(home), extension: "conversation" }
}

impl ConversationState {
    /// Whether any hook has run in it.
    pub fn is_known(home: &Path, id: &str) -> bool {
        files(home).path_of(id).exists()
    }

    /// The conversation that a host's tool call belongs to. Hosts name none, or go on naming one that has ended.
    pub fn calling(home: &Path, host: Host, root: &Path, named: Option<&str>) -> Option<Self> {
        let files = files(home);
        let read = |path: &PathBuf| serde_json::from_slice::<Self>(&fs::read(path).ok()?).ok();
        let named = named.and_then(|id| read(&files.path_of(id))).filter(|state| state.open_in.is_some());
        let runs_here = |state: &Self| {
            let Some((its_host, folder)) = &state.open_in else { return false };
            *its_host == host && resolve(folder).is_ok_and(|folder| folder.starts_with(root))
        };
        named.or_else(|| files.newest_first().iter().filter_map(read).find(runs_here))
    }
}

/// A conversation's file. It is locked, so that of two deliveries of one event, the second sees the first.
pub struct ConversationFile(File);

impl ConversationFile {
    pub fn open(home: &Path, conversation: &str, deadline: Instant) -> Option<(Self, ConversationState)> {
        let path = files(home).prepare(conversation).ok()?;
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path).ok()?;
        while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        let mut saved = Vec::new();
        file.read_to_end(&mut saved).ok()?;
        Some((Self(file), serde_json::from_slice(&saved).unwrap_or_default()))
    }

    pub fn save(mut self, conversation: &ConversationState) -> std::io::Result<()> {
        let text = serde_json::to_vec(conversation)?;
        self.0.rewind()?;
        self.0.write_all(&text)?;
        self.0.set_len(text.len() as u64)
    }
}
