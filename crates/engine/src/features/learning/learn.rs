//! The operations that learn from transcripts: from files, or from records that the caller sends.

use std::fs::File;
use std::path::PathBuf;
use std::time::Instant;

use keepsake_model::{Code, Error, Result, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cursor::{TranscriptCursor, digest};
use super::pass::{Extras, LearningPass, PassResult};
use super::placing::Placement;
use super::round::Round;
use super::transcript::{RecordPosition, Transcript};
use super::{Labeller, LearnKeep, LearnTidy, Learned, LearnedTranscript, Machine, Suggestion};
use crate::core::context::Context;
use crate::core::distiller::Distiller;
use crate::core::operation::Perform;

/// Reads transcripts: keeps what was said and done, and proposes what the events prove.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Learn {
    /// Transcripts, hosts' databases, or folders of them.
    pub paths: Vec<PathBuf>,
    /// Send each transcript to the project that it worked in, in place of this space.
    pub by_project: bool,
    /// For one transcript: labels for its tool calls, as `learn_parse` takes them.
    pub labels: Option<Value>,
    /// The kinds to approve without review.
    pub approve: Vec<String>,
    /// Send each finished conversation's words to the model that is set for that.
    pub distil: bool,
    /// Store and send nothing. Say what distilling would send.
    pub dry_run: bool,
    /// Also read all the history that hosts keep here.
    #[serde(skip)]
    pub machine: Option<Machine>,
    /// Content that has no path, such as a copy of standard input.
    #[serde(skip)]
    pub piped: Option<File>,
    /// Labels the transcripts that have no labels.
    #[serde(skip)]
    pub labeller: Option<Labeller>,
    /// Of a host's database, read only this conversation.
    #[serde(skip)]
    pub conversation: Option<String>,
    /// Stop reading at this time. The next call goes on from there.
    #[serde(skip)]
    pub deadline: Option<Instant>,
    /// Leave out the transcripts that record a folder within one of these.
    #[serde(skip)]
    pub except_folders: Vec<PathBuf>,
}

impl Perform for Learn {
    type Output = Learned;

    fn perform(mut self, context: &Context) -> Result<Learned> {
        let needs_path = self.piped.is_none() && self.machine.is_none();
        check::count("paths", &self.paths, usize::from(needs_path)..=100_000)?;
        let piped = self.piped.take();
        let distiller = chosen_distiller(context, Some(self.distil && !self.dry_run))?;
        Round::run(&self, context, distiller, piped)
    }
}

/// If the caller does not say, it is used where one is set.
fn chosen_distiller<'a>(context: &Context<'a>, wanted: Option<bool>) -> Result<Option<&'a Distiller>> {
    match (wanted, &context.engine.distiller) {
        (Some(true), None) => Err(Error::new(Code::InvalidInput, "no model is set to distil conversations")
            .with_next("Set [learn.distil] in the config.toml of the process that holds the store.")),
        (wanted, distiller) => Ok(distiller.as_ref().filter(|_| wanted != Some(false))),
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
    /// Have the server's model suggest notes from the turns that it has not seen. By default it does, if one is set.
    pub distil: Option<bool>,
    /// Up to 5 from a model of your own, in place of the server's. They pass the same checks.
    #[serde(default)]
    pub suggestions: Vec<Suggestion>,
}

impl Perform for LearnTranscript {
    type Output = LearnedTranscript;

    fn perform(self, context: &Context) -> Result<LearnedTranscript> {
        check::optional_text("session_id", &self.session_id, check::NAME_BYTES)?;
        check::count("suggestions", &self.suggestions, 0..=100)?;
        let distiller = chosen_distiller(context, self.distil)?;
        let extras = Extras { distiller, suggestions: &self.suggestions, is_named: true, ..Extras::default() };
        let tidy = LearnTidy { approve: self.approve.clone(), only_fixes: true };
        let session_id = self.session_id.unwrap_or_else(|| digest(&self.records.first()));
        let transcript = Transcript::of_records(self.records, context.engine.now());
        let header = transcript.header().map_err(|_| Error::invalid("records holds no messages or tool events"))?;
        let template =
            LearnKeep { transcript: session_id.clone(), session_id, approve: self.approve, ..Default::default() };
        let placement = Placement::in_folder(header.about.folder.as_deref());
        let mut pass =
            LearningPass::new(context, template, &transcript, &header, &placement, TranscriptCursor::default(), extras);
        pass.labels = self.labels;
        header.reader.read(&transcript, &RecordPosition::default(), &mut |position, record| {
            pass.read(position, record).map(std::ops::ControlFlow::Continue)
        })?;
        let PassResult { mut report, model_error, has_remedy, .. } = pass.finish(None)?;
        if has_remedy {
            report.kept.merge(context.unkeyed().run(tidy)?);
        }
        context.space_id.replace(Some(report.kept.space_id.clone()));
        match model_error {
            Some(error) => Err(error),
            None => Ok(report),
        }
    }
}
