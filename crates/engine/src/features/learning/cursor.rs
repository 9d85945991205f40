//! Where the last pass over a transcript stopped, so that the next can go on from there.

use std::ops::ControlFlow::Break;

use keepsake_model::{Result, json};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rules::LineFingerprints;
use super::transcript::{RecordPosition, Transcript};
use crate::core::context::Context;
use crate::memory::checkpoints::GetCheckpoint;
use crate::memory::working_state::cursor_name;

/// A record from which reading can go on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ResumePoint {
    pub line: u64,
    /// The first record of that line.
    pub record: u64,
    /// Shows that the file still has the same record there.
    pub digest: String,
}

/// What is saved between passes. It holds no text of the transcript.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct TranscriptCursor {
    pub mark: ResumePoint,
    /// A digest of the steps that a model has labelled.
    pub labelled: String,
    pub instructions: LineFingerprints,
    /// What memory supplied, or the user laid down, which a list of lessons only repeats.
    pub known: LineFingerprints,
}

impl TranscriptCursor {
    /// The saved cursor, or a new one if the transcript no longer has the record that it points to.
    pub fn load(context: &Context, name: &str, transcript: &mut Transcript) -> Result<Self> {
        let cursor: Self = match context.run(GetCheckpoint { id: cursor_name(name) }) {
            Ok(saved) => serde_json::from_value(saved.data.into()).unwrap_or_default(),
            Err(error) if error.status() == 404 => Self::default(),
            Err(error) => return Err(error),
        };
        let mut is_same = cursor.mark.line == 0;
        transcript.read(RecordPosition { line: cursor.mark.line, ..RecordPosition::default() }, &mut |_, record| {
            is_same |= digest_of_record(&record) == cursor.mark.digest;
            Ok(Break(()))
        })?;
        Ok(if is_same { cursor } else { Self::default() })
    }
}

pub(super) fn digest(value: &impl Serialize) -> String {
    json::fingerprint(value, 8)
}

/// Tells records apart without reading through their bulk, if they have anything else to go by.
pub(super) fn digest_of_record(record: &Value) -> String {
    if record["uuid"].is_null() && record["timestamp"].is_null() {
        return digest(record);
    }
    digest(&["uuid", "timestamp", "type", "role", "name"].map(|name| &record[name]))
}
