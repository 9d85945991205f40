//! The process's environment: its variables, and the user's home folder.

use std::path::{Path, PathBuf};

use keepsake_engine::Result;

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Under this name the defaults are Engram's, so that a link can stand in for it.
pub fn runs_as_engram() -> bool {
    std::env::args_os()
        .next()
        .is_some_and(|name| Path::new(&name).file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("engram")))
}

/// A host's configuration file, and ours, are not read by a shell.
pub fn expand(path: &str) -> Result<PathBuf> {
    match path.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => Ok(home.join(rest)),
        None => Ok(std::path::absolute(path)?),
    }
}
