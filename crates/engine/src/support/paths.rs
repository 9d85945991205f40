//! Paths as the store spells them.

use std::path::{Component, Path, PathBuf};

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

pub(crate) fn is_under(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || folder.ends_with('/'))
}

/// Whether it stays inside whatever folder it is joined to. A stored path may have come from another machine.
pub(crate) fn is_within(path: &str) -> bool {
    !is_absolute(path) && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// The part of `path` that is within `folder`. Both are tidy.
pub(crate) fn relative_to<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    is_under(path, folder).then(|| path[folder.len()..].trim_start_matches('/'))
}

/// On any system, since a store holds the paths of every machine that has used it.
pub(crate) fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}

/// With forward slashes, and without `.`, `..` or a slash at its end.
pub(crate) fn tidy(path: &str) -> String {
    let is_windows = cfg!(windows) || (is_absolute(path) && !path.starts_with('/'));
    let path = if is_windows { path.replace('\\', "/") } else { path.to_owned() };
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let top = &path[..path.len() - path.trim_start_matches('/').len()];
    format!("{top}{}", parts.join("/"))
}
