//! The engine through its operations, on a real store.

#![allow(clippy::unwrap_used, clippy::panic)]

mod access;
mod beliefs;
mod bundles;
mod claims;
mod conflicts;
mod database;
mod document_edits;
mod documents;
mod files;
mod fixture;
mod foreign;
mod forget;
mod global;
mod graph_library;
mod graph_model;
mod index;
mod learning;
mod learning_checks;
mod mending;
mod mock;
mod observations;
mod pins;
mod postgres;
mod projects;
mod recipes;
mod records;
mod retrieve;
mod search;
mod sessions;
mod store;
mod tasks;
mod transfer;
mod watches;
