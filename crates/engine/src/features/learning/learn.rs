//! The operations that learn from transcripts: from files, or from records that the caller sends.

use std::fs::File;
use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use keepsake_model::learning::Phase;
use keepsake_model::{Code, Error, Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::study::{Cursor, Mark, Study, digest, digest_of_record};
use super::transcript::{Place, Reading, Transcript};
use super::{Kept, Labeller, LearnKeep};
use crate::core::call::{Call, Stage};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{Project, Target, normalise};
use crate::memory::checkpoints::GetCheckpoint;
use crate::memory::files::Failure;
use crate::memory::working_state::cursor_name;
use crate::support::paths::{resolve, slashed};

/// How far into a transcript its session and its folder are looked for.
const OPENING_RECORDS: u64 = 200;

/// Reads transcripts: keeps what the user and the assistant said, and proposes what the events prove.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Learn {
    /// Files, or folders of `.jsonl` and `.json` files.
    pub paths: Vec<PathBuf>,
    /// Send each transcript to the project of the folder that it records, in place of this space.
    pub by_project: bool,
    /// For one transcript: labels for its tool calls, as `learn_parse` takes them.
    pub labels: Option<Value>,
    /// The kinds to approve without review.
    pub approve: Vec<String>,
    /// Content that has no path, such as a copy of standard input.
    #[serde(skip)]
    pub piped: Option<File>,
    /// Labels the transcripts that have no labels.
    #[serde(skip)]
    pub labeller: Option<Labeller>,
    /// Stop reading at this time. The next call goes on from there.
    #[serde(skip)]
    pub deadline: Option<Instant>,
    /// Leave out the transcripts that record a folder within one of these.
    #[serde(skip)]
    pub except_folders: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Learned {
    pub transcripts: Vec<LearnedTranscript>,
    /// Files in a folder that are no transcripts, or whose project is turned off.
    pub skipped_files: usize,
    /// Transcripts that could not be read, or labelled.
    pub failed: Vec<Failure>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LearnedTranscript {
    pub transcript: String,
    #[serde(flatten)]
    pub kept: Kept,
    /// Private spans and credentials that were removed.
    pub redacted: usize,
    /// Records of no kind that is read, or that are not JSON.
    pub skipped_records: usize,
    /// The tool calls read this time, and the phases of the first 2,000.
    pub steps: usize,
    pub phases: Vec<Phase>,
    /// Labels that the events do not bear out.
    pub warnings: Vec<String>,
}

fn no_transcript() -> Error {
    Error::new(Code::InvalidFile, "it holds no messages or tool events")
        .with_next("Name a Claude Code or Codex transcript, or a JSON list of messages or events.")
}

/// Each file, and whether the caller named it.
fn files_at(path: &Path) -> Result<Vec<(PathBuf, bool)>> {
    let path = resolve(path)?;
    if !path.metadata()?.is_dir() {
        return Ok(vec![(path, true)]);
    }
    let walk = ignore::WalkBuilder::new(path).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    let is_json = |path: &PathBuf| {
        path.extension()
            .is_some_and(|kind| ["jsonl", "json", "ndjson"].iter().any(|one| kind.eq_ignore_ascii_case(one)))
    };
    let files = walk.flatten().map(ignore::DirEntry::into_path).filter(|path| is_json(path) && path.is_file());
    Ok(files.map(|path| (path, false)).collect())
}

/// The session and the folder that a transcript records. None if it has no message or event.
fn opening(transcript: &mut Transcript) -> Result<Option<Reading>> {
    let mut found = Reading::default();
    transcript.read(Place::default(), &mut |place, record| {
        let Reading { entries, session, folder, .. } = Reading::of(record);
        (found.session, found.folder) = (found.session.take().or(session), found.folder.take().or(folder));
        found.entries = found.entries.take().or(entries);
        let is_done = found.entries.is_some() && (found.folder.is_some() || place.record >= OPENING_RECORDS);
        Ok(if is_done { Break(()) } else { Continue(()) })
    })?;
    Ok(found.entries.is_some().then_some(found))
}

/// A folder that is gone, or that holds several projects, stands for the space of its name.
fn project_of(folder: &str) -> Option<Target> {
    let project = Path::new(folder).is_absolute().then(|| Project::at(folder.as_ref()).ok()).flatten();
    let name = || folder.rsplit(['/', '\\']).find_map(normalise).map(Target::Name);
    project.map(|project| Target::Project(Arc::new(project))).or_else(name)
}

fn saved_cursor(context: &Context, name: &str, transcript: &mut Transcript) -> Result<Cursor> {
    let cursor: Cursor = match context.run(GetCheckpoint { id: cursor_name(name) }) {
        Ok(saved) => serde_json::from_value(saved.data.into()).unwrap_or_default(),
        Err(error) if error.status() == 404 => Cursor::default(),
        Err(error) => return Err(error),
    };
    let mut is_same = cursor.mark.line == 0;
    transcript.read(Place { line: cursor.mark.line, ..Place::default() }, &mut |_, record| {
        is_same |= digest_of_record(&record) == cursor.mark.digest;
        Ok(Break(()))
    })?;
    Ok(if is_same { cursor } else { Cursor::default() })
}

impl Learn {
    /// None if it is left out. `path` is None for piped content.
    fn learn(
        &self,
        context: &Context,
        path: Option<&Path>,
        file: File,
        progress: &dyn Fn(u64),
    ) -> Result<Option<Studied>> {
        let mut transcript = Transcript::open(file, path.unwrap_or("".as_ref()))?;
        let Reading { session, folder, .. } = opening(&mut transcript)?.ok_or_else(no_transcript)?;
        let target = folder.as_deref().and_then(project_of);
        let home = if let Some(Target::Project(project)) = &target { Some(project.home()) } else { None };
        let places = [folder.as_deref().map(Path::new), home];
        if self.except_folders.iter().any(|off| places.iter().flatten().any(|place| place.starts_with(off))) {
            return Ok(None);
        }
        let call = match target.filter(|_| self.by_project) {
            Some(Target::Project(project)) => {
                context.unkeyed().to(Target::Project(Arc::clone(&project))).from_project(project)
            }
            Some(other) => Call { here: None, ..context.unkeyed().to(other) },
            None => context.unkeyed(),
        };
        let context = Context::new(&call);
        let stem = path.and_then(Path::file_stem).map(|stem| stem.to_string_lossy().into_owned());
        let session_id = check::preview(&session.or(stem).unwrap_or_else(|| "piped".into()), 60);
        let name = path.map_or_else(|| session_id.clone(), slashed);
        let mut cursor =
            if path.is_some() { saved_cursor(&context, &name, &mut transcript)? } else { Cursor::default() };
        if self.labels.is_some() || self.labeller.is_some() {
            cursor.mark = Mark::default();
        }
        let from = Place { line: cursor.mark.line, record: cursor.mark.record, bytes: 0 };
        let (approve, saves) = (self.approve.clone(), path.map(|_| Map::new()));
        let blank = LearnKeep { transcript: name, session_id, approve, cursor: saves, ..LearnKeep::default() };
        let mut study = Study::new(&context, blank, folder, cursor);
        study.labels = self.labels.clone();
        transcript.read(from, &mut |place, record| {
            progress(place.bytes);
            study.read(place, record)?;
            Ok(if self.deadline.is_some_and(|deadline| Instant::now() > deadline) { Break(()) } else { Continue(()) })
        })?;
        study.finish(self.labeller.as_ref()).map(Some)
    }
}

type Studied = (LearnedTranscript, Result<()>);

impl Perform for Learn {
    type Output = Learned;

    fn perform(mut self, context: &Context) -> Result<Learned> {
        check::count("paths", &self.paths, usize::from(self.piped.is_none())..=100_000)?;
        let found = self.paths.iter().map(|path| files_at(path).map_err(|error| error.at(path.display())));
        let files = found.collect::<Result<Vec<_>>>()?.concat();
        let is_alone = files.len() + usize::from(self.piped.is_some()) == 1;
        if self.labels.is_some() && !is_alone {
            return Err(Error::invalid("labels belong to one transcript").with_next("Name one file."));
        }
        let size = |path: &Path| path.metadata().map_or(0, |file| file.len());
        let (total, mut done, mut learned) = (files.iter().map(|(path, _)| size(path)).sum(), 0, Learned::default());
        let piped = self.piped.take().map(|file| (None, true, Ok(file)));
        let opened = files.iter().map(|(path, is_named)| (Some(path.as_path()), *is_named, File::open(path)));
        for (path, is_named, file) in opened.chain(piped) {
            let shown = path.map_or("standard input".into(), slashed);
            let progress = |read| context.report(Stage::Reading, done + read, total);
            match file.map_err(Error::from).and_then(|file| self.learn(context, path, file, &progress)) {
                Ok(Some((transcript, labelled))) => {
                    learned.transcripts.push(transcript);
                    learned.failed.extend(labelled.err().map(|error| Failure::new(shown, &error)));
                }
                Ok(None) => learned.skipped_files += 1,
                Err(error) if error.code() == Code::InvalidFile && !is_named => learned.skipped_files += 1,
                Err(error) if is_alone || error.status() >= 500 || error.status() == 401 => return Err(error.at(shown)),
                Err(error) => learned.failed.push(Failure::new(shown, &error)),
            }
            done += path.map_or(0, size);
        }
        Ok(learned)
    }
}

/// Learns from a conversation's messages or tool events, as `learn` does from a file. Sending it again adds nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LearnTranscript {
    /// OpenAI- or Anthropic-style messages, a host's records, or `{name, args, summary, ok}` events, from the first on.
    #[serde(alias = "messages", alias = "events")]
    pub records: Vec<Value>,
    /// Also the name by which `forget` erases it. By default it is made from the first record.
    pub session_id: Option<String>,
    /// Labels for its tool calls, as `learn_parse` takes them.
    pub labels: Option<Value>,
    /// The kinds to approve without review.
    #[serde(default)]
    pub approve: Vec<String>,
}

impl Perform for LearnTranscript {
    type Output = LearnedTranscript;

    fn perform(self, context: &Context) -> Result<LearnedTranscript> {
        check::optional_text("session_id", &self.session_id, check::NAME_BYTES)?;
        if !self.records.iter().any(|record| Reading::of(record.clone()).entries.is_some()) {
            return Err(Error::invalid("records holds no messages or tool events"));
        }
        let session_id = self.session_id.unwrap_or_else(|| digest(&self.records.first()));
        let blank =
            LearnKeep { transcript: session_id.clone(), session_id, approve: self.approve, ..Default::default() };
        let mut study = Study::new(context, blank, None, Cursor::default());
        study.labels = self.labels;
        for (record, value) in (1..).zip(self.records) {
            study.read(Place { record, ..Place::default() }, value)?;
        }
        let (learned, labelled) = study.finish(None)?;
        context.space_id.replace(Some(learned.kept.space_id.clone()));
        labelled.map(|()| learned)
    }
}
