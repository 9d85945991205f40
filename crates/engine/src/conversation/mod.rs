//! Carrying work from one conversation to the next: where each stopped, and what the next should know.

mod brief;
mod track;

pub use brief::{Brief, Briefing};
pub use track::TrackSession;
