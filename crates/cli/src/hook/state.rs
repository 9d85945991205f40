//! What hooks keep between events. It is in files, and holds no stored text, so that it works when the store does not.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use keepsake_engine::{Error, Millis};
use serde::{Deserialize, Serialize};

use super::event::fingerprint;
use crate::hosts::Host;

const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);

pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

fn folder(home: &Path) -> std::io::Result<PathBuf> {
    let folder = home.join("hooks");
    keepsake_engine::internal::create_private_folder(&folder)?;
    Ok(folder)
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ConversationState {
    /// The evidence that it has been shown since it was last compacted.
    pub given: BTreeSet<String>,
    /// These wait for an event at which the host passes on what a hook says.
    pub owes_brief: bool,
    pub owes_recall: bool,
    pub prompts_since_brief: u32,
    /// A digest of the last start or prompt, and when it came.
    pub last_heard: (String, Millis),
    pub was_told_of_failure: bool,
}

/// A conversation's file. It is locked, so that of two deliveries of one event, the second sees the first.
pub struct ConversationFile(File);

impl ConversationFile {
    pub fn open(home: &Path, conversation: &str, deadline: Instant) -> Option<(Self, ConversationState)> {
        let path = folder(home).ok()?.join(format!("{}.conversation", fingerprint(&conversation)));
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

pub fn remove_expired(home: &Path) {
    let Ok(entries) = fs::read_dir(home.join("hooks")) else { return };
    for entry in entries.flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|kind| kind == "conversation") && is_expired(&path) {
            let _ = fs::remove_file(path);
        }
    }
}

fn is_expired(path: &Path) -> bool {
    let modified = path.metadata().and_then(|file| file.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
}

/// How one host's hooks last fared.
#[derive(Serialize)]
pub struct HookStatus {
    pub last_success: Option<Millis>,
    pub last_failure: Option<HookFailure>,
}

#[derive(Serialize, Deserialize)]
pub struct HookFailure {
    pub at: Millis,
    pub message: String,
    pub next: String,
}

impl HookStatus {
    pub fn read(home: &Path, host: Host) -> Self {
        let read = |kind: &str| fs::read(home.join(format!("hooks/{}.{kind}", host.name()))).unwrap_or_default();
        Self {
            last_success: serde_json::from_slice(&read("success")).ok(),
            last_failure: serde_json::from_slice(&read("failure")).ok(),
        }
    }

    pub fn write(home: &Path, host: Host, failure: Option<&Error>) -> std::io::Result<()> {
        let (kind, text) = match failure {
            Some(error) => {
                let failure = HookFailure { at: now(), message: error.message().into(), next: error.next().into() };
                ("failure", serde_json::to_string(&failure)?)
            }
            None => ("success", now().to_string()),
        };
        fs::write(folder(home)?.join(format!("{}.{kind}", host.name())), text)
    }
}
