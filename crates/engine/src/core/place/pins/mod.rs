//! Pins in the caller's working tree: where their code has gone, whether it has changed, and how.
//!
//! A pin's own hashes settle nearly every verdict. Git is asked only to follow a rename, to say what changed, and where the
//! hashes leave a doubt.

mod baseline;
mod cache;
mod explain;
mod history;
mod objects;
mod renames;
mod repinning;
mod verdicts;
mod written;

pub(crate) use baseline::Baseline;
pub(crate) use explain::Detail;
pub(super) use history::GitHistory;
pub(crate) use repinning::Repinning;
pub(crate) use written::WrittenLines;
