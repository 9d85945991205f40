//! Which project a transcript belongs to, even if the folder that it records is gone.

mod clues;

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;
use std::sync::Arc;

use super::transcript::{Header, RecordPosition, Transcript};
use crate::core::place::{Project, Repository};
use crate::support::paths::{is_absolute, relative_to, resolve, slashed, tidy};
use clues::Clues;

/// How far into a transcript clues are looked for.
const SURVEYED_RECORDS: u64 = 3000;

#[derive(Clone, Default)]
pub(super) struct Placement {
    pub project: Option<Arc<Project>>,
    /// The folder that it records, tidy, or empty.
    pub folder: String,
    /// What it called the project's root.
    root: String,
    /// Its project could not be told from its folder alone.
    pub is_inferred: bool,
}

impl Placement {
    /// For a transcript whose project is not looked for.
    pub fn in_folder(folder: Option<&str>) -> Self {
        let folder = folder.map(tidy).unwrap_or_default();
        Self { project: None, root: folder.clone(), folder, is_inferred: true }
    }

    /// A path in the transcript, from the project's root if it is within it.
    pub fn cited(&self, path: &str) -> String {
        let is_whole = is_absolute(path) || self.folder.is_empty();
        let absolute = tidy(&if is_whole { path.to_owned() } else { format!("{}/{path}", self.folder) });
        let own_root = self.project.as_ref().map(|project| tidy(&project.root().display().to_string()));
        let mut roots = [&self.root].into_iter().chain(&own_root).filter(|root| !root.is_empty());
        match roots.find_map(|root| relative_to(root, &absolute)) {
            Some(relative) => outside_worktree(relative).to_owned(),
            None => self.in_other_worktree(&absolute).unwrap_or(absolute),
        }
    }

    /// An agent that stands in one worktree often edits another.
    fn in_other_worktree(&self, path: &str) -> Option<String> {
        let project = self.project.as_ref();
        if let Some(other) = Some(Path::new(path)).filter(|path| path.is_absolute()).and_then(Repository::containing)
            && project.is_some_and(|project| other.home == project.home())
        {
            return relative_to(&tidy(&slashed(&other.work_tree)), path).map(str::to_owned);
        }
        let (parent, name) = self.root.rsplit_once('/')?;
        let (sibling, within) = relative_to(parent, path)?.split_once('/')?;
        let suffix = sibling.strip_prefix(name).filter(|suffix| suffix.starts_with(['-', '.', '_']))?;
        if suffix.ends_with("worktrees") {
            return within.split_once('/').map(|(_, file)| file.to_owned());
        }
        // `shop-docs` may be a project of its own, and any project has a README.
        let is_projects = within.contains('/') && project?.root().join(within).is_file();
        (is_projects && !Path::new(parent).join(sibling).exists()).then(|| within.to_owned())
    }
}

/// Without `.worktrees/NAME/` or `.TOOL/worktrees/NAME/`, where agents are given their own copy of a project.
fn outside_worktree(path: &str) -> &str {
    let within = match path.split_once('/') {
        Some((".worktrees", rest)) => Some(rest),
        Some((tool, rest)) if tool.starts_with('.') => rest.strip_prefix("worktrees/"),
        _ => None,
    };
    within.and_then(|rest| rest.split_once('/')).map_or(path, |(_, file)| file)
}

/// The projects on this machine that transcripts may belong to.
#[derive(Default)]
pub(super) struct Projects {
    /// One for each clone, the caller's first.
    known: Vec<Arc<Project>>,
    by_folder: HashMap<String, Option<Arc<Project>>>,
}

impl Projects {
    pub fn add(&mut self, project: &Arc<Project>) {
        if !self.known.iter().any(|known| known.home() == project.home()) {
            self.known.push(Arc::clone(project));
        }
    }

    pub fn all(&self) -> &[Arc<Project>] {
        &self.known
    }

    /// The project of a folder that is there, or else the repository that it was within.
    pub fn look_at(&mut self, folder: &str) -> Option<Arc<Project>> {
        if let Some(known) = self.by_folder.get(folder) {
            return known.clone();
        }
        let path = Path::new(folder);
        let project = match (path.is_absolute(), path.is_dir()) {
            (false, _) => None,
            (true, true) => Project::at(path).ok(),
            (true, false) => resolve(path).ok().and_then(|path| {
                let around = Repository::containing(&path).filter(|around| around.owns(&path).unwrap_or(false))?;
                Project::at(&around.work_tree).ok()
            }),
        };
        let project = project.map(Arc::new);
        match &project {
            Some(project) => self.add(project),
            None if path.is_absolute() => {
                Project::all_in(path).into_iter().for_each(|inner| self.add(&Arc::new(inner)))
            }
            None => {}
        }
        self.by_folder.insert(folder.to_owned(), project.clone());
        project
    }

    pub fn place(&mut self, transcript: &Transcript, header: &Header) -> Placement {
        let keyed = || {
            let key = header.about.folder_key.as_ref()?;
            let mut roots = self.known.iter().flat_map(|project| [project.root(), project.folder(), project.home()]);
            roots
                .find(|root| header.reader.folder_key(root).as_ref() == Some(key))
                .map(|root| root.display().to_string())
        };
        let folder = header.about.folder.clone().or_else(keyed);
        let mut placement = Placement::in_folder(folder.as_deref());
        let around = folder.as_deref().and_then(|folder| self.look_at(folder));
        if let Some(project) = &around {
            placement.root = root_as_recorded(&placement.folder, project);
            placement.is_inferred = !Path::new(&placement.folder).is_dir();
            if !placement.is_inferred && !header.reader.travels() {
                return Placement { project: around, ..placement };
            }
        }
        let candidates = if around.is_some() { around.as_slice() } else { &self.known };
        let (found, clues) = survey(transcript, header, candidates);
        let project = found.or(around);
        // One that names no folder is stored where the caller is, if anywhere.
        let likely = project.as_ref().or(self.known.first().filter(|_| folder.is_none()));
        if let Some(overlay) = likely.and_then(|project| clues.overlay(project)) {
            placement.root = overlay.root;
        }
        Placement { project, ..placement }
    }
}

/// The project's root as a path that `folder` starts with, which may lead through a link.
fn root_as_recorded(folder: &str, project: &Project) -> String {
    let is_root = |level: &&Path| resolve(level).is_ok_and(|real| real == project.root());
    tidy(&slashed(Path::new(folder).ancestors().find(is_root).unwrap_or(project.root())))
}

/// Reads only until the clues single out one project.
fn survey(transcript: &Transcript, header: &Header, projects: &[Arc<Project>]) -> (Option<Arc<Project>>, Clues) {
    let mut clues = Clues::new(&header.about);
    if header.reader.travels() {
        clues.folder.clear();
    }
    let mut found = None;
    if projects.is_empty() {
        return (found, clues);
    }
    let mut next_try = 2;
    // A fault is reported when the transcript is learned.
    let _ = header.reader.read(transcript, &RecordPosition::default(), &mut |position, record| {
        for entry in record.entries.iter().flatten() {
            clues.note(entry);
        }
        if clues.count() >= next_try {
            next_try = clues.count() * 2;
            found = the_one(projects, |project| clues.prove(project));
        }
        Ok(if found.is_some() || position.record >= SURVEYED_RECORDS { Break(()) } else { Continue(()) })
    });
    let found = found
        .or_else(|| the_one(projects, |project| clues.prove(project)))
        .or_else(|| the_one(projects, |project| clues.has_commit_of(project)))
        .or_else(|| the_one(projects, |project| clues.is_named_after(project)));
    (found, clues)
}

/// None if several fit that are not clones of one repository.
fn the_one(projects: &[Arc<Project>], fits: impl Fn(&Project) -> bool) -> Option<Arc<Project>> {
    let mut fitting = projects.iter().filter(|project| fits(project));
    let first = fitting.next()?;
    fitting.all(|other| other.is_clone_of(first)).then(|| Arc::clone(first))
}

/// A transcript that shows nothing goes where all the others of its folder went.
pub(super) fn place_by_agreement(placements: &mut [&mut Placement]) {
    let mut agreed = HashMap::<String, Option<Placement>>::new();
    for placement in placements.iter().filter(|one| !one.folder.is_empty() && !Path::new(&one.folder).is_dir()) {
        let Some(project) = &placement.project else { continue };
        let so_far = agreed.entry(placement.folder.clone()).or_insert_with(|| Some((*placement).clone()));
        so_far.take_if(|first| first.project.as_ref().is_some_and(|first| first.home() != project.home()));
    }
    for placement in placements.iter_mut().filter(|placement| placement.project.is_none()) {
        if let Some(Some(others)) = agreed.get(&placement.folder) {
            **placement = others.clone();
        }
    }
}
