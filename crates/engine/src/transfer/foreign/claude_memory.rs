//! Claude Code's auto-memory folder: an index, and one Markdown file for each memory.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use keepsake_model::{Content, Millis, Result, Statement, time};
use serde_json::Value;

use super::{Haul, Note, derived_id, read_text, text};
use crate::Project;

const INDEX: &str = "MEMORY.md";

pub(super) fn is_in(folder: &Path) -> bool {
    folder.join(INDEX).is_file()
        || (folder.is_dir() && dunce::canonicalize(folder).is_ok_and(|folder| folder.ends_with("memory")))
}

pub(super) fn read(folder: &Path) -> Result<Haul> {
    let folder = dunce::canonicalize(folder)?;
    let slug = folder.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let origin = folder.ancestors().last().and_then(|root| folder_of_slug(root, &slug, 0));
    let origin = origin.and_then(|origin| Project::at(&origin).ok()).map(Arc::new);
    let mut haul = Haul { format: "claude-memory", origin, ..Haul::default() };
    for entry in
        ignore::WalkBuilder::new(&folder).standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp).build()
    {
        let path = entry.map_err(std::io::Error::other)?.into_path();
        let name = crate::files::slashed(path.strip_prefix(&folder).unwrap_or(&path));
        if !path.is_file() {
            continue;
        } else if !name.to_lowercase().ends_with(".md") {
            haul.leave_out(name, "it is not Markdown");
            continue;
        }
        match File::open(&path).map_err(Into::into).and_then(read_text) {
            Ok(file) if name == INDEX && file.lines().all(is_index_line) => {
                haul.leave_out(name, "it only lists the other files")
            }
            Ok(file) => haul.notes.push(note(&slug, &name, &file.replace("\r\n", "\n"), modified(&path))),
            Err(error) => haul.leave_out(name, format!("it cannot be read: {error}")),
        }
    }
    Ok(haul)
}

fn is_index_line(line: &str) -> bool {
    line.trim().is_empty() || line.starts_with('#') || line.contains(".md)")
}

fn modified(path: &Path) -> Option<Millis> {
    Some(jiff::Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok()?.as_millisecond())
}

/// The folder's name is its project's path with a dash for each other character, so the disk has to say which.
fn folder_of_slug(folder: &Path, slug: &str, depth: usize) -> Option<PathBuf> {
    let own = folder.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    if own == slug {
        return Some(folder.to_owned());
    }
    slug.strip_prefix(&own).filter(|rest| depth == 0 || rest.starts_with('-'))?;
    let children = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    children.filter_map(|child| folder_of_slug(&child, slug, depth + 1)).find(|found| found.is_dir())
}

/// Claude Code writes values with colons in them and no quotes, which YAML refuses.
fn front_matter(text: &str) -> Option<Value> {
    serde_saphyr::from_str(text).ok().or_else(|| {
        let fields = text.lines().filter(|line| !line.trim().is_empty()).map(|line| line.split_once(':'));
        fields.map(|field| field.map(|(name, value)| (name.trim(), value.trim()))).collect()
    })
}

fn note(slug: &str, name: &str, file: &str, file_time: Option<Millis>) -> Note {
    let parts = file.trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let parsed = parts.and_then(|(matter, body)| Some((front_matter(matter)?, body)));
    let (matter, body) = parsed.filter(|(matter, _)| matter.is_object()).unwrap_or((Value::Null, file));
    let field = |name: &str| text(&matter, name).or(text(&matter["metadata"], name));
    let stem = &name[..name.len() - ".md".len()];
    let content = [field("description"), Some(body.trim()).filter(|body| !body.is_empty())].into_iter().flatten();
    Note {
        id: derived_id("claude", &(slug, name)),
        statement: Statement {
            content: Content::Text(content.collect::<Vec<_>>().join("\n\n")),
            title: Some(field("name").unwrap_or(stem).into()),
            key: Some(format!("claude/{stem}")),
            kind: field("type").map(str::to_lowercase),
            session_id: field("originSessionId").map(Into::into),
            ..Statement::default()
        },
        updated_at: field("modified").and_then(|text| time::parse(text).ok()).or(file_time),
        ..Note::default()
    }
}
