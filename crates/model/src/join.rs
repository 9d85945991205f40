//! Matching several claim patterns that share variables.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::check::{self, NAME_BYTES};
use crate::{Claim, Code, Error, Record, Result, Term, Validity, json};

pub const MAX_CANDIDATES: usize = 8_000;
const MAX_COMPARISONS: usize = 20_000;
const MAX_PARTIAL_MATCHES: usize = 2_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    pub subject: Slot<String>,
    pub predicate: Slot<String>,
    pub object: Slot<Term>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum Slot<T> {
    Variable(Variable),
    Constant(T),
}

impl<T> Slot<T> {
    pub fn constant(&self) -> Option<&T> {
        if let Slot::Constant(constant) = self { Some(constant) } else { None }
    }

    fn variable(&self) -> Option<&Variable> {
        if let Slot::Variable(variable) = self { Some(variable) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    pub variable: String,
    #[serde(rename = "type")]
    pub kind: VariableType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VariableType {
    Entity,
    Symbol,
    String,
    Number,
    Boolean,
    Null,
}

/// The value of a variable.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Binding {
    Entity { id: String },
    Symbol { value: String },
    Literal { value: Value },
}

impl Binding {
    fn of_claim(claim: &Claim) -> [Binding; 3] {
        let object = match claim.object.clone() {
            Term::Entity { id } => Binding::Entity { id },
            Term::Literal { value } => Binding::Literal { value },
        };
        [Binding::Entity { id: claim.subject.clone() }, Binding::Symbol { value: claim.predicate.clone() }, object]
    }

    fn kind(&self) -> VariableType {
        match self {
            Binding::Entity { .. } => VariableType::Entity,
            Binding::Symbol { .. } => VariableType::Symbol,
            Binding::Literal { value: Value::String(_) } => VariableType::String,
            Binding::Literal { value: Value::Number(_) } => VariableType::Number,
            Binding::Literal { value: Value::Bool(_) } => VariableType::Boolean,
            Binding::Literal { .. } => VariableType::Null,
        }
    }
}

/// A record that supports a match, at the version that was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Witness {
    pub id: String,
    pub version: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Match {
    pub bindings: BTreeMap<String, Binding>,
    pub witnesses: Vec<Witness>,
    /// The time for which all the witnesses hold.
    pub valid_time: Option<Validity>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PatternTrace {
    /// Its place in `patterns`, from 0.
    pub pattern: usize,
    pub candidates: usize,
    pub matches: usize,
}

impl Pattern {
    fn variables(&self) -> [Option<&Variable>; 3] {
        [self.subject.variable(), self.predicate.variable(), self.object.variable()]
    }

    /// `partial` extended by a record whose constants already match.
    fn extend(&self, partial: &Match, record: &Record) -> Option<Match> {
        let overlap = partial.valid_time.unwrap_or_default().overlap(record.valid_time.unwrap_or_default())?;
        let mut bindings = partial.bindings.clone();
        for (variable, value) in self.variables().into_iter().zip(Binding::of_claim(record.claim.as_ref()?)) {
            let Some(Variable { variable, kind }) = variable else { continue };
            let bound = bindings.entry(variable.clone()).or_insert_with(|| value.clone());
            if value.kind() != *kind || json::compact(bound) != json::compact(&value) {
                return None;
            }
        }
        let witness = Witness { id: record.id.clone(), version: record.version };
        let mut witnesses = partial.witnesses.clone();
        if !witnesses.contains(&witness) {
            witnesses.push(witness);
        }
        Some(Match { bindings, witnesses, valid_time: (overlap != Validity::default()).then_some(overlap) })
    }
}

/// Checks that each variable has one type that suits its slot, and that `select` names variables.
pub fn check(patterns: &[Pattern], select: &[String]) -> Result<()> {
    let invalid = |message: String| Err(Error::new(Code::InvalidSymbolic, message));
    if !(1..=8).contains(&patterns.len()) || select.len() > 24 {
        return invalid("a join takes 1 to 8 patterns, and selects up to 24 variables".into());
    }
    let mut types = BTreeMap::new();
    for pattern in patterns {
        for name in [pattern.subject.constant(), pattern.predicate.constant()].into_iter().flatten() {
            check::text("a subject or predicate", name, NAME_BYTES)?;
        }
        if let Some(object) = pattern.object.constant() {
            object.check()?;
        }
        for (slot, variable) in ["subject", "predicate", "object"].into_iter().zip(pattern.variables()) {
            let Some(Variable { variable, kind }) = variable else { continue };
            check::text("a variable's name", variable, NAME_BYTES)?;
            let suits = (*kind == VariableType::Symbol) == (slot == "predicate")
                && (slot != "subject" || *kind == VariableType::Entity);
            if !suits {
                return invalid(format!("the type of {variable} cannot stand as the {slot}"));
            }
            if types.entry(variable).or_insert(kind) != &kind {
                return invalid(format!("{variable} is given two types"));
            }
        }
    }
    match select.iter().find(|name| !types.contains_key(name)) {
        Some(name) => invalid(format!("select names {}, which no pattern binds", check::preview(name, 64))),
        None => Ok(()),
    }
}

/// Every way to match all the patterns. `candidates` gives the claims that agree with a pattern's constants.
pub fn join(
    patterns: &[Pattern],
    mut candidates: impl FnMut(&Pattern) -> Result<Vec<Record>>,
) -> Result<(Vec<Match>, Vec<PatternTrace>)> {
    let over = |limit: usize, what: &str| {
        Err(Error::new(Code::SymbolicBudgetExceeded, format!("the join needs more than {limit} {what}")))
    };
    let mut matches = vec![Match::default()];
    let mut trace = Vec::new();
    let mut read = 0;
    let mut compared = 0;
    for (index, pattern) in patterns.iter().enumerate() {
        let records = candidates(pattern)?;
        read += records.len();
        compared += records.len() * matches.len();
        if read > MAX_CANDIDATES {
            return over(MAX_CANDIDATES, "candidates");
        }
        if compared > MAX_COMPARISONS {
            return over(MAX_COMPARISONS, "comparisons");
        }
        matches = matches.iter().flat_map(|so_far| records.iter().filter_map(|r| pattern.extend(so_far, r))).collect();
        if matches.len() > MAX_PARTIAL_MATCHES {
            return over(MAX_PARTIAL_MATCHES, "partial matches");
        }
        trace.push(PatternTrace { pattern: index, candidates: records.len(), matches: matches.len() });
    }
    Ok((matches, trace))
}
