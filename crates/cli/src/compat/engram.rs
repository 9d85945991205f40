//! Engram's flags and variables, and the defaults that change when the binary runs under its name.

use std::path::{Path, PathBuf};

use clap::Args;
use keepsake_engine::internal::normalise;
use keepsake_engine::{Code, Error, Result};
use serde_json::{Value, json};

use crate::environment::variable;

/// `doctor` and `probe` report in this operation's form.
pub const DOCTOR_OPERATION: &str = "mem_doctor";

/// Under this name the defaults are Engram's, so that a link can stand in for it.
pub fn is_our_name() -> bool {
    let Some(program) = std::env::args_os().next() else { return false };
    Path::new(&program).file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("engram"))
}

/// What the MCP server calls itself.
pub fn server_name() -> &'static str {
    if is_our_name() { "engram" } else { "keepsake" }
}

/// The profile that `mcp` offers when none is named.
pub fn default_tools() -> &'static str {
    if is_our_name() { "all" } else { "memory" }
}

/// The profiles that `setup` must name to a host, which will start the binary under its real name.
pub fn tools_to_register() -> Option<String> {
    is_our_name().then(|| "memory,all".into())
}

pub fn default_port() -> u16 {
    if is_our_name() { 7437 } else { 3301 }
}

/// A port that comes before the one in `config.toml`.
pub fn port_override() -> Option<u16> {
    if !is_our_name() {
        return None;
    }
    variable("ENGRAM_PORT")?.trim().parse().ok()
}

pub fn health(instance_id: &str) -> Value {
    json!({"status": "ok", "service": "engram", "version": env!("CARGO_PKG_VERSION"), "instance_id": instance_id})
}

/// The folder that `sync` reads: the working directory's if it has chunks, or else the project's.
pub fn chunks_folder(project_root: Option<&Path>) -> PathBuf {
    let here = PathBuf::from(".engram");
    match project_root {
        Some(root) if !here.join("manifest.json").exists() => root.join(here),
        _ => here,
    }
}

// As in `engram serve 7437`.
#[derive(Args)]
pub struct PortArgument {
    #[arg(hide = true, conflicts_with = "port")]
    pub bare_port: Option<u16>,
}

#[derive(Args)]
pub struct ProjectFlag {
    /// Engram's name for --space
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

impl ProjectFlag {
    /// The space that the flag names, or failing that `ENGRAM_PROJECT`.
    pub fn space(&self, may_read_variable: bool) -> Result<Option<String>> {
        let name = match &self.project {
            None if may_read_variable => variable("ENGRAM_PROJECT"),
            named => named.clone(),
        };
        let Some(name) = name else { return Ok(None) };
        match normalise(&name) {
            Some(space) => Ok(Some(space)),
            None => Err(Error::new(Code::InvalidProject, format!("{name} cannot be a project's name"))),
        }
    }
}
