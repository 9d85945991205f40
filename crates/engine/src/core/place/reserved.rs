//! The names of the spaces that belong to no one project.

use keepsake_model::compat::JOURNAL_PREFIX;
use keepsake_model::{Error, Result};

pub const GLOBAL_SPACE: &str = "@global";

/// In the order in which they are locked.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SpaceKind {
    Ordinary,
    Global,
    Journal,
}

impl SpaceKind {
    pub fn of(name: &str) -> Self {
        // A name is looked up trimmed, and in lower case too.
        let name = name.trim().to_lowercase();
        if name == GLOBAL_SPACE {
            SpaceKind::Global
        } else if name.starts_with(JOURNAL_PREFIX) {
            SpaceKind::Journal
        } else {
            SpaceKind::Ordinary
        }
    }
}

/// Journals and global notes are found by their names, and belong to no one project.
pub(crate) fn is_reserved(name: &str) -> bool {
    SpaceKind::of(name) != SpaceKind::Ordinary
}

pub(crate) fn check_ordinary(name: &str) -> Result<()> {
    if is_reserved(name) {
        return Err(
            Error::invalid(format!("{name} is a name that Keepsake keeps for itself")).with_next("Name another space.")
        );
    }
    Ok(())
}
