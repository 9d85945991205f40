//! What every operation stands on: the engine, a call and its context, access, and the write path.

pub(crate) mod access;
pub(crate) mod call;
pub(crate) mod connection;
pub(crate) mod context;
pub(crate) mod derived;
pub(crate) mod distiller;
pub(crate) mod document_folders;
pub(crate) mod engine;
pub(crate) mod given;
pub(crate) mod lookup;
pub(crate) mod mount;
pub(crate) mod operation;
pub(crate) mod place;
pub(crate) mod relay;
pub(crate) mod turns;
pub(crate) mod verdicts;
pub(crate) mod writing;
