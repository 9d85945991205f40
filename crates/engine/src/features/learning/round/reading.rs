//! Reading the transcripts of a round, each into its own space.

use std::cmp::Reverse;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use keepsake_model::{Code, Error, Result};
use serde_json::Map;

use super::super::cursor::{READING, ResumePoint, TranscriptCursor};
use super::super::pass::{Extras, LearningPass, PassResult};
use super::super::placing::Placement;
use super::super::transcript::{Header, READERS, RecordPosition};
use super::super::{Learn, LearnKeep, LearnedTranscript, Unplaced};
use super::{Found, Opened, Round};
use crate::core::call::{Call, Stage};
use crate::core::context::Context;
use crate::core::place::{Project, Target};
use crate::memory::files::Failure;

/// A model that has failed so many times in a row is not asked again in this round.
const MOST_MODEL_FAILURES: usize = 3;

impl<'a> Round<'a> {
    pub(super) fn is_excluded(&self, placement: &Placement) -> bool {
        let paths = [Some(Path::new(&placement.folder)), placement.project.as_deref().map(Project::home)];
        paths.into_iter().flatten().any(|path| self.is_disabled(path))
    }

    fn is_disabled(&self, folder: &Path) -> bool {
        self.request.except_folders.iter().any(|disabled| folder.starts_with(disabled))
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

    pub(super) fn read_all(&mut self) -> Result<()> {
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
            Ok(PassResult { report, model_error, had_failed, has_remedy }) => {
                self.has_remedy |= has_remedy;
                if let Some(project) = &call.here {
                    self.places.insert(report.kept.space_id.clone(), Arc::clone(project));
                }
                self.note_model(opened, &report, model_error, had_failed);
                self.learned.transcripts.push(report);
            }
            Err(error) => self.note_fault(opened.shown(), opened.found, error)?,
        }
        Ok(())
    }

    fn note_model(&mut self, opened: &Opened, report: &LearnedTranscript, error: Option<Error>, had_failed: bool) {
        let Some(mut error) = error else {
            let has_answered = report.distilled.as_ref().is_some_and(|distilled| distilled.requests > 0)
                || (self.distiller.is_none() && report.steps > 0);
            if has_answered && self.model_failures < MOST_MODEL_FAILURES {
                self.model_failures = 0;
            }
            return;
        };
        self.model_failures += usize::from(error.code() == Code::ModelFailed && !had_failed);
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
        // One that records no folder is of the project that it goes to.
        let is_disabled =
            placement.folder.is_empty() && context.project().is_some_and(|own| self.is_disabled(own.home()));
        let extras = Extras {
            labeller: labeller.as_ref().filter(|_| may_ask),
            distiller: self.distiller.filter(|_| may_ask && deadline.is_none() && !is_disabled),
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
        let mut stamp = self.stamp(transcript).filter(|_| may_ask && !is_disabled);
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
