//! Near copies among hits, which are given once.

use std::cell::OnceCell;

use keepsake_model::{Item, Signal};
use keepsake_search::{Wording, searchable_text};

use super::finder::LoadedHit;

/// A hit, with its wording once that is needed.
struct Compared {
    found: LoadedHit,
    bytes: usize,
    wording: OnceCell<Wording>,
}

impl Compared {
    fn new(found: LoadedHit) -> Self {
        let bytes = found.hit.span(&searchable_text(&found.item)).len();
        Self { found, bytes, wording: OnceCell::new() }
    }

    fn wording(&self) -> &Wording {
        self.wording.get_or_init(|| {
            let text = searchable_text(&self.found.item);
            let label = match &*self.found.item {
                Item::Record(record) => {
                    let statement = record.statement();
                    let claim =
                        statement.claim.as_ref().map(|claim| format!("{} {}", claim.subject, claim.object.words()));
                    [statement.title.clone(), statement.key.clone(), claim].into_iter().flatten().collect()
                }
                Item::Source(_) => Vec::new(),
            };
            Wording::of(&format!("{} {}", label.join(" "), &text[self.found.hit.span(&text)]))
        })
    }

    /// In a note or a file, one word that differs may be the point.
    fn is_turn(&self) -> bool {
        matches!(&*self.found.item, Item::Source(source) if !source.is_file)
    }

    fn is_near(&self, other: &Self) -> bool {
        let (own, others) = (&self.found.hit.why.terms, &other.found.hit.why.terms);
        4 * self.bytes.abs_diff(other.bytes) <= self.bytes.max(other.bytes) + 32
            && own == others
            && self.wording().is_near(other.wording())
    }

    /// Whether the question picks it out by something that the other lacks.
    fn is_singled_out(&self, other: &Self) -> bool {
        let has = |hit: &Self, signal: &Signal| hit.found.hit.why.signals.contains(signal);
        [Signal::Exact, Signal::Author, Signal::Date].iter().any(|signal| has(self, signal) && !has(other, signal))
    }
}

/// The hits so far, best first, with no two alike.
#[derive(Default)]
pub(super) struct DistinctHits(Vec<Compared>);

impl DistinctHits {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn push(&mut self, found: LoadedHit) {
        self.0.push(Compared::new(found));
    }

    /// Adds it, unless it repeats an earlier hit. Of two turns that differ a little, the later is kept, in the better place.
    pub fn push_if_new(&mut self, found: LoadedHit) {
        let new = Compared::new(found);
        for kept in self.0.iter_mut().filter(|kept| kept.is_near(&new)) {
            let (kept_is_note, new_is_note) = (kept.found.hit.is_record, new.found.hit.is_record);
            let adds_nothing = new.wording().is_within(kept.wording());
            if adds_nothing && (kept_is_note || !new_is_note) {
                return;
            }
            let replaces = if kept.is_turn() && new.is_turn() {
                if new.found.hit.position < kept.found.hit.position || kept.is_singled_out(&new) {
                    return;
                }
                true
            } else {
                kept.wording().is_within(new.wording()) && (new_is_note || !kept_is_note) && !kept.is_singled_out(&new)
            };
            if replaces {
                let better = std::mem::replace(kept, new).found;
                kept.found.ranks = better.ranks;
                kept.found.hit.why.strength = better.hit.why.strength;
                kept.found.hit.why.is_answer = better.hit.why.is_answer;
                return;
            }
        }
        self.0.push(new);
    }

    pub fn into_hits(self) -> Vec<LoadedHit> {
        self.0.into_iter().map(|compared| compared.found).collect()
    }
}
