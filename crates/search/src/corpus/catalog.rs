//! Every unit's attributes, in arrays, with the links between a session's turns.
//!
//! A unit's number is its place in order of position. Units are only appended, or marked dead.

use keepsake_model::{Millis, Validity};
use rustc_hash::FxHashMap;

use crate::unit::{Unit, flag};

pub(crate) const NONE: u32 = u32::MAX;

/// What scoring reads for every posting, kept small so that it stays in cache.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub thread: u32,
    pub length: u16,
    pub flags: u16,
}

impl Shape {
    pub fn has(self, flag: u16) -> bool {
        self.flags & flag != 0
    }
}

/// What is read only for candidates.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub position: i64,
    pub start: u32,
    pub end: u32,
    pub previous: u32,
    pub next: u32,
}

/// A session, or a long text.
#[derive(Clone, Copy)]
pub(crate) struct Thread {
    last_turn: u32,
    pub units: u32,
    pub length: u32,
}

/// Sums over the living units, for averages.
#[derive(Default)]
pub(crate) struct Totals {
    pub units: usize,
    pub records: usize,
    pub length: i64,
    /// In hundredths, so that removing a unit undoes adding it exactly.
    pub context_length: i64,
    /// Of threads with more than one unit.
    pub threads: usize,
    pub thread_length: i64,
}

#[derive(Default)]
pub(crate) struct Catalog {
    pub shapes: Vec<Shape>,
    pub places: Vec<Place>,
    pub times: Vec<Millis>,
    pub validity: FxHashMap<u32, Validity>,
    pub threads: Vec<Thread>,
    thread_numbers: FxHashMap<u64, u32>,
    pub totals: Totals,
}

const PREVIOUS: i64 = 30;
/// An answer often does not repeat the words of the question before it.
const PREVIOUS_QUESTION: i64 = 70;
const TWO_BACK: i64 = 30;
const NEXT: i64 = 30;
const TWO_AHEAD: i64 = 15;

impl Catalog {
    pub fn reserve(&mut self, units: usize) {
        self.shapes.reserve(units);
        self.places.reserve(units);
        self.times.reserve(units);
    }

    pub fn len(&self) -> u32 {
        self.shapes.len() as u32
    }

    pub fn shape(&self, unit: u32) -> Shape {
        self.shapes[unit as usize]
    }

    pub fn place(&self, unit: u32) -> &Place {
        &self.places[unit as usize]
    }

    pub fn push(&mut self, unit: Unit) {
        let number = self.len();
        let mut shape = Shape { thread: NONE, length: unit.length, flags: unit.flags };
        let mut place = Place { position: unit.position, start: unit.start, end: unit.end, previous: NONE, next: NONE };
        if !shape.has(flag::DEAD) {
            let length = i64::from(unit.length);
            self.totals.units += 1;
            self.totals.records += usize::from(shape.has(flag::RECORD));
            self.totals.length += length;
            self.totals.context_length += 100 * length;
            if unit.thread != 0 {
                shape.thread = *self.thread_numbers.entry(unit.thread).or_insert_with(|| {
                    self.threads.push(Thread { last_turn: NONE, units: 0, length: 0 });
                    self.threads.len() as u32 - 1
                });
                self.resize_thread(shape, 1);
            }
            if shape.has(flag::TURN) && shape.thread != NONE {
                place.previous = std::mem::replace(&mut self.threads[shape.thread as usize].last_turn, number);
                self.link(place.previous, number, length);
            }
            if shape.has(flag::BOUNDED) {
                self.validity.insert(number, unit.validity);
            }
        }
        self.shapes.push(shape);
        self.places.push(place);
        self.times.push(unit.time);
    }

    /// Adds the words that a new last turn and the two before it lend each other.
    fn link(&mut self, previous: u32, turn: u32, length: i64) {
        let Some(place) = self.places.get_mut(previous as usize) else { return };
        place.next = turn;
        let two_back = self.shapes.get(place.previous as usize).map(|shape| i64::from(shape.length));
        let before = self.shape(previous);
        self.totals.context_length += previous_weight(before) * i64::from(before.length)
            + NEXT * length
            + two_back.map_or(0, |other| TWO_BACK * other + TWO_AHEAD * length);
    }

    fn resize_thread(&mut self, unit: Shape, change: i32) {
        let Some(thread) = self.threads.get_mut(unit.thread as usize) else { return };
        let counted =
            |thread: &Thread| (usize::from(thread.units > 1), i64::from(thread.units > 1) * i64::from(thread.length));
        let before = counted(thread);
        thread.units = thread.units.wrapping_add_signed(change);
        thread.length = thread.length.wrapping_add_signed(change * i32::from(unit.length));
        let after = counted(thread);
        self.totals.threads = self.totals.threads + after.0 - before.0;
        self.totals.thread_length += after.1 - before.1;
    }

    /// The units of the item at `position`.
    pub fn units_at(&self, position: i64) -> std::ops::Range<u32> {
        let [start, end] = [position, position + 1].map(|at| self.places.partition_point(|place| place.position < at));
        start as u32..end as u32
    }

    pub fn kill(&mut self, position: i64) {
        for unit in self.units_at(position) {
            let (shape, Place { previous, next, .. }) = (self.shape(unit), *self.place(unit));
            if shape.has(flag::DEAD) {
                continue;
            }
            let affected: Vec<u32> = self.context(unit).map(|(near, _)| near).collect();
            self.totals.context_length -= affected.iter().map(|near| self.context_length(*near)).sum::<i64>();
            if let Some(place) = self.places.get_mut(previous as usize) {
                place.next = next;
            }
            if let Some(place) = self.places.get_mut(next as usize) {
                place.previous = previous;
            }
            if let Some(thread) = self.threads.get_mut(shape.thread as usize).filter(|thread| thread.last_turn == unit)
            {
                thread.last_turn = previous;
            }
            self.totals.context_length += affected.iter().skip(1).map(|near| self.context_length(*near)).sum::<i64>();
            self.resize_thread(shape, -1);
            self.totals.units -= 1;
            self.totals.records -= usize::from(shape.has(flag::RECORD));
            self.totals.length -= i64::from(shape.length);
            self.shapes[unit as usize].flags |= flag::DEAD;
        }
    }

    /// The unit, then up to two turns on each side, each with its weight in hundredths.
    pub fn context(&self, unit: u32) -> impl Iterator<Item = (u32, i64)> + use<> {
        let Place { previous, next, .. } = *self.place(unit);
        let two_back = self.places.get(previous as usize).map_or(NONE, |place| place.previous);
        let two_ahead = self.places.get(next as usize).map_or(NONE, |place| place.next);
        let weight = self.shapes.get(previous as usize).map_or(0, |shape| previous_weight(*shape));
        [(unit, 100), (previous, weight), (two_back, TWO_BACK), (next, NEXT), (two_ahead, TWO_AHEAD)]
            .into_iter()
            .filter(|(near, _)| *near != NONE)
    }

    /// In hundredths.
    pub fn context_length(&self, unit: u32) -> i64 {
        self.context(unit).map(|(near, weight)| weight * i64::from(self.shape(near).length)).sum()
    }
}

fn previous_weight(previous: Shape) -> i64 {
    if previous.has(flag::ASKS) { PREVIOUS_QUESTION } else { PREVIOUS }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn running_totals_equal_a_recount(steps in prop::collection::vec((0..4u64, 0..50u16, any::<bool>(), 0..80i64), 0..40)) {
            let mut catalog = Catalog::default();
            for (position, (thread, length, asks, victim)) in (0..).zip(steps) {
                let flags = flag::TURN | if asks { flag::ASKS } else { 0 };
                catalog.push(Unit { position, thread, length, flags, ..Unit::default() });
                catalog.kill(victim / 2);
            }
            let living: Vec<u32> = (0..catalog.len()).filter(|unit| !catalog.shape(*unit).has(flag::DEAD)).collect();
            prop_assert_eq!(catalog.totals.units, living.len());
            prop_assert_eq!(catalog.totals.context_length, living.iter().map(|u| catalog.context_length(*u)).sum::<i64>());
            prop_assert!(living.iter().flat_map(|unit| catalog.context(*unit)).all(|(near, _)| living.contains(&near)));
            prop_assert_eq!(catalog.totals.threads, catalog.threads.iter().filter(|thread| thread.units > 1).count());
        }
    }
}
