//! Each space's graph in memory: derived state, brought level with a snapshot by the rows that changed since.

use std::collections::VecDeque;
use std::num::NonZeroUsize;

use keepsake_model::graph::Graph;
use keepsake_model::{EventKind, Result};
use keepsake_store::SpaceReader;
use lru::LruCache;
use parking_lot::Mutex;

const OPEN_SPACES: NonZeroUsize = NonZeroUsize::new(64).unwrap();
/// A reader's snapshot may be a little older than the newest mirror. Versions share nearly all their memory.
const VERSIONS: usize = 4;
/// About 200 MB. The graph that was used last stays, whatever its size.
const OPEN_RECORDS: i64 = 100_000;

#[derive(Clone, Default)]
struct Mirror {
    graph: Graph,
    seq: i64,
    /// That event's, so that a restored or replaced store is noticed.
    token: i64,
    /// No fewer than the records that it holds.
    size: i64,
}

pub(crate) struct Mirrors {
    open: Mutex<LruCache<String, VecDeque<Mirror>>>,
    /// Callers take turns to catch up with a space, so that its graph is read once. Spaces share these by their ids.
    turns: [Mutex<()>; 32],
}

impl Default for Mirrors {
    fn default() -> Self {
        Self { open: Mutex::new(LruCache::new(OPEN_SPACES)), turns: Default::default() }
    }
}

impl Mirrors {
    pub fn close(&self, space_id: &str) {
        self.open.lock().pop(space_id);
    }

    /// `reader` must see committed rows only.
    pub fn of(&self, reader: &SpaceReader) -> Result<Graph> {
        if !reader.stored().exists() {
            return Ok(Graph::new());
        }
        let id = &reader.space().id;
        let head = reader.space().generation;
        let _turn = self.turns[id.bytes().map(usize::from).sum::<usize>() % self.turns.len()].lock();
        let mut caught_up = None;
        if let Some(nearest) = self.newest_up_to(id, head)
            && reader.token(nearest.seq)? == nearest.token
            && !reader.has_erased(nearest.seq, head)?
        {
            if nearest.seq == head {
                return Ok(nearest.graph);
            }
            if !reader.has_event_after(nearest.seq, EventKind::GRAPH_REORDERED)? {
                caught_up = catch_up(nearest, reader)?;
            }
        }
        let is_rebuilt = caught_up.is_none();
        let graph = match caught_up {
            Some(graph) => graph,
            None => catch_up(Mirror::default(), reader)?.unwrap_or_default(),
        };

        let size = reader.stored().usage.versions;
        self.insert(id, Mirror { graph: graph.clone(), seq: head, token: reader.token(head)?, size }, is_rebuilt);
        Ok(graph)
    }

    fn newest_up_to(&self, space_id: &str, seq: i64) -> Option<Mirror> {
        let mut open = self.open.lock();
        open.get(space_id)?.iter().filter(|mirror| mirror.seq <= seq).max_by_key(|mirror| mirror.seq).cloned()
    }

    /// A rebuilt mirror replaces every earlier version.
    fn insert(&self, space_id: &str, mirror: Mirror, is_rebuilt: bool) {
        let mut open = self.open.lock();
        let versions = open.get_or_insert_mut_ref(space_id, VecDeque::new);
        versions.truncate(if is_rebuilt { 0 } else { VERSIONS - 1 });
        versions.push_front(mirror);
        while open.len() > 1 && open.iter().filter_map(|(_, all)| Some(all.front()?.size)).sum::<i64>() > OPEN_RECORDS {
            open.pop_lru();
        }
    }
}

/// None if a row has come back into the middle of store order, as one does when its retraction is undone.
fn catch_up(Mirror { mut graph, seq, .. }: Mirror, reader: &SpaceReader) -> Result<Option<Graph>> {
    for row in reader.graph_rows(seq)? {
        if row.born > seq || row.record.is_none() {
            graph.unmirror(row.kind, &row.id);
        } else if graph.record(row.kind, &row.id).is_none() {
            return Ok(None);
        }
        if let Some(record) = row.record {
            graph.mirror(record, row.saved_at);
        }
    }
    Ok(Some(graph))
}
