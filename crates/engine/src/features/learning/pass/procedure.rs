//! The procedure that a transcript's labelled steps make.

use keepsake_model::learning::{TrajectoryStep, parse_trajectory_analysis};
use keepsake_model::{Result, check, json};

use super::super::Labeller;
use super::super::cursor::digest;
use super::super::rules::TOOL;
use super::{LearningPass, MOST_STEPS};

impl LearningPass<'_> {
    /// Proposes the run's procedure, if it has labels or a model to give them.
    pub(super) fn label(&mut self, labeller: Option<&Labeller>, steps: &[TrajectoryStep]) -> Result<()> {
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
        let turn = self.add_turn(&self.whole(), TOOL, steps.iter().map(step_line).collect());
        let mut reason = analysis.activity;
        for warning in analysis.warnings.iter().take(5) {
            reason += "; but ";
            reason += warning;
        }
        self.propose("procedure", &check::preview(&reason, 1000), analysis.grounded_workflow, &turn, "");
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
