//! Storing what was read from a transcript.

use keepsake_model::learning::MemoryOperation;
use keepsake_model::rules::Lookup;
use keepsake_model::{Millis, Proposal, ProposalState, Result, StoredSource, bare_words, check, redact};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::propose::{redact_proposal, submit};
use super::review::{is_already_applied, live_target};
use super::rules::TOOL;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::checkpoints::SaveCheckpoint;
use crate::memory::records::{Neighbour, nearest_notes};
use crate::memory::sources::Capture;
use crate::memory::working_state::{TRANSCRIPT_PREFIX, cursor_name};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    /// The same turn always has the same id, so that it is stored once, and stays forgotten.
    pub id: String,
    /// `user`, `assistant`, or `tool`, whose turns are kept only if a new proposal cites them.
    pub author: String,
    pub text: String,
    pub time: Option<Millis>,
    /// Its place in the transcript.
    #[serde(rename = "ref")]
    pub reference: String,
}

/// Stores the turns and proposals that a client has read from its own transcript. Nothing is stored twice.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["transcript"]))]
pub struct LearnKeep {
    /// The name by which `forget` erases all of it.
    pub transcript: String,
    pub session_id: String,
    /// Up to 1,000.
    #[schemars(length(max = 1000))]
    pub turns: Vec<Turn>,
    /// Up to 1,000. An add whose target exists becomes an update.
    #[schemars(length(max = 1000))]
    pub proposals: Vec<Proposal>,
    /// The kinds to approve without review.
    pub approve: Vec<String>,
    /// Where the client has come to. It is saved as a checkpoint.
    pub cursor: Option<Map<String, Value>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Kept {
    pub space_id: String,
    pub sources: usize,
    /// The ids of the new proposals, by what became of them.
    pub proposed: Vec<String>,
    pub quarantined: Vec<String>,
    pub approved: Vec<String>,
}

impl Kept {
    pub(super) fn merge(&mut self, more: Kept) {
        self.space_id = more.space_id;
        self.sources += more.sources;
        self.proposed.extend(more.proposed);
        self.quarantined.extend(more.quarantined);
        self.approved.extend(more.approved);
    }
}

/// Whether a current note says just what the proposal would add. A failure to look only means one more to review.
fn is_in_memory(context: &Context, proposal: &Proposal) -> bool {
    let [change] = &proposal.changes[..] else { return false };
    if change.target_id.is_some() {
        return false;
    }
    let Some(content) = &change.content else { return false };
    let opening = |text: &str| bare_words(&check::preview(text, 200));
    let says_it = |note: &Neighbour| {
        note.has_like_content && opening(&note.record.statement().content.text()) == opening(content)
    };
    nearest_notes(context, content, content).is_ok_and(|notes| notes.iter().any(says_it))
}

impl Perform for LearnKeep {
    type Output = Kept;

    fn perform(mut self, context: &Context) -> Result<Kept> {
        check::text("transcript", &self.transcript, 4000)?;
        check::count("turns", &self.turns, 0..=1000)?;
        check::count("proposals", &self.proposals, 0..=1000)?;
        let mut drafts = std::mem::take(&mut self.proposals);
        for draft in &mut drafts {
            redact_proposal(draft);
        }
        let is_known = |draft: &Proposal| context.read(|reader| reader.knows_proposal(draft)).unwrap_or(false);
        drafts.retain(|draft| !is_known(draft) && !is_in_memory(context, draft));
        let kept = context.write(|writer| {
            let mut kept = Kept { space_id: writer.space().id.clone(), ..Kept::default() };
            for turn in self.turns.iter().filter(|turn| turn.author != TOOL) {
                kept.sources += usize::from(self.store(context, writer, turn)?);
            }
            for draft in drafts {
                self.propose(context, writer, draft, &mut kept)?;
            }
            self.save_cursor(writer)?;
            Ok(kept)
        })?;
        context.engine.indexes.flush_if_behind(&kept.space_id);
        Ok(kept)
    }
}

impl LearnKeep {
    /// False if it is there already, or was forgotten.
    fn store(&self, context: &Context, writer: &mut SpaceWriter, turn: &Turn) -> Result<bool> {
        let id = &turn.id;
        if writer.source_state(id)?.is_some() || writer.was_forgotten(id)? || writer.record(id)?.is_some() {
            return Ok(false);
        }
        let path = format!("{TRANSCRIPT_PREFIX}{}", self.transcript);
        let file = match writer.file(&path)? {
            Some(file) => file.key,
            None => writer.put_file(&path, &path, None)?,
        };
        let capture = Capture {
            content: redact::redacted(&turn.text).into(),
            session_id: Some(self.session_id.clone()),
            author: Some(turn.author.clone()),
            time: turn.time,
            reference: Some(turn.reference.clone()),
            metadata: None,
        };
        let source = StoredSource { id: id.clone(), file: Some(file), ..capture.into_source(context)? };
        source.check()?;
        writer.capture(&source)?;
        Ok(true)
    }

    fn propose(&self, context: &Context, writer: &mut SpaceWriter, mut draft: Proposal, kept: &mut Kept) -> Result<()> {
        for change in &mut draft.changes {
            let target = live_target(writer, change)?;
            if target.as_ref().is_some_and(|target| is_already_applied(change, target)) {
                return Ok(());
            }
            change.target_version = target.map(|record| record.current.version);
            change.operation =
                if change.target_version.is_some() { MemoryOperation::Update } else { MemoryOperation::Add };
        }
        let mut cites_forgotten = false;
        for citation in &draft.citations {
            cites_forgotten |= writer.was_forgotten(&citation.source_id)?;
        }
        if cites_forgotten || writer.knows_proposal(&draft)? {
            return Ok(());
        }
        for turn in self.turns.iter().filter(|turn| draft.citations.iter().any(|one| one.source_id == turn.id)) {
            kept.sources += usize::from(self.store(context, writer, turn)?);
        }
        let Some(proposal) = submit(context, writer, draft, &self.approve)? else { return Ok(()) };
        match proposal.state {
            ProposalState::Approved => kept.approved.push(proposal.id),
            ProposalState::Quarantined => kept.quarantined.push(proposal.id),
            _ => kept.proposed.push(proposal.id),
        }
        Ok(())
    }

    fn save_cursor(&self, writer: &mut SpaceWriter) -> Result<()> {
        let name = cursor_name(&self.transcript);
        let saved = writer.checkpoint(&name)?;
        if let Some(cursor) = &self.cursor
            && saved.as_ref().is_none_or(|saved| saved.data != *cursor)
        {
            SaveCheckpoint::of(name, saved.map_or(0, |saved| saved.version), cursor).save(writer)?;
        }
        Ok(())
    }
}
