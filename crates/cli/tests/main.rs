//! The real binary, in a throwaway home.

#![allow(clippy::unwrap_used, clippy::panic)]

mod commands;
mod concurrency;
mod mcp;
mod reference;
mod sandbox;
