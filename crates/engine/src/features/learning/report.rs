//! What `learn` says that it found.

use keepsake_model::learning::Phase;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{DropReason, Kept};
use crate::memory::files::Failure;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Learned {
    pub transcripts: Vec<LearnedTranscript>,
    /// What `learn_tidy` then did, for each space in which it did anything.
    pub tidied: Vec<Kept>,
    /// The sum of `skipped`.
    pub skipped_files: usize,
    pub skipped: Vec<SkippedTranscripts>,
    /// Transcripts that were not stored, because nothing shows which project they belong to.
    pub unplaced: Vec<Unplaced>,
    /// Spaces that are named after a folder that is gone, and whose transcripts all belong to one project.
    pub strays: Vec<StraySpace>,
    /// The paths named that do not exist.
    pub absent: Vec<String>,
    /// Transcripts that could not be read, labelled or distilled.
    pub failed: Vec<Failure>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LearnedTranscript {
    pub transcript: String,
    pub host: Option<String>,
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
    /// Absent if it had nothing to distil, and no suggestions.
    pub distilled: Option<Distilled>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Distilled {
    /// What the model answered or, in a dry run, would be sent.
    pub requests: usize,
    pub bytes: usize,
    pub suggested: usize,
    /// One for each suggestion that made no proposal.
    pub dropped: Vec<DropReason>,
    /// It was not sent, because it may not be finished.
    pub is_going_on: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SkippedTranscripts {
    pub reason: String,
    pub files: usize,
    /// The first of them.
    pub example: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Unplaced {
    pub transcript: String,
    pub host: Option<String>,
    /// The folder that it records.
    pub folder: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StraySpace {
    pub id: String,
    pub name: String,
    /// The id of that project's space.
    pub belongs_in: String,
}

impl Learned {
    pub(super) fn skip(&mut self, path: String, reason: &str) {
        self.skipped_files += 1;
        match self.skipped.iter_mut().find(|known| known.reason == reason) {
            Some(known) => known.files += 1,
            None => self.skipped.push(SkippedTranscripts { reason: reason.into(), files: 1, example: path }),
        }
    }
}
