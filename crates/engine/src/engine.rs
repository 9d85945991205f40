use std::path::PathBuf;
use std::sync::Arc;

use keepsake_model::{Code, Error, Millis, Result};
use keepsake_store::Store;

use crate::beliefs::Mirrors;
use crate::documents::{Documents, Shelves};
use crate::ids::TimeOrderedIds;
use crate::indexes::{Indexes, Upkeep};
use crate::meaning::{Embeddings, Meaning};
use crate::orphans::IndexRoot;
use crate::remote::Remote;
use crate::sweeper::Sweep;
use crate::waiting::Waiters;
use crate::worker::Worker;
use crate::{Call, Mount, Quotas, Target};

type Clock = Box<dyn Fn() -> Millis + Send + Sync>;
type Ids = Box<dyn Fn(Millis) -> String + Send + Sync>;

/// Where an engine keeps its data, and what it is handed.
pub struct Options {
    pub(crate) store: Store,
    remote: Option<Remote>,
    mounts: Vec<Mount>,
    index_folder: IndexRoot,
    pub(crate) documents: Option<Documents>,
    embeddings: Option<Embeddings>,
    quotas: Quotas,
    clock: Clock,
    ids: Ids,
    upkeep: Upkeep,
}

impl Options {
    /// A store in one SQLite file, with its search indexes in a folder beside it.
    pub fn sqlite(path: impl Into<PathBuf>) -> Self {
        let database = path.into();
        let mut index_folder = database.clone().into_os_string();
        index_folder.push("-index");
        Self::new(Store::sqlite(database), IndexRoot::exclusive(index_folder.into()))
    }

    /// A store in PostgreSQL, which any number of machines may share. Each keeps its own search indexes.
    pub fn postgres(url: &str, index_folder: impl Into<PathBuf>) -> Self {
        Self::new(Store::postgres(url), IndexRoot::shared(index_folder.into(), url))
    }

    /// A team's server in place of a store. Calls act as the token's principal, and files are still read here.
    pub fn server(url: &str, token: &str) -> Self {
        let error = Error::new(Code::LocalOnly, "this needs the store itself, not a server's address")
            .with_next("Name the store with --db.");
        let remote = Remote { url: crate::web::server_url(url), token: token.to_owned() };
        Self { remote: Some(remote), ..Self::new(Store::absent(error), IndexRoot::default()) }
    }

    fn new(store: Store, index_folder: IndexRoot) -> Self {
        let ids = TimeOrderedIds::default();
        Self {
            store,
            remote: None,
            mounts: Vec::new(),
            index_folder,
            documents: None,
            embeddings: None,
            quotas: Quotas::default(),
            clock: Box::new(|| jiff::Timestamp::now().as_millisecond()),
            ids: Box::new(move |now| ids.next(now)),
            upkeep: Upkeep::Caller,
        }
    }

    pub fn documents(self, documents: Documents) -> Self {
        Self { documents: Some(documents), ..self }
    }

    /// Searches by meaning too, or with None by words alone, which is the default. The model is loaded on first use.
    pub fn embeddings(self, embeddings: Option<Embeddings>) -> Self {
        Self { embeddings, ..self }
    }

    /// The peers that principals may search.
    pub fn mounts(self, mounts: Vec<Mount>) -> Self {
        Self { mounts, ..self }
    }

    pub fn quotas(self, quotas: Quotas) -> Self {
        Self { quotas, ..self }
    }

    pub fn clock(self, now: impl Fn() -> Millis + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(now), ..self }
    }

    /// `next` is given the time. Its ids must be unique, and usable as file names.
    pub fn ids(self, next: impl Fn(Millis) -> String + Send + Sync + 'static) -> Self {
        Self { ids: Box::new(next), ..self }
    }

    /// Indexes on a thread of its own, so that no write waits for it, and follows other processes' erasures. For servers.
    pub fn long_lived(self) -> Self {
        Self { upkeep: Upkeep::Background, ..self }
    }

    /// Never loads a model, or stops to write an index: a search that would need to fails with `index_behind`. For hooks.
    #[doc(hidden)]
    pub fn hurried(self) -> Self {
        Self { upkeep: Upkeep::Nobody, ..self }
    }
}

/// An open store. Any number of engines, in any number of processes, may share one.
pub struct Engine {
    _sweeper: Option<Worker<()>>,
    pub(crate) store: Arc<Store>,
    pub(crate) remote: Option<Remote>,
    pub(crate) mounts: Vec<Mount>,
    pub(crate) indexes: Arc<Indexes>,
    pub(crate) mirrors: Arc<Mirrors>,
    pub(crate) meaning: Option<Meaning>,
    pub(crate) documents: Option<Documents>,
    pub(crate) shelves: Shelves,
    pub(crate) quotas: Quotas,
    pub(crate) waiters: Waiters,
    clock: Clock,
    ids: Ids,
}

impl Engine {
    /// Touches nothing yet. The first write creates the store, and a read creates nothing.
    pub fn open(options: Options) -> Self {
        let store = Arc::new(options.store);
        let indexes = Arc::new(Indexes::new(Arc::clone(&store), options.index_folder, options.upkeep));
        let mirrors = Arc::<Mirrors>::default();
        let sweep = Sweep { store: Arc::clone(&store), indexes: Arc::clone(&indexes), mirrors: Arc::clone(&mirrors) };
        let (is_local, is_long_lived) = (options.remote.is_none(), options.upkeep == Upkeep::Background);
        let embeddings = options.embeddings.filter(|_| is_local && options.upkeep != Upkeep::Nobody);
        Self {
            _sweeper: (is_local && is_long_lived).then(|| sweep.keep_up()).flatten(),
            meaning: embeddings.map(|settings| Meaning::new(settings, Arc::clone(&indexes), is_long_lived)),
            store,
            remote: options.remote,
            mounts: options.mounts,
            indexes,
            quotas: options.quotas,
            mirrors,
            documents: options.documents,
            shelves: Shelves::default(),
            waiters: Waiters::default(),
            clock: options.clock,
            ids: options.ids,
        }
    }

    /// Creates or migrates the store now, so that a server finds a fault before it takes requests.
    pub fn prepare(&self) -> Result<()> {
        self.store.write()?.commit()
    }

    /// Fails unless the store answers.
    pub fn ping(&self) -> Result<()> {
        self.store.read()?.store_id().map(drop)
    }

    /// Finishes every erasure that a reader delayed, or that another process made. False if some still wait.
    pub fn sweep(&self) -> Result<bool> {
        let (store, indexes, mirrors) = (Arc::clone(&self.store), Arc::clone(&self.indexes), Arc::clone(&self.mirrors));
        Sweep { store, indexes, mirrors }.run(&mut Default::default())
    }

    /// Makes every `poll` that is waiting, and every later one, return at once. For a server that is stopping.
    pub fn stop_waiting(&self) {
        self.waiters.stop();
    }

    /// A call by the store's local owner.
    pub fn call(&self, target: Target) -> Call<'_> {
        Call::local(self, target)
    }

    pub fn now(&self) -> Millis {
        (self.clock)()
    }

    pub(crate) fn new_id(&self) -> String {
        (self.ids)(self.now())
    }
}
