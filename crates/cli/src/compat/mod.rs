//! What answers to other programs' names, so that Keepsake can stand in for them.
//!
//! The rest of the crate asks by plain names. Two larger pieces need an engine, and so sit higher: Engram's tools in
//! `mcp/engram.rs`, and its `sync` command in `commands/sync.rs`.

mod crouter;
mod engram;
mod marina;

pub use crouter::with_foreign_stores;
pub use engram::{
    DOCTOR_OPERATION, PortArgument, ProjectFlag, chunks_folder, default_port, default_tools, port_override,
    server_name, tools_to_register,
};
pub use marina::{SERVICE_TOOL_ALIAS, STORE_VARIABLES, mounts_file, server_url, space, token, uses_space_of_token};

use keepsake_engine::Result;
use serde_json::Value;

/// The reply to `/health`, which each program's clients check for their own service's name.
pub fn health(instance_id: &dyn Fn() -> Result<String>) -> Result<Value> {
    if engram::is_our_name() { Ok(engram::health(&instance_id()?)) } else { Ok(marina::health()) }
}
