//! Labels for a run of tool calls, checked against the calls.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::step::{FamilyMap, TrajectoryStep, cut, integer, steps_of, text};
use crate::{Code, Error, Result, json, redact};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Phase {
    pub name: String,
    pub family: String,
    /// The first and the last step, both included.
    pub start: usize,
    pub end: usize,
    pub substate: String,
    pub failures: usize,
    pub steps: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TrajectoryAnalysis {
    pub grounded_workflow: String,
    pub activity: String,
    pub category: String,
    pub macro_intent: String,
    pub steps: Vec<TrajectoryStep>,
    pub phases: Vec<Phase>,
    pub rework: usize,
    pub schema_version: String,
    /// Labels that the events do not bear out.
    pub warnings: Vec<String>,
}

fn malformed(message: impl Into<String>) -> Error {
    Error::new(Code::MalformedModelOutput, message)
}

fn label(fields: &Value, name: &str, characters: usize) -> Result<String> {
    let label = cut(redact::redacted(&text(&fields[name])).trim(), characters);
    if label.is_empty() { Err(malformed(format!("{name} is blank"))) } else { Ok(label) }
}

fn failures(steps: &[TrajectoryStep]) -> usize {
    steps.iter().filter(|step| step.ok == Some(false)).count()
}

fn phase(given: &Value, first: usize, steps: &[TrajectoryStep]) -> Result<Phase> {
    let (Some(start), Some(end)) = (integer(&given["start"]), integer(&given["end"])) else {
        return Err(malformed("it needs a whole number for start and for end"));
    };
    if start != first as i64 {
        return Err(malformed(format!("it starts at step {start}, and must start at {first}")));
    }
    let within = usize::try_from(end).ok().filter(|end| *end >= first).and_then(|end| steps.get(first..=end));
    let within = within.ok_or_else(|| {
        malformed(format!("it ends at step {end}, which is before its start or past the {} steps", steps.len()))
    })?;
    Ok(Phase {
        name: label(given, "name", 120)?,
        family: label(given, "family", 60)?,
        start: first,
        end: first + within.len() - 1,
        substate: label(given, "substate", 60)?,
        failures: failures(within),
        steps: within.len(),
    })
}

/// Fails with `malformed_model_output` unless the phases cover every step once, in order, and no label is blank.
pub fn parse_trajectory_analysis(
    events: &[Value],
    model_output: &Value,
    family_map: Option<&FamilyMap>,
) -> Result<TrajectoryAnalysis> {
    let steps = steps_of(events, family_map);
    let given = model_output["phases"]
        .as_array()
        .ok_or_else(|| malformed("the labels are not an object with a list of phases"))?;
    let mut phases = Vec::new();
    let mut covered = 0;
    for (at, given) in given.iter().enumerate() {
        let phase = phase(given, covered, &steps).map_err(|error| error.at(format_args!("phases[{at}]")))?;
        covered = phase.end + 1;
        phases.push(phase);
    }
    if covered != steps.len() {
        return Err(malformed(format!("the phases cover {covered} of the {} steps", steps.len())));
    }
    let rework = model_output.get("rework").map_or(Some(0), |rework| usize::try_from(integer(rework)?).ok());
    let rework = rework.ok_or_else(|| malformed("rework is not a whole number from 0 up"))?;
    Ok(TrajectoryAnalysis {
        grounded_workflow: label(model_output, "workflow", 3000)?,
        activity: label(model_output, "activity", 600)?,
        category: label(model_output, "category", 100)?,
        macro_intent: label(model_output, "intent", 120)?,
        warnings: warnings(&steps, &phases, rework),
        steps,
        phases,
        rework,
        schema_version: "trajectory-mining-v2".into(),
    })
}

fn warnings(steps: &[TrajectoryStep], phases: &[Phase], rework: usize) -> Vec<String> {
    let is_unfounded = |phase: &&Phase| {
        !steps[phase.start..=phase.end].iter().any(|step| step.action_family.eq_ignore_ascii_case(&phase.family))
    };
    let mut warnings: Vec<String> = (phases.iter().filter(is_unfounded))
        .map(|phase| format!("no step of the phase {} is of its family, {}", phase.name, phase.family))
        .collect();
    let mut calls = HashSet::new();
    let repeats = steps.iter().filter(|step| !calls.insert(json::hash(&(&step.tool, &step.arguments)))).count();
    let failures = failures(steps);
    if rework > failures + repeats {
        warnings.push(format!("rework is {rework}, but {failures} steps failed and {repeats} repeat another"));
    }
    warnings
}

/// One phase for each run of steps of one family.
pub fn phases_by_rule(steps: &[TrajectoryStep]) -> Vec<Phase> {
    steps.chunk_by(|a, b| a.action_family == b.action_family).filter_map(phase_of_run).collect()
}

fn phase_of_run(run: &[TrajectoryStep]) -> Option<Phase> {
    let first = run.first()?;
    let last = run.last()?;
    let failures = failures(run);
    let substate = match (last.ok, failures) {
        (Some(false), _) => "failed",
        (None, _) => "unknown",
        (Some(true), 0) => "complete",
        (Some(true), _) => "recovered",
    };
    Some(Phase {
        name: first.action_family.clone(),
        family: first.action_family.clone(),
        start: first.ordinal,
        end: last.ordinal,
        substate: substate.into(),
        failures,
        steps: run.len(),
    })
}
