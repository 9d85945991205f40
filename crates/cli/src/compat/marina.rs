//! Marina's variables, and the names that its clients expect. Keepsake's own flags and variables come first.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::environment::{path_variable, variable};

pub const SERVICE_TOOL_ALIAS: &str = "marina_memory_service";

pub const STORE_VARIABLES: [&str; 3] = ["MARINA_MEMORY_URL", "MARINA_MEMORY_SPACE", "MARINA_MEMORY_TOKEN"];

pub fn server_url() -> Option<String> {
    variable("MARINA_MEMORY_URL")
}

pub fn space() -> Option<String> {
    variable("MARINA_MEMORY_SPACE")
}

pub fn token() -> Option<String> {
    variable("MARINA_MEMORY_TOKEN")
}

/// When Marina's client names no space, it means the token's own, not the project's.
pub fn uses_space_of_token() -> bool {
    server_url().is_some()
}

/// A JSON list of mounts, which are added to those of `config.toml`.
pub fn mounts_file() -> Option<PathBuf> {
    path_variable("MARINA_MEMORY_FEDERATION_CONFIG")
}

pub fn health() -> Value {
    json!({"status": "ok", "service": "marina-memory", "version": 1})
}
