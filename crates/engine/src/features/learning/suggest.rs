//! An agent's suggestions from the conversation that it is in.

use std::ops::ControlFlow::Continue;
use std::path::PathBuf;

use keepsake_model::{Code, Error, Millis, Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cursor::TranscriptCursor;
use super::pass::{Extras, LearningPass};
use super::placing::Projects;
use super::transcript::{READERS, RecordPosition, Transcript};
use super::{DropReason, LearnKeep, LearnedTranscript, Machine, Suggestion};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::support::paths::resolve;

/// A conversation that is going on has been written to within this time.
const RECENT: Millis = 60 * 60_000;

/// Checks suggestions against the transcript that holds their quotations, and stores them for review. Of that
/// conversation, it stores only the turns that they quote.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LearnSuggest {
    /// Up to 5.
    pub suggestions: Vec<Suggestion>,
    /// The transcripts that they may be from.
    pub paths: Vec<PathBuf>,
    /// The kinds to approve without review.
    pub approve: Vec<String>,
    /// Also try the transcripts of this project that hosts have written to in the last hour.
    #[serde(skip)]
    pub machine: Option<Machine>,
}

impl LearnSuggest {
    /// None if it is not a conversation of the caller's.
    fn try_with(
        &self,
        context: &Context,
        transcript: &Transcript,
        is_named: bool,
    ) -> Result<Option<LearnedTranscript>> {
        let Some(header) = transcript.header().ok().filter(|header| !header.is_helpers) else { return Ok(None) };
        let mut projects = Projects::default();
        context.project().into_iter().for_each(|project| projects.add(project));
        let placement = projects.place(transcript, &header);
        let homes = placement.project.as_ref().zip(context.project()).map(|(its, own)| (its.home(), own.home()));
        if !is_named && homes.is_none_or(|(its, own)| its != own) {
            return Ok(None);
        }
        let session_id = transcript.session_id(&header);
        let template = LearnKeep {
            transcript: transcript.name().unwrap_or_else(|| session_id.clone()),
            session_id,
            approve: self.approve.clone(),
            ..LearnKeep::default()
        };
        let extras = Extras { suggestions: &self.suggestions, only_reads: true, ..Extras::default() };
        let cursor = TranscriptCursor::default();
        let mut pass = LearningPass::new(context, template, transcript, &header, &placement, cursor, extras);
        let from = RecordPosition::default();
        if header.reader.read(transcript, &from, &mut |at, record| pass.read(at, record).map(Continue)).is_err() {
            return Ok(None);
        }
        Ok(Some(pass.finish(None)?.report))
    }
}

impl Perform for LearnSuggest {
    type Output = LearnedTranscript;

    fn perform(self, context: &Context) -> Result<LearnedTranscript> {
        check::count("suggestions", &self.suggestions, 1..=100)?;
        let now = context.engine.now();
        let named = self.paths.iter().map(|path| resolve(path)).collect::<Result<Vec<_>>>()?;
        let history = self.machine.iter().flat_map(|machine| READERS.iter().flat_map(|reader| reader.history(machine)));
        let history = history.filter_map(|path| resolve(&path).ok()).filter(|path| !named.contains(path));
        let recent =
            std::iter::once_with(|| Transcript::changed_since(&history.collect::<Vec<_>>(), now - RECENT, now));
        let candidates = Transcript::changed_since(&named, Millis::MIN, now).into_iter().map(|one| (one, true));

        let mut first = None;
        for (transcript, is_named) in candidates.chain(recent.flatten().map(|one| (one, false))) {
            let Some(report) = self.try_with(context, &transcript, is_named)? else { continue };
            let dropped = report.distilled.iter().flat_map(|distilled| &distilled.dropped);
            if dropped.filter(|reason| **reason == DropReason::QuoteNotFound).count() < self.suggestions.len() {
                context.space_id.replace(Some(report.kept.space_id.clone()).filter(|id| !id.is_empty()));
                return Ok(report);
            }
            first = first.or(Some(report));
        }
        first.ok_or_else(|| {
            Error::new(
                Code::FileNotFound,
                "no transcript of this conversation was found to check the quotation against",
            )
            .with_next("Save the note without a quotation, or send the messages to learn_transcript.")
        })
    }
}
