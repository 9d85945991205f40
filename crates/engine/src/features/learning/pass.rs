//! One pass over one transcript: its records in, batches of turns and proposals out.

use std::collections::VecDeque;

use keepsake_model::learning::{FamilyMap, TrajectoryStep, parse_trajectory_analysis, phases_by_rule, steps_of};
use keepsake_model::{Citation, Error, Millis, Proposal, ProposedChange, Result, check, json, redact};
use serde_json::{Value, json};

use super::cursor::{ResumePoint, TranscriptCursor, digest, digest_of_record};
use super::propose::INJECTED;
use super::rules::{self, Fix, FixDetector, TOOL, ToolAction};
use super::transcript::{ParsedRecord, RecordPosition, TranscriptEntry};
use super::{Labeller, LearnKeep, LearnedTranscript, Turn};
use crate::core::context::Context;
use crate::core::place::{CallerFiles, Worktree};

/// A batch fits an HTTP body, and holds the write lock only briefly.
const BATCH_BYTES: usize = 512 << 10;
const BATCH_ITEMS: usize = 400;
const TURN_BYTES: usize = 128 << 10;
const MOST_PENDING: usize = 64;
/// A call that has had no outcome for this many records never will.
const LONGEST_WAIT: u64 = 500;
const MOST_STEPS: usize = 2000;

/// The record that a turn or a tool call came from.
#[derive(Clone)]
struct RecordOrigin {
    mark: ResumePoint,
    /// The same whenever, and under whatever name, the record is read.
    identity: String,
    reference: String,
    time: Option<Millis>,
}

/// A tool call that has had no result yet.
struct PendingCall {
    id: String,
    at: RecordOrigin,
    action: ToolAction,
    /// Its index among the transcript's calls.
    step: usize,
}

pub(super) struct PassResult {
    pub report: LearnedTranscript,
    /// Given beside the report, because all else is stored even if labelling fails.
    pub label_error: Option<Error>,
}

pub(super) struct LearningPass<'a> {
    context: &'a Context<'a>,
    /// The transcript's name in citations.
    name: String,
    folder: String,
    batch: LearnKeep,
    batch_bytes: usize,
    cursor: TranscriptCursor,
    latest: ResumePoint,
    pending: VecDeque<PendingCall>,
    fixes: FixDetector<RecordOrigin>,
    families: FamilyMap,
    events: Vec<Value>,
    pub labels: Option<Value>,
    report: LearnedTranscript,
}

impl<'a> LearningPass<'a> {
    /// Every batch is a copy of `template`.
    pub fn new(context: &'a Context, template: LearnKeep, folder: Option<String>, cursor: TranscriptCursor) -> Self {
        Self {
            context,
            name: check::preview(template.transcript.rsplit(['/', '\\']).next().unwrap_or_default(), 200),
            report: LearnedTranscript { transcript: template.transcript.clone(), ..Default::default() },
            folder: folder.unwrap_or_default(),
            batch: template,
            batch_bytes: 0,
            latest: cursor.mark.clone(),
            cursor,
            pending: VecDeque::new(),
            fixes: FixDetector::default(),
            families: rules::coding_families(),
            events: Vec::new(),
            labels: None,
        }
    }

    pub fn read(&mut self, position: RecordPosition, record: Value) -> Result<()> {
        if position.line != self.latest.line {
            self.latest =
                ResumePoint { line: position.line, record: position.record, digest: digest_of_record(&record) };
        }
        self.pending.retain(|call| position.line == 0 || call.at.mark.record + LONGEST_WAIT > position.record);
        if record.is_null() && self.report.warnings.len() < 5 {
            self.report.warnings.push(format!("line {} is not JSON, or is too long, and was skipped", position.line));
        }
        let ParsedRecord { entries, id, time, .. } = ParsedRecord::of(record);
        self.report.skipped_records += usize::from(entries.is_none());
        let at = RecordOrigin {
            mark: self.latest.clone(),
            identity: id.unwrap_or_else(|| format!("{} {}", self.batch.session_id, position.record)),
            reference: match position.line {
                0 => format!("{}#{}", self.name, position.record),
                line => format!("{}:{line}", self.name),
            },
            time,
        };
        for entry in entries.unwrap_or_default() {
            self.read_entry(&at, entry);
        }
        let is_full =
            self.batch_bytes >= BATCH_BYTES || self.batch.turns.len() + self.batch.proposals.len() >= BATCH_ITEMS;
        if is_full {
            self.commit()?;
        }
        Ok(())
    }

    fn read_entry(&mut self, at: &RecordOrigin, entry: TranscriptEntry) {
        match entry {
            TranscriptEntry::User(words) => {
                let turn = self.add_turn(at, "user", words);
                for rule in rules::corrections(&turn.text).into_iter().take(20) {
                    self.cursor.known.note(rule);
                    self.propose("correction", "The user laid down a rule.", rule.into(), &[(&turn, rule)], &[]);
                }
            }
            TranscriptEntry::Assistant(words) => {
                let turn = self.add_turn(at, "assistant", words);
                for (quote, lesson) in rules::lessons(&turn.text).into_iter().take(50) {
                    if self.cursor.instructions.is_repeated_by(&lesson) || !self.cursor.known.is_repeated_by(&lesson) {
                        self.propose("learning", "The assistant listed it as learned.", lesson, &[(&turn, quote)], &[]);
                    }
                }
            }
            TranscriptEntry::ToolCall { id, name, arguments } => self.read_call(at, id, &name, &arguments),
            TranscriptEntry::ToolResult { id, output, ok } => self.read_result(&id, &output, ok),
            TranscriptEntry::Recalled(text) => self.note_recalled(&text),
            TranscriptEntry::Labels(labels) => self.labels = self.labels.take().or(Some(labels)),
        }
    }

    fn read_call(&mut self, at: &RecordOrigin, id: String, name: &str, arguments: &Value) {
        if self.pending.len() == MOST_PENDING {
            self.pending.pop_front();
        }
        let action = ToolAction::of(name, arguments);
        self.pending.push_back(PendingCall { id, at: at.clone(), action, step: self.report.steps });
        if self.report.steps < MOST_STEPS {
            let step = TrajectoryStep::of(0, &json!({"name": name, "args": arguments}), &self.families);
            self.events.push(json!({"name": step.tool, "args": step.arguments}));
        }
        self.report.steps += 1;
    }

    fn note_recalled(&mut self, text: &str) {
        for line in text.replace("\\n", "\n").split(['\n', '"']).take(200) {
            self.cursor.known.note(line);
        }
    }

    fn read_result(&mut self, id: &str, output: &str, reported: Option<bool>) {
        let call = self.pending.iter().rposition(|call| call.id == id).and_then(|at| self.pending.remove(at));
        if matches!(call, Some(PendingCall { action: ToolAction::DocumentSearch, .. })) {
            return self.note_recalled(output);
        }
        self.cursor.instructions.note_instructions(output);
        let Some(PendingCall { at, action, step, .. }) = call else { return };
        let ok = rules::succeeded(&action, output, reported);
        if let Some(event) = self.events.get_mut(step) {
            event["ok"] = ok.into();
        }
        let Some(ok) = ok else { return };
        if let Some(Fix { content, evidence, paths }) = self.fixes.observe(at, action, ok, output, &self.folder) {
            let turns: Vec<Turn> = evidence.into_iter().map(|(at, text)| self.add_turn(&at, TOOL, text)).collect();
            let cited: Vec<_> = turns.iter().map(|turn| (turn, turn.text.as_str())).collect();
            self.propose("fix", "A command failed, something changed, and then it passed.", content, &cited, &paths);
        }
    }

    fn add_turn(&mut self, at: &RecordOrigin, author: &str, mut text: String) -> Turn {
        self.report.redacted += redact::redact(&mut text);
        text.truncate(text.floor_char_boundary(TURN_BYTES));
        let prefix = if author == "user" { "prompt" } else { author };
        let turn = Turn {
            id: format!("{prefix}-{}", digest(&(&at.identity, &text))),
            author: author.into(),
            text,
            time: at.time,
            reference: at.reference.clone(),
        };
        self.batch_bytes += json::size(&turn);
        self.batch.turns.push(turn.clone());
        turn
    }

    fn propose(&mut self, kind: &str, reason: &str, content: String, cited: &[(&Turn, &str)], paths: &[String]) {
        let is_injected = match kind {
            "correction" => false,
            "fix" => rules::is_injection(&content),
            _ => self.cursor.instructions.is_repeated_by(&content),
        };
        let mentions = if paths.is_empty() { content.clone() } else { paths.join("\n") };
        let file_pins = Worktree::of(self.context).map(|tree| tree.pin_mentions(&mentions)).unwrap_or_default();
        let cite = |(turn, quote): &(&Turn, &str)| Citation {
            source_id: turn.id.clone(),
            quote: (*quote).to_owned(),
            reference: None,
        };
        let proposal = Proposal {
            kind: kind.into(),
            reason: reason.into(),
            changes: vec![ProposedChange { content: Some(content), file_pins, ..Default::default() }],
            citations: cited.iter().map(cite).collect(),
            quarantine_reasons: if is_injected { vec![INJECTED.into()] } else { Vec::new() },
            ..Proposal::default()
        };
        self.batch_bytes += json::size(&proposal);
        self.batch.proposals.push(proposal);
    }

    fn commit(&mut self) -> Result<()> {
        let needed = self.fixes.earliest().into_iter().chain(self.pending.front().map(|call| &call.at));
        self.cursor.mark = needed.map(|at| &at.mark).min_by_key(|mark| mark.line).unwrap_or(&self.latest).clone();
        let turns = std::mem::take(&mut self.batch.turns);
        let proposals = std::mem::take(&mut self.batch.proposals);
        let saves_cursor = self.batch.cursor.is_some();
        let cursor = if saves_cursor { json::value(&self.cursor).as_object().cloned() } else { None };
        self.batch_bytes = 0;
        let batch = LearnKeep { turns, proposals, cursor, ..self.batch.clone() };
        self.report.kept.merge(self.context.unkeyed().run(batch)?);
        Ok(())
    }

    /// Proposes the run's procedure, if it has labels or a model to give them.
    fn label(&mut self, labeller: Option<&Labeller>, steps: &[TrajectoryStep]) -> Result<()> {
        let labelled = digest(&self.events);
        let needs_model = self.labels.is_none() && !steps.is_empty() && self.cursor.labelled != labelled;
        let labeller = if needs_model { labeller } else { None };
        if labeller.is_none() && self.labels.is_none() {
            return Ok(());
        }
        check::number("the number of steps to label", Some(self.report.steps), 0..=MOST_STEPS, 0)?;
        let labels = match labeller {
            Some(labeller) => labeller.label(steps)?,
            None => self.labels.take().unwrap_or_default(),
        };
        let analysis = parse_trajectory_analysis(&self.events, &labels, Some(&self.families))?;
        let identity = self.batch.session_id.clone();
        let at = RecordOrigin { mark: ResumePoint::default(), identity, reference: self.name.clone(), time: None };
        let turn = self.add_turn(&at, TOOL, steps.iter().map(step_line).collect());
        let mut reason = analysis.activity;
        for warning in analysis.warnings.iter().take(5) {
            reason += "; but ";
            reason += warning;
        }
        self.propose("procedure", &check::preview(&reason, 1000), analysis.grounded_workflow, &[(&turn, "")], &[]);
        let target = format!("procedure:{}", analysis.macro_intent);
        if let Some(proposal) = self.batch.proposals.last_mut()
            && let Some(change) = proposal.changes.first_mut()
        {
            change.target_id = Some(target[..target.floor_char_boundary(128)].into());
        }
        self.report.phases = analysis.phases;
        self.report.warnings.extend(analysis.warnings);
        self.cursor.labelled = labelled;
        Ok(())
    }

    pub fn finish(mut self, labeller: Option<&Labeller>) -> Result<PassResult> {
        let steps = steps_of(&self.events, Some(&self.families));
        self.report.phases = phases_by_rule(&steps);
        let label_error = self.label(labeller, &steps).err();
        self.commit()?;
        Ok(PassResult { report: self.report, label_error })
    }
}

/// A step as one line of the turn that a procedure cites.
fn step_line(step: &TrajectoryStep) -> String {
    let outcome = match step.ok {
        Some(true) => " ok",
        Some(false) => " failed",
        None => "",
    };
    let arguments = check::preview(&json::compact(&step.arguments), 200);
    format!("{} {} {arguments}{outcome}\n", step.ordinal, step.tool)
}
