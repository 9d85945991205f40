//! What a project may be called, and the name that its settings ask for.

use std::fs;
use std::path::{Path, PathBuf};

use keepsake_model::check::NAME_BYTES;
use keepsake_model::compat::PROJECT_CONFIG;
use keepsake_model::{Code, Error, Result};
use serde::Deserialize;

use super::reserved::is_reserved;
use crate::support::text::decode;

/// Lower case, with runs of `-` and of `_` collapsed. None for what cannot be a project's name.
pub fn normalise(name: &str) -> Option<String> {
    let mut characters: Vec<char> = name.trim().to_lowercase().chars().collect();
    characters.dedup_by(|a, b| a == b && matches!(a, '-' | '_'));
    let name: String = characters.into_iter().collect();
    let is_valid = !name.is_empty() && !name.contains(|c: char| c.is_control() || matches!(c, '/' | '\\'));
    let name = name[..name.floor_char_boundary(NAME_BYTES - 8)].trim_end();
    (is_valid && !is_reserved(name)).then(|| name.to_owned())
}

pub(super) fn suggested_name(folder: &Path) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct ProjectConfig {
        project_name: String,
    }
    let path = folder.join(PathBuf::from_iter(PROJECT_CONFIG));
    if !path.is_file() {
        return Ok(None);
    }
    let Ok(file) = fs::File::open(&path) else { return Ok(None) };
    let config: Option<ProjectConfig> = serde_json::from_reader(decode(std::io::Read::take(file, 1 << 16))).ok();
    let fault = || {
        Error::new(Code::InvalidProjectConfig, "expected {\"project_name\": NAME}, with no slash in NAME")
            .at(path.display())
    };
    match config {
        // The project's other names are left, so it still gets a space of its own.
        Some(config) if is_reserved(&config.project_name) => Ok(None),
        config => config.and_then(|config| normalise(&config.project_name)).map(Some).ok_or_else(fault),
    }
}
