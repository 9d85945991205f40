//! When each host last called, and how its hooks fared. Each fact has a file, so that no writer needs a lock.

use std::fs;
use std::path::{Path, PathBuf};

use keepsake_engine::internal::create_private_folder;
use keepsake_engine::{Error, Millis, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::now;
use crate::hosts::Host;

#[derive(Serialize)]
pub struct HostActivity {
    pub last_success: Option<Millis>,
    pub last_failure: Option<HookFailure>,
    /// Also counts the events that needed nothing of the store.
    pub last_hook: Option<Millis>,
    pub last_tool: Option<ToolCall>,
    /// When `setup` last wrote its hooks.
    pub wired_at: Option<Millis>,
}

#[derive(Serialize, Deserialize)]
pub struct HookFailure {
    pub at: Millis,
    pub message: String,
    pub next: String,
}

#[derive(Serialize, Deserialize)]
pub struct ToolCall {
    pub at: Millis,
    pub server_started_at: Millis,
}

fn path(home: &Path, host: Host, fact: &str) -> PathBuf {
    super::folder(home).join(format!("{}.{fact}", host.name()))
}

fn read<T: DeserializeOwned>(home: &Path, host: Host, fact: &str) -> Option<T> {
    serde_json::from_slice(&fs::read(path(home, host, fact)).ok()?).ok()
}

/// Failing to note it must fail nothing else.
fn write(home: &Path, host: Host, fact: &str, value: &impl Serialize) {
    let text = serde_json::to_vec(value).unwrap_or_default();
    let _ = create_private_folder(&super::folder(home)).and_then(|()| fs::write(path(home, host, fact), text));
}

impl HostActivity {
    pub fn read(home: &Path, host: Host) -> Self {
        let last_success = read(home, host, "success");
        let last_failure: Option<HookFailure> = read(home, host, "failure");
        let last_hook = last_success.max(last_failure.as_ref().map(|failure| failure.at)).max(read(home, host, "idle"));
        Self {
            last_success,
            last_failure,
            last_hook,
            last_tool: read(home, host, "tool"),
            wired_at: read(home, host, "wired"),
        }
    }

    /// There is no outcome if the store was not asked.
    pub fn note_hook(home: &Path, host: Host, outcome: Option<&Result<()>>) {
        let failure =
            |error: &Error| HookFailure { at: now(), message: error.message().into(), next: error.next().into() };
        match outcome {
            Some(Ok(())) => write(home, host, "success", &now()),
            Some(Err(error)) => write(home, host, "failure", &failure(error)),
            None => write(home, host, "idle", &now()),
        }
    }

    pub fn note_tool(home: &Path, host: Host, server_started_at: Millis) {
        write(home, host, "tool", &ToolCall { at: now(), server_started_at });
    }

    pub fn note_wired(home: &Path, host: Host) {
        write(home, host, "wired", &now());
    }

    /// For a host that is no longer wired, whose silence means nothing.
    pub fn clear(home: &Path, host: Host) {
        for fact in ["success", "failure", "idle", "tool", "wired"] {
            let _ = fs::remove_file(path(home, host, fact));
        }
    }
}
