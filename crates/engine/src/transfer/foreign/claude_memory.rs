//! Claude Code's auto-memory folder: an index, and one Markdown file for each memory.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use keepsake_model::check::NAME_BYTES;
use keepsake_model::{Content, Millis, Result, Statement, StoredRecord, time};

use super::front_matter::FrontMatter;
use super::origin::ImportPath;
use super::{Note, ParsedImport, derived_id, read_text};
use crate::core::place::Project;
use crate::support::paths::slashed;

pub(super) const ID_PREFIX: &str = "claude";
const KEY_PREFIX: &str = "claude/";
const INDEX: &str = "MEMORY.md";

pub(super) fn is_in(folder: &Path) -> bool {
    folder.join(INDEX).is_file()
        || (folder.is_dir() && dunce::canonicalize(folder).is_ok_and(|folder| folder.ends_with("memory")))
}

pub(super) fn read(folder: &Path) -> Result<ParsedImport> {
    let folder = dunce::canonicalize(folder)?;
    let slug = folder.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let location = ImportPath::of(&folder, false).map(|location| location.named(&slug));
    let mut parsed = ParsedImport {
        format: "claude-memory",
        location,
        projects: projects(&folder, &slug),
        ..ParsedImport::default()
    };
    let walk =
        ignore::WalkBuilder::new(&folder).standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp).build();
    for entry in walk {
        let path = entry.map_err(std::io::Error::other)?.into_path();
        let name = slashed(path.strip_prefix(&folder).unwrap_or(&path));
        if !path.is_file() {
            continue;
        } else if !name.to_lowercase().ends_with(".md") {
            parsed.leave_out(name, "it is not Markdown");
            continue;
        }
        match File::open(&path).map_err(Into::into).and_then(read_text) {
            Ok(file) if file.trim().is_empty() => parsed.leave_out(name, "it is empty"),
            Ok(file) if name == INDEX && file.lines().all(is_index_line) => {
                parsed.leave_out(name, "it only lists the other files")
            }
            Ok(file) => {
                parsed.notes.push(note(&slug, &name, &file.replace("\r\n", "\n").replace('\r', "\n"), modified(&path)))
            }
            Err(error) => parsed.cannot_read(name, format!("it cannot be read: {error}")),
        }
    }
    Ok(parsed)
}

fn is_index_line(line: &str) -> bool {
    line.trim().is_empty() || line.starts_with('#') || line.contains(".md)")
}

fn modified(path: &Path) -> Option<Millis> {
    Some(jiff::Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok()?.as_millisecond())
}

/// Those that the name can stand for. Two folders of one repository are one project.
fn projects(folder: &Path, slug: &str) -> Vec<Arc<Project>> {
    let folders = folder.ancestors().last().map(|root| folders_of_slug(root, slug, 0)).unwrap_or_default();
    let mut projects: Vec<_> = folders.iter().filter_map(|folder| Project::at(folder).ok()).map(Arc::new).collect();
    projects.sort_by(|a, b| (a.home(), a.root()).cmp(&(b.home(), b.root())));
    projects.dedup_by(|a, b| a.home() == b.home() && a.name() == b.name());
    projects
}

/// The folder's name is its project's path with a dash for each other UTF-16 unit, so the disk has to say which.
fn folders_of_slug(folder: &Path, slug: &str, depth: usize) -> Vec<PathBuf> {
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let own: String = folder.to_string_lossy().encode_utf16().map(plain).collect();
    match slug.strip_prefix(&own) {
        Some("") if folder.is_dir() => vec![folder.to_owned()],
        Some(rest) if depth == 0 || rest.starts_with('-') => {
            let children = std::fs::read_dir(folder).into_iter().flatten().flatten();
            children.flat_map(|child| folders_of_slug(&child.path(), slug, depth + 1)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the note's id is that of a file in the folder of this name.
pub(super) fn is_from(slug: &str, note: &StoredRecord) -> bool {
    let stem = note.statement().key.as_deref().and_then(|key| key.strip_prefix(KEY_PREFIX));
    stem.is_some_and(|stem| derived_id(ID_PREFIX, &(slug, format!("{stem}.md"))) == note.id)
}

fn note(slug: &str, name: &str, file: &str, file_time: Option<Millis>) -> Note {
    let (mut matter, body) = FrontMatter::split(file);
    let stem = &name[..name.len() - ".md".len()];
    let words = |value: &str| Some(value.to_owned()).filter(|value| !value.is_empty());
    let short = |value: &str| words(value).filter(|value| value.len() <= NAME_BYTES && !value.contains('\n'));
    let title = matter.take("name", words);
    let description = matter.take("description", words);
    let kind = matter.take_word("type", short);
    let session_id = matter.take_word("originSessionId", short);
    let modified = matter.take_word("modified", |value| time::parse(value).ok());
    // Claude Code writes this into every file.
    matter.take("node_type", |value| (value == "memory").then_some(()));
    let parts = [description.unwrap_or_default(), body.trim().into(), matter.rest()];
    let content = parts.into_iter().filter(|part| !part.is_empty()).reduce(|all, part| format!("{all}\n\n{part}"));
    Note {
        id: derived_id(ID_PREFIX, &(slug, name)),
        statement: Statement {
            content: Content::Text(content.or(title.clone()).unwrap_or_default()),
            title: Some(title.unwrap_or_else(|| stem.into())),
            key: Some(format!("{KEY_PREFIX}{stem}")),
            kind: kind.map(|kind| kind.to_lowercase()),
            session_id,
            ..Statement::default()
        },
        updated_at: modified.or(file_time),
        ..Note::default()
    }
}
