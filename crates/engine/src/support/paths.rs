//! Paths as the store spells them.

use std::path::{Path, PathBuf};

use keepsake_model::Result;

pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The absolute path, with links resolved as far as it still exists.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let resolved = absolute.ancestors().find_map(|existing| {
        let rest = absolute.strip_prefix(existing).ok()?;
        Some(dunce::canonicalize(existing).ok()?.components().chain(rest.components()).collect())
    });
    Ok(resolved.unwrap_or(absolute))
}
