//! Carrying work from one conversation to the next: where each stopped, and what the next should know.

mod brief;
mod sessions;
mod track;

pub use brief::{Brief, Briefing};
pub(crate) use brief::{DOCUMENTS as DOCUMENTS_IN_A_BRIEF, NOTES as NOTES_IN_A_LIST};
pub use sessions::{SessionList, Sessions};
pub use track::TrackSession;
