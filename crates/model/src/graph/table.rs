//! Records of one kind, in store order. Copies share all that they have in common.

use rpds::{HashTrieMapSync, RedBlackTreeSetSync, VectorSync};

pub(super) trait Row: Clone {
    fn id(&self) -> &str;

    /// The ids under which [`Table::linked_to`] finds it.
    fn links(&self) -> impl Iterator<Item = &String> {
        std::iter::empty()
    }
}

#[derive(Clone)]
pub(super) struct Table<T> {
    /// A removed row leaves a gap, until gaps are half of all.
    slots: VectorSync<Option<T>>,
    by_id: HashTrieMapSync<String, usize>,
    by_link: HashTrieMapSync<String, RedBlackTreeSetSync<usize>>,
}

/// A write copies each node on its path, so narrow nodes are cheaper than the library's default.
fn narrow_map<V>() -> HashTrieMapSync<String, V> {
    HashTrieMapSync::new_with_hasher_and_degree_and_ptr_kind(Default::default(), 16)
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { slots: VectorSync::new_sync(), by_id: narrow_map(), by_link: narrow_map() }
    }
}

impl<T: Row> Table<T> {
    pub fn len(&self) -> usize {
        self.by_id.size()
    }

    /// One more than the highest slot.
    pub fn span(&self) -> usize {
        self.slots.len()
    }

    /// Slots rise in store order.
    pub fn slot_of(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    fn at(&self, slot: usize) -> Option<&T> {
        self.slots.get(slot)?.as_ref()
    }

    pub fn get(&self, id: &str) -> Option<&T> {
        self.at(self.slot_of(id)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.slots.iter().flatten()
    }

    pub fn with_slots(&self) -> impl Iterator<Item = (usize, &T)> {
        self.slots.iter().enumerate().filter_map(|(slot, row)| Some((slot, row.as_ref()?)))
    }

    pub fn linked_to<'a>(&'a self, id: &str) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.by_link.get(id).into_iter().flatten().filter_map(|slot| self.at(*slot))
    }

    /// Those of these ids that exist, each once, in store order.
    pub fn select<'i>(&self, ids: impl IntoIterator<Item = &'i str>) -> Vec<&T> {
        let slots: std::collections::BTreeSet<usize> = ids.into_iter().filter_map(|id| self.slot_of(id)).collect();
        slots.into_iter().filter_map(|slot| self.at(slot)).collect()
    }

    /// A row that is here keeps its place, and a new one goes last.
    pub fn put(&mut self, row: T) {
        let Some(slot) = self.slot_of(row.id()) else {
            self.by_id.insert_mut(row.id().to_owned(), self.slots.len());
            self.link(self.slots.len(), &row);
            return self.slots.push_back_mut(Some(row));
        };
        if !self.at(slot).is_some_and(|old| old.links().eq(row.links())) {
            self.unlink(slot);
            self.link(slot, &row);
        }
        self.slots.set_mut(slot, Some(row));
    }

    pub fn remove(&mut self, id: &str) {
        let Some(slot) = self.slot_of(id) else { return };
        self.unlink(slot);
        self.by_id.remove_mut(id);
        self.slots.set_mut(slot, None);
        if self.span() > 2 * self.len() + 64 {
            std::mem::take(self).iter().for_each(|row| self.put(row.clone()));
        }
    }

    fn link(&mut self, slot: usize, row: &T) {
        for id in row.links() {
            match self.by_link.get_mut(id) {
                Some(slots) => slots.insert_mut(slot),
                None => self.by_link.insert_mut(id.clone(), RedBlackTreeSetSync::new_sync().insert(slot)),
            }
        }
    }

    fn unlink(&mut self, slot: usize) {
        for id in self.slots.get(slot).into_iter().flatten().flat_map(Row::links) {
            if self.by_link.get_mut(id).is_some_and(|slots| slots.remove_mut(&slot) && slots.is_empty()) {
                self.by_link.remove_mut(id);
            }
        }
    }
}
