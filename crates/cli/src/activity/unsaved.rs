//! Requests and replies that a hook could not store in its time. They wait here, redacted, for the next hook.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use keepsake_engine::internal::{create_private_folder, json};
use keepsake_engine::{Error, Project, Result, Target, TrackSession};
use serde::{Deserialize, Serialize};

use super::now;
use crate::app::App;
use crate::settings::Globals;

/// While a store stays out of reach, older ones are dropped.
const MOST_WAITING: usize = 32;

#[derive(Serialize, Deserialize)]
struct Unsaved {
    folder: PathBuf,
    space: Option<String>,
    step: TrackSession,
}

/// Whether the same write may succeed later.
pub fn is_passing(error: &Error) -> bool {
    matches!(error.status(), 429 | 502 | 503 | 507)
}

fn folder(globals: &Globals) -> Result<PathBuf> {
    Ok(super::folder(&globals.home()?).join("unsaved").join(globals.instance_id()?))
}

/// The oldest first. They are numbered, since a clock may be set back.
fn waiting(folder: &Path) -> Vec<(u64, PathBuf)> {
    let numbered = |path: PathBuf| Some((path.file_name()?.to_str()?.split_once('-')?.0.parse().ok()?, path));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut all: Vec<_> = entries.map(|entry| entry.path()).filter_map(numbered).collect();
    all.sort_unstable();
    all
}

fn read(path: &Path) -> Option<Unsaved> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub fn keep(globals: &Globals, working_folder: &Path, step: TrackSession) -> Result<()> {
    let folder = folder(globals)?;
    create_private_folder(&folder)?;
    let earlier = waiting(&folder);
    let number = earlier.last().map_or(0, |(number, _)| number.saturating_add(1));
    let step = TrackSession { at: Some(now()), ..step.trimmed() };
    let unsaved = Unsaved { folder: std::path::absolute(working_folder)?, space: globals.space.clone(), step };
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    file.write_all(json::compact(&unsaved).as_bytes())?;
    file.persist(folder.join(format!("{number}-{}", std::process::id()))).map_err(std::io::Error::from)?;
    for (_, path) in earlier.iter().rev().skip(MOST_WAITING - 1) {
        let _ = fs::remove_file(path);
    }
    Ok(())
}

/// Those of the app's worktree.
pub fn here(app: &App) -> Vec<TrackSession> {
    let (Ok(folder), Ok(project)) = (folder(&app.globals), &app.project) else { return Vec::new() };
    let is_here = |unsaved: &Unsaved| {
        unsaved.space == app.globals.space && Project::at(&unsaved.folder).is_ok_and(|its| its.root() == project.root())
    };
    waiting(&folder).iter().filter_map(|(_, path)| read(path)).filter(is_here).map(|unsaved| unsaved.step).collect()
}

/// Stores them in order. Call it before anything is erased, so that the erasure finds their words too.
pub fn deliver(app: &App) -> Result<()> {
    let Ok(folder) = folder(&app.globals) else { return Ok(()) };
    if waiting(&folder).is_empty() {
        return Ok(());
    }
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    for (_, path) in waiting(&folder) {
        if let Some(Err(error)) = read(&path).map(|unsaved| store(app, unsaved))
            && is_passing(&error)
        {
            return Err(error);
        }
        let _ = fs::remove_file(path);
    }
    Ok(())
}

fn store(app: &App, Unsaved { folder, space, step }: Unsaved) -> Result<()> {
    let project = Arc::new(Project::at(&folder)?);
    let target = space.map_or_else(|| Target::Project(Arc::clone(&project)), Target::Name);
    app.engine.call(target).from_project(project).trusting_name().run(step)?;
    Ok(())
}
