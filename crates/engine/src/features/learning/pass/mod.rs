//! One pass over one transcript: its records in, batches of turns, actions and proposals out.

mod calls;
mod distil;
mod procedure;

use std::collections::VecDeque;

use keepsake_model::learning::{FamilyMap, phases_by_rule, steps_of};
use keepsake_model::{Citation, Code, Error, Millis, Proposal, ProposedChange, Result, Session, check, json, redact};
use serde_json::Value;

use super::cursor::{READING, ResumePoint, TranscriptCursor, digest};
use super::distil::{Suggestion, Words, is_own_prompt};
use super::placing::Placement;
use super::propose::INJECTED;
use super::rules::{self, CORRECTION_REASON, TOOL};
use super::transcript::{Header, ParsedRecord, RecordPosition, Transcript, TranscriptEntry, Voice};
use super::{Labeller, LearnKeep, LearnedTranscript, Turn};
use crate::core::context::Context;
use crate::core::distiller::Distiller;
use crate::core::place::{CallerFiles, Worktree};
use calls::PendingCall;

/// A batch fits an HTTP body, and holds the write lock only briefly.
const BATCH_BYTES: usize = 512 << 10;
const BATCH_ITEMS: usize = 400;
const TURN_BYTES: usize = 128 << 10;
/// A call that has had no outcome for this many records never will.
const LONGEST_WAIT: u64 = 500;
const MOST_STEPS: usize = 2000;

/// The record that a turn or a tool call came from.
#[derive(Clone)]
struct RecordOrigin {
    record: u64,
    /// Where to resume so as to read it again, which may be well before it.
    mark: ResumePoint,
    /// The same whenever, and under whatever name, the record is read.
    identity: String,
    reference: String,
    /// Its own, or else that of the last record that has one.
    time: Option<Millis>,
    is_timed: bool,
    voice: Voice,
}

pub(super) struct PassResult {
    pub report: LearnedTranscript,
    /// Given beside the report, because all else is stored even if a model fails.
    pub model_error: Option<Error>,
    /// The model has failed on this transcript before, so the fault may be the transcript's.
    pub had_failed: bool,
    /// A failure was mended, so there may be a fix to propose.
    pub has_remedy: bool,
}

/// What a pass is for, beside storing the conversation and what the rules find in it.
#[derive(Clone, Copy, Default)]
pub(super) struct Extras<'a> {
    pub labeller: Option<&'a Labeller>,
    pub distiller: Option<&'a Distiller>,
    pub suggestions: &'a [Suggestion],
    /// The caller chose this very transcript.
    pub is_named: bool,
    /// Store no more than the suggestions and the turns that they quote. With none, count what a model would be sent.
    pub only_reads: bool,
}

impl Extras<'_> {
    pub fn needs_words(&self) -> bool {
        self.distiller.is_some() || !self.suggestions.is_empty() || self.only_reads
    }
}

pub(super) struct LearningPass<'a> {
    context: &'a Context<'a>,
    /// The transcript's name in citations.
    name: String,
    placement: &'a Placement,
    extras: Extras<'a>,
    /// Gathered only where they are needed.
    words: Option<Words>,
    session: Session,
    is_helpers: bool,
    /// For a transcript whose records have no times.
    modified_at: Millis,
    /// Of the latest record that has one.
    time: Option<Millis>,
    /// Of the first and the last record that say anything.
    span: Option<(Millis, Millis)>,
    turn_id: String,
    batch: LearnKeep,
    batch_bytes: usize,
    cursor: TranscriptCursor,
    latest: ResumePoint,
    pending: VecDeque<PendingCall>,
    has_remedy: bool,
    families: FamilyMap,
    events: Vec<Value>,
    pub labels: Option<Value>,
    report: LearnedTranscript,
}

impl<'a> LearningPass<'a> {
    /// Every batch is a copy of `template`.
    pub fn new(
        context: &'a Context,
        template: LearnKeep,
        transcript: &Transcript,
        header: &Header,
        placement: &'a Placement,
        cursor: TranscriptCursor,
        extras: Extras<'a>,
    ) -> Self {
        let session = Session {
            host: header.host(),
            title: header.reader.title(transcript, &template.session_id).filter(|_| !header.is_helpers),
            learned_from: Some(header.reader.format().to_owned()),
            ..Session::default()
        };
        let forked_from = header.about.forked_from.iter().take(100).map(|id| check::preview(id, 60)).collect();
        Self {
            context,
            name: check::preview(header.reader.cited_name(&template.transcript), 200),
            report: LearnedTranscript {
                transcript: template.transcript.clone(),
                host: header.host(),
                ..Default::default()
            },
            placement,
            extras,
            words: (extras.needs_words() && !header.is_helpers).then(Words::default),
            session,
            is_helpers: header.is_helpers,
            modified_at: transcript.modified.unwrap_or_else(|| context.engine.now()),
            time: None,
            span: None,
            turn_id: cursor.mark.turn_id.clone(),
            batch: LearnKeep { forked_from, ..template },
            batch_bytes: 0,
            latest: cursor.mark.clone(),
            cursor: TranscriptCursor { reading: READING, stamp: None, host: header.host(), ..cursor },
            pending: VecDeque::new(),
            has_remedy: false,
            families: rules::coding_families(),
            events: Vec::new(),
            labels: None,
        }
    }

    pub fn read(&mut self, position: RecordPosition, record: ParsedRecord) -> Result<()> {
        let ParsedRecord { entries, id, time, about, voice, needs_earlier, is_unreadable } = record;
        if position.line != self.latest.line && position.record > 0 && !needs_earlier {
            let RecordPosition { line, record, digest, .. } = position.clone();
            self.latest = ResumePoint { line, record, digest, turn_id: self.turn_id.clone() };
        }
        self.pending.retain(|call| position.line == 0 || call.at.record + LONGEST_WAIT > position.record);
        if is_unreadable && position.line > 0 && self.report.warnings.len() < 5 {
            self.report.warnings.push(format!("line {} is not JSON, or is too long, and was skipped", position.line));
        }
        self.report.skipped_records += usize::from(entries.is_none() && position.record > 0);
        let entries = entries.unwrap_or_default();
        self.time = time.or(self.time);
        if let Some(time) = self.time.filter(|_| !entries.is_empty()) {
            self.span = Some(self.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
        }
        if voice != Voice::Helper && !self.is_helpers {
            self.session.title = about.title.or(self.session.title.take());
            self.session.branch = about.branch.or(self.session.branch.take());
        }
        let at = RecordOrigin {
            record: position.record,
            mark: self.latest.clone(),
            identity: id.unwrap_or_else(|| format!("{} {}", self.batch.session_id, position.record)),
            reference: match position.line {
                0 => format!("{}#{}", self.name, position.record),
                line => format!("{}:{line}", self.name),
            },
            time: self.time,
            is_timed: time.is_some(),
            voice,
        };
        for entry in entries {
            if self.turn_id.is_empty() && matches!(&entry, TranscriptEntry::User(words) if is_own_prompt(words)) {
                return Err(Error::new(
                    Code::InvalidFile,
                    "Keepsake itself started this conversation, to distil another",
                )
                .with_next("Leave it out."));
            }
            self.read_entry(&at, entry);
            if self.is_fuller_than(150) {
                self.commit()?;
            }
        }
        // The store judges a request by the reply that follows it.
        if self.is_fuller_than(100) && self.batch.turns.last().is_none_or(|turn| turn.author != "user") {
            self.commit()?;
        }
        Ok(())
    }

    fn is_fuller_than(&self, percent: usize) -> bool {
        let LearnKeep { turns, actions, proposals, .. } = &self.batch;
        self.batch_bytes * 100 >= BATCH_BYTES * percent
            || (turns.len() + actions.len() + proposals.len()) * 100 >= BATCH_ITEMS * percent
    }

    fn read_entry(&mut self, at: &RecordOrigin, entry: TranscriptEntry) {
        if at.voice != Voice::Helper {
            self.session.ending = entry.ending().or(self.session.ending);
        }
        match entry {
            TranscriptEntry::ToolCall { id, name, arguments } => self.read_call(at, id, &name, &arguments),
            TranscriptEntry::ToolResult { id, output, ok } => self.read_result(&id, &output, ok),
            TranscriptEntry::Attempt { name, arguments } => {
                let deeds = rules::deeds_intended(&name, &arguments, |path| self.placement.cited(path));
                self.add_actions(at, "", &self.turn_id.clone(), deeds);
            }
            _ if at.voice == Voice::Helper => {}
            TranscriptEntry::Ended(_) => {}
            TranscriptEntry::Plan { recorded, plan } => {
                // Its id is that of the record, so that it is known whoever it was taken to be by.
                let turn = self.turn(at, "user", recorded);
                let text = redact::redacted(&plan);
                self.push_turn(Turn {
                    author: "assistant".into(),
                    text: text[..text.floor_char_boundary(TURN_BYTES)].into(),
                    ..turn
                });
            }
            TranscriptEntry::User(words) => {
                let turn = self.add_turn(at, "user", words);
                for rule in rules::corrections(&turn.text).into_iter().take(20) {
                    self.cursor.known.note(rule);
                    self.propose("correction", CORRECTION_REASON, rule.into(), &turn, rule);
                }
            }
            TranscriptEntry::Assistant(words) => {
                let turn = self.add_turn(at, "assistant", words);
                for (quote, lesson) in rules::lessons(&turn.text).into_iter().take(50) {
                    if self.cursor.instructions.is_repeated_by(&lesson) || !self.cursor.known.is_repeated_by(&lesson) {
                        self.propose("learning", "The assistant listed it as learned.", lesson, &turn, quote);
                    }
                }
            }
            TranscriptEntry::Recalled(text) => self.note_recalled(&text),
            TranscriptEntry::Labels(labels) => self.labels = self.labels.take().or(Some(labels)),
        }
    }

    fn note_recalled(&mut self, text: &str) {
        for line in text.replace("\\n", "\n").split(['\n', '"']).take(200) {
            self.cursor.known.note(line);
        }
    }

    fn add_turn(&mut self, at: &RecordOrigin, author: &str, text: String) -> Turn {
        let turn = self.turn(at, author, text);
        self.push_turn(turn.clone());
        turn
    }

    fn push_turn(&mut self, turn: Turn) {
        if turn.author != TOOL {
            self.turn_id.clone_from(&turn.id);
            if let Some(words) = &mut self.words {
                words.turns.push(turn.clone());
            }
        }
        self.batch_bytes += json::size(&turn);
        self.batch.turns.push(turn);
    }

    fn turn(&mut self, at: &RecordOrigin, author: &str, mut text: String) -> Turn {
        self.report.redacted += redact::redact(&mut text);
        text.truncate(text.floor_char_boundary(TURN_BYTES));
        let prefix = if author == "user" { "prompt" } else { author };
        Turn {
            id: format!("{prefix}-{}", digest(&(&at.identity, &text))),
            author: author.into(),
            text,
            time: at.time,
            reference: at.reference.clone(),
            may_be_copy: at.voice == Voice::MaybeCopied,
        }
    }

    /// For what no one record says.
    fn whole(&self) -> RecordOrigin {
        RecordOrigin {
            record: 0,
            mark: ResumePoint::default(),
            identity: self.batch.session_id.clone(),
            reference: self.name.clone(),
            time: None,
            is_timed: false,
            voice: Voice::Own,
        }
    }

    fn propose(&mut self, kind: &str, reason: &str, content: String, turn: &Turn, quote: &str) {
        let is_injected = turn.author != "user" && self.cursor.instructions.is_repeated_by(&content);
        let file_pins =
            Worktree::of(self.context).map(|tree| tree.pin_mentions(&content, &content)).unwrap_or_default();
        let proposal = Proposal {
            kind: kind.into(),
            reason: reason.into(),
            changes: vec![ProposedChange { content: Some(content), file_pins, ..Default::default() }],
            citations: vec![Citation { source_id: turn.id.clone(), quote: quote.to_owned(), reference: None }],
            quarantine_reasons: if is_injected { vec![INJECTED.into()] } else { Vec::new() },
            ..Proposal::default()
        };
        self.batch_bytes += json::size(&proposal);
        self.batch.proposals.push(proposal);
    }

    fn session_so_far(&self) -> Session {
        let (started_at, seen_at) =
            self.span.or(self.time.map(|time| (time, time))).unwrap_or((self.modified_at, self.modified_at));
        Session { started_at, seen_at, ..self.session.clone() }
    }

    fn commit(&mut self) -> Result<()> {
        self.look_for_remedies();
        self.cursor.mark = self.pending.front().map_or(&self.latest, |call| &call.at.mark).clone();
        let turns = std::mem::take(&mut self.batch.turns);
        let proposals = std::mem::take(&mut self.batch.proposals);
        let actions = std::mem::take(&mut self.batch.actions);
        self.batch_bytes = 0;
        if self.extras.only_reads {
            return Ok(());
        }
        let session = Some(self.session_so_far());
        let saves_cursor = self.batch.cursor.is_some();
        let cursor = if saves_cursor { json::value(&self.cursor).as_object().cloned() } else { None };
        let batch = LearnKeep { turns, actions, session, proposals, cursor, ..self.batch.clone() };
        self.report.kept.merge(self.context.unkeyed().run(batch)?);
        Ok(())
    }

    /// `stamp` is given if all of the transcript was read.
    pub fn finish(mut self, stamp: Option<String>) -> Result<PassResult> {
        let Extras { labeller, distiller, suggestions, is_named, only_reads } = self.extras;
        let steps = steps_of(&self.events, Some(&self.families));
        self.report.phases = phases_by_rule(&steps);
        let mut model_error = if only_reads { None } else { self.label(labeller, &steps).err() };
        if let Some(words) = self.words.take() {
            self.commit()?;
            if !suggestions.is_empty() {
                self.check_suggested(&words, suggestions)?;
            } else if !self.report.kept.is_other_copy {
                let failure = self.distil(&words, distiller.filter(|_| !only_reads), is_named).err();
                model_error = failure.or(model_error);
            }
        }
        let is_going_on = self.report.distilled.as_ref().is_some_and(|distilled| distilled.is_going_on);
        self.cursor.stamp = stamp.filter(|_| model_error.is_none() && !is_going_on);
        let had_failed = self.cursor.has_failed;
        if distiller.is_some() || labeller.is_some() {
            self.cursor.has_failed = model_error.is_some();
        }
        self.commit()?;
        Ok(PassResult { report: self.report, had_failed, model_error, has_remedy: self.has_remedy })
    }
}
