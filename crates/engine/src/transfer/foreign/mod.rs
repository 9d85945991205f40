//! Other memory tools' data. Each reader makes a [`ParsedImport`], and one loader stores it.

mod chunks;
mod claude_memory;
mod engram;
mod front_matter;
mod load;
mod loader;
mod mcp_memory;
mod memex;
mod notes;
mod origin;

pub use chunks::{ChunkStatus, SyncStatus};
pub(super) use load::load;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use keepsake_model::graph::Subject;
use keepsake_model::{Code, Edge, Error, Marks, Millis, Result, Session, Statement, json};
use serde_json::Value;

use super::LeftOut;
use crate::core::place::Project;
use crate::support::text::decode;
use origin::ImportPath;

/// These formats are read whole.
const MOST_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub(super) struct ParsedImport {
    format: &'static str,
    /// None if it came through a pipe.
    location: Option<ImportPath>,
    /// Where rows that name no project belong, if the data says. More than one is an ambiguity.
    projects: Vec<Arc<Project>>,
    /// Some of it could not be read.
    is_partial: bool,
    notes: Vec<Note>,
    prompts: Vec<Prompt>,
    sessions: Vec<(Option<String>, Session)>,
    edges: Vec<Edge>,
    graph: Vec<Subject>,
    chunks: Vec<String>,
    left_out: Vec<LeftOut>,
}

/// Its id follows from the data, so that a second import finds it.
#[derive(Default)]
struct Note {
    id: String,
    /// The id that an earlier release gave the same row.
    former_id: Option<String>,
    project: Option<String>,
    statement: Statement,
    /// Oldest first.
    earlier: Vec<(Option<Millis>, Statement)>,
    updated_at: Option<Millis>,
    marks: Marks,
    is_deleted: bool,
}

struct Prompt {
    id: String,
    project: Option<String>,
    session_id: Option<String>,
    text: String,
    time: Option<Millis>,
}

impl ParsedImport {
    /// About how many bytes it would store.
    pub(super) fn rough_size(&self) -> u64 {
        const ROW_BYTES: usize = 256;
        let notes = self.notes.iter().map(|note| json::size(&note.statement) + json::size(&note.earlier));
        let prompts = self.prompts.iter().map(|prompt| prompt.text.len() + ROW_BYTES);
        let others = json::size(&self.graph) + (self.sessions.len() + self.edges.len()) * ROW_BYTES;
        (notes.chain(prompts).sum::<usize>() + others) as u64
    }

    fn leave_out(&mut self, row: impl Into<String>, reason: impl Into<String>) {
        self.left_out.push(LeftOut { row: row.into(), reason: reason.into() });
    }

    fn cannot_read(&mut self, row: impl Into<String>, reason: impl Into<String>) {
        self.is_partial = true;
        self.leave_out(row, reason);
    }
}

fn derived_id(prefix: &str, identity: &impl serde::Serialize) -> String {
    format!("{prefix}-{}", json::fingerprint(identity, 8))
}

/// A field that is text and not blank.
fn text<'a>(row: &'a Value, field: &str) -> Option<&'a str> {
    row[field].as_str().map(str::trim).filter(|text| !text.is_empty())
}

fn rows(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn unknown(what: &str) -> Error {
    Error::new(Code::InvalidFile, what).with_next(
        "Import a Keepsake or Engram export, a .engram folder, an engram.db, a memory.jsonl, Claude Code's memory \
         folder or a MemEX graph.json. Use `keepsake add` for other files.",
    )
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MOST_BYTES {
        return Err(Error::new(Code::TooLarge, "it holds over 1 GiB").with_next("Export one project at a time."));
    }
    Ok(())
}

/// Text that was cut inside a character keeps the rest.
fn read_text(input: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    check_size(decode(input).take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn read_folder(folder: &Path) -> Result<ParsedImport> {
    for folder in [folder.to_owned(), folder.join(".engram"), folder.join("memory")] {
        if folder.join("engram.db").is_file() {
            return read_database(&folder.join("engram.db"));
        } else if chunks::are_in(&folder) {
            return Ok(ParsedImport { location: ImportPath::of(&folder, false), ..chunks::read(&folder)? });
        } else if claude_memory::is_in(&folder) {
            return claude_memory::read(&folder);
        }
    }
    Err(unknown("this folder holds no memory that Keepsake knows"))
}

pub(super) fn read_database(path: &Path) -> Result<ParsedImport> {
    check_size(path.metadata()?.len())?;
    let tables = Value::from(keepsake_store::read_foreign_tables(path, &engram::TABLES)?);
    if !tables["observations"].is_array() {
        return Err(unknown("this database is not Engram's"));
    }
    Ok(ParsedImport { location: ImportPath::of(path, false), ..engram::EngramRows::of(tables).into_parsed() })
}

pub(super) fn read_json(file: std::fs::File, path: Option<&Path>) -> Result<ParsedImport> {
    check_size(file.metadata()?.len())?;
    let parsed = parse_json(&read_text(file)?)?;
    Ok(ParsedImport {
        location: path.and_then(|path| ImportPath::of(path, parsed.format != mcp_memory::FORMAT)),
        ..parsed
    })
}

fn parse_json(text: &str) -> Result<ParsedImport> {
    match serde_json::from_str::<Value>(text) {
        Ok(whole) if is_engram_export(&whole) => Ok(engram::EngramRows::of(whole).into_parsed()),
        Ok(whole) if memex::is_in(&whole) => Ok(memex::read(&whole)),
        Ok(whole) if whole["memories"].is_array() && whole["edges"].is_array() => {
            Err(unknown("this is a slice of a graph").with_next("Use `keepsake graph import`."))
        }
        whole => mcp_memory::read(text, whole.as_ref().ok()).ok_or_else(|| match whole {
            Err(error) => unknown(&format!("this is not an export, or it is damaged: {error}")),
            Ok(_) => unknown("this is not an export that Keepsake knows"),
        }),
    }
}

/// An entity of the MCP memory server has `observations` too.
fn is_engram_export(whole: &Value) -> bool {
    whole.get("type").is_none()
        && whole.get("entities").is_none()
        && !mcp_memory::is_row(whole)
        && ["observations", "sessions"].iter().any(|list| whole.get(list).is_some())
}
