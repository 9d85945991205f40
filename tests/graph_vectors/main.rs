//! The graph library against the conformance scenarios. `GRAPH_VECTORS` names another file of them.

#![allow(clippy::unwrap_used, clippy::panic)]

mod operations;

use std::collections::HashMap;

use keepsake_engine::graph::Graph;
use serde_json::{Value, json};

/// Where MemEX's library differs from its guide, and we follow the guide. `docs/graph.md` lists them.
const DEPARTURES: [&str; 4] = ["quirk-Q1-", "quirk-Q2-", "quirk-Q3-", "quirk-Q5-"];

/// What each of `$1`, `$2`… has turned out to be.
#[derive(Clone, Default)]
struct Generated(HashMap<String, String>);

fn is_placeholder(text: &str) -> bool {
    text.strip_prefix('$').is_some_and(|number| number.parse::<u32>().is_ok())
}

impl Generated {
    fn substitute(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => json!(self.0.get(text).unwrap_or(text)),
            Value::Array(items) => items.iter().map(|item| self.substitute(item)).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(name, field)| (self.0.get(name).unwrap_or(name).clone(), self.substitute(field)))
                .collect(),
            other => other.clone(),
        }
    }

    fn matches(&mut self, expected: &Value, actual: &Value, is_set: bool) -> bool {
        match (expected, actual) {
            (Value::String(name), Value::String(id)) if is_placeholder(name) => match self.0.get(name) {
                Some(bound) => bound == id,
                None => !self.0.values().any(|used| used == id) && self.0.insert(name.clone(), id.clone()).is_none(),
            },
            (Value::Number(a), Value::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= 1e-9,
            (Value::Array(a), Value::Array(b)) if is_set => {
                let sorted = |ids: &Value| {
                    let mut ids: Vec<String> = serde_json::from_value(ids.clone()).unwrap();
                    ids.sort();
                    ids
                };
                a.len() == b.len() && sorted(&self.substitute(expected)) == sorted(actual)
            }
            (Value::Array(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.matches(a, b, false))
            }
            (Value::Object(a), Value::Object(b)) => {
                a.len() == b.len()
                    && a.iter().all(|(name, a)| {
                        b.get(name).is_some_and(|b| self.matches(a, b, is_set || name == "contradicted_by"))
                    })
            }
            _ => expected == actual,
        }
    }
}

fn run(scenario: &Value) -> Result<(), String> {
    let (mut graph, mut generated, now) = (Graph::new(), Generated::default(), scenario["now"].as_i64().unwrap());
    for (number, step) in scenario["steps"].as_array().unwrap().iter().enumerate() {
        let op = step["op"].as_str().unwrap();
        let is_set =
            ["getRelatedItems", "getDependents", "getSupportSet", "getAliasGroup", "exportSlice"].contains(&op);
        let outcome = operations::run(&mut graph, op, &generated.substitute(&step["args"]), now);
        let is_right = match (&outcome, step.get("error")) {
            (Ok(actual), None) => generated.matches(&step["expect"], actual, is_set),
            (Err(error), Some(name)) => name == error.name(),
            _ => false,
        };
        if !is_right {
            let actual = outcome.map_or_else(|error| format!("{error:?}"), |value| value.to_string());
            return Err(format!("{}, step {number}: {step}\n  gave {actual}", scenario["name"]));
        }
    }
    Ok(())
}

#[test]
fn graph_vectors() {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/graph_vectors/graph-vectors.jsonl");
    let file = std::fs::read_to_string(std::env::var_os("GRAPH_VECTORS").unwrap_or_else(|| own.into())).unwrap();
    let scenarios =
        file.lines().filter(|line| !line.trim().is_empty()).map(|line| serde_json::from_str::<Value>(line).unwrap());
    let (departed, followed): (Vec<Value>, Vec<Value>) = scenarios
        .partition(|scenario| DEPARTURES.iter().any(|prefix| scenario["name"].as_str().unwrap().starts_with(prefix)));
    let failures: Vec<String> = followed.iter().filter_map(|scenario| run(scenario).err()).collect();
    assert!(
        !followed.is_empty() && failures.is_empty(),
        "{} of {} failed:\n{}",
        failures.len(),
        followed.len(),
        failures.join("\n")
    );
    println!("{} scenarios passed; {} are departures", followed.len(), departed.len());
}
