//! Where a conversation ended up on a subject. A first diagnosis is often refuted a few turns later.

use super::terms::MatchedTerm;
use crate::corpus::look_up_counts;
use crate::corpus::unit_table::{NONE, UnitTable};
use crate::unit::flag;

/// How many turns after a hit are looked at.
const REACH: usize = 300;
/// A later turn is on the subject if it holds this share of what the hit matched, by rarity.
const ON_SUBJECT: f32 = 0.7;

/// The last word on the question's subject in the conversation of `hit`, if that comes after it.
///
/// An *exchange* is a user's turn with an agent's replies. It is on the subject if one of its turns is, or if the user
/// objects to an exchange that was. Where no agent speaks, each turn is an exchange.
pub(super) fn outcome(table: &UnitTable, matched: &[MatchedTerm], hit: u32) -> Option<u32> {
    let next = |turn: &u32| Some(table.links(*turn).next).filter(|next| *next != NONE);
    let turns: Vec<u32> = std::iter::successors(Some(hit), next).take(REACH).collect();
    let mut held = vec![0.0; turns.len()];
    let mut counts = vec![0.0; turns.len()];
    let words = matched.iter().filter(|term| term.query.is_word() && term.count_in(hit) > 0);
    for term in words {
        look_up_counts(&term.postings, &turns, &mut counts);
        for (held, count) in held.iter_mut().zip(&counts) {
            *held += term.idf * f32::from(*count > 0.0);
        }
    }
    let needed = ON_SUBJECT * held[0];
    if needed == 0.0 {
        return None;
    }

    let turns: Vec<(u32, f32)> = turns.into_iter().zip(held).collect();
    let mut last_word = None;
    let mut was_on_subject = false;
    for exchange in turns.chunk_by(|_, (turn, _)| table.stats(*turn).has(flag::BY_AGENT)) {
        let opening = table.stats(exchange[0].0);
        let says = |turn: u32| !table.stats(turn).has(flag::FILLER | flag::BY_TOOL);
        let follows_on = opening.has(flag::OBJECTS) || opening.has(flag::FILLER) && opening.has(flag::BY_USER);
        was_on_subject =
            (was_on_subject && follows_on) || exchange.iter().any(|(turn, held)| *held >= needed && says(*turn));
        if was_on_subject {
            last_word = exchange.iter().rev().map(|(turn, _)| *turn).find(|turn| says(*turn)).or(last_word);
        }
    }
    let position = |unit: u32| table.location(unit).position;
    last_word.filter(|turn| position(*turn) != position(hit))
}
