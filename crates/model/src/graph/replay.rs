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

/// Applies bare events, and envelopes of the namespace `memory`, as JSON, to an empty graph, in order of `ts`.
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
    for (index, entry) in entries {
        if let Err(error) = apply(&mut state, entry) {
            skipped.push(Skipped { index, error });
        }
    }
    Replayed { graph: state.graph, events: state.events, skipped }
}

/// The entries by time, each with its index, and those whose time cannot be read. A bare event needs none: it then
/// stays after the entry before it.
pub fn in_order(envelopes: &[Value]) -> (Vec<(usize, &Value)>, Vec<Skipped>) {
    let mut timed = Vec::new();
    let mut skipped = Vec::new();
    for (index, envelope) in envelopes.iter().enumerate() {
        match instant(envelope["ts"].as_str().unwrap_or_default()) {
            Ok(time) => timed.push((time, index)),
            Err(_) if Event::is_bare(envelope) && envelope["ts"].is_null() => {
                timed.push((timed.last().map_or(i64::MIN, |(time, _)| *time), index));
            }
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

/// Applies a bare event, or an envelope's command, event or state.
pub fn fold<S: State>(state: &mut S, envelope: &Value) -> Result<(), S::Error> {
    let is_bare = Event::is_bare(envelope);
    if !is_bare && envelope["namespace"] != "memory" {
        return Err(Error::InvalidCommand("only envelopes of the namespace memory are replayed".into()).into());
    }
    let payload = if is_bare { envelope } else { &envelope["payload"] };
    let name = payload["type"].as_str().or(envelope["type"].as_str()).unwrap_or_default();
    let (subject, update) = match name {
        "memory.retracted" => {
            return execute(
                state,
                Command::RetractItem { item_id: removed_id(payload, "/item/id")?, by: By::default() },
            );
        }
        "edge.retracted" => {
            let edge_id = removed_id(payload, "/edge/edge_id")?;
            // It may have gone with its item, whose event came first.
            if payload["cause_type"] == "memory.retract" && state.get(Kind::Edge, &edge_id)?.is_none() {
                return Ok(());
            }
            return execute(state, Command::RetractEdge { edge_id, by: By::default() });
        }
        "memory.created" | "memory.updated" | "state.memory" => {
            (Subject::Item(from_json(&payload["item"])?), ("memory.update", "memory.updated"))
        }
        "edge.created" | "edge.updated" | "state.edge" => {
            (Subject::Edge(from_json(&payload["edge"])?), ("edge.update", "edge.updated"))
        }
        _ if is_bare => return fold_plan(state, Event::from_json(payload)?),
        _ => return execute(state, memory_command(payload)?),
    };
    let kind = subject.kind();
    let id = subject.id().to_owned();
    let by = By::default();
    match (name.rsplit('.').next(), state.get(kind, &id)?) {
        (Some("updated"), None) => Err(Error::NotFound(kind, id).into()),
        (Some("created"), _) | (_, None) => execute(state, Command::create(subject)),
        (_, Some(here)) if here == subject && name.starts_with("state.") => Ok(()),
        _ => state.commit(Event::new(update, subject), &by),
    }
}

/// A removal needs only the id, which is all that is left of a record that has been erased.
fn removed_id(event: &Value, in_record: &str) -> Result<String> {
    let id = event.pointer(in_record).or(event.get("id")).and_then(Value::as_str);
    id.map(Into::into).ok_or_else(|| Error::InvalidCommand("the event does not say what was retracted".into()))
}

/// The event holds the intent or task as it stood afterwards.
fn fold_plan<S: State>(state: &mut S, event: Event) -> Result<(), S::Error> {
    let kind = event.subject.kind();
    let id = event.subject.id().to_owned();
    if !matches!(kind, Kind::Intent | Kind::Task) || !event.name.starts_with(event.namespace) {
        return Err(Error::InvalidCommand("the event's record is not of its type".into()).into());
    }
    match state.get(kind, &id)? {
        _ if event.creates() => execute(state, Command::create(event.subject)),
        Some(_) => state.commit(event, &By::default()),
        None => Err(Error::NotFound(kind, id).into()),
    }
}
