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

use super::cursor::{ResumePoint, TranscriptCursor, digest};
use super::pass::{LearningPass, PassResult};
use super::transcript::{ParsedRecord, RecordPosition, Transcript};
use super::{Kept, Labeller, LearnKeep};
use crate::core::call::{Call, Stage};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::core::place::{Project, Target, normalise};
use crate::memory::files::Failure;
use crate::support::paths::{resolve, slashed};

/// How far into a transcript its session and its folder are looked for.
const HEADER_RECORDS: u64 = 200;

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
fn read_header(transcript: &mut Transcript) -> Result<Option<ParsedRecord>> {
    let mut found = ParsedRecord::default();
    transcript.read(RecordPosition::default(), &mut |position, record| {
        let record = ParsedRecord::of(record);
        found.session = found.session.take().or(record.session);
        found.folder = found.folder.take().or(record.folder);
        found.entries = found.entries.take().or(record.entries);
        let is_done = found.entries.is_some() && (found.folder.is_some() || position.record >= HEADER_RECORDS);
        Ok(if is_done { Break(()) } else { Continue(()) })
    })?;
    Ok(found.entries.is_some().then_some(found))
}

/// A folder that is gone, or that holds several projects, stands for the space of its name.
fn project_of(folder: &str) -> Option<Target> {
    if Path::new(folder).is_absolute()
        && let Ok(project) = Project::at(folder.as_ref())
    {
        return Some(Target::Project(Arc::new(project)));
    }
    folder.rsplit(['/', '\\']).find_map(normalise).map(Target::Name)
}

impl Learn {
    /// Whether a transcript's folder, or its project's home, is within `except_folders`.
    fn is_excluded(&self, folder: Option<&str>, target: Option<&Target>) -> bool {
        let home = if let Some(Target::Project(project)) = target { Some(project.home()) } else { None };
        let paths = [folder.map(Path::new), home];
        self.except_folders.iter().any(|excluded| paths.iter().flatten().any(|path| path.starts_with(excluded)))
    }

    /// The call that stores a transcript whose folder stands for `target`.
    fn call_for<'a>(&self, context: &Context<'a>, target: Option<Target>) -> Call<'a> {
        let call = context.unkeyed();
        if !self.by_project {
            return call;
        }
        match target {
            Some(Target::Project(project)) => call.to(Target::Project(Arc::clone(&project))).from_project(project),
            Some(other) => Call { here: None, ..call.to(other) },
            None => call,
        }
    }

    /// None if it is left out. `path` is None for piped content.
    fn learn(
        &self,
        context: &Context,
        path: Option<&Path>,
        file: File,
        progress: &dyn Fn(u64),
    ) -> Result<Option<PassResult>> {
        let mut transcript = Transcript::open(file, path.unwrap_or("".as_ref()))?;
        let ParsedRecord { session, folder, .. } = read_header(&mut transcript)?.ok_or_else(no_transcript)?;
        let target = folder.as_deref().and_then(project_of);
        if self.is_excluded(folder.as_deref(), target.as_ref()) {
            return Ok(None);
        }
        let call = self.call_for(context, target);
        let context = Context::new(&call);
        let stem = path.and_then(Path::file_stem).map(|stem| stem.to_string_lossy().into_owned());
        let session_id = check::preview(&session.or(stem).unwrap_or_else(|| "piped".into()), 60);
        let name = path.map_or_else(|| session_id.clone(), slashed);
        let mut cursor = if path.is_some() {
            TranscriptCursor::load(&context, &name, &mut transcript)?
        } else {
            TranscriptCursor::default()
        };
        if self.labels.is_some() || self.labeller.is_some() {
            cursor.mark = ResumePoint::default();
        }
        let from = RecordPosition { line: cursor.mark.line, record: cursor.mark.record, bytes: 0 };
        let template = LearnKeep {
            transcript: name,
            session_id,
            approve: self.approve.clone(),
            cursor: path.is_some().then(Map::new),
            ..LearnKeep::default()
        };
        let mut pass = LearningPass::new(&context, template, folder, cursor);
        pass.labels = self.labels.clone();
        transcript.read(from, &mut |position, record| {
            progress(position.bytes);
            pass.read(position, record)?;
            Ok(if self.deadline.is_some_and(|deadline| Instant::now() > deadline) { Break(()) } else { Continue(()) })
        })?;
        pass.finish(self.labeller.as_ref()).map(Some)
    }
}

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
        let total = files.iter().map(|(path, _)| size(path)).sum();
        let mut done = 0;
        let mut learned = Learned::default();
        let piped = self.piped.take().map(|file| (None, true, Ok(file)));
        let opened = files.iter().map(|(path, is_named)| (Some(path.as_path()), *is_named, File::open(path)));
        for (path, is_named, file) in opened.chain(piped) {
            let shown = path.map_or("standard input".into(), slashed);
            let progress = |read| context.report(Stage::Reading, done + read, total);
            match file.map_err(Error::from).and_then(|file| self.learn(context, path, file, &progress)) {
                Ok(Some(PassResult { report, label_error })) => {
                    learned.transcripts.push(report);
                    if let Some(error) = label_error {
                        learned.failed.push(Failure::new(shown, &error));
                    }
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
        if !self.records.iter().any(|record| ParsedRecord::of(record.clone()).entries.is_some()) {
            return Err(Error::invalid("records holds no messages or tool events"));
        }
        let session_id = self.session_id.unwrap_or_else(|| digest(&self.records.first()));
        let template =
            LearnKeep { transcript: session_id.clone(), session_id, approve: self.approve, ..Default::default() };
        let mut pass = LearningPass::new(context, template, None, TranscriptCursor::default());
        pass.labels = self.labels;
        for (record, value) in (1..).zip(self.records) {
            pass.read(RecordPosition { record, ..RecordPosition::default() }, value)?;
        }
        let PassResult { report, label_error } = pass.finish(None)?;
        context.space_id.replace(Some(report.kept.space_id.clone()));
        match label_error {
            Some(error) => Err(error),
            None => Ok(report),
        }
    }
}
