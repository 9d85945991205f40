//! A conversation's turns and actions in order. A page needs few of its texts, so they are read when asked for.

use std::cell::OnceCell;
use std::collections::HashMap;

use keepsake_model::rules::{Premise, missing};
use keepsake_model::{Deed, Item, Result, StoredSource};
use keepsake_store::SpaceReader;

/// How many turns are read at once.
const BATCH: usize = 32;

pub(super) enum Step<'a> {
    Turn(&'a StoredSource),
    Action(&'a Deed),
}

enum Slot<'a> {
    /// Its place among the turns.
    Turn(usize),
    Action(&'a Deed),
}

pub(super) struct Steps<'a> {
    reader: &'a SpaceReader<'a>,
    /// Each with its position.
    turn_ids: Vec<(String, i64)>,
    slots: Vec<Slot<'a>>,
    /// By position.
    batches: Vec<OnceCell<HashMap<i64, Item>>>,
}

impl<'a> Steps<'a> {
    pub fn of(reader: &'a SpaceReader, session_id: &str, deeds: &'a [(String, Deed)]) -> Result<Self> {
        let turn_ids = reader.turn_positions_of(session_id)?;
        let mut by_turn = HashMap::<&str, Vec<&Deed>>::new();
        for (turn_id, deed) in deeds {
            by_turn.entry(turn_id).or_default().push(deed);
        }
        let mut slots = Vec::new();
        for (at, (id, _)) in turn_ids.iter().enumerate() {
            slots.push(Slot::Turn(at));
            slots.extend(by_turn.remove(id.as_str()).into_iter().flatten().map(Slot::Action));
        }
        let batches = turn_ids.chunks(BATCH).map(|_| OnceCell::new()).collect();
        Ok(Self { reader, turn_ids, slots, batches })
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn place_of(&self, turn_id: &str) -> Option<usize> {
        self.slots.iter().position(|slot| matches!(slot, Slot::Turn(at) if self.turn_ids[*at].0 == turn_id))
    }

    pub fn get(&self, at: usize) -> Result<Step<'_>> {
        match self.slots[at] {
            Slot::Turn(turn) => self.turn(turn).map(Step::Turn),
            Slot::Action(deed) => Ok(Step::Action(deed)),
        }
    }

    fn turn(&self, at: usize) -> Result<&StoredSource> {
        let batch = &self.batches[at / BATCH];
        if batch.get().is_none() {
            let neighbours = self.turn_ids.iter().skip(at - at % BATCH).take(BATCH);
            let positions: Vec<i64> = neighbours.map(|(_, position)| *position).collect();
            let _ = batch.set(self.reader.items_at(false, &positions)?.into_iter().collect());
        }
        let (id, position) = &self.turn_ids[at];
        match batch.get().and_then(|items| items.get(position)) {
            Some(Item::Source(turn)) => Ok(turn),
            _ => Err(missing(&Premise::Source(id.clone()))),
        }
    }
}
