//! The one memory: writing it, reading it, searching it and erasing it.

pub(crate) mod checkpoints;
pub(crate) mod claims;
pub(crate) mod code;
pub(crate) mod conflicts;
pub(crate) mod conversations;
pub(crate) mod files;
pub(crate) mod forget;
pub(crate) mod list;
pub(crate) mod records;
pub(crate) mod retrieval;
pub(crate) mod sharing;
pub(crate) mod sources;
pub(crate) mod spaces;
pub(crate) mod usage;
pub(crate) mod working_state;
