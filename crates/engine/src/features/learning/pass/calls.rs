//! Pairing tool calls with their results, for the actions that they show.

use keepsake_model::learning::TrajectoryStep;
use keepsake_model::{Action, Deed, json};
use serde_json::{Value, json};

use super::super::cursor::digest;
use super::super::rules::{self, TOOL, ToolAction};
use super::super::transcript::Voice;
use super::{LearningPass, MOST_STEPS, RecordOrigin};

const MOST_PENDING: usize = 64;
/// A shorter id of a call, such as `call_1`, may be used again.
const UNIQUE_ID_BYTES: usize = 20;

/// A tool call that has had no result yet.
pub(super) struct PendingCall {
    id: String,
    pub at: RecordOrigin,
    action: ToolAction,
    /// Its index among the transcript's calls, unless it is a subagent's.
    step: Option<usize>,
    intended: Vec<Deed>,
    /// The turn that it follows.
    turn_id: String,
}

impl LearningPass<'_> {
    pub(super) fn read_call(&mut self, at: &RecordOrigin, id: String, name: &str, arguments: &Value) {
        if self.pending.len() == MOST_PENDING {
            self.pending.pop_front();
        }
        let action = ToolAction::of(name, arguments);
        let intended = rules::deeds_intended(name, arguments, |path| self.placement.cited(path));
        let step = (at.voice != Voice::Helper).then_some(self.report.steps);
        self.pending.push_back(PendingCall {
            id,
            at: at.clone(),
            action,
            step,
            intended,
            turn_id: self.turn_id.clone(),
        });
        if step.is_none() {
            return;
        }
        if self.report.steps < MOST_STEPS {
            let step = TrajectoryStep::of(0, &json!({"name": name, "args": arguments}), &self.families);
            self.events.push(json!({"name": step.tool, "args": step.arguments}));
        }
        self.report.steps += 1;
    }

    pub(super) fn read_result(&mut self, id: &str, output: &str, reported: Option<bool>) {
        let call = self.pending.iter().rposition(|call| call.id == id).and_then(|at| self.pending.remove(at));
        let Some(PendingCall { at, action, step, intended, turn_id, .. }) = call else {
            return self.cursor.instructions.note_instructions(output);
        };
        let ok = rules::succeeded(&action, output, reported);
        self.add_actions(&at, id, &turn_id, rules::deeds_done(intended, output, ok, reported));
        let Some(step) = step else { return };
        if matches!(action, ToolAction::DocumentSearch) {
            return self.note_recalled(output);
        }
        self.cursor.instructions.note_instructions(output);
        if let Some(event) = self.events.get_mut(step) {
            event["ok"] = ok.into();
        }
    }

    /// Notes whether the batch shows a remedy. Actions are kept only after a turn, so a list of events is then given one.
    pub(super) fn look_for_remedies(&mut self) {
        let Some(line) = rules::mendings(&self.batch.actions).first().map(|mending| mending.lines[0].to_owned()) else {
            return;
        };
        self.has_remedy = true;
        if self.turn_id.is_empty() && self.session.host.is_none() {
            self.turn_id = self.add_turn(&self.whole(), TOOL, format!("$ {line}")).id;
            for action in &mut self.batch.actions {
                action.turn_id.clone_from(&self.turn_id);
            }
        }
    }

    pub(super) fn add_actions(&mut self, at: &RecordOrigin, call_id: &str, turn_id: &str, deeds: Vec<Deed>) {
        for (number, deed) in deeds.into_iter().enumerate() {
            let id = action_id(at, call_id, number, &deed);
            let is_helpers_command = at.voice == Voice::Helper && matches!(deed, Deed::Command { .. });
            let action = Action { id, turn_id: turn_id.to_owned(), time: at.time, deed };
            if let (Some(words), Deed::Edit { path, added, .. }) = (&mut self.words, &action.deed) {
                words.edits.entry(path.clone()).or_default().push(added.clone());
            }
            if !is_helpers_command && action.check().is_ok() {
                self.batch_bytes += json::size(&action);
                self.batch.actions.push(action);
            }
        }
    }
}

/// The same wherever the call is repeated. A file's folder is left out, since that is worked out anew each time.
fn action_id(at: &RecordOrigin, call_id: &str, number: usize, deed: &Deed) -> String {
    let record = (call_id.len() < UNIQUE_ID_BYTES).then_some((&at.identity, at.time.filter(|_| at.is_timed)));
    match deed {
        Deed::Edit { path, added, .. } => digest(&(record, call_id, number, path.rsplit('/').next(), added)),
        Deed::Command { command, .. } => digest(&(record, call_id, number, command)),
        other => digest(&(record, call_id, number, other)),
    }
}
