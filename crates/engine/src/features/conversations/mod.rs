//! Carrying work from one conversation to the next: where each stopped, and what the next should know.

mod brief;
mod sessions;
mod track;

pub(crate) use brief::BriefStored;
pub use brief::{Brief, Briefing};
pub use sessions::{SessionList, Sessions};
pub use track::{TrackSession, close_connection};
