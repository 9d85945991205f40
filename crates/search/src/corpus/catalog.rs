//! Every unit's attributes, in arrays, with the links between a session's turns.
//!
//! A unit's number is its place in order of position. Units are only appended, or marked dead.

use std::sync::OnceLock;

use keepsake_model::{Millis, Validity};
use rustc_hash::FxHashMap;

use crate::index::Places;
use crate::unit::{Place, Unit, flag};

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

/// The turns before and after one, in its session.
#[derive(Clone, Copy)]
pub(crate) struct Links {
    pub previous: u32,
    pub next: u32,
}

const UNLINKED: Links = Links { previous: NONE, next: NONE };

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
    /// Those that are stale, or hold only for a time.
    pub doubtful: usize,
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
    /// Only as long as the last turn needs.
    links: Vec<Links>,
    /// Each segment's first unit, and its places. They stay on disk, because copying them would double the time to open.
    indexed_places: Vec<(u32, Places)>,
    tail_places: Vec<Place>,
    times: OnceLock<Vec<Millis>>,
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
        self.links.reserve(units);
    }

    pub fn len(&self) -> u32 {
        self.shapes.len() as u32
    }

    pub fn shape(&self, unit: u32) -> Shape {
        self.shapes[unit as usize]
    }

    pub fn links(&self, unit: u32) -> Links {
        self.links.get(unit as usize).copied().unwrap_or(UNLINKED)
    }

    pub fn place(&self, unit: u32) -> Place {
        let indexed = self.shapes.len() - self.tail_places.len();
        match self.indexed_places.iter().rfind(|(first, _)| *first <= unit) {
            Some((first, places)) if (unit as usize) < indexed => places.get(unit - first),
            _ => self.tail_places[unit as usize - indexed],
        }
    }

    /// Every unit's time. Only questions with a date pay for reading them.
    pub fn times(&self) -> &[Millis] {
        self.times.get_or_init(|| {
            let mut times = Vec::with_capacity(self.shapes.capacity());
            self.indexed_places.iter().for_each(|(_, places)| places.append_times(&mut times));
            times.extend(self.tail_places.iter().map(|place| place.time));
            times
        })
    }

    /// Call before pushing a segment's units, and before any of the tail's.
    pub fn begin_segment(&mut self, places: Places) {
        self.indexed_places.push((self.len(), places));
    }

    pub fn push_to_tail(&mut self, unit: Unit, place: Place) {
        self.push(unit);
        self.tail_places.push(place);
        self.times.get_mut().into_iter().for_each(|times| times.push(place.time));
    }

    #[inline]
    pub fn push(&mut self, unit: Unit) {
        let number = self.len();
        let mut shape = Shape { thread: NONE, length: unit.length, flags: unit.flags };
        if !shape.has(flag::DEAD) {
            self.totals.units += 1;
            self.totals.records += usize::from(shape.has(flag::RECORD));
            self.totals.doubtful += usize::from(shape.has(flag::STALE | flag::BOUNDED));
            self.totals.length += i64::from(unit.length);
            self.totals.context_length += 100 * i64::from(unit.length);
            if unit.thread != 0 {
                shape.thread = *self.thread_numbers.entry(unit.thread).or_insert_with(|| {
                    self.threads.push(Thread { last_turn: NONE, units: 0, length: 0 });
                    self.threads.len() as u32 - 1
                });
                self.resize_thread(shape, 1);
                if shape.has(flag::TURN) {
                    self.link(number, shape);
                }
            }
            if shape.has(flag::BOUNDED) {
                self.validity.insert(number, unit.validity);
            }
        }
        self.shapes.push(shape);
    }

    /// Makes `turn` its session's last, and adds the words that it and the two before it lend each other.
    #[inline]
    fn link(&mut self, turn: u32, shape: Shape) {
        let previous = std::mem::replace(&mut self.threads[shape.thread as usize].last_turn, turn);
        self.links.resize(turn as usize, UNLINKED);
        self.links.push(Links { previous, next: NONE });
        let Some(links) = self.links.get_mut(previous as usize) else { return };
        links.next = turn;
        let length = i64::from(shape.length);
        let two_back = self.shapes.get(links.previous as usize).map(|shape| i64::from(shape.length));
        let before = self.shape(previous);
        self.totals.context_length += previous_weight(before) * i64::from(before.length)
            + NEXT * length
            + two_back.map_or(0, |other| TWO_BACK * other + TWO_AHEAD * length);
    }

    #[inline]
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
        let first_from = |position: i64| {
            let before = |count: usize| count == 0 || self.place(count as u32 - 1).position < position;
            keepsake_model::selection::longest_fit(self.shapes.len(), before).unwrap_or(0) as u32
        };
        first_from(position)..first_from(position + 1)
    }

    pub fn kill(&mut self, position: i64) {
        for unit in self.units_at(position) {
            let (shape, Links { previous, next }) = (self.shape(unit), self.links(unit));
            if shape.has(flag::DEAD) {
                continue;
            }
            let affected: Vec<u32> = self.context(unit).map(|(near, _)| near).collect();
            self.totals.context_length -= affected.iter().map(|near| self.context_length(*near)).sum::<i64>();
            if let Some(links) = self.links.get_mut(previous as usize) {
                links.next = next;
            }
            if let Some(links) = self.links.get_mut(next as usize) {
                links.previous = previous;
            }
            if let Some(thread) = self.threads.get_mut(shape.thread as usize).filter(|thread| thread.last_turn == unit)
            {
                thread.last_turn = previous;
            }
            self.totals.context_length += affected.iter().skip(1).map(|near| self.context_length(*near)).sum::<i64>();
            self.resize_thread(shape, -1);
            self.totals.units -= 1;
            self.totals.records -= usize::from(shape.has(flag::RECORD));
            self.totals.doubtful -= usize::from(shape.has(flag::STALE | flag::BOUNDED));
            self.totals.length -= i64::from(shape.length);
            self.shapes[unit as usize].flags |= flag::DEAD;
        }
    }

    /// The unit, then up to two turns on each side, each with its weight in hundredths.
    pub fn context(&self, unit: u32) -> impl Iterator<Item = (u32, i64)> + use<> {
        let Links { previous, next } = self.links(unit);
        let (two_back, two_ahead) = (self.links(previous).previous, self.links(next).next);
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
                catalog.push_to_tail(Unit { thread, length, flags, ..Unit::default() }, Place { position, ..Place::default() });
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
