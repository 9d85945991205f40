//! Pairing tool calls with their results, for the actions and the fixes that they show.

use keepsake_model::learning::TrajectoryStep;
use keepsake_model::{Action, Deed, json};
use serde_json::{Value, json};

use super::super::Turn;
use super::super::cursor::digest;
use super::super::rules::{self, Fix, TOOL, ToolAction};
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
        let Some(ok) = ok else { return };
        if let Some(Fix { content, evidence, paths }) = self.fixes.observe(at, action, ok, output, &self.folder) {
            let turns: Vec<Turn> = evidence.into_iter().map(|(at, text)| self.add_turn(&at, TOOL, text)).collect();
            let cited: Vec<_> = turns.iter().map(|turn| (turn, turn.text.as_str())).collect();
            self.propose("fix", "A command failed, something changed, and then it passed.", content, &cited, &paths);
        }
    }

    pub(super) fn add_actions(&mut self, at: &RecordOrigin, call_id: &str, turn_id: &str, deeds: Vec<Deed>) {
        for (number, deed) in deeds.into_iter().enumerate() {
            let id = action_id(at, call_id, number, &deed);
            let is_helpers_command = at.voice == Voice::Helper && matches!(deed, Deed::Command { .. });
            let action = Action { id, turn_id: turn_id.to_owned(), time: at.time, deed };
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
        Deed::Edit { path, added } => digest(&(record, call_id, number, path.rsplit('/').next(), added)),
        Deed::Command { command, .. } => digest(&(record, call_id, number, command)),
        other => digest(&(record, call_id, number, other)),
    }
}
