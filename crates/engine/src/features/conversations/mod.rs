//! Carrying work from one conversation to the next: which there were, where each stopped, what the next should know,
//! and which one wrote a line.

mod brief;
mod sessions;
mod track;
mod utterance;
mod why;

pub(crate) use brief::BriefStored;
pub use brief::{Brief, Briefing};
pub use sessions::{SessionList, Sessions};
pub use track::{TrackSession, close_connection};
pub use utterance::Utterance;
pub(crate) use why::FindOrigins;
pub use why::{CodeStory, Origin, WhyCode};
