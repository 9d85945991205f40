//! Storing what was read from a transcript.

use keepsake_model::rules::Lookup;
use keepsake_model::{Action, Millis, Proposal, ProposalState, Result, Session, StoredSource, check, redact};
use keepsake_store::SpaceWriter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::admission::Admission;
use super::distil::note_progress;
use super::drafts::new_drafts;
use super::rules::TOOL;
use super::transcript::PLAIN_FORMAT;
use crate::core::context::Context;
use crate::core::operation::Perform;
use crate::memory::checkpoints::SaveCheckpoint;
use crate::memory::conversations::title_tombstone;
use crate::memory::sources::Capture;
use crate::memory::working_state::{TRANSCRIPT_PREFIX, cursor_name};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    /// The same turn always has the same id, so that it is stored once, and stays forgotten.
    pub id: String,
    /// `user`, `assistant`, or `tool`, whose turns are kept only if a new proposal cites them or an action follows them.
    pub author: String,
    pub text: String,
    pub time: Option<Millis>,
    /// Its place in the transcript.
    #[serde(rename = "ref")]
    pub reference: String,
    /// It is left out if a conversation in `forked_from` says the same.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_copy: bool,
}

/// Stores the turns, actions and proposals that a client has read from its own transcript. Nothing is stored twice.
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
    /// Up to 1,000.
    #[schemars(length(max = 1000))]
    pub actions: Vec<Action>,
    /// Its title, host, branch, times, ending and format. Its other fields are not read.
    pub session: Option<Session>,
    /// The ids of up to 100 conversations that this one is a fork of.
    #[schemars(length(max = 100))]
    pub forked_from: Vec<String>,
    /// The transcript was read by other rules before, so a turn is also known by its place, author and time.
    pub rereads: bool,
    /// Up to 1,000. An add whose target exists becomes an update. One whose `target_version` has passed is left out.
    #[schemars(length(max = 1000))]
    pub proposals: Vec<Proposal>,
    /// The kinds to approve without review.
    pub approve: Vec<String>,
    /// Where the client has come to. It is saved as a checkpoint.
    pub cursor: Option<Map<String, Value>>,
    /// The end of the part that the proposals were distilled from. They are left out if it has been sent before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distilled_to: Option<String>,
    /// Up to 100 waiting proposals that these take the place of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdraws: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Kept {
    pub space_id: String,
    pub sources: usize,
    #[serde(default)]
    pub actions: usize,
    /// Nothing was stored, because the conversation was learned from a transcript of another format.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_other_copy: bool,
    /// The ids of the new proposals, by what became of them.
    pub proposed: Vec<String>,
    pub quarantined: Vec<String>,
    pub approved: Vec<String>,
    /// Those that were waiting, and that the rules would not make now, or that a later suggestion has replaced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<String>,
}

impl Kept {
    pub(super) fn merge(&mut self, more: Kept) {
        self.space_id = more.space_id;
        self.sources += more.sources;
        self.actions += more.actions;
        self.is_other_copy |= more.is_other_copy;
        self.proposed.extend(more.proposed);
        self.quarantined.extend(more.quarantined);
        self.approved.extend(more.approved);
        self.withdrawn.extend(more.withdrawn);
    }

    pub(super) fn note(&mut self, stored: Option<Proposal>) {
        let Some(Proposal { id, state, .. }) = stored else { return };
        match state {
            ProposalState::Approved => self.approved.push(id),
            ProposalState::Quarantined => self.quarantined.push(id),
            _ => self.proposed.push(id),
        }
    }
}

impl Perform for LearnKeep {
    type Output = Kept;

    fn perform(mut self, context: &Context) -> Result<Kept> {
        check::text("transcript", &self.transcript, 4000)?;
        check::count("turns", &self.turns, 0..=1000)?;
        check::count("actions", &self.actions, 0..=1000)?;
        check::count("proposals", &self.proposals, 0..=1000)?;
        check::ids("forked_from", &self.forked_from, 100)?;
        check::ids("withdraws", &self.withdraws, 100)?;
        check::optional_text("distilled_to", &self.distilled_to, check::ID_BYTES)?;
        let mut drafts = new_drafts(context, std::mem::take(&mut self.proposals));
        let mut replaced = std::mem::take(&mut self.withdraws);
        let kept = context.write(|writer| {
            let mut kept = Kept { space_id: writer.space().id.clone(), ..Kept::default() };
            let known = writer.session(&context.principal, &self.session_id)?;
            kept.is_other_copy = self.is_other_copy_of(known.as_ref());
            if !kept.is_other_copy {
                let withheld = self.store_conversation(context, writer, &mut kept)?;
                if let Some(mark) = &self.distilled_to
                    && !note_progress(writer, &self.session_id, mark)?
                {
                    drafts.clear();
                    replaced.clear();
                }
                for id in &replaced {
                    kept.withdrawn.extend(writer.withdraw_proposal(id)?.then(|| id.clone()));
                }
                for draft in drafts {
                    if !draft.citations.iter().any(|citation| withheld.contains(&citation.source_id.as_str())) {
                        self.propose(context, writer, draft, &mut kept)?;
                    }
                }
                self.save_session(writer, known)?;
            }
            self.save_cursor(writer)?;
            Ok(kept)
        })?;
        context.engine.indexes.flush_if_behind(&kept.space_id);
        Ok(kept)
    }
}

impl LearnKeep {
    fn format(&self) -> &str {
        self.session.as_ref().and_then(|session| session.learned_from.as_deref()).unwrap_or(PLAIN_FORMAT)
    }

    pub(super) fn is_of_host(&self) -> bool {
        self.format() != PLAIN_FORMAT
    }

    /// Two hosts' formats give one turn two ids. Plain messages may be named alike by chance, so they are never refused.
    fn is_other_copy_of(&self, known: Option<&Session>) -> bool {
        let earlier = known.and_then(|session| session.learned_from.as_deref());
        earlier.is_some_and(|earlier| earlier != self.format() && ![earlier, self.format()].contains(&PLAIN_FORMAT))
    }

    /// Returns the ids of the turns that the space does not hold afterwards.
    fn store_conversation(&self, context: &Context, writer: &mut SpaceWriter, kept: &mut Kept) -> Result<Vec<&str>> {
        let tombstone = title_tombstone(&self.session_id);
        let mut is_erased_from = writer.was_forgotten(&tombstone)?;
        let mut withheld = Vec::new();
        let mut renamed = Vec::new();
        for (turn, admission) in self.admissions(writer, is_erased_from)? {
            match admission {
                Admission::New => kept.sources += usize::from(self.store(context, writer, turn)?),
                Admission::Stored => {}
                Admission::StoredOtherwise => renamed.push(turn.id.as_str()),
                Admission::Copied => withheld.push(turn.id.as_str()),
                Admission::Forgotten => {
                    is_erased_from = true;
                    writer.know_forgotten(&turn.id, 1)?;
                    writer.know_forgotten(&tombstone, 1)?;
                    withheld.push(turn.id.as_str());
                }
            }
        }
        let is_followed = |turn: &&Turn| self.actions.iter().any(|action| action.turn_id == turn.id);
        for turn in self.turns.iter().filter(|turn| turn.author == TOOL && !is_erased_from).filter(is_followed) {
            kept.sources += usize::from(self.store(context, writer, turn)?);
        }
        for mut action in self.actions.iter().cloned() {
            // Placed by its time, it might be one that was erased with another turn.
            if (action.turn_id.is_empty() || renamed.contains(&action.turn_id.as_str())) && !is_erased_from {
                action.turn_id = self.turn_before(writer, action.time)?.unwrap_or_default();
            }
            action.deed.redact();
            kept.actions += usize::from(writer.add_action(&action)?);
        }
        Ok([withheld, renamed].concat())
    }

    /// Or else the conversation's first.
    fn turn_before(&self, writer: &SpaceWriter, time: Option<Millis>) -> Result<Option<String>> {
        match writer.last_turn_before(&self.session_id, time.unwrap_or(Millis::MAX).saturating_add(1))? {
            Some((id, _)) => Ok(Some(id)),
            None => Ok(writer.turns_of(&self.session_id, 1)?.pop().map(|turn| turn.id)),
        }
    }

    fn save_session(&self, writer: &SpaceWriter, known: Option<Session>) -> Result<()> {
        if !writer.has_turns(&self.session_id)? {
            return Ok(());
        }
        let times = || self.turns.iter().filter_map(|turn| turn.time);
        let now = writer.stamp().at;
        let by_turns =
            || Session { seen_at: times().max().unwrap_or(now), ..Session::new("", times().min().unwrap_or(now)) };
        let mut told = self.session.clone().filter(|session| session.seen_at != 0).unwrap_or_else(by_turns);
        told.learned_from = Some(self.format().to_owned());
        for text in [&mut told.title, &mut told.branch] {
            *text =
                text.take().map(|text| check::preview(&redact::redacted(&text), 200)).filter(|text| !text.is_empty());
        }
        if writer.was_forgotten(&title_tombstone(&self.session_id))? {
            told.title = None;
        }
        let mut session = known.clone().unwrap_or_else(|| Session::new(&self.session_id, told.started_at));
        session.absorb(&told);
        // A hook has seen the conversation later than its last record, but knows only its first request.
        session.title = told.title.or(session.title);
        if known.as_ref() == Some(&session) { Ok(()) } else { writer.put_session(&session) }
    }

    /// False if it is there already, or was forgotten.
    pub(super) fn store(&self, context: &Context, writer: &mut SpaceWriter, turn: &Turn) -> Result<bool> {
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
