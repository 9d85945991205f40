//! The operations that change a graph. Each is one transaction.

use keepsake_model::graph::rules::{self, State, execute, fold, in_order};
use keepsake_model::graph::{By, Command, Edge, Filter, Object, Query, Sort, Transform};
use keepsake_model::{Error, Millis, Result, Scope, check};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Happened, StoredGraph};
use crate::core::context::Context;
use crate::core::lookup::id_meant;
use crate::core::operation::{Perform, Reach};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SkippedCommand {
    /// Its place in the input, from 0.
    pub index: usize,
    /// MemEX's name for the error, or else Keepsake's code.
    pub error: String,
    /// Empty in the reply to a repeated key, since a receipt holds no text.
    pub message: String,
}

impl SkippedCommand {
    fn without_message(index: usize, error: &Error) -> Self {
        let name = error.details().find(|(field, _)| *field == "name").and_then(|(_, name)| name.as_str());
        Self { index, error: name.unwrap_or(error.code().as_str()).into(), message: String::new() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Applied {
    pub seq: i64,
    /// `graph_replay` takes them as they are.
    pub events: Vec<Happened>,
    pub skipped: Vec<SkippedCommand>,
}

fn change_graph(context: &Context, change: impl FnOnce(&mut StoredGraph, Millis) -> Result<()>) -> Result<Applied> {
    change_graph_skipping(context, |state, now| {
        change(state, now)?;
        Ok(Vec::new())
    })
}

fn change_graph_skipping(
    context: &Context,
    change: impl FnOnce(&mut StoredGraph, Millis) -> Result<Vec<(usize, Error)>>,
) -> Result<Applied> {
    // Text is added to the reply only once its receipt has been made.
    let mut failures = Vec::new();
    let mut new_events = None;
    let mut applied = context.write(|writer| {
        let now = writer.stamp().at;
        let mut state = StoredGraph::new(writer);
        failures = change(&mut state, now)?;
        let events = state.events.iter().map(|event| Happened::without_record(event, now)).collect();
        let skipped = failures.iter().map(|(index, error)| SkippedCommand::without_message(*index, error)).collect();
        new_events = Some(state.events);
        Ok(Applied { seq: state.writer.space().generation, events, skipped })
    })?;
    // An event shows the whole record, which a token that can only write may not see.
    if context.permit(Some(Scope::Read), Reach::Workflow).is_ok() {
        if let Some(new_events) = new_events {
            for (happened, event) in applied.events.iter_mut().zip(new_events) {
                happened.set_record(event.subject);
            }
        } else {
            // The key was repeated, so the reply came from its receipt.
            context.read(|reader| {
                for happened in &mut applied.events {
                    happened.load_current_record(reader)?;
                }
                Ok(())
            })?;
        }
    }
    for (skipped, (_, error)) in applied.skipped.iter_mut().zip(failures) {
        skipped.message = error.message().into();
    }
    Ok(applied)
}

fn author_or_caller(context: &Context, author: Option<String>) -> String {
    author.unwrap_or_else(|| context.principal.clone())
}

/// The entries that were refused. A failure of the store itself stops them all.
fn apply_skipping_bad<'a>(
    entries: impl IntoIterator<Item = (usize, &'a Value)>,
    mut apply: impl FnMut(&Value) -> Result<()>,
) -> Result<Vec<(usize, Error)>> {
    let mut failures = Vec::new();
    for (index, entry) in entries {
        match apply(entry) {
            Ok(()) => {}
            Err(error) if error.status() < 500 => failures.push((index, error)),
            Err(error) => return Err(error),
        }
    }
    Ok(failures)
}

/// Applies commands about items, edges, intents and tasks: all of them, or if one is bad, none.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphApply {
    /// A record that is created with no id gets one, and a time.
    #[schemars(with = "Vec<Command>")]
    pub commands: Vec<Value>,
    /// Apply the good ones, and list the rest in `skipped`.
    #[serde(default)]
    pub skip_bad: bool,
}

impl GraphApply {
    pub fn of(commands: impl IntoIterator<Item = Command>) -> Self {
        Self {
            commands: commands.into_iter().map(|command| keepsake_model::json::value(&command)).collect(),
            skip_bad: false,
        }
    }
}

impl Perform for GraphApply {
    type Output = Applied;

    fn perform(self, context: &Context) -> Result<Applied> {
        change_graph_skipping(context, |state, now| {
            let commands = self.commands.iter().enumerate();
            let mut apply = |command: &Value| execute(state, Command::from_partial_json(command, now)?);
            if self.skip_bad {
                return apply_skipping_bad(commands, apply);
            }
            for (index, command) in commands {
                apply(command).map_err(|error| error.at(format_args!("command {}", index + 1)).with("index", index))?;
            }
            Ok(Vec::new())
        })
    }
}

/// Only its schema is used: an entry that fits neither form is skipped, not refused.
#[derive(JsonSchema)]
#[schemars(untagged, description = "An envelope, or an event as a write returned it.")]
#[allow(dead_code, clippy::large_enum_variant)]
enum LogEntry {
    Envelope(keepsake_model::graph::Envelope),
    Event(Happened),
}

/// Applies a log of envelopes or events in order of time, and lists those that it had to skip.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphReplay {
    #[schemars(with = "Vec<LogEntry>")]
    pub envelopes: Vec<Value>,
}

impl Perform for GraphReplay {
    type Output = Applied;

    fn perform(self, context: &Context) -> Result<Applied> {
        let (ordered, untimed) = in_order(&self.envelopes);
        change_graph_skipping(context, |state, _| {
            let refused = apply_skipping_bad(ordered, |envelope| fold(state, envelope))?;
            Ok(untimed.into_iter().map(|skipped| (skipped.index, skipped.error.into())).chain(refused).collect())
        })
    }
}

/// Records that two items contradict each other.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphContradict {
    pub a: String,
    pub b: String,
    /// By default, the caller.
    pub author: Option<String>,
    pub meta: Option<Object>,
}

impl Perform for GraphContradict {
    type Output = Applied;

    fn perform(self, context: &Context) -> Result<Applied> {
        let author = author_or_caller(context, self.author);
        change_graph(context, |state, now| {
            let a = id_meant(state.writer, &self.a)?;
            let b = id_meant(state.writer, &self.b)?;
            rules::mark_contradiction(state, [&a, &b], &author, self.meta, now)
        })
    }
}

/// Records that two items are the same thing.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphAlias {
    pub a: String,
    pub b: String,
    /// By default, the caller.
    pub author: Option<String>,
    pub meta: Option<Object>,
}

impl Perform for GraphAlias {
    type Output = Applied;

    fn perform(self, context: &Context) -> Result<Applied> {
        let author = author_or_caller(context, self.author);
        change_graph(context, |state, now| {
            let a = id_meant(state.writer, &self.a)?;
            let b = id_meant(state.writer, &self.b)?;
            rules::mark_alias(state, [&a, &b], &author, self.meta, now)
        })
    }
}

/// Settles an open contradiction: the winner supersedes the loser, whose authority falls to a tenth.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphResolve {
    pub winner: String,
    pub loser: String,
    /// By default, the caller.
    pub author: Option<String>,
    pub reason: Option<String>,
}

impl Perform for GraphResolve {
    type Output = Applied;

    fn perform(self, context: &Context) -> Result<Applied> {
        let by = By { reason: self.reason, ..By::author(author_or_caller(context, self.author)) };
        change_graph(context, |state, now| {
            let winner = id_meant(state.writer, &self.winner)?;
            let loser = id_meant(state.writer, &self.loser)?;
            rules::resolve_contradiction(state, [&winner, &loser], &by, now)?;
            if state.events.is_empty() {
                return Ok(());
            }
            // An earlier verdict the other way would leave both superseded.
            for edge in state.edges_at(&winner)? {
                if edge.kind == Edge::SUPERSEDES && edge.from == loser && edge.from != edge.to {
                    execute(state, Command::RetractEdge { edge_id: edge.edge_id, by: by.clone() })?;
                }
            }
            Ok(())
        })
    }
}

/// Retracts an item and all its descendants, the leaves first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphCascadeRetract {
    pub id: String,
    pub author: Option<String>,
    pub reason: Option<String>,
}

impl Perform for GraphCascadeRetract {
    type Output = Applied;

    fn perform(self, context: &Context) -> Result<Applied> {
        check::text("id", &self.id, check::ID_BYTES)?;
        let by = By { author: self.author, reason: self.reason, basis: None };
        change_graph(context, |state, _| rules::cascade_retract(state, &id_meant(state.writer, &self.id)?, &by))
    }
}

/// Retracts, updates, or adjusts the scores of every item that a filter selects.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphUpdateMany {
    pub filter: Filter,
    #[serde(default, deserialize_with = "rules::one_or_many")]
    pub sort: Vec<Sort>,
    #[serde(default)]
    pub offset: usize,
    /// By default, all.
    pub limit: Option<usize>,
    pub transform: Transform,
    pub author: Option<String>,
    pub reason: Option<String>,
}

impl Perform for GraphUpdateMany {
    type Output = Applied;

    fn perform(self, context: &Context) -> Result<Applied> {
        let Self { filter, sort, offset, limit, transform, author, reason } = self;
        change_graph(context, |state, now| {
            // Under the lock, and before any change, the mirror is exactly the store.
            let graph = context.engine.mirrors.of(state.writer)?;
            let items = graph.find(&Query { filter, sort, offset, limit }, now)?;
            rules::apply_to_each(state, &items, |_| transform.clone(), &By { author, reason, basis: None })
        })
    }
}
