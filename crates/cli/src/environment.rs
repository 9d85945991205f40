//! The process's environment: its variables, and the user's home folder.

use std::path::PathBuf;

use keepsake_engine::{Machine, Result};

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The value, unless it is only that of this variable.
pub fn unless_inherited<'a>(value: &'a Option<String>, variable: &str) -> Option<&'a str> {
    value.as_deref().filter(|value| std::env::var(variable).ok().as_deref() != Some(value))
}

/// Where hosts keep this user's history.
pub fn machine() -> Option<Machine> {
    std::env::home_dir().map(|home| Machine { home, variable: path_variable })
}

/// A host's configuration file, and ours, are not read by a shell.
pub fn expand(path: &str) -> Result<PathBuf> {
    if let Some(rest) = path.strip_prefix("~/")
        && let Some(home) = std::env::home_dir()
    {
        return Ok(home.join(rest));
    }
    Ok(std::path::absolute(path)?)
}
