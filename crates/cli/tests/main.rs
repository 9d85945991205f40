//! The real binary, in a throwaway home.

#![allow(clippy::unwrap_used, clippy::panic)]

mod access;
mod commands;
mod concurrency;
#[path = "../../engine/tests/engine/database.rs"]
mod database;
#[path = "../../../examples/handoff.rs"]
#[allow(dead_code)]
mod handoff;
mod http;
mod mcp;
mod reference;
mod sandbox;
mod server;
mod tasks;
