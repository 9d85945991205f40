//! The engine through its operations, on a real store.

#![allow(clippy::unwrap_used, clippy::panic)]

mod claims;
mod files;
mod fixture;
mod forget;
mod index;
mod projects;
mod records;
mod retrieve;
mod search;
mod store;
mod transfer;
