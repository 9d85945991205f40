//! The commands. Each parses its flags into an operation, and words the result for people.

pub mod add;
pub mod api;
pub mod browse;
pub mod change;
pub mod forget;
mod input;
pub mod remember;
pub mod retrieve;
pub mod spaces;
pub mod transfer;
