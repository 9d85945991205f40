//! What is built from records, sources and checkpoints.

pub(crate) mod assistance;
pub(crate) mod beliefs;
pub(crate) mod conversations;
pub(crate) mod learning;
pub(crate) mod overview;
pub(crate) mod peers;
pub(crate) mod workflow;
