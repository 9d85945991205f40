//! Every unit's attributes, in arrays, with the links between a session's turns.
//!
//! A unit's number is its place in order of position. Units are only appended, or marked dead.

use std::sync::OnceLock;

use keepsake_model::{Millis, Validity};
use rustc_hash::FxHashMap;

use crate::index::LocationColumns;
use crate::unit::{Location, Unit, flag};

pub(crate) const NONE: u32 = u32::MAX;

/// What scoring reads for every posting, kept small so that it stays in cache.
#[derive(Clone, Copy)]
pub(crate) struct UnitStats {
    pub thread: u32,
    pub length: u16,
    pub flags: u16,
}

impl UnitStats {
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

/// Sums over the live units, for averages.
#[derive(Default)]
pub(crate) struct Totals {
    pub units: usize,
    pub records: usize,
    /// Records, or passages of memory documents.
    pub notes: usize,
    /// Sources that are in no thread.
    pub lone_sources: usize,
    pub by_user: usize,
    /// Those that are stale, or hold only for a time.
    pub stale_or_bounded: usize,
    pub length: i64,
    /// In hundredths, so that removing a unit undoes adding it exactly.
    pub context_length: i64,
    /// Of threads with more than one unit.
    pub threads: usize,
    pub thread_length: i64,
}

#[derive(Default)]
pub(crate) struct UnitTable {
    pub unit_stats: Vec<UnitStats>,
    /// Only as long as the last turn needs.
    links: Vec<Links>,
    /// Each segment's first unit, and its locations. They stay on disk: copying them would double the time to open.
    indexed_locations: Vec<(u32, LocationColumns)>,
    tail_locations: Vec<Location>,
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

impl UnitTable {
    pub fn reserve(&mut self, units: usize) {
        self.unit_stats.reserve(units);
        self.links.reserve(units);
    }

    pub fn len(&self) -> u32 {
        self.unit_stats.len() as u32
    }

    pub fn stats(&self, unit: u32) -> UnitStats {
        self.unit_stats[unit as usize]
    }

    pub fn links(&self, unit: u32) -> Links {
        self.links.get(unit as usize).copied().unwrap_or(UNLINKED)
    }

    pub fn location(&self, unit: u32) -> Location {
        let indexed = self.unit_stats.len() - self.tail_locations.len();
        match self.indexed_locations.iter().rfind(|(first, _)| *first <= unit) {
            Some((first, locations)) if (unit as usize) < indexed => locations.get(unit - first),
            _ => self.tail_locations[unit as usize - indexed],
        }
    }

    /// Every unit's time. Only questions with a date pay for reading them.
    pub fn times(&self) -> &[Millis] {
        self.times.get_or_init(|| {
            let mut times = Vec::with_capacity(self.unit_stats.capacity());
            for (_, locations) in &self.indexed_locations {
                locations.append_times(&mut times);
            }
            times.extend(self.tail_locations.iter().map(|location| location.time));
            times
        })
    }

    /// Call before pushing a segment's units, and before any of the tail's.
    pub fn begin_segment(&mut self, locations: LocationColumns) {
        self.indexed_locations.push((self.len(), locations));
    }

    pub fn push_to_tail(&mut self, unit: Unit, location: Location) {
        self.push(unit);
        self.tail_locations.push(location);
        if let Some(times) = self.times.get_mut() {
            times.push(location.time);
        }
    }

    #[inline]
    pub fn push(&mut self, unit: Unit) {
        let number = self.len();
        let mut stats = UnitStats { thread: NONE, length: unit.length, flags: unit.flags };
        if !stats.has(flag::DEAD) {
            self.totals.units += 1;
            self.totals.records += usize::from(stats.has(flag::RECORD));
            self.totals.notes += usize::from(stats.has(flag::NOTE));
            self.totals.lone_sources += usize::from(unit.thread == 0 && !stats.has(flag::NOTE));
            self.totals.by_user += usize::from(stats.has(flag::BY_USER));
            self.totals.stale_or_bounded += usize::from(stats.has(flag::STALE | flag::BOUNDED));
            self.totals.length += i64::from(unit.length);
            self.totals.context_length += 100 * i64::from(unit.length);
            if unit.thread != 0 {
                stats.thread = *self.thread_numbers.entry(unit.thread).or_insert_with(|| {
                    self.threads.push(Thread { last_turn: NONE, units: 0, length: 0 });
                    self.threads.len() as u32 - 1
                });
                self.resize_thread(stats, 1);
                if stats.has(flag::TURN) {
                    self.link(number, stats);
                }
            }
            if stats.has(flag::BOUNDED) {
                self.validity.insert(number, unit.validity);
            }
        }
        self.unit_stats.push(stats);
    }

    /// Makes `turn` its session's last, and adds the words that it and the two before it lend each other.
    #[inline]
    fn link(&mut self, turn: u32, stats: UnitStats) {
        let previous = std::mem::replace(&mut self.threads[stats.thread as usize].last_turn, turn);
        self.links.resize(turn as usize, UNLINKED);
        self.links.push(Links { previous, next: NONE });
        let Some(links) = self.links.get_mut(previous as usize) else { return };
        links.next = turn;
        let length = i64::from(stats.length);
        let two_back = self.unit_stats.get(links.previous as usize).map(|stats| i64::from(stats.length));
        let before = self.stats(previous);
        self.totals.context_length += previous_weight(before) * i64::from(before.length)
            + NEXT * length
            + two_back.map_or(0, |other| TWO_BACK * other + TWO_AHEAD * length);
    }

    #[inline]
    fn resize_thread(&mut self, unit: UnitStats, change: i32) {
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
            let before = |count: usize| count == 0 || self.location(count as u32 - 1).position < position;
            keepsake_model::selection::longest_fit(self.unit_stats.len(), before).unwrap_or(0) as u32
        };
        first_from(position)..first_from(position + 1)
    }

    pub fn mark_dead(&mut self, position: i64) {
        for unit in self.units_at(position) {
            let stats = self.stats(unit);
            let Links { previous, next } = self.links(unit);
            if stats.has(flag::DEAD) {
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
            if let Some(thread) = self.threads.get_mut(stats.thread as usize).filter(|thread| thread.last_turn == unit)
            {
                thread.last_turn = previous;
            }
            self.totals.context_length += affected.iter().skip(1).map(|near| self.context_length(*near)).sum::<i64>();
            self.resize_thread(stats, -1);
            self.totals.units -= 1;
            self.totals.records -= usize::from(stats.has(flag::RECORD));
            self.totals.notes -= usize::from(stats.has(flag::NOTE));
            self.totals.lone_sources -= usize::from(stats.thread == NONE && !stats.has(flag::NOTE));
            self.totals.by_user -= usize::from(stats.has(flag::BY_USER));
            self.totals.stale_or_bounded -= usize::from(stats.has(flag::STALE | flag::BOUNDED));
            self.totals.length -= i64::from(stats.length);
            self.unit_stats[unit as usize].flags |= flag::DEAD;
        }
    }

    /// The unit, then up to two turns on each side, each with its weight in hundredths.
    pub fn context(&self, unit: u32) -> impl Iterator<Item = (u32, i64)> + use<> {
        let Links { previous, next } = self.links(unit);
        let two_back = self.links(previous).previous;
        let two_ahead = self.links(next).next;
        let weight = self.unit_stats.get(previous as usize).map_or(0, |stats| previous_weight(*stats));
        [(unit, 100), (previous, weight), (two_back, TWO_BACK), (next, NEXT), (two_ahead, TWO_AHEAD)]
            .into_iter()
            .filter(|(near, _)| *near != NONE)
    }

    /// In hundredths.
    pub fn context_length(&self, unit: u32) -> i64 {
        self.context(unit).map(|(near, weight)| weight * i64::from(self.stats(near).length)).sum()
    }
}

fn previous_weight(previous: UnitStats) -> i64 {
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
            let mut table = UnitTable::default();
            for (position, (thread, length, asks, victim)) in (0..).zip(steps) {
                let flags = flag::TURN | if asks { flag::ASKS } else { 0 };
                table.push_to_tail(Unit { thread, length, flags, ..Unit::default() }, Location { position, ..Location::default() });
                table.mark_dead(victim / 2);
            }
            let live: Vec<u32> = (0..table.len()).filter(|unit| !table.stats(*unit).has(flag::DEAD)).collect();
            prop_assert_eq!(table.totals.units, live.len());
            prop_assert_eq!(table.totals.context_length, live.iter().map(|u| table.context_length(*u)).sum::<i64>());
            prop_assert!(live.iter().flat_map(|unit| table.context(*unit)).all(|(near, _)| live.contains(&near)));
            prop_assert_eq!(table.totals.threads, table.threads.iter().filter(|thread| thread.units > 1).count());
        }
    }
}
