//! The commands. Each parses its flags into an operation, and words the result for people.

pub mod access;
pub mod add;
pub mod api;
pub mod browse;
pub mod change;
pub mod conversations;
pub mod copy;
pub mod docs;
pub mod doctor;
pub mod embeddings;
mod flags;
pub mod forget;
pub mod graph;
pub mod learn;
mod learned;
pub mod probe;
pub mod recipes;
pub mod remember;
pub mod retrieve;
pub mod spaces;
pub mod switch;
pub mod sync;
pub mod tasks;
pub mod transfer;
pub mod watches;
