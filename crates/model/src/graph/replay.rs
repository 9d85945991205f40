//! Folding a log into a graph. One bad entry never costs the rest.

use serde_json::Value;

use super::envelope::instant;
use super::reducer::{State, execute};
use super::{By, Command, Error, Event, Graph, Kind, Outcome, Result, Subject, from_json};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Skipped {
    /// Its place in the input, from 0.
    pub index: usize,
    pub error: Error,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replayed {
    pub graph: Graph,
    pub events: Vec<Event>,
    pub skipped: Vec<Skipped>,
}

/// Applies item and edge commands, as JSON, to an empty graph.
pub fn replay_commands(commands: &[Value]) -> Replayed {
    replay(commands.iter().enumerate().collect(), Vec::new(), |state, command| execute(state, memory_command(command)?))
}

/// Applies envelopes of the namespace `memory`, as JSON, to an empty graph, in order of `ts`.
///
/// ```
/// # use keepsake_model as keepsake_engine;
/// use keepsake_engine::graph::{Command, Envelope, Graph, Item, replay_envelopes};
///
/// let made = Graph::new().apply(Command::create(Item::text("Logged").stamped(1)?))?;
/// let log = [serde_json::to_value(Envelope::of_event(&made.events[0], "command-1", 1))?, "torn".into()];
/// let replayed = replay_envelopes(&log);
/// assert_eq!((replayed.graph, replayed.skipped[0].index), (made.graph, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn replay_envelopes(envelopes: &[Value]) -> Replayed {
    let (ordered, skipped) = in_order(envelopes);
    replay(ordered, skipped, fold)
}

fn replay(
    entries: Vec<(usize, &Value)>,
    mut skipped: Vec<Skipped>,
    apply: impl Fn(&mut Outcome, &Value) -> Result<()>,
) -> Replayed {
    let mut state = Outcome::default();
    skipped.extend(
        entries
            .into_iter()
            .filter_map(|(index, entry)| Some(Skipped { index, error: apply(&mut state, entry).err()? })),
    );
    Replayed { graph: state.graph, events: state.events, skipped }
}

/// The envelopes by time, each with its index, and those whose time cannot be read.
pub fn in_order(envelopes: &[Value]) -> (Vec<(usize, &Value)>, Vec<Skipped>) {
    let (mut timed, mut skipped) = (Vec::new(), Vec::new());
    for (index, envelope) in envelopes.iter().enumerate() {
        match instant(envelope["ts"].as_str().unwrap_or_default()) {
            Ok(time) => timed.push((time, index)),
            Err(error) => skipped.push(Skipped { index, error }),
        }
    }
    timed.sort_unstable();
    (timed.into_iter().map(|(_, index)| (index, &envelopes[index])).collect(), skipped)
}

fn memory_command(value: &Value) -> Result<Command> {
    let command = Command::from_json(value)?;
    match command.names().0.split('.').next() {
        Some("memory" | "edge") => Ok(command),
        _ => Err(Error::InvalidCommand("only commands about items and edges are replayed".into())),
    }
}

/// Applies one envelope's command, event or state.
pub fn fold<S: State>(state: &mut S, envelope: &Value) -> Result<(), S::Error> {
    if envelope["namespace"] != "memory" {
        return Err(Error::InvalidCommand("only envelopes of the namespace memory are replayed".into()).into());
    }
    let payload = &envelope["payload"];
    let name = payload["type"].as_str().or(envelope["type"].as_str()).unwrap_or_default();
    let (subject, update) = match name {
        "memory.created" | "memory.updated" | "memory.retracted" | "state.memory" => {
            (Subject::Item(from_json(&payload["item"])?), ("memory.update", "memory.updated"))
        }
        "edge.created" | "edge.updated" | "edge.retracted" | "state.edge" => {
            (Subject::Edge(from_json(&payload["edge"])?), ("edge.update", "edge.updated"))
        }
        _ => return execute(state, memory_command(payload)?),
    };
    let (kind, id, by) = (subject.kind(), subject.id().to_owned(), By::default());
    match (name.rsplit('.').next(), state.get(kind, &id)?) {
        (Some("retracted"), _) if kind == Kind::Item => execute(state, Command::RetractItem { item_id: id, by }),
        // It went with its item, whose event came first.
        (Some("retracted"), None) if payload["cause_type"] == "memory.retract" => Ok(()),
        (Some("retracted"), _) => execute(state, Command::RetractEdge { edge_id: id, by }),
        (Some("updated"), None) => Err(Error::NotFound(kind, id).into()),
        (Some("created"), _) | (_, None) => execute(state, Command::create(subject)),
        (_, Some(here)) if here == subject && name.starts_with("state.") => Ok(()),
        _ => state.commit(Event::new(update, subject), &by),
    }
}
