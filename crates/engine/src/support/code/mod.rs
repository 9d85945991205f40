//! Reading code in any language well enough to tell whether a pinned part of it has changed, and where it has gone.

mod alignment;
mod changes;
mod edges;
mod fingerprint;
mod hash;
mod named;
mod outline;
mod spacing;
mod text;

pub(crate) use alignment::{Followed, follow};
pub(crate) use changes::Changes;
pub(crate) use fingerprint::Verdict;
pub(crate) use text::FileText;
