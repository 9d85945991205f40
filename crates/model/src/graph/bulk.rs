//! Changing many items at once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::reducer::{State, execute};
use super::{By, Command, Filter, Graph, Item, ItemPatch, Outcome, Period, Query, Result};
use crate::Millis;

/// What is added to each score that is named. An absent score counts as 0, and the sum is kept from 0 to 1.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScoreDelta {
    pub authority: Option<f64>,
    pub conviction: Option<f64>,
    pub importance: Option<f64>,
}

/// What to do to an item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Transform {
    #[default]
    Keep,
    Retract,
    /// One that names no field keeps the item.
    Update(Box<ItemPatch>),
    Adjust(ScoreDelta),
    /// Multiplies its importance, unless that is absent or 0.
    ScaleImportance(f64),
}

impl Transform {
    fn command(self, item: &Item, by: &By) -> Option<Command> {
        let item_id = item.id.clone();
        let by = by.clone();
        let sum = |score: Option<f64>, delta: Option<f64>| Some((score.unwrap_or(0.0) + delta?).clamp(0.0, 1.0));
        let partial = match self {
            Transform::Keep => return None,
            Transform::Retract => return Some(Command::RetractItem { item_id, by }),
            Transform::Update(patch) => *patch,
            Transform::Adjust(delta) => ItemPatch {
                authority: sum(Some(item.authority), delta.authority),
                conviction: sum(item.conviction, delta.conviction),
                importance: sum(item.importance, delta.importance),
                ..ItemPatch::default()
            },
            Transform::ScaleImportance(factor) => {
                let importance =
                    item.importance.filter(|score| *score != 0.0).map(|score| (score * factor).clamp(0.0, 1.0));
                ItemPatch { importance, ..ItemPatch::default() }
            }
        };
        (partial != ItemPatch::default()).then_some(Command::UpdateItem { item_id, partial, by })
    }
}

pub fn apply_to_each<S: State>(
    state: &mut S,
    items: &[&Item],
    mut transform: impl FnMut(&Item) -> Transform,
    by: &By,
) -> Result<(), S::Error> {
    for item in items {
        if let Some(command) = transform(item).command(item, by) {
            execute(state, command)?;
        }
    }
    Ok(())
}

impl Graph {
    /// Selects once, and then transforms each item in turn.
    ///
    /// ```
    /// # use keepsake_model as keepsake_engine;
    /// use keepsake_engine::graph::{By, Command, Graph, Item, Query, Transform};
    ///
    /// let graph = Graph::new().apply(Command::create(Item { id: "guess".into(), authority: 0.1, ..Item::text("…") }))?.graph;
    /// let sweep = |item: &Item| if item.authority < 0.3 { Transform::Retract } else { Transform::Keep };
    /// let swept = graph.apply_many(&Query::default(), sweep, &By::author("gc").because("too weak"), 0)?;
    /// assert_eq!(swept.events[0].name, "memory.retracted");
    /// # Ok::<(), keepsake_engine::graph::Error>(())
    /// ```
    pub fn apply_many(
        &self,
        query: &Query,
        transform: impl FnMut(&Item) -> Transform,
        by: &By,
        now: Millis,
    ) -> Result<Outcome> {
        self.changed(|state| apply_to_each(state, &self.find(query, now)?, transform, by))
    }

    pub fn adjust_scores(&self, filter: Filter, delta: ScoreDelta, by: &By, now: Millis) -> Result<Outcome> {
        self.apply_many(&Query { filter, ..Query::default() }, |_| Transform::Adjust(delta), by, now)
    }

    /// Multiplies the importance of every item that is more than `older_than` milliseconds old.
    pub fn decay_importance(&self, older_than: Millis, factor: f64, by: &By, now: Millis) -> Result<Outcome> {
        let created = Some(Period { after: None, before: Some(now.saturating_sub(older_than)) });
        let query = Query { filter: Filter { created, ..Filter::default() }, ..Query::default() };
        self.apply_many(&query, |_| Transform::ScaleImportance(factor), by, now)
    }
}
