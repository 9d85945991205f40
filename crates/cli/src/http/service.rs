//! The engine as a server holds it: behind tokens, a rate limit, and a fair bound on the work in progress.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use keepsake_engine::internal::{Cancellation, json, may_write};
use keepsake_engine::{Call, Caller, Code, Engine, Error, Request, Result};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::sync::watch;

use super::connections::Connections;
use super::lane::{Lane, Place};
use super::metrics::RequestMetrics;
use super::rate::RateLimit;
use crate::blocking;
use crate::web::read_body;

/// More requests than these queue without holding a thread or a database connection.
const MAX_READING: usize = 16;
/// Half of PostgreSQL's pool, so that writes which wait for locks leave the rest to reads.
const MAX_WRITING: usize = 8;
/// Where writes go one at a time anyway, more would only stand before the next principal's.
const MAX_WRITING_IN_TURN: usize = 4;
const MAX_WAITING: usize = 512;
const MAX_LARGE_BODIES: usize = 32;
const LARGE_BODY_BYTES: u64 = 64 << 10;
pub const MAX_THREADS: usize = MAX_READING + MAX_WRITING + MAX_WAITING;
/// The shares of the requests that have no principal.
const STRANGERS: &str = "(unknown token)";
const READINESS: &str = "(ready)";

/// What a request may have to wait for. Each kind has places of its own, so none keeps another from working.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    Read,
    Write,
    /// For an event, or for peers.
    Wait,
}

impl Demand {
    pub fn of(request: &Request) -> Self {
        Self::of_input(&request.operation, request.input.as_ref().unwrap_or(&Map::new()), may_write(request))
    }

    pub fn of_input(operation: &str, input: &Map<String, Value>, may_write: bool) -> Self {
        let field = |name: &str| input.get(name).unwrap_or(&Value::Null);
        let asks_peers = matches!(operation, "federated_retrieve" | "retrieve_cached") && field("mounts").is_array();
        let is_poll = operation == "poll" || (operation == "workflow" && field("action") == "poll");
        if asks_peers || (is_poll && !field("wait_ms").is_null() && field("wait_ms") != 0) {
            Self::Wait
        } else if may_write {
            Self::Write
        } else {
            Self::Read
        }
    }
}

pub struct Service {
    pub engine: Engine,
    /// The reply to `/health`.
    pub health: String,
    pub metrics: RequestMetrics,
    pub connections: Arc<Connections>,
    rate_limit: RateLimit,
    /// Whose each token was when it was last checked, by its hash. It only decides in whose share the next check runs.
    holders: Mutex<HashMap<[u8; 32], String>>,
    reading: Arc<Lane>,
    writing: Arc<Lane>,
    waiting: Arc<Lane>,
    large_bodies: Arc<Lane>,
}

/// A request's right to use the service.
#[derive(Clone)]
pub struct Admitted {
    service: Arc<Service>,
    caller: Caller,
    /// Closes when the client has gone.
    client: watch::Receiver<()>,
}

struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Service {
    pub fn new(engine: Engine, rate_limit: RateLimit, health: String) -> Self {
        Self {
            health,
            metrics: RequestMetrics::default(),
            connections: Connections::new(),
            rate_limit,
            holders: Mutex::default(),
            reading: Lane::new(MAX_READING),
            writing: Lane::new(if engine.has_one_writer() { MAX_WRITING_IN_TURN } else { MAX_WRITING }),
            waiting: Lane::new(MAX_WAITING),
            large_bodies: Lane::new(MAX_LARGE_BODIES),
            engine,
        }
    }

    pub async fn ready(self: &Arc<Self>) -> Result<()> {
        match tokio::time::timeout(Duration::from_secs(3), self.run(Demand::Read, READINESS, Engine::ping)).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(error)) if error.code() == Code::StorageReadOnly => Err(error),
            _ => Err(out_of_reach()),
        }
    }

    pub fn render_metrics(&self) -> String {
        self.metrics.render(&[
            ("requests_working", "Requests at work.", self.reading.taken() + self.writing.taken()),
            ("requests_waiting", "Requests that wait for an event or a peer.", self.waiting.taken()),
            ("connections", "Open connections.", self.connections.count()),
        ])
    }

    pub async fn admit(self: &Arc<Self>, token: String, client: watch::Receiver<()>) -> Result<Admitted> {
        let hash = json::hash(&token);
        let holder = self.holders.lock().get(&hash).cloned();
        let share = holder.as_deref().unwrap_or(STRANGERS);
        let checked = self.run(Demand::Read, share, move |engine| engine.authenticate(&token)).await;
        if checked.as_ref().is_err_and(|error| error.code() == Code::InvalidCredential) {
            self.holders.lock().remove(&hash);
        }
        let admitted = Admitted { service: Arc::clone(self), caller: checked?, client };
        if holder.is_none() {
            self.holders.lock().insert(hash, admitted.principal().to_owned());
        }
        admitted.count_request()?;
        Ok(admitted)
    }

    async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        demand: Demand,
        principal: &str,
        work: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let place = match demand {
            Demand::Read => self.reading.enter(principal).await,
            Demand::Write => self.writing.enter(principal).await,
            Demand::Wait => self.waiting.try_enter(principal),
        };
        let place =
            place.ok_or_else(|| Error::new(Code::RateLimited, "too many of your requests are already waiting"))?;
        let service = Arc::clone(self);
        let outcome = blocking::run(move || {
            let _held = place;
            work(&service.engine)
        });
        outcome.await.map_err(for_remote_caller)
    }
}

impl Admitted {
    pub fn principal(&self) -> &str {
        &self.caller.credential().principal_id
    }

    pub fn count_request(&self) -> Result<()> {
        self.service.rate_limit.spend(self.principal())
    }

    /// A large body takes a place, which stands for its memory. Keep that until the request is answered.
    pub async fn read_body(&self, body: &mut Body, max_bytes: usize) -> Result<(Bytes, Option<Place>)> {
        let lane = &self.service.large_bodies;
        let is_small = body.size_hint().upper().is_some_and(|bytes| bytes <= LARGE_BODY_BYTES);
        let place = if is_small { None } else { lane.enter(self.principal()).await };
        let bytes = read_body(body, max_bytes).await?;
        let is_large = bytes.len() as u64 > LARGE_BODY_BYTES;
        Ok((bytes, place.filter(|_| is_large)))
    }

    /// Once the client has gone, the request leaves its queue, and stops waiting for a lock or an event.
    pub async fn run<T: Send + 'static>(
        &self,
        demand: Demand,
        work: impl FnOnce(Call) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let caller = self.caller.clone();
        let cancellation = Cancellation::default();
        let _guard = CancelOnDrop(cancellation.clone());
        let work = move |engine: &Engine| work(engine.call_as(&caller).unless(cancellation));
        let mut client = self.client.clone();
        tokio::select! {
            outcome = self.service.run(demand, self.principal(), work) => outcome,
            _ = client.changed() => Err(out_of_reach()),
        }
    }
}

fn out_of_reach() -> Error {
    Error::new(Code::StorageBusy, "the database is busy or out of reach")
}

/// The cause of a fault in the server can name its paths and hosts, so only the log gets it.
fn for_remote_caller(error: Error) -> Error {
    if error.status() == 500 {
        tracing::error!(code = error.code().as_str(), "{error}");
        return Error::new(Code::Internal, "the server could not finish this request")
            .with_next("Retry with the same key. If it keeps failing, the operator will find the cause in the log.");
    }
    if error.code() == Code::StorageBusy {
        tracing::warn!("{error}");
        return out_of_reach();
    }
    error
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_poll_is_given_a_place_to_wait() {
        let demand = |operation: &str, action: &str| {
            let input = json!({"action": action, "wait_ms": 1}).as_object().cloned();
            Demand::of(&Request { operation: operation.into(), input, ..Request::default() })
        };
        let asked = [("workflow", "poll"), ("export_snapshot", "poll"), ("workflow", "tasks"), ("workflow", "start")];
        let demands = asked.map(|(operation, action)| demand(operation, action));
        assert_eq!(demands, [Demand::Wait, Demand::Read, Demand::Read, Demand::Write]);
    }
}
