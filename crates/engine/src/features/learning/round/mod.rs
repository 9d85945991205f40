//! One run of `learn`: finding the transcripts, passing over those that are unchanged, placing the rest, and reading them.

mod strays;
mod tidying;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use keepsake_model::{Code, Error, Result};
use serde_json::Map;

use super::cursor::{LastPass, LearnedSoFar, LearnedSpace, READING, ResumePoint, TranscriptCursor, digest};
use super::pass::{Extras, LearningPass, PassResult};
use super::placing::{Placement, Projects, place_by_agreement};
use super::report::Unplaced;
use super::transcript::{Header, READERS, RecordPosition, Transcript, files_under, may_be_transcript};
use super::{Kept, Learn, LearnKeep, Learned, LearnedTranscript};
use crate::core::call::{Call, Stage};
use crate::core::context::Context;
use crate::core::distiller::Distiller;
use crate::core::place::{Project, Target};
use crate::memory::files::Failure;

use crate::memory::working_state::cursor_name;
use crate::support::paths::{resolve, slashed};

/// A model that has failed so many times in a row is not asked again in this round.
const MOST_MODEL_FAILURES: usize = 3;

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

    fn is_excluded(&self, placement: &Placement) -> bool {
        let paths = [Some(Path::new(&placement.folder)), placement.project.as_deref().map(Project::home)];
        self.request.except_folders.iter().any(|excluded| paths.iter().flatten().any(|path| path.starts_with(excluded)))
    }

    /// The call that stores it. None if it has nowhere to go.
    fn call_for(&self, opened: &Opened) -> Option<Call<'a>> {
        let call = self.context.unkeyed();
        let Opened { placement, found, .. } = opened;
        let says_nothing = placement.folder.is_empty() && opened.header.about.folder_key.is_none();
        if !self.request.by_project || (says_nothing && *found != Found::InHostsFolder) {
            return Some(call);
        }
        let target = match (self.holder_of(opened), &placement.project) {
            (Some(space), _) => Target::Existing(space.id.clone()),
            (None, Some(project)) => Target::Project(Arc::clone(project)),
            (None, None) if placement.folder.is_empty() && *found == Found::Named => return Some(call),
            (None, None) => return None,
        };
        Some(Call { here: placement.project.clone(), ..call.to(target) })
    }

    fn read_all(&mut self) -> Result<()> {
        let mut all = std::mem::take(&mut self.opened);
        // Subagents and forks need their parents, and the fullest copy of a conversation is to come first.
        all.sort_by_cached_key(|Opened { header, transcript, .. }| {
            let rank = READERS.iter().position(|reader| reader.format() == header.reader.format());
            // If time runs out, it is the latest subagents that have something new.
            let urgency = transcript.modified.filter(|_| header.is_helpers).map(Reverse);
            (
                rank,
                urgency,
                header.is_helpers,
                !header.about.forked_from.is_empty(),
                header.started_at,
                transcript.created(),
            )
        });
        let total = all.iter().map(|opened| opened.transcript.bytes).sum();
        let mut done = 0;
        for opened in &all {
            if done > 0 && self.request.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                break;
            }
            let bytes = opened.transcript.bytes;
            let context = self.context;
            self.read(opened, &|read| context.report(Stage::Reading, done + read.min(bytes), total))?;
            done += bytes;
        }
        self.learned.unplaced.sort_by(|one, other| one.transcript.cmp(&other.transcript));
        if self.request.dry_run { Ok(()) } else { self.find_strays(&all) }
    }

    fn read(&mut self, opened: &Opened, progress: &dyn Fn(u64)) -> Result<()> {
        if self.is_excluded(&opened.placement) {
            self.learned.skip(opened.shown(), "Keepsake is disabled in its folder");
            return Ok(());
        }
        let Some(call) = self.call_for(opened) else {
            let Header { about, .. } = &opened.header;
            let unplaced =
                Unplaced { transcript: opened.shown(), host: opened.header.host(), folder: about.folder.clone() };
            self.learned.unplaced.push(unplaced);
            return Ok(());
        };
        match self.pass_over(opened, &Context::new(&call), progress) {
            Ok(PassResult { report, .. }) if report.kept.is_other_copy => {
                self.learned.skip(opened.shown(), "its conversation was learned from another kind of file");
            }
            Ok(PassResult { report, model_error, has_remedy }) => {
                self.has_remedy |= has_remedy;
                if let Some(project) = &call.here {
                    self.places.insert(report.kept.space_id.clone(), Arc::clone(project));
                }
                self.note_model(opened, &report, model_error);
                self.learned.transcripts.push(report);
            }
            Err(error) => self.note_fault(opened.shown(), opened.found, error)?,
        }
        Ok(())
    }

    fn note_model(&mut self, opened: &Opened, report: &LearnedTranscript, error: Option<Error>) {
        let Some(mut error) = error else {
            let has_answered = report.distilled.as_ref().is_some_and(|distilled| distilled.requests > 0)
                || (self.distiller.is_none() && report.steps > 0);
            if has_answered && self.model_failures < MOST_MODEL_FAILURES {
                self.model_failures = 0;
            }
            return;
        };
        self.model_failures += usize::from(error.code() == Code::ModelFailed);
        if self.model_failures == MOST_MODEL_FAILURES {
            let next =
                format!("{} The model is not asked again in this run; the next goes on from here.", error.next());
            error = error.with_next(next);
        }
        self.learned.failed.push(Failure::new(opened.shown(), &error));
    }

    fn pass_over(&self, opened: &Opened, context: &Context, progress: &dyn Fn(u64)) -> Result<PassResult> {
        let Opened { transcript, header, placement, found } = opened;
        let Learn { labels, labeller, deadline, approve, dry_run, .. } = self.request;
        let may_ask = self.model_failures < MOST_MODEL_FAILURES;
        let extras = Extras {
            labeller: labeller.as_ref().filter(|_| may_ask),
            distiller: self.distiller.filter(|_| may_ask && deadline.is_none()),
            is_named: *found == Found::Named,
            only_reads: *dry_run,
            ..Extras::default()
        };
        let name = transcript.name();
        let session_id = transcript.session_id(header);
        let saved = match &name {
            Some(name) => TranscriptCursor::load(context, name, transcript)?,
            None => None,
        };
        let template = LearnKeep {
            cursor: name.is_some().then(Map::new),
            transcript: name.unwrap_or_else(|| session_id.clone()),
            session_id,
            approve: if *found == Found::InProject { Vec::new() } else { approve.clone() },
            rereads: saved.as_ref().is_some_and(|cursor| cursor.reading != READING),
            ..LearnKeep::default()
        };
        let mut cursor = saved.unwrap_or_default();
        cursor.is_stray = self.stray_holder_of(opened).is_some();
        if labels.is_some() || extras.labeller.is_some() || extras.needs_words() {
            cursor.mark = ResumePoint::default();
        }
        let from = RecordPosition { line: cursor.mark.line, record: cursor.mark.record, ..RecordPosition::default() };
        let mut pass = LearningPass::new(context, template, transcript, header, placement, cursor, extras);
        pass.labels = labels.clone();
        let mut stamp = self.stamp(transcript).filter(|_| may_ask);
        header.reader.read(transcript, &from, &mut |position, record| {
            progress(position.bytes);
            pass.read(position, record)?;
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                stamp = None;
                return Ok(Break(()));
            }
            Ok(Continue(()))
        })?;
        pass.finish(stamp)
    }
}
