//! The open search indexes: keeping them level with the store, and bounded in number.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};

use keepsake_model::{Code, Error, Item, Result, SpaceStatus};
use keepsake_search::{Corpus, IndexFolder, IndexLock, Log};
use keepsake_store::{SpaceReader, Store, StoredSpace, Transaction};
use lru::LruCache;
use parking_lot::{Mutex, RwLock, RwLockUpgradableReadGuard, RwLockWriteGuard};

use super::orphans::IndexRoot;
use crate::support::worker::Worker;

/// A write that crosses a multiple of this many events flushes them to the index.
const FLUSH_EVENTS: i64 = 128;
/// A reader that is further behind than this brings the index up to date instead of reading the events itself.
const LONGEST_CATCH_UP: i64 = 1024;
/// Each segment maps a few files, of which a process may have only so many.
const OPEN_SPACES: NonZeroUsize = NonZeroUsize::new(1536).unwrap();
/// Past this, the least used indexes are closed, down to the last few whatever their size.
const OPEN_BYTES: usize = 192 << 20;
const ALWAYS_OPEN: usize = 16;

type Report<'a> = &'a dyn Fn(u64, u64);

pub(crate) struct SpaceLog<'a> {
    transaction: &'a Transaction<'a>,
    pub reader: SpaceReader<'a>,
}

impl<'a> SpaceLog<'a> {
    fn new(transaction: &'a Transaction, space: StoredSpace) -> Self {
        Self { transaction, reader: transaction.reader(space) }
    }

    /// The corpus, if it covers exactly this snapshot and is fit to search.
    fn level<'c>(&self, corpus: Option<&'c Corpus>) -> Result<Option<&'c Corpus>> {
        let Some(corpus) = corpus.filter(|corpus| corpus.seq() == self.head() && !corpus.needs_reopening()) else {
            return Ok(None);
        };
        Ok(corpus.follows(self)?.then_some(corpus))
    }
}

impl Log for SpaceLog<'_> {
    fn store_id(&self) -> Result<String> {
        self.transaction.store_id()
    }

    fn head(&self) -> i64 {
        self.reader.space().generation
    }

    fn token(&self, seq: i64) -> Result<i64> {
        self.reader.token(seq)
    }

    fn vacated(&self, after: i64, until: i64) -> Result<Vec<i64>> {
        self.reader.vacated(after, until)
    }

    fn has_erased(&self, after: i64, until: i64) -> Result<bool> {
        self.reader.has_erased(after, until)
    }

    fn each_item(&self, after: i64, until: i64, visit: &mut dyn FnMut(i64, Item) -> Result<()>) -> Result<()> {
        self.reader.each_item(after, until, visit)
    }
}

/// One space's index.
struct Slot {
    space_id: String,
    folder: IndexFolder,
    corpus: RwLock<Option<Corpus>>,
    /// As of when the corpus last changed.
    bytes: AtomicUsize,
}

impl Slot {
    /// The index is derived, so failing to write it loses nothing and fails no operation.
    fn update(&self, store: &Store, lock: Result<Option<IndexLock>>, report: Report) -> bool {
        let updated = lock.and_then(|lock| {
            let transaction = store.read()?;
            let Some((lock, space)) = lock.zip(transaction.space(&self.space_id)?) else { return Ok(()) };
            match space.space.status {
                SpaceStatus::Active => lock.update(&SpaceLog::new(&transaction, space), report),
                SpaceStatus::Forgotten => lock.delete().and(lock.delete_vectors(None)),
            }
        });
        updated.inspect_err(|error| tracing::warn!("{error}; search still works, but slowly")).is_ok()
    }

    fn flush(&self, store: &Store) {
        self.update(store, self.folder.try_lock(), &|_, _| {});
    }
}

/// Who keeps the indexes level with the store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Upkeep {
    Caller,
    Background,
    /// Some other process.
    Nobody,
}

pub(crate) struct Indexes {
    upkeep: Upkeep,
    store: Arc<Store>,
    root: IndexRoot,
    slots: Mutex<LruCache<String, Arc<Slot>>>,
    background: Option<Worker<Arc<Slot>>>,
    looked_for_orphans: Once,
}

impl Indexes {
    pub fn new(store: Arc<Store>, root: IndexRoot, upkeep: Upkeep) -> Self {
        let background = (upkeep == Upkeep::Background).then(|| {
            let store = Arc::clone(&store);
            Worker::<Arc<Slot>>::start(move |queue| queue.iter().for_each(|slot| slot.flush(&store)))
        });
        Self {
            upkeep,
            store,
            root,
            slots: Mutex::new(LruCache::new(OPEN_SPACES)),
            background: background.flatten(),
            looked_for_orphans: Once::new(),
        }
    }

    /// False if some could not be removed.
    pub fn remove_orphans(&self) -> bool {
        self.root.remove_orphans(&self.store).inspect_err(|error| tracing::warn!("{error}")).is_ok()
    }

    /// Call with no transaction open.
    pub fn look_for_orphans(&self) {
        self.looked_for_orphans.call_once(|| {
            if !self.has_deadline() && self.root.may_have_orphans(&self.store) {
                self.remove_orphans();
            }
        });
    }

    pub fn has_deadline(&self) -> bool {
        self.upkeep == Upkeep::Nobody
    }

    fn slot(&self, space_id: &str) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        Arc::clone(slots.get_or_insert_ref(space_id, || {
            let folder = IndexFolder::new(self.root.path.join(space_id));
            Arc::new(Slot {
                space_id: space_id.to_owned(),
                folder,
                corpus: RwLock::default(),
                bytes: AtomicUsize::default(),
            })
        }))
    }

    /// Call when a slot's corpus may have grown.
    fn weigh(&self, slot: &Slot, corpus: &Corpus) {
        // Adding up every slot is worth it only for a change of some size.
        if corpus.bytes().abs_diff(slot.bytes.load(Relaxed)) < 1 << 15 {
            return;
        }
        slot.bytes.store(corpus.bytes(), Relaxed);
        let mut slots = self.slots.lock();
        let mut total: usize = slots.iter().map(|(_, slot)| slot.bytes.load(Relaxed)).sum();
        while total > OPEN_BYTES && slots.len() > ALWAYS_OPEN {
            total = total.saturating_sub(slots.pop_lru().map_or(0, |(_, slot)| slot.bytes.load(Relaxed)));
        }
    }

    /// Call after a commit that took a space from one generation to another.
    pub fn written(&self, space_id: &str, before: i64, after: i64) {
        if before / FLUSH_EVENTS == after / FLUSH_EVENTS || self.upkeep == Upkeep::Nobody {
            return;
        }
        match &self.background {
            Some(worker) => worker.send(self.slot(space_id)),
            None => self.slot(space_id).flush(&self.store),
        }
    }

    /// For a writer under a deadline, since nobody else may: flushes a few events, but never rebuilds.
    pub fn top_up(&self, space_id: &str) {
        let behind = || {
            let head = self.store.read().ok()?.space(space_id).ok()??.space.generation;
            Some(head - self.slot(space_id).folder.read().map_or(0, |corpus| corpus.seq()))
        };
        if self.has_deadline() && behind().is_some_and(|events| (FLUSH_EVENTS..=LONGEST_CATCH_UP).contains(&events)) {
            self.slot(space_id).flush(&self.store);
        }
    }

    /// Waits until the index on disk covers every event. False if it could not be written.
    pub fn update(&self, space_id: &str, report: Report) -> bool {
        let slot = self.slot(space_id);
        // Windows cannot delete the files of a merged segment while they are mapped.
        *slot.corpus.write() = None;
        slot.update(&self.store, slot.folder.lock().map(Some), report)
    }

    /// Takes what has been forgotten out of this machine's index of the space, if it has one. False if it could not.
    pub fn erase(&self, space_id: &str) -> bool {
        drop(self.slots.lock().pop(space_id));
        !IndexFolder::new(self.root.path.join(space_id)).has_files() || self.update(space_id, &|_, _| {})
    }

    pub fn vector_file(&self, space_id: &str, model: &str) -> PathBuf {
        IndexFolder::new(self.root.path.join(space_id)).vector_file(model)
    }

    /// Runs `change` with the sole right to the space's files, and a snapshot that began after it was taken.
    pub fn locked(&self, space_id: &str, change: impl FnOnce(&IndexLock, &SpaceLog) -> Result<()>) -> Result<()> {
        let slot = self.slot(space_id);
        let (lock, transaction) = (slot.folder.lock()?, self.store.read()?);
        let space = transaction.space(space_id)?.filter(|space| space.space.status == SpaceStatus::Active);
        space.map_or(Ok(()), |space| change(&lock, &SpaceLog::new(&transaction, space)))
    }

    /// For upkeep, which no principal asks for. A space that has gone reads as empty.
    pub fn search_log<T>(&self, space_id: &str, search: impl FnOnce(&SpaceLog, &Corpus) -> Result<T>) -> Result<T> {
        let is_active = |space: &StoredSpace| space.space.status == SpaceStatus::Active;
        self.search(
            &|transaction| Ok(transaction.space(space_id)?.filter(is_active).unwrap_or_default()),
            &|_, _| {},
            search,
        )
    }

    /// Runs `search` with a snapshot and a corpus that cover the same events.
    pub fn search<T>(
        &self,
        find: &dyn Fn(&Transaction) -> Result<StoredSpace>,
        report: Report,
        search: impl FnOnce(&SpaceLog, &Corpus) -> Result<T>,
    ) -> Result<T> {
        self.look_for_orphans();
        let (slot, head) = {
            let transaction = self.store.read()?;
            let log = SpaceLog::new(&transaction, find(&transaction)?);
            if !log.reader.stored().exists() {
                return search(&log, &Corpus::default());
            }
            let slot = self.slot(&log.reader.space().id);
            // Waiting here, with a connection in hand, could starve the thread that holds the lock.
            if let Some(open) = slot.corpus.try_read()
                && let Some(corpus) = log.level(open.as_ref())?
            {
                return search(&log, corpus).inspect(|_| self.weigh(&slot, corpus));
            }
            (slot, log.head())
        };

        // Another search may catch up first. If those that waited for it took the write lock too, they would run one
        // at a time, and so would all that arrive meanwhile.
        let open = slot.corpus.upgradable_read();
        if open.as_ref().is_some_and(|corpus| corpus.seq() >= head) {
            let transaction = self.store.read()?;
            let log = SpaceLog::new(&transaction, find(&transaction)?);
            if log.level(open.as_ref())?.is_some() {
                let open = RwLockUpgradableReadGuard::downgrade(open);
                return search(&log, open.as_ref().unwrap_or(&Corpus::default()));
            }
        }

        let mut open = RwLockUpgradableReadGuard::upgrade(open);
        let mut corpus = open.take().filter(|corpus| !corpus.needs_reopening()).or_else(|| slot.folder.read());
        let mut repaired = false;
        loop {
            // The snapshot begins after the corpus was opened, so it is never the older of the two.
            let transaction = self.store.read()?;
            let log = SpaceLog::new(&transaction, find(&transaction)?);
            let sound = match corpus.take() {
                Some(corpus) if corpus.follows(&log)? => Some(corpus),
                _ => None,
            };
            // Whoever erased it may have been killed before it could clean the index, or be on another machine.
            let holds_erased =
                |corpus: &Corpus| corpus.seq() > 0 && log.has_erased(corpus.seq(), log.head()).unwrap_or(false);
            let needs_work = |corpus: &Corpus| log.head() - corpus.seq() > LONGEST_CATCH_UP || holds_erased(corpus);
            if self.upkeep == Upkeep::Nobody {
                if log.head() - sound.as_ref().map_or(0, Corpus::seq) > LONGEST_CATCH_UP {
                    return Err(Error::new(Code::IndexBehind, "the search index is missing or out of date"));
                }
            } else if !repaired && sound.as_ref().is_none_or(needs_work) {
                drop((sound, log));
                drop(transaction);
                slot.update(&self.store, slot.folder.lock().map(Some), report);
                (corpus, repaired) = (slot.folder.read(), true);
                continue;
            }
            let mut corpus = sound.unwrap_or_default();
            corpus.catch_up(&log)?;
            self.weigh(&slot, &corpus);
            *open = Some(corpus);
            let open = RwLockWriteGuard::downgrade(open);
            return search(&log, open.as_ref().unwrap_or(&Corpus::default()));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use super::*;
    use crate::{CreateSpace, Engine, Options, Remember, Target};

    #[test]
    fn searches_that_waited_for_one_catch_up_run_side_by_side() {
        let folder = tempfile::tempdir().unwrap();
        let engine = Engine::open(Options::sqlite(folder.path().join("keepsake.db")));
        let id = &engine.call(Target::None).run(CreateSpace { name: "busy".into() }).unwrap().id;
        engine.call(Target::Existing(id.clone())).run(Remember::text("Staging listens on port 8443")).unwrap();
        let (indexes, patience) = (&engine.indexes, Duration::from_secs(30));
        let slot = indexes.slot(id);
        let ((looking, has_looked), (searching, has_searched)) = (channel(), channel());
        let exit = RwLock::new(());

        std::thread::scope(|scope| {
            let (_closed_exit, earlier_search) = (exit.write(), slot.corpus.read());
            let find = |transaction: &Transaction| {
                looking.send(()).unwrap();
                Ok(transaction.space(id)?.unwrap())
            };
            let search = |_: &SpaceLog, corpus: &Corpus| {
                searching.send(corpus.units()).unwrap();
                drop(exit.read());
                Ok(())
            };
            for _ in 0..4 {
                scope.spawn(move || indexes.search(&find, &|_, _| {}, search).unwrap());
                has_looked.recv_timeout(patience).unwrap();
            }
            drop(earlier_search);
            for _ in 0..4 {
                assert_eq!(has_searched.recv_timeout(patience), Ok(1));
            }
        });
    }
}
