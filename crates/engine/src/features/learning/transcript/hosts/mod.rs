//! A reader for each host's format.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod cursor_editor;
mod gemini;
mod messages;
mod opencode;
mod specstory;

pub use messages::PLAIN_FORMAT;

use std::path::{Path, PathBuf};

use keepsake_model::Result;
use keepsake_store::ForeignDatabase;
use serde_json::Value;

use super::{DatabaseEntry, Machine, OnRecord, RecordPosition, Transcript};

/// Where one conversation is kept in several formats, the first here is the fullest.
pub const READERS: &[&dyn Reader] = &[
    &claude_code::ClaudeCode,
    &codex::Codex,
    &gemini::Gemini,
    &opencode::OpenCode,
    &copilot::Copilot,
    &cursor_editor::CursorEditor,
    &cursor::Cursor,
    &specstory::SpecStory,
    &messages::Messages,
];

/// Whether history of this format lies in a project, where whoever can commit may have written it.
pub fn is_kept_in_project(format: &str) -> bool {
    READERS.iter().any(|reader| reader.format() == format && reader.travels())
}

pub trait Reader: Sync {
    /// Stores hold it, so it is fixed.
    fn format(&self) -> &'static str;

    fn host(&self) -> Option<&'static str> {
        Some(self.format())
    }

    /// The files that the host keeps for this user.
    fn history(&self, _machine: &Machine) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The files that it keeps inside a project.
    fn history_in(&self, _project: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The files of this one's subagents.
    fn helpers_of(&self, _path: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// For formats that are not told by a JSON record.
    fn recognises_file(&self, _transcript: &Transcript) -> bool {
        false
    }

    fn recognises(&self, _record: &Value) -> bool {
        false
    }

    /// None if the database is not this host's. Given `only`, it leaves out all but that one and its subagents.
    fn conversations_in(
        &self,
        _database: &ForeignDatabase,
        _path: &Path,
        _only: Option<&str>,
    ) -> Result<Option<Vec<DatabaseEntry>>> {
        Ok(None)
    }

    /// Gives each record in order. It may start before `from`, since nothing is stored twice.
    fn read(&self, transcript: &Transcript, from: &RecordPosition, on_record: OnRecord) -> Result<()>;

    /// What citations call the transcript of this name.
    fn cited_name<'a>(&self, name: &'a str) -> &'a str {
        last_parts(name, 1)
    }

    /// A title that is kept beside the transcript.
    fn title(&self, _transcript: &Transcript, _session_id: &str) -> Option<String> {
        None
    }

    /// Its files travel with a repository, so the paths in them may be another machine's.
    fn travels(&self) -> bool {
        false
    }

    /// What the host records in place of this folder.
    fn folder_key(&self, _folder: &Path) -> Option<String> {
        None
    }
}

/// In order of name. There are none if the folder is absent. A folder that may not be listed is given, to be reported.
pub fn files_under(folder: &Path, depth: Option<usize>, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    let entries = walk.standard_filters(false).max_depth(depth).sort_by_file_name(Ord::cmp).build();
    let wanted = |entry: std::result::Result<ignore::DirEntry, ignore::Error>| match entry {
        Ok(entry) => Some(entry.into_path()).filter(|path| is_wanted(path) && path.is_file()),
        Err(ignore::Error::WithPath { path, .. }) => path.is_dir().then_some(path),
        Err(_) => None,
    };
    entries.filter_map(wanted).collect()
}

fn last_parts(name: &str, parts: usize) -> &str {
    name.rmatch_indices(['/', '\\']).nth(parts - 1).map_or(name, |(separator, _)| &name[separator + 1..])
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A small file that a host keeps beside its transcripts.
fn side_file(path: &Path) -> Option<String> {
    crate::support::text::read_up_to(std::fs::File::open(path).ok()?, 64 << 20).ok()
}

fn side_json(path: &Path) -> Value {
    super::unicode::parse_mended(side_file(path).unwrap_or_default().as_bytes())
}

/// Of a record that has no line.
fn numbered(record: u64) -> RecordPosition {
    RecordPosition { record, ..RecordPosition::default() }
}
