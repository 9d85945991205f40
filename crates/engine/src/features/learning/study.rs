//! One pass over one transcript: its records in, batches of turns and proposals out.

use std::collections::VecDeque;

use keepsake_model::learning::{FamilyMap, TrajectoryStep, parse_trajectory_analysis, phases_by_rule};
use keepsake_model::{Citation, Millis, Proposal, ProposedChange, Result, check, json, redact};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::propose::INJECTED;
use super::rules::{self, Action, Echoes, Fix, Fixes, TOOL};
use super::transcript::{Entry, Place, Reading};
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

/// A record from which reading can go on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub line: u64,
    /// The first record of that line.
    pub record: u64,
    /// Shows that the file still has the same record there.
    pub digest: String,
}

/// What is saved between passes. It holds no text of the transcript.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cursor {
    pub mark: Mark,
    /// A digest of the steps that a model has labelled.
    labelled: String,
    instructions: Echoes,
    /// What memory supplied, or the user laid down, which a list of lessons only repeats.
    known: Echoes,
}

#[derive(Clone)]
struct At {
    mark: Mark,
    /// The same whenever, and under whatever name, the record is read.
    identity: String,
    reference: String,
    time: Option<Millis>,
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

pub(super) struct Study<'a> {
    context: &'a Context<'a>,
    /// The transcript's name in citations.
    name: String,
    folder: String,
    batch: LearnKeep,
    batch_bytes: usize,
    cursor: Cursor,
    latest: Mark,
    pending: VecDeque<(String, At, Action, usize)>,
    fixes: Fixes<At>,
    families: FamilyMap,
    events: Vec<Value>,
    pub labels: Option<Value>,
    report: LearnedTranscript,
}

impl<'a> Study<'a> {
    /// Every batch is a copy of `blank`.
    pub fn new(context: &'a Context, blank: LearnKeep, folder: Option<String>, cursor: Cursor) -> Self {
        Self {
            context,
            name: check::preview(blank.transcript.rsplit(['/', '\\']).next().unwrap_or_default(), 200),
            report: LearnedTranscript { transcript: blank.transcript.clone(), ..Default::default() },
            folder: folder.unwrap_or_default(),
            batch: blank,
            batch_bytes: 0,
            latest: cursor.mark.clone(),
            cursor,
            pending: VecDeque::new(),
            fixes: Fixes::default(),
            families: rules::coding_families(),
            events: Vec::new(),
            labels: None,
        }
    }

    pub fn read(&mut self, place: Place, record: Value) -> Result<()> {
        if place.line != self.latest.line {
            self.latest = Mark { line: place.line, record: place.record, digest: digest_of_record(&record) };
        }
        self.pending.retain(|(_, at, ..)| place.line == 0 || at.mark.record + LONGEST_WAIT > place.record);
        if record.is_null() && self.report.warnings.len() < 5 {
            self.report.warnings.push(format!("line {} is not JSON, or is too long, and was skipped", place.line));
        }
        let Reading { entries, id, time, .. } = Reading::of(record);
        self.report.skipped_records += usize::from(entries.is_none());
        let at = At {
            mark: self.latest.clone(),
            identity: id.unwrap_or_else(|| format!("{} {}", self.batch.session_id, place.record)),
            reference: match place.line {
                0 => format!("{}#{}", self.name, place.record),
                line => format!("{}:{line}", self.name),
            },
            time,
        };
        entries.into_iter().flatten().for_each(|entry| self.take(&at, entry));
        let is_full =
            self.batch_bytes >= BATCH_BYTES || self.batch.turns.len() + self.batch.proposals.len() >= BATCH_ITEMS;
        if is_full { self.commit() } else { Ok(()) }
    }

    fn take(&mut self, at: &At, entry: Entry) {
        match entry {
            Entry::User(words) => {
                let turn = self.turn(at, "user", words);
                for rule in rules::corrections(&turn.text).into_iter().take(20) {
                    self.cursor.known.note(rule);
                    self.propose("correction", "The user laid down a rule.", rule.into(), &[(&turn, rule)], &[]);
                }
            }
            Entry::Assistant(words) => {
                let turn = self.turn(at, "assistant", words);
                for (quote, lesson) in rules::lessons(&turn.text).into_iter().take(50) {
                    if self.cursor.instructions.repeat(&lesson) || !self.cursor.known.repeat(&lesson) {
                        self.propose("learning", "The assistant listed it as learned.", lesson, &[(&turn, quote)], &[]);
                    }
                }
            }
            Entry::Call { id, name, arguments } => {
                self.pending.drain(..(self.pending.len() + 1).saturating_sub(MOST_PENDING));
                self.pending.push_back((id, at.clone(), Action::of(&name, &arguments), self.report.steps));
                if self.report.steps < MOST_STEPS {
                    let step = TrajectoryStep::of(0, &json!({"name": name, "args": arguments}), &self.families);
                    self.events.push(json!({"name": step.tool, "args": step.arguments}));
                }
                self.report.steps += 1;
            }
            Entry::Outcome { id, output, ok } => self.outcome(&id, &output, ok),
            Entry::Recalled(text) => self.note_recalled(&text),
            Entry::Labels(labels) => self.labels = self.labels.take().or(Some(labels)),
        }
    }

    fn note_recalled(&mut self, text: &str) {
        text.replace("\\n", "\n").split(['\n', '"']).take(200).for_each(|line| self.cursor.known.note(line));
    }

    fn outcome(&mut self, id: &str, output: &str, said: Option<bool>) {
        let call = self.pending.iter().rposition(|(own, ..)| own == id).and_then(|at| self.pending.remove(at));
        if matches!(call, Some((_, _, Action::Recall, _))) {
            return self.note_recalled(output);
        }
        self.cursor.instructions.note_instructions(output);
        let Some((_, at, action, step)) = call else { return };
        let ok = rules::succeeded(&action, output, said);
        self.events.get_mut(step).into_iter().for_each(|event| event["ok"] = ok.into());
        if let Some(Fix { content, evidence, paths }) =
            ok.and_then(|ok| self.fixes.observe(at, action, ok, output, &self.folder))
        {
            let turns: Vec<Turn> = evidence.into_iter().map(|(at, text)| self.turn(&at, TOOL, text)).collect();
            let cited: Vec<_> = turns.iter().map(|turn| (turn, turn.text.as_str())).collect();
            self.propose("fix", "A command failed, something changed, and then it passed.", content, &cited, &paths);
        }
    }

    fn turn(&mut self, at: &At, author: &str, mut text: String) -> Turn {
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
            _ => self.cursor.instructions.repeat(&content),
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
            quarantine_reasons: is_injected.then(|| INJECTED.into()).into_iter().collect(),
            ..Proposal::default()
        };
        self.batch_bytes += json::size(&proposal);
        self.batch.proposals.push(proposal);
    }

    fn commit(&mut self) -> Result<()> {
        let needed = self.fixes.earliest().into_iter().chain(self.pending.front().map(|(_, at, ..)| at));
        self.cursor.mark = needed.map(|at| &at.mark).min_by_key(|mark| mark.line).unwrap_or(&self.latest).clone();
        let (turns, proposals) = (std::mem::take(&mut self.batch.turns), std::mem::take(&mut self.batch.proposals));
        let cursor = self.batch.cursor.as_ref().and(json::value(&self.cursor).as_object().cloned());
        self.batch_bytes = 0;
        let batch = LearnKeep { turns, proposals, cursor, ..self.batch.clone() };
        self.report.kept.absorb(self.context.unkeyed().run(batch)?);
        Ok(())
    }

    /// Proposes the run's procedure, if it has labels or a model to give them.
    fn label(&mut self, labeller: Option<&Labeller>, steps: &[TrajectoryStep]) -> Result<()> {
        let labelled = digest(&self.events);
        let asks = labeller.filter(|_| self.labels.is_none() && !steps.is_empty() && self.cursor.labelled != labelled);
        if asks.is_none() && self.labels.is_none() {
            return Ok(());
        }
        check::number("the number of steps to label", Some(self.report.steps), 0..=MOST_STEPS, 0)?;
        let labels = asks.map(|labeller| labeller.label(steps)).transpose()?.or(self.labels.take());
        let analysis = parse_trajectory_analysis(&self.events, &labels.unwrap_or_default(), Some(&self.families))?;
        let line = |step: &TrajectoryStep| {
            let outcome = step.ok.map_or("", |ok| if ok { " ok" } else { " failed" });
            format!(
                "{} {} {}{outcome}\n",
                step.ordinal,
                step.tool,
                check::preview(&json::compact(&step.arguments), 200)
            )
        };
        let identity = self.batch.session_id.clone();
        let at = At { mark: Mark::default(), identity, reference: self.name.clone(), time: None };
        let turn = self.turn(&at, TOOL, steps.iter().map(line).collect());
        let reason = [analysis.activity].into_iter().chain(analysis.warnings.iter().take(5).cloned());
        let reason = reason.collect::<Vec<_>>().join("; but ");
        self.propose("procedure", &check::preview(&reason, 1000), analysis.grounded_workflow, &[(&turn, "")], &[]);
        let target = format!("procedure:{}", analysis.macro_intent);
        let change = self.batch.proposals.last_mut().and_then(|proposal| proposal.changes.first_mut());
        change.into_iter().for_each(|change| change.target_id = Some(target[..target.floor_char_boundary(128)].into()));
        (self.report.phases, self.report.warnings) = (analysis.phases, analysis.warnings);
        self.cursor.labelled = labelled;
        Ok(())
    }

    /// A failure to label is given beside the report, because all else is stored.
    pub fn finish(mut self, labeller: Option<&Labeller>) -> Result<(LearnedTranscript, Result<()>)> {
        let steps = keepsake_model::learning::steps_of(&self.events, Some(&self.families));
        self.report.phases = phases_by_rule(&steps);
        let labelled = self.label(labeller, &steps);
        self.commit()?;
        Ok((self.report, labelled))
    }
}
