//! One run of `learn`: finding the transcripts, passing over those that are unchanged, placing the rest, and reading them.

mod reading;
mod strays;
mod tidying;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use keepsake_model::{Code, Error, Result};

use super::cursor::{LastPass, LearnedSoFar, LearnedSpace, READING, digest};
use super::placing::{Placement, Projects, place_by_agreement};
use super::transcript::{Header, READERS, Transcript, files_under, may_be_transcript};
use super::{Kept, Learn, Learned, LearnedTranscript};
use crate::core::call::Stage;
use crate::core::context::Context;
use crate::core::distiller::Distiller;
use crate::core::place::Project;
use crate::memory::files::Failure;
use crate::memory::working_state::cursor_name;
use crate::support::paths::{resolve, slashed};

/// How a file came to be read.
#[derive(Clone, Copy, PartialEq)]
enum Found {
    Named,
    InNamedFolder,
    InHostsFolder,
    /// Whoever can commit to the project may have written it.
    InProject,
}

/// A transcript that has something new.
struct Opened {
    transcript: Transcript,
    found: Found,
    header: Header,
    placement: Placement,
}

pub(super) struct Round<'a> {
    request: &'a Learn,
    context: &'a Context<'a>,
    distiller: Option<&'a Distiller>,
    model_failures: usize,
    has_remedy: bool,
    /// The project of each space that a transcript went to, by the space's id.
    places: HashMap<String, Arc<Project>>,
    /// A fault in the only transcript is the operation's own.
    is_alone: bool,
    spaces: Vec<LearnedSpace>,
    projects: Projects,
    names: HashSet<String>,
    opened: Vec<Opened>,
    learned: Learned,
}

impl Opened {
    fn shown(&self) -> String {
        shown(&self.transcript)
    }
}

fn shown(transcript: &Transcript) -> String {
    transcript.name().unwrap_or_else(|| "standard input".into())
}

/// Notes the paths that are `absent`, and fails if they all are.
fn files_named(request: &Learn, absent: &mut Vec<String>) -> Result<Vec<(PathBuf, Found)>> {
    let mut files = Vec::new();
    for typed in &request.paths {
        let path = resolve(typed).map_err(|error| error.at(typed.display()))?;
        match path.metadata() {
            Ok(found) if found.is_dir() => {
                files.extend(
                    files_under(&path, None, may_be_transcript).into_iter().map(|file| (file, Found::InNamedFolder)),
                );
            }
            Ok(_) => files.push((path, Found::Named)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound && absent.len() + 1 < request.paths.len() => {
                absent.push(slashed(typed));
            }
            Err(error) => return Err(Error::from(error).at(typed.display())),
        }
    }
    Ok(files)
}

impl<'a> Round<'a> {
    pub fn run(
        request: &'a Learn,
        context: &'a Context<'a>,
        distiller: Option<&'a Distiller>,
        piped: Option<File>,
    ) -> Result<Learned> {
        let mut absent = Vec::new();
        let mut files = files_named(request, &mut absent)?;
        let is_alone = request.machine.is_none() && files.len() + usize::from(piped.is_some()) == 1;
        if request.labels.is_some() && !is_alone {
            return Err(Error::invalid("labels belong to one transcript").with_next("Name one file."));
        }
        let named = files.iter().filter(|(_, found)| *found == Found::Named && request.labels.is_none());
        let helpers: Vec<PathBuf> =
            named.flat_map(|(path, _)| READERS.iter().flat_map(|reader| reader.helpers_of(path))).collect();
        files.extend(helpers.into_iter().map(|path| (path, Found::InNamedFolder)));
        if let Some(machine) = &request.machine {
            let history = READERS.iter().flat_map(|reader| reader.history(machine));
            files.extend(history.filter_map(|path| resolve(&path).ok()).map(|path| (path, Found::InHostsFolder)));
        }
        let mut round = Self {
            request,
            context,
            distiller,
            model_failures: 0,
            has_remedy: false,
            places: HashMap::new(),
            is_alone,
            spaces: Vec::new(),
            projects: Projects::default(),
            names: HashSet::new(),
            opened: Vec::new(),
            learned: Learned { absent, ..Learned::default() },
        };
        // A hook has one transcript, and no time to ask about all the others.
        if request.deadline.is_none() {
            let call = context.unkeyed().trusting_name();
            round.spaces = Context::new(&call).at_store(LearnedSoFar { everywhere: request.by_project })?;
        }
        if let Some(project) = context.project() {
            round.projects.add(project);
        }
        for (done, (path, found)) in (0..).zip(&files) {
            context.report(Stage::Finding, done, files.len() as u64);
            round.open_file(path, *found)?;
        }
        if let Some(file) = piped {
            round.open(Transcript::piped(file, context.engine.now()), Found::Named)?;
        }
        round.look_in_projects()?;
        round.place();
        round.read_all()?;
        if !request.dry_run {
            round.tidy()?;
        }
        Ok(round.learned)
    }

    fn open_file(&mut self, path: &Path, found: Found) -> Result<()> {
        match Transcript::all_in(path, self.request.conversation.as_deref(), self.context.engine.now()) {
            Ok(transcripts) => {
                self.is_alone &= transcripts.len() == 1;
                transcripts.into_iter().try_for_each(|transcript| self.open(transcript, found))
            }
            Err(error) => self.note_fault(slashed(path), found, error),
        }
    }

    /// Changes with the file, and with what would be made of it.
    fn stamp(&self, transcript: &Transcript) -> Option<String> {
        let Learn { labeller, by_project, labels, distil, dry_run, .. } = self.request;
        let models = (labeller.is_some(), *distil || *dry_run);
        let state = (READING, transcript.bytes, transcript.modified?, models, by_project);
        labels.is_none().then(|| digest(&state))
    }

    fn last_passes(&self, name: &str) -> impl Iterator<Item = (&LearnedSpace, &LastPass)> {
        let cursor = cursor_name(name);
        self.spaces.iter().filter_map(move |space| Some((space, space.transcripts.get(&cursor)?)))
    }

    fn open(&mut self, transcript: Transcript, found: Found) -> Result<()> {
        if let Some(name) = transcript.name() {
            if !self.names.insert(name.clone()) {
                return Ok(());
            }
            let stamp = self.stamp(&transcript);
            // One in a stray space is looked at again, until that has been merged.
            let unchanged = self
                .last_passes(&name)
                .find(|(space, last)| stamp.is_some() && last.stamp == stamp && !(last.is_stray && space.is_loose));
            if let Some((space_id, host)) = unchanged.map(|(space, last)| (space.id.clone(), last.host.clone())) {
                let kept = Kept { space_id, ..Kept::default() };
                self.learned.transcripts.push(LearnedTranscript { transcript: name, host, kept, ..Default::default() });
                return Ok(());
            }
        }
        match transcript.header() {
            Ok(header) => {
                if let Some(folder) = &header.about.folder {
                    self.projects.look_at(folder);
                }
                self.opened.push(Opened { transcript, found, header, placement: Placement::default() });
                Ok(())
            }
            Err(error) => self.note_fault(shown(&transcript), found, error),
        }
    }

    fn note_fault(&mut self, path: String, found: Found, error: Error) -> Result<()> {
        if error.code() == Code::InvalidFile && found != Found::Named {
            // What follows the colon is particular to the file.
            self.learned.skip(path, error.message().split(':').next().unwrap_or_default());
        } else if self.is_alone || error.status() >= 500 || error.status() == 401 {
            return Err(error.at(path));
        } else {
            self.learned.failed.push(Failure::new(path, &error));
        }
        Ok(())
    }

    /// Adds the projects that the store knows, and the history that is kept inside any project.
    fn look_in_projects(&mut self) -> Result<()> {
        if self.opened.is_empty() && self.request.machine.is_none() {
            return Ok(());
        }
        for folder in self.spaces.iter().flat_map(|space| &space.folders).filter(|folder| Path::new(folder).is_dir()) {
            self.projects.look_at(folder);
        }
        if self.request.machine.is_some() {
            let folders = self.projects.all().iter().flat_map(|project| [project.root(), project.folder()]);
            let files: Vec<PathBuf> =
                folders.flat_map(|folder| READERS.iter().flat_map(|reader| reader.history_in(folder))).collect();
            for path in files {
                self.open_file(&path, Found::InProject)?;
            }
        }
        Ok(())
    }

    fn place(&mut self) {
        let total = self.opened.len() as u64;
        for (done, opened) in (0..).zip(&mut self.opened) {
            self.context.report(Stage::Placing, done, total);
            opened.placement = self.projects.place(&opened.transcript, &opened.header);
        }
        place_by_agreement(&mut self.opened.iter_mut().map(|opened| &mut opened.placement).collect::<Vec<_>>());
    }
}
