//! The open connections: bounded in number and in idle time, and shared fairly among principals.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, sleep, sleep_until};

const MOST_CONNECTIONS: u64 = 4096;
const FIRST_REQUEST_WAIT: Duration = Duration::from_secs(20);
/// Longer than load balancers keep theirs, so that they are the side that closes.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
/// For a client to read its reply.
const REPLY_WAIT: Duration = Duration::from_secs(300);
/// Holds the connections that have shown no token.
const NOBODY: &str = "";

/// In the order in which they give way: the idle before the busy, and then the oldest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_busy: bool,
    since: Instant,
    number: u64,
}

pub struct Connections {
    capacity: usize,
    room: Arc<Semaphore>,
    /// By principal, each with what closes it.
    open: Mutex<HashMap<String, BTreeMap<Rank, Arc<Notify>>>>,
    stopping: watch::Sender<bool>,
}

pub struct Connection {
    all: Arc<Connections>,
    standing: Mutex<(String, Rank)>,
}

impl Connections {
    /// Raises the limit on open files, and leaves half of it for the store and the indexes.
    pub fn new() -> Arc<Self> {
        let files = if cfg!(unix) { rlimit::increase_nofile_limit(4 * MOST_CONNECTIONS).ok() } else { None };
        let capacity = files.map_or(MOST_CONNECTIONS, |files| (files / 2).clamp(1, MOST_CONNECTIONS)) as usize;
        let room = Arc::new(Semaphore::new(capacity));
        Arc::new(Self { capacity, room, open: Mutex::default(), stopping: watch::Sender::new(false) })
    }

    pub fn count(&self) -> usize {
        self.capacity - self.room.available_permits()
    }

    /// Runs until it is dropped.
    pub async fn accept<F: Future<Output = Response> + Send + 'static>(
        self: &Arc<Self>,
        listener: TcpListener,
        handle: impl Fn(Arc<Connection>, Request) -> F + Clone + Send + 'static,
    ) {
        for number in 0.. {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            if self.room.available_permits() == 0 {
                self.make_room();
            }
            let Ok(permit) = Arc::clone(&self.room).acquire_owned().await else { return };
            let rank = Rank { is_busy: false, since: Instant::now(), number };
            let closed = Arc::new(Notify::new());
            self.open.lock().entry(NOBODY.into()).or_default().insert(rank, Arc::clone(&closed));
            let connection = Arc::new(Connection { all: Arc::clone(self), standing: (NOBODY.into(), rank).into() });
            let handle = handle.clone();
            tokio::spawn(async move {
                tokio::select! {
                    () = connection.serve(stream, handle) => {}
                    () = connection.neglect(rank) => {}
                    () = closed.notified() => {}
                }
                drop(permit);
            });
        }
    }

    /// Closes a connection of whoever has the most.
    fn make_room(&self) {
        let mut open = self.open.lock();
        if let Some((_, closed)) = open.values_mut().max_by_key(|own| own.len()).and_then(BTreeMap::pop_first) {
            closed.notify_one();
        }
    }

    /// Returns once the requests in flight have been answered.
    pub async fn close(&self) {
        self.stopping.send_replace(true);
        let _ = self.room.acquire_many(self.capacity as u32).await;
    }
}

impl Connection {
    pub fn belongs_to(&self, principal: &str) {
        self.update(|owner, _| principal.clone_into(owner));
    }

    fn set_busy(&self, is_busy: bool) {
        self.update(|_, rank| *rank = Rank { is_busy, since: Instant::now(), ..*rank });
    }

    fn update(&self, change: impl FnOnce(&mut String, &mut Rank)) {
        let (owner, rank) = &mut *self.standing.lock();
        let mut open = self.all.open.lock();
        let closed = open.get_mut(owner).and_then(|own| own.remove(rank));
        change(owner, rank);
        if let Some(closed) = closed {
            open.entry(owner.clone()).or_default().insert(*rank, closed);
        }
    }

    /// If the client hangs up, the future that `handle` returned is dropped.
    async fn serve<F: Future<Output = Response> + Send + 'static>(
        self: &Arc<Self>,
        stream: TcpStream,
        handle: impl Fn(Arc<Connection>, Request) -> F,
    ) {
        let _ = stream.set_nodelay(true);
        let own = Arc::clone(self);
        let respond = service_fn(move |request: Request<hyper::body::Incoming>| {
            let connection = Arc::clone(&own);
            connection.set_busy(true);
            let response = handle(Arc::clone(&connection), request.map(Body::new));
            async move {
                let response = response.await;
                connection.set_busy(false);
                Ok::<_, Infallible>(response)
            }
        });
        let mut stopping = self.all.stopping.subscribe();
        let mut exchange = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(KEEP_ALIVE)
                .serve_connection(TokioIo::new(stream), respond)
        );
        tokio::select! {
            _ = exchange.as_mut() => return,
            _ = stopping.wait_for(|is_stopping| *is_stopping) => {}
        }
        exchange.as_mut().graceful_shutdown();
        let _ = exchange.await;
    }

    /// Returns once the client has been too slow to send its first request, or to read a reply.
    async fn neglect(&self, first: Rank) {
        let mut seen = first;
        let mut patience = FIRST_REQUEST_WAIT;
        loop {
            sleep_until(if seen.is_busy { Instant::now() } else { seen.since } + patience).await;
            let rank = self.standing.lock().1;
            if rank == seen && !rank.is_busy {
                return;
            }
            seen = rank;
            patience = REPLY_WAIT;
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let (owner, rank) = self.standing.get_mut();
        if let Some(own) = self.all.open.lock().get_mut(owner) {
            own.remove(rank);
        }
    }
}
