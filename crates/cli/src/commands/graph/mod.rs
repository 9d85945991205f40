//! `graph`: the commands of the belief graph. `api` reaches the rest of its operations.

mod files;
mod show;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use keepsake_engine::graph::{Filter, OnContradiction, Order, SliceRequest, Sort, SortField, Weights};
use keepsake_engine::{self as engine, Applied};

pub use show::remark_line;

use super::change::current;
use crate::app::App;
use crate::input::{choice, json};
use crate::output::{Outcome, count};

#[derive(Subcommand)]
pub enum Command {
    /// Apply JSON Lines of commands, all or none; or replay JSON Lines of envelopes or events
    Apply {
        /// - is standard input
        file: PathBuf,
        /// Apply the good commands, and list the rest
        #[arg(long)]
        skip_bad: bool,
    },
    /// List the items that pass a filter
    Query {
        /// Such as '{"kind": "hypothesis"}' [default: every item]
        #[arg(value_parser = json::<Box<Filter>>)]
        filter: Option<Box<Filter>>,
        /// authority, conviction, importance or recency, the highest first
        #[arg(long, value_name = "FIELD", value_parser = choice::<SortField>)]
        sort: Vec<SortField>,
        #[command(flatten)]
        page: Page,
    },
    /// Rank items by trust, importance and relevance together
    Retrieve {
        question: Option<String>,
        #[arg(long, value_name = "JSON", value_parser = json::<Box<Filter>>)]
        filter: Option<Box<Filter>>,
        /// Such as '{"authority": 1, "decay": {"rate": 0.1, "interval": "day", "type": "exponential"}}'
        #[arg(long, value_name = "JSON", value_parser = json::<Weights>)]
        weights: Option<Weights>,
        /// surface (the default) or filter
        #[arg(long, value_name = "POLICY", value_parser = choice::<OnContradiction>)]
        contradictions: Option<OnContradiction>,
        /// How many items [default: 10]
        #[arg(long, visible_alias = "max-results", value_name = "N")]
        budget: Option<u16>,
    },
    /// List the items that matter and are not yet trusted
    Queue(Page),
    /// Show what a record rests on, as a tree
    Explain {
        /// An id, or a note's key
        id: String,
        /// As a Mermaid flowchart
        #[arg(long)]
        mermaid: bool,
        #[command(flatten)]
        page: Page,
    },
    /// List the open contradictions
    Contradictions(Page),
    /// Record that two items contradict each other
    Contradict { a: String, b: String },
    /// Settle a contradiction: the loser is superseded, and loses authority
    Resolve {
        winner: String,
        loser: String,
        #[arg(long)]
        reason: Option<String>,
    },
    /// Count items and edges
    Stats,
    /// Print a slice as JSON: these items and what you include, or else everything
    Export {
        ids: Vec<String>,
        /// Include their ancestors
        #[arg(long)]
        parents: bool,
        /// Include their descendants
        #[arg(long)]
        children: bool,
        #[arg(long)]
        aliases: bool,
        /// Include related intents and tasks
        #[arg(long)]
        plans: bool,
    },
    /// Merge a slice. A record whose id is taken is skipped, and named if it differs
    Import {
        /// - is standard input
        file: PathBuf,
        /// Create a record that differs under a new id
        #[arg(long)]
        re_id: bool,
        /// Update the records that are here
        #[arg(long, conflicts_with = "re_id")]
        update: bool,
    },
}

#[derive(Args)]
pub struct Page {
    /// Up to 1000 [default: 100]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Leave out the first N
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
}

impl Command {
    pub fn run(self, app: &App) -> Outcome {
        match self {
            Self::Apply { file, skip_bad } => files::apply(app, &file, skip_bad),
            Self::Query { filter, sort, page: Page { limit, offset } } => {
                let sort = sort.into_iter().map(|field| Sort { field, order: Order::Desc }).collect();
                let found = app.run(engine::GraphQuery { filter: *filter.unwrap_or_default(), sort, offset, limit })?;
                app.show(&found, |found| show::listed(found, offset, "No item passes.", |item| show::item(item, None)))
            }
            Self::Retrieve { question, filter, weights, contradictions, budget } => {
                let (filter, budget, limit) = (*filter.unwrap_or_default(), budget.map(f64::from), Some(1000));
                let request = engine::GraphRetrieve {
                    question,
                    filter,
                    weights,
                    contradictions,
                    budget,
                    limit,
                    ..Default::default()
                };
                app.show(&app.run(request)?, |found| show::listed(found, 0, "No item matches.", show::scored))
            }
            Self::Queue(Page { limit, offset }) => {
                let found = app.run(engine::GraphQueue { offset, limit, ..Default::default() })?;
                app.show(&found, |found| {
                    show::listed(
                        found,
                        offset,
                        "No item has both some importance and less than full authority.",
                        show::scored,
                    )
                })
            }
            Self::Explain { id, mermaid, page: Page { limit, offset } } => {
                let tree = app.run(engine::GraphExplain { id, offset, limit })?;
                app.show(&tree, |tree| {
                    if mermaid { show::mermaid(tree) } else { show::listed(tree, offset, "", show::support) }
                })
            }
            Self::Contradictions(Page { limit, offset }) => {
                app.show(&app.run(engine::GraphContradictions { offset, limit })?, |open| {
                    let pair = |open: &engine::OpenContradiction| {
                        format!("{}contradicts\n{}\n", show::item(&open.a, None), show::item(&open.b, None))
                    };
                    let next = (open.total > 0)
                        .then(|| format!("Settle one: {}\n", app.command("graph resolve WINNER LOSER")));
                    show::listed(open, offset, "There are no open contradictions.", pair) + &next.unwrap_or_default()
                })
            }
            Self::Contradict { a, b } => {
                let (space, [a, b]) = pair(app, [a, b])?;
                let applied = app.run_in(space, engine::GraphContradict { a, b, ..Default::default() })?;
                app.show(&applied, |_| format!("Recorded. Settle it: {}\n", app.command("graph resolve WINNER LOSER")))
            }
            Self::Resolve { winner, loser, reason } => {
                let (space, [winner, loser]) = pair(app, [winner, loser])?;
                app.show(
                    &app.run_in(space, engine::GraphResolve { winner, loser: loser.clone(), reason, author: None })?,
                    |Applied { events, .. }| match events.len() {
                        0 => format!(
                            "Nothing changed: no open contradiction joins them. To record one: {}\n",
                            app.command("graph contradict A B")
                        ),
                        _ => format!("{loser} is superseded, and search now leaves it out.\n"),
                    },
                )
            }
            Self::Stats => app.show(&app.run(engine::GraphStats {})?, |stats| {
                let (items, edges) = (count(stats.items.total, "item"), count(stats.edges.total, "edge"));
                format!("{items}{}\n{edges}{}\n", show::tally(&stats.items.by_kind), show::tally(&stats.edges.by_kind))
            }),
            Self::Export { ids, parents, children, aliases, plans } => {
                let memory_ids = ids
                    .into_iter()
                    .map(|name| current(app, &name).map(|record| record.id))
                    .collect::<Result<Vec<_>, _>>()?;
                let select = (!memory_ids.is_empty()).then_some(SliceRequest {
                    memory_ids,
                    include_parents: parents,
                    include_children: children,
                    include_aliases: aliases,
                    include_related_intents: plans,
                    include_related_tasks: plans,
                    ..SliceRequest::default()
                });
                crate::output::print(
                    &(keepsake_engine::internal::json::compact(&app.run(engine::GraphExport { select })?) + "\n"),
                )
            }
            Self::Import { file, re_id, update } => files::import(app, &file, re_id, update),
        }
    }
}

/// Their space and their ids. The operations let an id dangle, but one that a person types is a key or a mistake.
fn pair(app: &App, [a, b]: [String; 2]) -> engine::Result<(Option<String>, [String; 2])> {
    let [a, b] = [current(app, &a)?, current(app, &b)?];
    if a.space_id != b.space_id {
        let error =
            engine::Error::invalid("one is a global note and the other is not, and an edge stays within one space");
        return Err(error.with_next("Retract the one that is wrong."));
    }
    Ok((Some(a.space_id), [a.id, b.id]))
}
