//! Where the last pass over a transcript stopped, so that the next can go on from there, or need not open it.

use std::collections::HashMap;
use std::ops::ControlFlow::Break;

use keepsake_model::{Result, SpaceMark, json};
use keepsake_store::SpaceReader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rules::LineFingerprints;
use super::transcript::{RecordPosition, Transcript};
use crate::core::access::{Need, admit};
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::checkpoints::GetCheckpoint;
use crate::memory::working_state::{CURSOR_PREFIX, cursor_name};

/// Raise it when more is kept of a transcript, so that each is read again from its start.
pub(super) const READING: u32 = 1;

/// A record from which reading can go on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ResumePoint {
    pub line: u64,
    /// The first record of that line.
    pub record: u64,
    /// Shows that the file still has the same record there.
    pub digest: String,
    /// The last turn before it.
    pub turn_id: String,
}

/// What is saved between passes. It holds no text of the transcript.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct TranscriptCursor {
    pub reading: u32,
    /// Of the file as it was when all of it had been read.
    pub stamp: Option<String>,
    pub host: Option<String>,
    /// It is in a space that is named after its folder, and belongs in a project's.
    pub is_stray: bool,
    pub mark: ResumePoint,
    /// A digest of the steps that a model has labelled.
    pub labelled: String,
    /// A model failed on it last time.
    pub has_failed: bool,
    pub instructions: LineFingerprints,
    /// What memory supplied, or the user laid down, which a list of lessons only repeats.
    pub known: LineFingerprints,
}

impl TranscriptCursor {
    /// None if none is saved. It is a new one if the transcript no longer has the record that it points to.
    pub fn load(context: &Context, name: &str, transcript: &Transcript) -> Result<Option<Self>> {
        let cursor: Self = match context.run(GetCheckpoint { id: cursor_name(name) }) {
            Ok(saved) => serde_json::from_value(saved.data.into()).unwrap_or_default(),
            Err(error) if error.status() == 404 => return Ok(None),
            Err(error) => return Err(error),
        };
        if cursor.reading != READING {
            return Ok(Some(Self { reading: cursor.reading, labelled: cursor.labelled, ..Self::default() }));
        }
        let mut is_same = cursor.mark.digest.is_empty();
        if !is_same {
            let from = RecordPosition { line: cursor.mark.line, ..RecordPosition::default() };
            transcript.each_json(&from, &mut |position, _| {
                is_same = position.digest == cursor.mark.digest;
                Ok(Break(()))
            })?;
        }
        Ok(Some(if is_same { cursor } else { Self { reading: READING, ..Self::default() } }))
    }
}

pub(super) fn digest(value: &impl Serialize) -> String {
    json::fingerprint(value, 8)
}

/// Lists the transcripts that have been learned into the space, or into any that the caller may write to.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct LearnedSoFar {
    pub everywhere: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct LearnedSpace {
    pub id: String,
    pub name: String,
    /// The folders of the caller's projects that it belongs to.
    pub folders: Vec<String>,
    /// It belongs to no project, and is the caller's alone.
    pub is_loose: bool,
    /// It is loose, and some turn of a transcript has been erased from it.
    pub has_forgotten: bool,
    /// By their cursors' names, those that were forgotten too.
    pub transcripts: HashMap<String, LastPass>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct LastPass {
    pub is_stray: bool,
    pub stamp: Option<String>,
    pub host: Option<String>,
}

impl Perform for LearnedSoFar {
    type Output = Vec<LearnedSpace>;

    fn perform(self, context: &Context) -> Result<Vec<LearnedSpace>> {
        let describe = |reader: &SpaceReader| -> Result<LearnedSpace> {
            let space = reader.space();
            let marks = reader.marks(&context.principal)?;
            let is_loose = marks.iter().all(|mark| matches!(mark, SpaceMark::Name(_)) || mark.is_descent())
                && space.owner_id == context.principal
                && !reader.is_shared()?;
            let forgotten = reader.forgotten_under(CURSOR_PREFIX)?.into_iter().map(|name| (name, LastPass::default()));
            Ok(LearnedSpace {
                id: space.id.clone(),
                name: space.name.clone(),
                folders: marks.iter().filter_map(SpaceMark::location).map(|location| location.path.clone()).collect(),
                is_loose,
                has_forgotten: is_loose && !reader.forgotten_under("prompt-")?.is_empty(),
                transcripts: forgotten.chain(reader.checkpoint_data(CURSOR_PREFIX)?).collect(),
            })
        };
        if !self.everywhere {
            return Ok(vec![context.read(describe)?]);
        }
        let transaction = context.engine.store.read()?;
        let spaces = transaction.spaces(&context.principal)?.into_iter();
        let open = spaces.filter(|space| admit(context, &transaction, space.clone(), Need::Write).is_ok());
        open.map(|space| describe(&transaction.reader(space))).collect()
    }
}
