//! The real binary, in a throwaway home.

#![allow(clippy::unwrap_used, clippy::panic)]

mod access;
mod commands;
mod concurrency;
#[path = "../../engine/tests/engine/database.rs"]
mod database;
mod documents;
mod engram;
mod graph;
#[path = "../../../examples/handoff.rs"]
#[allow(dead_code)]
mod handoff;
mod hooks;
mod http;
mod learn;
mod mcp;
mod probe;
mod reference;
mod sandbox;
mod server;
mod setup;
mod tasks;
