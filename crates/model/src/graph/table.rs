//! Records of one kind, in store order. Copies share all that they have in common.

use rpds::{HashTrieMapSync, RedBlackTreeSetSync, VectorSync};

/// How many digests lie side by side, and are copied together by a write.
const CHUNK: usize = 64;

pub(super) trait Row: Clone {
    /// What a scan of every row needs. Rows are scattered in memory, and digests are not.
    type Digest: Copy;

    fn digest(&self) -> Self::Digest;

    fn id(&self) -> &str;

    /// The ids under which [`Table::linked_to`] finds it.
    fn links(&self) -> impl Iterator<Item = &String> {
        std::iter::empty()
    }
}

#[derive(Clone)]
pub(super) struct Table<T: Row> {
    slots: VectorSync<T>,
    /// A removed row has none. It keeps its slot until half of all slots are such.
    digests: VectorSync<[Option<T::Digest>; CHUNK]>,
    by_id: HashTrieMapSync<String, usize>,
    by_link: HashTrieMapSync<String, RedBlackTreeSetSync<usize>>,
}

impl<T: Row> Default for Table<T> {
    fn default() -> Self {
        // A write touches every child of each node on its path, so the vectors have narrow nodes.
        Self {
            slots: VectorSync::new_with_bits(3),
            digests: VectorSync::new_with_bits(3),
            by_id: HashTrieMapSync::new_sync(),
            by_link: HashTrieMapSync::new_sync(),
        }
    }
}

impl<T: Row> Table<T> {
    pub fn len(&self) -> usize {
        self.by_id.size()
    }

    /// Slots rise in store order.
    fn slot_of(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    fn at(&self, slot: usize) -> Option<&T> {
        self.slots.get(slot)
    }

    pub fn get(&self, id: &str) -> Option<&T> {
        self.at(self.slot_of(id)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.scan().map(|(row, _)| row)
    }

    /// It does not read the rows themselves.
    pub fn scan(&self) -> impl Iterator<Item = (&T, &T::Digest)> {
        self.slots.iter().zip(self.digests.iter().flatten()).filter_map(|(row, digest)| Some((row, digest.as_ref()?)))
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
            self.set_digest(self.slots.len(), Some(row.digest()));
            self.slots.push_back_mut(row);
            return;
        };
        if !self.at(slot).is_some_and(|old| old.links().eq(row.links())) {
            self.unlink(slot);
            self.link(slot, &row);
        }
        self.set_digest(slot, Some(row.digest()));
        self.slots.set_mut(slot, row);
    }

    pub fn remove(&mut self, id: &str) {
        let Some(slot) = self.slot_of(id) else { return };
        self.unlink(slot);
        self.by_id.remove_mut(id);
        self.set_digest(slot, None);
        if self.slots.len() > 2 * self.len() + 64 {
            let old = std::mem::take(self);
            for row in old.iter() {
                self.put(row.clone());
            }
        }
    }

    fn set_digest(&mut self, slot: usize, digest: Option<T::Digest>) {
        if slot == self.digests.len() * CHUNK {
            self.digests.push_back_mut([None; CHUNK]);
        }
        if let Some(chunk) = self.digests.get_mut(slot / CHUNK) {
            chunk[slot % CHUNK] = digest;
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
        for id in self.slots.get(slot).into_iter().flat_map(Row::links) {
            if self.by_link.get_mut(id).is_some_and(|slots| slots.remove_mut(&slot) && slots.is_empty()) {
                self.by_link.remove_mut(id);
            }
        }
    }
}
